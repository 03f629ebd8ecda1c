#pragma once

// The library's gather and prefilter, for arrays whose last one to three axes are sampled and whose others are a batch.

#include "python/coordinates.hpp"
#include "python/workplace.hpp"

#include <texspan/volume/sampling.hpp>

#include <optional>

namespace texspan::python {

enum class contents {
    values,
    /// What prefilter() gave with the same mode and fill.
    coefficients,
    /// SciPy's `prefilter=False`: the mode continues the coefficients, and not the values that they stand for.
    bare_coefficients
};

struct spline {
    /// 0 to 5.
    int order = 1;
    address mode = address::clamp;
    double fill = 0;
    contents input = contents::values;

    filter_mode filter() const;
};

/// The type of the sums between these two.
scalar working_type(scalar input, scalar output);

struct place_source {
    int input_axes = 0;
    int output_axes = 0;
    /// Whether its function needs memory for a float64 on each input axis of each voxel.
    bool lists_points = false;
    /// The places of a box of the output, in an input that has `padding` more voxels before each axis.
    std::function<volume::places(const box3& box, double padding, const strided& memory)> of{};
    /// In its place, for order 0.
    std::function<box_coordinates(const box3& box, const strided& memory)> coordinates_of{};
    /// The input is an image, and the places lie at z = 1 in four copies of it. The library's volume kernels are
    /// several times as fast as those for images.
    bool as_volume = false;
};

/// A `place_source`'s memory, as a channel for each axis.
volume::batch_view point_list(const strided& memory, extent3 extent, int axes);

void sample(const strided& input, const place_source& at, const strided& output, const spline& how,
            const workplace& work);

/// The first axis of `points` holds the coordinates on the last axes of `input`, and up to three others are the last of
/// `output`. With a `direction`, of one number for each coordinate, the results are the slopes along it.
void sample_points(const strided& input, const strided& points, const std::optional<strided>& direction,
                   const strided& output, const spline& how, const workplace& work);

/// The spline's coefficients along any number of axes.
void prefilter_axes(const strided& input, const std::vector<int>& axes, const strided& output, const spline& how,
                    const workplace& work);

} // namespace texspan::python
