#pragma once

// Where a transform takes the voxels of a box. Its displacement fields are in host memory.

#include "sampling/mapping.hpp"

namespace texspan::volume::detail {

/// The points from `low` to `high`, both included.
struct bounds {
    point low;
    point high;
};

/// The point that the kernels sample for an output voxel, bit for bit.
point place_of(const chain& map, index3 voxel);

/// Holds the places of all the box's voxels.
bounds image_of(const chain& map, const box3& output);

} // namespace texspan::volume::detail
