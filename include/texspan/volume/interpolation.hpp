#pragma once

#include <texspan/sampling.hpp>
#include <texspan/volume/grid.hpp>

namespace texspan::volume {

/// What lies outside a volume. All but the first are the texture unit's modes of the same names.
enum class address_mode {
    inside, ///< ITK's rule: the edge's values within half a voxel of the outer centers, and the fill value beyond
    clamp,
    wrap,
    mirror,
    border ///< the fill value, blended with the edge's
};

/// How a volume is read between and beyond its voxels.
struct interpolation {
    /// Nearest is floor(x + 0.5), and moves values unchanged, as label does. Cubic is the B-spline that passes through
    /// the values.
    filter_mode filter = filter_mode::linear;
    address_mode address = address_mode::inside;
    double fill = 0;
    precision_mode precision = precision_mode::exact;
    /// The standard deviation on each axis, in voxels, of a Gaussian that smooths the volume first.
    vector3 smoothing{};
};

} // namespace texspan::volume
