#pragma once

// What bricks are planned from: the voxels that a sampler reads, and the memory that it takes.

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

} // namespace texspan::volume::detail
