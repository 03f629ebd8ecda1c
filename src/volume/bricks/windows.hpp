#pragma once

// A window is the box of the input that one brick reads. On a wrapped axis it may run past the input's end, and
// continue from its start.

#include "volume/bricks/bounds.hpp"
#include "volume/bricks/planner.hpp"

#include <span>

namespace texspan::volume::detail {

/// A box of the input, and where it lies in a window.
struct window_part {
    box3 source;
    index3 in_window;
};

box3 window_of(const footprint& reads, const bounds& positions);

/// It keeps a reference to `maps`. With several, a window has the first's origin, and the largest size of any.
brick_job job_of(const footprint& reads, std::span<const chain> maps, extent3 output);

/// The whole window, cut where it runs past the input's end.
std::vector<window_part> all_parts(const box3& window, extent3 input);

/// Only what the box `output` reads of its window, since a turned brick fills about a quarter of it. There is a part
/// for each cell of a grid that has `bands` cells along y and along z.
std::vector<window_part> needed_parts(const footprint& reads, const chain& map, const box3& output, const box3& window,
                                      extent3 bands);

} // namespace texspan::volume::detail
