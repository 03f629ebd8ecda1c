#pragma once

// Cuts an output into bricks, and finds the input that each needs. Pure functions: no file, device or allocation of
// voxels is involved.

#include "core/copy/tiling.hpp"
#include "volume/bricks/footprint.hpp"
#include "volume/mapping.hpp"

#include <span>
#include <vector>

namespace texspan::volume::detail {

struct brick_limits {
    std::int64_t window_voxels = 0;
    std::int64_t window_axis = longest_axis;
    /// The source cannot be read by region, so every window is all of it.
    bool whole_input = false;
    /// The sink takes only whole slices.
    bool whole_slices = false;
    /// The bricks are at least this many, if the output can be cut so.
    std::int64_t least_count = 1;
    /// Starting a row costs as much as moving this many voxels: little in memory, and a system call in a file.
    double row_cost = 64;
};

struct planned_brick {
    box3 output;
    /// On a wrapped axis it may run past the input's end, and continue from its start.
    box3 window;
};

/// A box of the input, and where it lies in a window.
struct window_part {
    box3 source;
    index3 in_window;
};

box3 window_of(const footprint& reads, const bounds& positions);

/// The least `window_voxels` that plan_bricks accepts with the other limits as they are.
std::int64_t least_window(const footprint& reads, const chain& map, extent3 output, const brick_limits& limits);

/// The bricks cover the output once; whole slices come in order. Throws if one that cannot be cut is still too large.
std::vector<planned_brick> plan_bricks(const footprint& reads, const chain& map, extent3 output,
                                       const brick_limits& limits);

/// Reorders `order`, which numbers the points, so that each brick's are a run of it: its output is that run, along x.
std::vector<planned_brick> plan_points(const footprint& reads, std::span<const point> points,
                                       std::span<std::int64_t> order, const brick_limits& limits);

/// The whole window, cut where it runs past the input's end.
std::vector<window_part> all_parts(const box3& window, extent3 input);

/// Only what the brick reads, in bands of slices: a turned brick fills about a quarter of its window.
std::vector<window_part> needed_parts(const footprint& reads, const chain& map, const planned_brick& whole);

} // namespace texspan::volume::detail
