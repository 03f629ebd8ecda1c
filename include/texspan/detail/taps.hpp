#pragma once

// The one definition of each address mode: from a coordinate on one axis to the texels that a filter reads there, and
// their weights. A mode may first move the point, and then says how the texels continue past the edge.

#include <texspan/detail/filters.hpp>

namespace texspan::detail {

/// Twice this, with a filter's reach, fits an int.
inline constexpr int longest_sampled_axis = 1'000'000'000;

/// How `mode` continues the texels that `filter` reads: a mode that addressed() takes.
TEXSPAN_HOST_DEVICE constexpr address continuation(address mode, filter_mode filter) {
    if (suits_textures(mode) || mode == address::reflect) {
        return mode == address::reflect ? address::mirror : mode;
    }
    const bool mirrors = mode == address::inside ? is_spline(filter) : tap_count(filter) > 2;
    return mirrors ? address::center_mirror : address::clamp;
}

/// The texels after which the values repeat; 0 if they do not.
TEXSPAN_HOST_DEVICE constexpr int period_of(address mode, int size) {
    switch (mode) {
    case address::wrap: return size;
    case address::mirror:
    case address::reflect: return 2 * size;
    case address::center_wrap: return size - 1;
    case address::center_mirror: return 2 * size - 2;
    default: return 0;
    }
}

/// A point after its address mode has moved it.
template <class Real>
struct moved_point {
    cell<Real> at;
    /// How it moves as the coordinate rises: 1, -1 in a mirror image, or 0 where it rests or turns.
    int pace;
    bool outside;
};

template <class Real>
TEXSPAN_INLINE moved_point<Real> move_point(cell<Real> at, int size, address mode) {
    if (at.fraction == 1) {
        at = {at.index + 1, 0};
    }
    const auto is_past = [&at](int center) { return at.index > center || (at.index == center && at.fraction > 0); };
    const auto mirror_if = [&at](bool backward, int twice_the_pivot) {
        if (backward) {
            at.index = twice_the_pivot - at.index - (at.fraction > 0 ? 1 : 0);
            at.fraction = at.fraction > 0 ? 1 - at.fraction : 0;
        }
        return backward ? -1 : 1;
    };
    const int last = size - 1;
    const bool before = at.index < 0;
    const int period = period_of(mode, size);
    if (mode == address::inside) {
        const int nearest = endless_taps<filter_mode::nearest>(at).index[0];
        return {at, 1, nearest < 0 || nearest > last};
    }
    if (mode == address::center_inside) {
        return {at, 1, before || is_past(last)};
    }
    if (period == 0) {
        const bool rests = !is_past(0) || at.index >= last;
        if (rests) {
            at = {at.index >= last ? last : 0, 0};
        }
        return {at, rests ? 0 : 1, false};
    }
    if (before || is_past(last)) {
        at.index = phase_of(at.index, period);
    }
    if (mode == address::center_wrap) {
        at.index = before && !is_past(0) ? last : at.index;
        return {at, 1, false};
    }
    if (mode == address::center_mirror) {
        const bool turns = at.fraction == 0 && (at.index == 0 || at.index == last);
        const int pace = mirror_if(is_past(last), period);
        return {at, turns ? 0 : pace, false};
    }
    // Reflection turns half a texel past the outer centers.
    constexpr Real half = 0.5;
    if (at.index == period - 1 && at.fraction >= half) {
        return {{-1, at.fraction}, 1, false};
    }
    const int pace = mirror_if(at.index > last || (at.index == last && at.fraction > half), period - 1);
    return {at, pace, false};
}

/// Moves the weight of a spline's taps outside a clamped or bordered axis onto its outer texels.
///
/// Where the data is constant, its coefficients approach that constant as a sum of the powers of the spline's poles. So
/// beyond a border b, the differences from b follow from those of the outer texels, one for each pole; beyond a clamped
/// edge, the steps between neighbors do. No padding is needed.
template <filter_mode Spline, class Real, int Count>
TEXSPAN_OUT_OF_LINE taps<Real, Count> fold_outside(taps<Real, Count> endless, int size, address mode) {
    constexpr int poles = (Count - 1) / 2;
    constexpr double gap = spline_pole(Spline, 0) - spline_pole(Spline, 1);
    constexpr double product = spline_pole(Spline, 0) * spline_pole(Spline, 1);
    // The second of the two differences over the first, on an axis that has only one: its neighbors there are alike.
    constexpr double lone = (spline_pole(Spline, 0) + spline_pole(Spline, 1)) / (1 + product);
    constexpr int reach = prefilter_radius(Spline, sizeof(Real) == 8) + Count;
    const bool clamps = mode == address::clamp;
    const bool is_short = size <= (clamps ? 2 : 1);
    const int last_start = size > Count ? size - Count : 0;
    const int start = endless.index[0] < 0 ? 0 : endless.index[0] < last_start ? endless.index[0] : last_start;
    taps<Real, Count> folded{};
    folded.from_border = !clamps;
    TEXSPAN_UNROLL
    for (int tap = 0; tap < Count; ++tap) {
        const int i = endless.index[tap];
        const int edge = addressed(i, size, address::clamp);
        const int distance = i < 0 ? -i : i - edge;
        // The shares of the outermost difference, and of the next.
        Real outer = clamps || distance > 0 ? 0 : 1;
        Real inner = 0;
        TEXSPAN_UNROLL
        for (int p = 0; p < poles; ++p) {
            const auto pole = static_cast<Real>(spline_pole(Spline, p));
            Real power = distance > 0 && distance <= reach ? 1 : 0;
            for (int k = 0; k < distance && power != 0; ++k) {
                power = fused(power, pole, 0);
            }
            const Real series = pole / (1 - pole);
            const Real term = clamps && distance > 0 ? fused(power, -series, series) : power;
            const auto on_outer = static_cast<Real>(spline_pole(Spline, p) / (p == 0 ? gap : -gap));
            const auto on_inner = static_cast<Real>(product / (p == 0 ? -gap : gap));
            outer = fused(term, is_short ? fused(on_inner, static_cast<Real>(lone), on_outer) : on_outer, outer);
            inner = fused(term, is_short ? 0 : on_inner, inner);
        }
        const Real shares[3]{clamps ? 1 + outer : outer, clamps ? inner - outer : inner, clamps ? -inner : 0};
        TEXSPAN_UNROLL
        for (int slot = 0; slot < Count; ++slot) {
            Real share = 0;
            TEXSPAN_UNROLL
            for (int depth = 0; depth <= poles; ++depth) {
                const int texel = addressed(i < 0 ? depth : edge - depth, size, address::clamp);
                share += start + slot == texel ? shares[depth] : 0;
            }
            folded.weight[slot] = fused(endless.weight[tap], share, folded.weight[slot]);
        }
        folded.index[tap] = start + tap < size ? start + tap : size - 1;
    }
    return folded;
}

/// The taps at `at` on an axis of `size` texels. With `derivative` 1 or 2, the weights are that derivative's.
template <filter_mode Filter, class Real>
TEXSPAN_INLINE taps<Real, tap_count(Filter)> taps_of(cell<Real> at, int size, address mode, int derivative = 0) {
    constexpr int count = tap_count(Filter);
    const bool moves = !suits_textures(mode) && (at.index < 1 || at.index >= size - 2);
    moved_point<Real> point = moves ? move_point(at, size, mode) : moved_point<Real>{at, 1, false};
    if (Filter == filter_mode::linear && mode == address::reflect && point.at.index == 0 && point.at.fraction == 0) {
        point.pace = 0;
    }
    taps<Real, count> result = endless_taps<Filter>(point.at, derivative);
    // Where a mirror turns, a smooth filter has no slope, and keeps its curvature.
    const int sign = derivative == 1 ? point.pace : point.pace != 0 || mode != address::center_clamp ? 1 : 0;
    if (derivative > 0 && sign != 1) {
        TEXSPAN_UNROLL
        for (Real& weight : result.weight) {
            weight = sign == 0 ? 0 : -weight;
        }
    }
    result.outside = point.outside;
    if (result.index[0] >= 0 && result.index[count - 1] < size) {
        return result;
    }
    const address beyond = continuation(mode, Filter);
    if constexpr (is_spline(Filter)) {
        if (beyond == address::clamp || beyond == address::border) {
            return fold_outside<Filter>(result, size, beyond);
        }
    }
    TEXSPAN_UNROLL
    for (int& index : result.index) {
        index = addressed(index, size, beyond);
    }
    return result;
}

} // namespace texspan::detail
