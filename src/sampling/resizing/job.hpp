#pragma once

// What the kernels that resize into labels are given.

#include "sampling/points/numbers.hpp"
#include "sampling/points/window.hpp"

#include <texspan/stream.hpp>
#include <texspan/volume/grid.hpp>

namespace texspan::volume::detail {

/// From a voxel of the output to one of the input.
affine edges_to_edges(extent3 input, extent3 output);

struct resizing_job {
    /// `from` holds this window of the input.
    window input;
    lattice map;
    numbers from;
    /// It holds `box` of the output.
    numbers to;
    box3 box;
    std::int64_t items;
    /// Of `from`.
    std::int64_t channels;

    /// For voxel `i` of the box. Only the second weight can be zero, and then both taps are the same voxel.
    TEXSPAN_INLINE taps<float, 2> taps_at(int a, std::int64_t i) const {
        position p{};
        p.on[a] = map.origin.on[a] + (box.origin[a] + i) * map.step[a].on[a];
        const auto [index, fraction] = input.clamped_cell(a, p);
        return {{index, fraction != 0 ? index + 1 : index}, {1 - fraction, fraction}, false, false};
    }
};

/// The bits of gather()'s sum, in which a tap of weight zero adds nothing.
template <class Real>
TEXSPAN_INLINE Real blend(const taps<float, 2>& axis, Real first, Real second) {
    return axis.weight[1] == 0 ? first : fused<Real>(axis.weight[1], second, axis.weight[0] * first);
}

/// NumPy's rule, in which the first NaN wins.
template <class Real>
TEXSPAN_INLINE bool beats(Real score, Real best) {
    return !(score <= best) & !is_nan(best); // NOLINT(readability-implicit-bool-conversion): with no branch
}

void vote_in_columns(const resizing_job& job, const stream& in);
void argmax_on_gpu(const resizing_job& job, bool in_float64, const stream& in);
void argmax_in_blocks(const resizing_job& job, bool in_float64);

} // namespace texspan::volume::detail
