#pragma once

// What bricks are planned from: the voxels that a sampler reads, and the memory that it takes.

#include <texspan/format.hpp>
#include <texspan/volume/interpolation.hpp>

namespace texspan::volume::detail {

// NOLINTNEXTLINE(google-build-using-namespace): volume's internals continue the core's
using namespace texspan::detail;

/// Which of the input's voxels the value at a position depends on.
struct footprint {
    extent3 input{};
    address_mode mode = address_mode::inside;
    /// How far beyond the position's own cell, on each axis.
    index3 halo{};
};

/// Bytes for each voxel of a window, for each voxel of an output slab, and in all.
struct memory_rate {
    std::int64_t window = 0;
    std::int64_t slab = 0;
    std::int64_t fixed = 0;
};

/// Throws if `how` cannot be applied to a volume of this size.
footprint footprint_of(extent3 input, const interpolation& how);

/// The device memory of one window_sampler.
memory_rate sampler_memory(const interpolation& how, scalar working);

bool uses_texture(const interpolation& how);

/// For messages.
inline const char* spline_name(filter_mode spline) {
    return spline == filter_mode::cubic ? "the cubic filter" : "a spline filter";
}

} // namespace texspan::volume::detail
