#pragma once

// What is done with the taps of three axes. An axis is anything with count(), index[] and weight[].

#include <texspan/detail/taps.hpp>

namespace texspan::detail {

template <class T>
TEXSPAN_INLINE bool is_nan(T value) {
    return value != value; // NOLINT(misc-redundant-expression): for integers too, and on both back ends
}

/// Taps taken two at a time, for the texture unit to blend: each index is a coordinate between two texels.
template <int Count>
struct paired_taps {
    float index[Count];
    float weight[Count];

    TEXSPAN_HOST_DEVICE static constexpr int count() { return Count; }

    TEXSPAN_INLINE void place(int pair, int first, int second, float share_of_second) {
        index[pair] = fmaf(share_of_second, static_cast<float>(second - first), static_cast<float>(first) + 0.5F);
    }
};

/// Calls visit(k) for each tap. The loop is unrolled only if the type knows how many there are.
template <class Axis, class Visit>
TEXSPAN_INLINE void each_tap(const Axis& axis, const Visit& visit) {
    if constexpr (requires { Axis::count(); }) {
        constexpr int count = Axis::count();
        TEXSPAN_UNROLL
        for (int k = 0; k < count; ++k) {
            visit(k);
        }
    } else {
        TEXSPAN_ROLLED
        for (int k = 0; k < axis.count(); ++k) {
            visit(k);
        }
    }
}

/// The sum of each tap's weight times term(its index). With `careful`, a tap of weight zero adds nothing, even if its
/// term is not finite; otherwise both sums are the same.
template <class Axis, class Term>
TEXSPAN_INLINE auto weighted_sum(const Axis& axis, bool careful, const Term& term) {
    decltype(term(axis.index[0])) sum{};
    each_tap(axis, [&](int k) {
        const auto next = fused(axis.weight[k], term(axis.index[k]), sum);
        sum = careful && axis.weight[k] == 0 ? sum : next;
    });
    return sum;
}

/// The weighted sum of read(inner index, middle index, outer index), along `inner` first.
template <class Inner, class Middle, class Outer, class Read>
TEXSPAN_INLINE auto gather_taps(const Inner& inner, const Middle& middle, const Outer& outer, bool careful,
                                const Read& read) {
    return weighted_sum(outer, careful, [&](decltype(+outer.index[0]) k) {
        return weighted_sum(middle, careful, [&](decltype(+middle.index[0]) j) {
            return weighted_sum(inner, careful, [&](decltype(+inner.index[0]) i) { return read(i, j, k); });
        });
    });
}

/// Calls visit(x index, y index, z index, weight) for each tap, x fastest.
template <class X, class Y, class Z, class Visit>
TEXSPAN_INLINE void for_each_tap(const X& x, const Y& y, const Z& z, const Visit& visit) {
    each_tap(z, [&](int k) {
        each_tap(y, [&](int j) {
            each_tap(
                x, [&](int i) { visit(x.index[i], y.index[j], z.index[k], x.weight[i] * y.weight[j] * z.weight[k]); });
        });
    });
}

/// Of the labels read(x index, y index, z index) at up to two taps an axis, the one with the most weight. On a tie it
/// is the first by is_before(a, b). Weights are added as integers, so that the order of a sum cannot break a tie.
template <class X, class Y, class Z, class Read, class Order>
TEXSPAN_INLINE auto vote(const X& x, const Y& y, const Z& z, const Read& read, const Order& is_before) {
    constexpr int corners = 8;
    decltype(read(0, 0, 0)) labels[corners];
    bool unanimous = true;
    TEXSPAN_UNROLL
    for (int n = 0; n < corners; ++n) {
        labels[n] = read(x.index[n % 2 % x.count()], y.index[n / 2 % 2 % y.count()], z.index[n / 4 % z.count()]);
        unanimous = unanimous && labels[n] == labels[0];
    }
    auto winner = labels[0];
    if (unanimous) {
        return winner;
    }
    int weights[corners];
    int uncounted = 0;
    TEXSPAN_UNROLL
    for (int n = 0; n < corners; ++n) {
        // An axis of one tap counts it twice, for all labels alike.
        weights[n] = static_cast<int>(x.weight[n % 2 % x.count()] * y.weight[n / 2 % 2 % y.count()] *
                                      z.weight[n / 4 % z.count()] * 0x1p27F);
        uncounted += weights[n];
    }
    int most = 0;
    // Each round counts one label, until the rest cannot win.
    TEXSPAN_ROLLED
    while (uncounted > 0 && uncounted >= most) {
        auto label = labels[0];
        TEXSPAN_UNROLL
        for (int n = 1; n < corners; ++n) {
            label = weights[n] > 0 ? labels[n] : label;
        }
        int total = 0;
        TEXSPAN_UNROLL
        for (int n = 0; n < corners; ++n) {
            const bool is_same = labels[n] == label || (is_nan(labels[n]) && is_nan(label));
            total += is_same ? weights[n] : 0;
            weights[n] = is_same ? 0 : weights[n];
        }
        uncounted -= total;
        if (total > most || (total == most && is_before(label, winner))) {
            most = total;
            winner = label;
        }
    }
    return winner;
}

#if defined(__x86_64__) && !defined(__FMA__) && !defined(__CUDA_ARCH__)
template <class Work>
__attribute__((target("fma"), flatten)) auto run_with_fma(const Work& work) {
    return work();
}

template <class Work>
__attribute__((noinline)) auto run_without_fma(const Work& work) {
    return work();
}
#endif

/// Calls `work`. Compiled for the oldest x86-64, each `fused` in it would be a call into the C library; this makes it
/// one instruction on the CPUs that have it.
template <class Work>
TEXSPAN_INLINE auto with_fused_instructions(const Work& work) {
#if defined(__x86_64__) && !defined(__FMA__) && !defined(__CUDA_ARCH__)
    return __builtin_cpu_supports("fma") ? run_with_fma(work) : run_without_fma(work);
#else
    return work();
#endif
}

} // namespace texspan::detail
