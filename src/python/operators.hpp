#pragma once

// The library's stateless calls, for arrays that are laid out as PyTorch's operators and texspan.resize have them.

#include "python/workplace.hpp"

#include <texspan/sampling.hpp>

#include <optional>

namespace texspan::python {

enum class place_kind {
    grid,        ///< (N, ..., axes), from -1 to 1, x first
    theta,       ///< (N, axes, axes + 1), for affine_grid
    displacement ///< (N, axes, ...), in voxels, in the array's order of axes
};

struct method {
    place_kind kind;
    filter_mode filter;
    address mode;
    bool align_corners;
    double fill;
};

/// Voxels and samples are (N, C, ...). The direction and the slopes have the shape of the places.
struct operands {
    strided voxels;
    strided places;
    std::optional<strided> direction;
    strided samples;
    std::optional<strided> slopes;
};

/// Writes the samples.
void gather(const operands& given, const method& how, const workplace& work);
/// Writes the voxels.
void scatter(const operands& given, const method& how, const workplace& work);
/// Writes the slopes; the samples are the weights.
void gradient(const operands& given, const method& how, const workplace& work);

/// Over as many last axes as there are orders.
void resize(const strided& from, const strided& to, const std::vector<int>& orders, bool antialias, bool adjoint,
            const workplace& work);
void resize_labels(const strided& from, const strided& to, int axes, const workplace& work);
/// Arrays that are not on the workplace's device, or have a cap on memory, go in bricks.
void resize_argmax(const strided& scores, const strided& labels, std::optional<std::int64_t> memory,
                   const workplace& work);

} // namespace texspan::python
