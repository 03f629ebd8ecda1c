#pragma once

// Sums that do not depend on the order of their terms: each term is rounded to a 64-bit integer, and those add exactly.
// What no integer holds is kept as two marks for each sum.

#include <texspan/atomic.hpp>
#include <texspan/detail/inlining.hpp>

namespace texspan::detail {

/// Returns the sum before.
TEXSPAN_INLINE std::int64_t add_atomically(std::int64_t* sum, std::int64_t term) {
    return atomic_add(*sum, term);
}

// NVRTC lacks INFINITY and NAN.
inline constexpr float float_infinity = __builtin_bit_cast(float, 0x7f800000U);
inline constexpr float float_nan = __builtin_bit_cast(float, 0x7fc00000U);

/// To nearest, ties to even.
template <class Real>
TEXSPAN_INLINE std::int64_t to_integer(Real value) {
    if constexpr (sizeof(Real) == 4) {
        return static_cast<std::int64_t>(rintf(value));
    } else {
        return static_cast<std::int64_t>(rint(value));
    }
}

template <class Real>
TEXSPAN_INLINE bool is_finite(Real value) {
    return value - value == 0; // NOLINT(misc-redundant-expression): on both back ends
}

/// A power of two that may be past the range of Real, as two factors.
template <class Real>
struct power_of_two {
    Real first = 1;
    Real second = 1;

    power_of_two() = default;
    TEXSPAN_INLINE explicit power_of_two(int exponent)
        : first(factor(exponent / 2)), second(factor(exponent - exponent / 2)) {}

    TEXSPAN_INLINE static Real factor(int exponent) {
        const std::int64_t bits = std::int64_t{1023 + exponent} << 52;
        double value = 0;
        std::memcpy(&value, &bits, sizeof value);
        return static_cast<Real>(value);
    }

    TEXSPAN_INLINE Real times(Real value) const { return value * first * second; }
};

/// For each sum, whether it has met +infinity and whether -infinity. A NaN is both.
struct infinity_marks {
    static constexpr int in_a_word = 32;

    std::int64_t* words = nullptr;

    TEXSPAN_HOST_DEVICE static constexpr std::int64_t words_for(std::int64_t sums) {
        return (sums + in_a_word - 1) / in_a_word;
    }

    /// `term` is not finite.
    TEXSPAN_INLINE void add(std::int64_t sum, double term) const {
        const unsigned long long marks = (term > 0 ? 1ULL : term < 0 ? 2ULL : 3ULL) << (sum % in_a_word * 2);
        auto* word = reinterpret_cast<unsigned long long*>(words + sum / in_a_word);
#if defined(__CUDA_ARCH__)
        atomicOr(word, marks);
#else
        __atomic_fetch_or(word, marks, __ATOMIC_RELAXED);
#endif
    }

    /// The whole sum, given that of its finite terms.
    TEXSPAN_INLINE double with(std::int64_t sum, double finite) const {
        const auto word = static_cast<std::uint64_t>(words[static_cast<std::uint64_t>(sum) / in_a_word]);
        const std::uint64_t marks = word >> (static_cast<std::uint64_t>(sum) % in_a_word * 2) & 3;
        const float marked = marks == 1 ? float_infinity : marks == 2 ? -float_infinity : float_nan;
        return marks == 0 ? finite : marked;
    }
};

} // namespace texspan::detail
