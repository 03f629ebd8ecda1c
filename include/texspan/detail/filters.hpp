#pragma once

// The one definition of each filter: its weights, and their derivatives, on an endless axis. Every sum of products in
// the sampling code is written as `fused`, so that no compiler can fuse another and the back ends agree in every bit.

#include <texspan/detail/inlining.hpp>
#include <texspan/sampling.hpp>

namespace texspan::detail {

template <class Real>
TEXSPAN_INLINE Real fused(Real a, std::type_identity_t<Real> b, std::type_identity_t<Real> c) {
    if constexpr (std::is_same_v<Real, float>) {
        return fmaf(a, b, c);
    } else {
        return fma(a, b, c);
    }
}

TEXSPAN_HOST_DEVICE constexpr bool is_nearest(filter_mode filter) {
    return filter == filter_mode::nearest || filter == filter_mode::nearest_even;
}

/// Whether its result is always one of the texels, and never a blend.
TEXSPAN_HOST_DEVICE constexpr bool picks_a_texel(filter_mode filter) {
    return is_nearest(filter) || filter == filter_mode::label;
}

/// The texels that a filter reads along one axis.
TEXSPAN_HOST_DEVICE constexpr int tap_count(filter_mode filter) {
    switch (filter) {
    case filter_mode::linear:
    case filter_mode::label: return 2;
    case filter_mode::quadratic: return 3;
    case filter_mode::cubic:
    case filter_mode::keys: return 4;
    case filter_mode::quartic: return 5;
    case filter_mode::quintic: return 6;
    default: return 1;
    }
}

inline constexpr int most_taps = 6;

/// Whether it reads the coefficients of a prefilter, and not values.
TEXSPAN_HOST_DEVICE constexpr bool is_spline(filter_mode filter) {
    return tap_count(filter) > 2 && filter != filter_mode::keys;
}

/// A spline's coefficients answer to one value as a sum of the powers of these poles, 0 and 1. Orders 2 and 3 have one.
TEXSPAN_HOST_DEVICE constexpr double spline_pole(filter_mode spline, int number) {
    switch (spline) {
    case filter_mode::quadratic: return number == 0 ? -0.17157287525380990240 : 0;
    case filter_mode::cubic: return number == 0 ? -0.26794919243112270647 : 0;
    case filter_mode::quartic: return number == 0 ? -0.36134122590022017709 : -0.013725429297339121360;
    default: return number == 0 ? -0.43057534709997379185 : -0.043096288203264653823;
    }
}

/// Past this many texels the weights of a spline's prefilter are below the precision of its sums. Cutting it there
/// makes a coefficient depend on its neighborhood alone.
TEXSPAN_HOST_DEVICE constexpr int prefilter_radius(filter_mode filter, bool in_float64) {
    switch (filter) {
    case filter_mode::quadratic: return in_float64 ? 22 : 9;
    case filter_mode::cubic: return in_float64 ? 28 : 12;
    case filter_mode::quartic: return in_float64 ? 37 : 15;
    case filter_mode::quintic: return in_float64 ? 44 : 19;
    default: return 0;
    }
}

/// A coordinate as the texel whose center is at or before it, and the distance from that center, in [0, 1].
template <class Real>
struct cell {
    int index;
    Real fraction;
};

template <class Real, int Count>
struct taps {
    /// -1 stands for the border.
    int index[Count];
    Real weight[Count];
    /// The point takes the border's value, whatever the taps say.
    bool outside;
    /// The taps weigh how far each texel is from the border's value, and that value is added to their sum.
    bool from_border;

    TEXSPAN_HOST_DEVICE static constexpr int count() { return Count; }
};

/// The B-spline of any order, by de Boor's recursion. A derivative takes differences in its last steps.
template <class Real, int Count>
TEXSPAN_INLINE void spline_weights(Real t, int derivative, Real (&weight)[Count]) {
    weight[0] = derivative < Count ? 1 : 0;
    TEXSPAN_UNROLL
    for (int order = 1; order < Count; ++order) {
        TEXSPAN_UNROLL
        for (int k = order; k >= 0; --k) {
            const Real before = k > 0 ? weight[k - 1] : 0;
            const Real here = k < order ? weight[k] : 0;
            const Real sum =
                fused(t + static_cast<Real>(order - k), before, fused(static_cast<Real>(k + 1) - t, here, 0));
            weight[k] = order + derivative >= Count ? before - here : fused(sum, 1 / static_cast<Real>(order), 0);
        }
    }
}

/// The two weights of a cubic filter that lie on one side of a point, which is `t` from the near tap's center, and `s`
/// from the next center.
template <filter_mode Filter, class Real>
TEXSPAN_INLINE void cubic_side(Real t, Real s, int derivative, Real& near, Real& far) {
    if constexpr (Filter == filter_mode::cubic) {
        near = derivative == 0   ? fused(t * t, fused(t, 0.5, -1), Real{2} / 3)
               : derivative == 1 ? fused(fused(t, 1.5, -2), t, 0)
                                 : fused(t, 3, -2);
        far = derivative == 0 ? fused(s * s, s * (Real{1} / 6), 0) : derivative == 1 ? fused(-s / 2, s, 0) : s;
    } else {
        near = derivative == 0   ? fused(t * t, fused(t, 1.25, -2.25), 1)
               : derivative == 1 ? fused(fused(t, 3.75, -4.5), t, 0)
                                 : fused(t, 7.5, -4.5);
        far = derivative == 0   ? fused(s * s, t * Real{-0.75}, 0)
              : derivative == 1 ? fused(fused(t, 2.25, -0.75), s, 0)
                                : fused(t, -4.5, 3);
    }
}

/// With `derivative` 1 or 2, the weights of that derivative.
template <filter_mode Filter, class Real>
TEXSPAN_INLINE taps<Real, tap_count(Filter)> endless_taps(cell<Real> at, int derivative = 0) {
    constexpr int count = tap_count(Filter);
    constexpr Real half = 0.5;
    const Real t = at.fraction;
    const bool goes_up = t > half || (t == half && (Filter != filter_mode::nearest_even || (at.index & 1) != 0));
    const int first = at.index - (count - 1) / 2 + (count % 2 == 1 && goes_up ? 1 : 0);
    taps<Real, count> result{};
    TEXSPAN_UNROLL
    for (int k = 0; k < count; ++k) {
        result.index[k] = first + k;
    }
    if constexpr (count == 2) {
        result.weight[0] = derivative == 0 ? 1 - t : derivative == 1 ? -1 : 0;
        result.weight[1] = derivative == 0 ? t : derivative == 1 ? 1 : 0;
    } else if constexpr (count == 4) {
        cubic_side<Filter>(t, 1 - t, derivative, result.weight[1], result.weight[0]);
        cubic_side<Filter>(1 - t, t, derivative, result.weight[2], result.weight[3]);
        if (derivative == 1) {
            result.weight[2] = -result.weight[2];
            result.weight[3] = -result.weight[3];
        }
    } else {
        spline_weights(count % 2 == 0 ? t : goes_up ? t - half : t + half, derivative, result.weight);
    }
    return result;
}

} // namespace texspan::detail
