#pragma once

// Cuts work into bricks whose windows fit in memory. Pure functions: no file, device or allocation of voxels is
// involved.

#include "volume/bricks/footprint.hpp"

#include <functional>
#include <vector>

namespace texspan::volume::detail {

struct brick_limits {
    std::int64_t window_voxels = 0;
    std::int64_t window_axis = INT64_MAX;
    /// A larger window is cut into slabs where that adds little input, so that reading, computing and writing overlap.
    std::int64_t ample_window = std::int64_t{32} << 20;
    /// The source cannot be read by region, so every window is all of it.
    bool whole_input = false;
    /// The sink takes only whole slices.
    bool whole_slices = false;
    /// The bricks are at least this many, if the output can be cut so.
    std::int64_t least_count = 1;
    /// Starting a row costs as much as moving this many voxels: little in memory, and a system call in a file.
    double row_cost = 64;
    /// Whether a worker waits for files, so that a second can use its device meanwhile. Between two memories they would
    /// only take turns at staging, with smaller bricks.
    bool waits_for_files = true;

    bool holds(const extent3& window) const;
    /// For a window that they do not hold.
    [[noreturn]] void refuse(const extent3& window) const;
};

/// What is to be cut.
struct brick_job {
    extent3 input;
    extent3 output;
    std::function<box3(const box3& output)> window_of;
    /// The bricks come in an order in which rays along this meet them.
    index3 direction{};
    /// Whether neighbors in the output may lie far apart in the input, as they do at a displacement field's edge.
    bool may_tear = false;
};

struct planned_brick {
    box3 output;
    box3 window;
    /// Its voxels lie too far apart for one window, so they are sampled as a list of points.
    bool torn = false;
};

/// The box and so many voxels around it, as far as the volume reaches.
box3 with_halo(const box3& box, std::int64_t halo, extent3 whole);

/// The voxels of the smallest useful window.
std::int64_t least_window(const footprint& reads, const brick_limits& limits);
/// The least `window_voxels` that plan_bricks accepts with the other limits as they are.
std::int64_t least_window(const footprint& reads, const brick_job& job, const brick_limits& limits);

/// The bricks cover the output once; whole slices come in order. Throws if one that cannot be cut is still too large.
std::vector<planned_brick> plan_bricks(const brick_job& job, const brick_limits& limits);

} // namespace texspan::volume::detail
