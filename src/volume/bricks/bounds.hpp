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

/// Whether both have fields, and differ at most in the matrix after the last, as the frames of a series mostly do.
bool share_fields(const chain& one, const chain& other);

/// image_of, with one pass through the fields for a run of calls that share them and the box. The maps outlive it.
class image_finder {
public:
    bounds operator()(const chain& map, const box3& output);

private:
    const chain* map_ = nullptr;
    box3 output_{};
    /// Before the last matrix.
    bounds reached_{};
};

} // namespace texspan::volume::detail
