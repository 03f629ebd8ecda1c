#pragma once

#include <texspan/view.hpp>
#include <texspan/volume/grid.hpp>

#include <vector>

namespace texspan::volume {

/// The map p -> p + d(p), where d is interpolated linearly on a grid of its own, and is zero outside it.
struct displacement_field {
    /// From a voxel of `offsets` to its point.
    affine to_world{};
    /// The caller keeps these alive. They are copied for each call unless they are on the device that reads them.
    view<const vec<float, 3>> offsets{};
};

class transform;

namespace detail {

inline constexpr int most_fields = 8;

struct steps {
    /// A displacement field, and all the affine maps between it and the next.
    struct warp {
        displacement_field field;
        affine after;
    };

    affine first{};
    std::vector<warp> warps{};
};

const steps& steps_of(const transform& map);

} // namespace detail

/// A chain of maps, through which a point passes in the order that they were added.
class transform {
public:
    transform() = default;
    transform(const affine& map) : steps_{map} {}

    transform& then(const affine& map);
    /// Throws if the chain already has 8 fields.
    transform& then(const displacement_field& field);
    transform& then(const transform& rest);

private:
    friend const detail::steps& detail::steps_of(const transform& map);

    detail::steps steps_;
};

/// The map from a voxel of `output` to a voxel of `input`, given the map from output points to input points.
transform between_voxels(const grid& output, const transform& in_world, const grid& input);

/// The map from output points to input points that turns a volume's content right-handedly about its center.
affine rotation(const grid& volume, double degrees, const vector3& axis = {0, 0, 1});

/// The grid with the same center and directions, whose size on each axis is ceil(n * old spacing / spacing).
grid with_spacing(const grid& volume, const vector3& spacing);

/// The grid with the same center, directions and spacing, enlarged to hold all of the volume after `in_world`, which
/// maps output points to input points.
grid enlarged_to_fit(const grid& volume, const affine& in_world);

/// The `interpolation::smoothing` that prevents aliasing: (factor - 1) / 2 on each input axis that the affine maps
/// shrink by that factor.
vector3 antialias_smoothing(const transform& output_to_input);

} // namespace texspan::volume
