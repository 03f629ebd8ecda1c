#pragma once

// The part of the input that is in memory, and the taps in it.

#include "sampling/points/position.hpp"

#include <texspan/detail/integer_sums.hpp>

#include <algorithm>
#include <climits>

namespace texspan::volume::detail {

struct window {
    /// Of the whole volume.
    int size[3];
    int origin[3];
    /// On a wrapped axis a window may run past the end, and continue from the start. `extent` is without that part.
    int extent[3];
    int held[3];
    address mode[3];
    /// Where the linear and nearest filters can read a cell by clamping its corners to the window.
    zone clamping;
    /// Outside this, they give the fill value. The other filters do too, unless a mode is border.
    zone reached;

    window() = default;

    window(extent3 whole, const box3& part, address_modes modes) : clamping{}, reached{} {
        for (int a = 0; a < 3; ++a) {
            size[a] = static_cast<int>(whole[a]);
            origin[a] = static_cast<int>(part.origin[a]);
            held[a] = static_cast<int>(part.extent[a]);
            extent[a] = std::min(held[a], size[a] - origin[a]);
            mode[a] = modes[a];
            if (size[a] <= longest_axis) {
                mark_zones(a);
            }
        }
    }

    /// Where voxel `i` of the whole volume is in the window. Only a tap of weight zero can lie outside it.
    TEXSPAN_INLINE int local(int a, int i) const {
        const int place = i - origin[a] + (i < origin[a] ? size[a] : 0);
        return place < held[a] ? place : held[a] - 1;
    }

    /// The place in the window that is nearest to voxel `i` of the whole volume.
    TEXSPAN_INLINE int clamped(int a, int i) const {
        const int above = i - origin[a] > 0 ? i - origin[a] : 0;
        return above < extent[a] - 1 ? above : extent[a] - 1;
    }

    /// The cell of `p` in the window, where `clamping` holds. If its upper corner is not in the window, it has no
    /// weight.
    TEXSPAN_INLINE cell<float> clamped_cell(int a, const position& p) const {
        const cell<float> at = cell_of(p.on[a]);
        return {clamped(a, at.index), has_upper_corner(a, p) ? at.fraction : 0};
    }

    TEXSPAN_INLINE bool has_upper_corner(int a, const position& p) const {
        return static_cast<unsigned>(cell_of(p.on[a]).index - origin[a]) < static_cast<unsigned>(extent[a] - 1);
    }

    /// Whether the cell of `p`, and `margin` more voxels on each side, are in the window as they stand.
    TEXSPAN_INLINE bool surrounds(const position& p, int margin) const {
        bool all = true;
        for (int a = 0; a < 3; ++a) {
            const int i = static_cast<int>(p.on[a] >> fraction_bits) - origin[a];
            all = all && i >= margin && i < extent[a] - 1 - margin;
        }
        return all;
    }

    /// Moves a coordinate to within `limit` of zero without changing what is read there. False if it is not finite.
    TEXSPAN_INLINE bool bring_within(double limit, int a, double& x) const {
        if (fabs(x) < limit) {
            return true;
        }
        if (!is_finite(x)) {
            return false;
        }
        const int period = period_of(mode[a], size[a]);
        x = period > 0 ? fmod(x, static_cast<double>(period)) : copysign(limit, x);
        return true;
    }

    /// False for a point that is not finite.
    TEXSPAN_INLINE bool locate(point p, position& found) const {
        for (int a = 0; a < 3; ++a) {
            if (!bring_within(farthest, a, p.on[a])) {
                return false;
            }
            found.on[a] = fixed_point_of(p.on[a]);
        }
        return true;
    }

    /// The core's taps, with indices in the window.
    template <filter_mode Filter, class Real>
    TEXSPAN_INLINE taps<Real, tap_count(Filter)> taps_at(int a, cell<Real> at, int derivative = 0) const {
        auto result = taps_of<Filter>(at, size[a], mode[a], derivative);
        if constexpr (Filter == filter_mode::linear) {
            // A value that is blended with itself must not change by rounding.
            if (result.index[0] == result.index[1]) {
                result.weight[0] = derivative == 0 ? 1 : 0;
                result.weight[1] = 0;
            }
        }
        bool only_border = true;
        TEXSPAN_UNROLL
        for (int& i : result.index) {
            only_border = only_border && i < 0;
            i = i < 0 ? i : local(a, i);
        }
        result.outside = result.outside || only_border;
        return result;
    }

private:
    void mark_zones(int a) {
        const int end = 256 * size[a];
        const auto set = [a](zone& box, int low, int high) {
            box.low[a] = low;
            box.high[a] = high;
        };
        set(clamping, 256 * origin[a], 256 * (origin[a] + extent[a] - 1));
        set(reached, INT_MIN, INT_MAX);
        if (mode[a] == address::inside) {
            set(reached, -128, end - 128);
            set(clamping, -128, end - 128);
        } else if (mode[a] == address::center_inside) {
            set(reached, 0, end - 255);
        } else if (mode[a] == address::border) {
            set(reached, -256, end);
        } else if (mode[a] == address::clamp || mode[a] == address::center_clamp || size[a] == 1) {
            set(clamping, INT_MIN, INT_MAX);
        }
    }
};

/// The filtered value from the taps of three axes, or with `is_slope` a derivative of it. The order of the sums is part
/// of the result: x, y, z for the linear filter, and else y, z, x, in which a CPU can take a row's voxels as one
/// vector.
template <class Real, class Axis, class Read>
TEXSPAN_INLINE Real blended(const Axis& x, const Axis& y, const Axis& z, Real fill, bool is_slope, const Read& read) {
    if (x.outside || y.outside || z.outside) {
        return is_slope ? 0 : fill;
    }
    const Real base = x.from_border || y.from_border || z.from_border ? fill : 0;
    const bool x_first = x.count() == 2;
    const auto term = [&](int inner, int middle, int outer) {
        const int i = x_first ? inner : outer;
        const int j = x_first ? middle : inner;
        const int k = x_first ? outer : middle;
        return ((i | j | k) < 0 ? fill : read(i, j, k)) - base;
    };
    // A NaN may have come from a tap of weight zero. The back ends give a computed NaN different bits.
    TEXSPAN_ROLLED
    for (int careful = 0; careful < 2; ++careful) {
        const Real sum = gather_taps(x_first ? x : y, x_first ? y : z, x_first ? z : x, careful == 1, term);
        const Real value = is_slope || base == 0 ? sum : sum + base;
        if (!is_nan(value)) {
            return value;
        }
    }
    return NAN;
}

} // namespace texspan::volume::detail
