#pragma once

#include <texspan/sampling.hpp>

#include <cstdint>
#include <utility>
#include <vector>

namespace texspan::python {

/// The part of one axis of the input that a brick of the output reads. Sampled by itself, with the same mode, it gives
/// the bits of the whole axis.
struct axis_window {
    /// One or two ranges, each without its end, to be joined. There are two where a wrapped axis' middle is left out.
    std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
    /// From a coordinate on the whole axis to one in the window. It leads toward zero, so that adding it is exact.
    std::int64_t shift = 0;
};

/// For coordinates from `low` to `high`, each of which depends on `halo` voxels to either side.
axis_window window_on_axis(double low, double high, std::int64_t halo, std::int64_t length, address mode);

} // namespace texspan::python
