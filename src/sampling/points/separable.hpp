#pragma once

// Where a map scales and shifts each axis by itself, output voxels that differ only in z share their sums within each
// slice of the input. The order of all sums stays that of blended().

#include "sampling/points/filters.hpp"

#include <texspan/detail/texel_space.hpp>

namespace texspan::volume::detail {

/// Taps on the border are left to the other kernels.
inline bool is_separable(const lattice& map, const window& input) {
    for (int a = 0; a < 3; ++a) {
        if (map.step[(a + 1) % 3].on[a] != 0 || map.step[(a + 2) % 3].on[a] != 0 || input.mode[a] == address::border) {
            return false;
        }
    }
    return true;
}

/// The taps of output index `i` on one axis.
template <class Filter>
TEXSPAN_INLINE auto separable_taps(const Filter& filter, const lattice& map, int a, std::int64_t i) {
    return filter.input.template taps_at<Filter::mode>(a, cell_of(map.origin.on[a] + i * map.step[a].on[a]));
}

/// What was computed for the taps of the last output index, which those of the next mostly share.
template <class Value, int Count>
class shared_by_taps {
public:
    TEXSPAN_INLINE shared_by_taps() {
        for (int& index : indices_) {
            index = -1;
        }
    }

    /// Calls compute(index, value) for the taps that are new.
    template <class Compute>
    TEXSPAN_INLINE void advance(const taps<float, Count>& axis, const Compute& compute) {
        TEXSPAN_UNROLL
        for (int k = 0; k < Count; ++k) {
            const int next = k + 1 < Count ? k + 1 : k;
            if (axis.index[k] == indices_[k]) {
                continue;
            }
            if (axis.index[k] == indices_[next]) {
                values_[k] = values_[next];
            } else {
                compute(axis.index[k], values_[k]);
            }
            indices_[k] = axis.index[k];
        }
    }

    TEXSPAN_INLINE const Value& operator[](int tap) const { return values_[tap]; }

private:
    int indices_[Count];
    Value values_[Count]{};
};

/// The same weights, for the numbers of the taps.
template <int Count>
TEXSPAN_INLINE taps<float, Count> numbered(taps<float, Count> axis) {
    TEXSPAN_UNROLL
    for (int k = 0; k < Count; ++k) {
        axis.index[k] = k;
    }
    return axis;
}

} // namespace texspan::volume::detail
