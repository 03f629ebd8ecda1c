#pragma once

// The conversion of one channel, shared by the host and the GPU so that both give the same bits. With constant
// types, inlining folds each function here to a few instructions.

#include <texspan/conversion.hpp>
#include <texspan/detail/inlining.hpp>
#include <texspan/format.hpp>

#include <cmath>
#include <cstring>

namespace texspan::detail {

// A channel travels as its bits, in the low end of 64.

template <class To, class From>
TEXSPAN_INLINE To same_bits(From from) {
    To to{};
    std::memcpy(&to, &from, sizeof to);
    return to;
}

TEXSPAN_INLINE std::uint64_t largest_of(scalar integer) {
    return ~std::uint64_t{0} >> (64 - 8 * size_of(integer) + (is_signed(integer) ? 1 : 0));
}

TEXSPAN_INLINE std::int64_t smallest_of(scalar integer) {
    return is_signed(integer) ? static_cast<std::int64_t>(~largest_of(integer)) : 0;
}

TEXSPAN_INLINE std::int64_t sign_extended(std::uint64_t bits, scalar type) {
    const int unused = 64 - 8 * size_of(type);
    return static_cast<std::int64_t>(bits << unused) >> unused;
}

TEXSPAN_INLINE std::uint64_t byte_swapped(std::uint64_t bits, int size) {
    std::uint64_t result = 0;
    for (int i = 0; i < size; ++i) {
        result = result << 8 | (bits >> (8 * i) & 0xff);
    }
    return result;
}

TEXSPAN_INLINE double channel_value(std::uint64_t bits, scalar type) {
    switch (type) {
    case scalar::float16: return float16::from_bits(static_cast<std::uint16_t>(bits));
    case scalar::bfloat16: return bfloat16::from_bits(static_cast<std::uint16_t>(bits));
    case scalar::float32: return same_bits<float>(static_cast<std::uint32_t>(bits));
    case scalar::float64: return same_bits<double>(bits);
    default: return is_signed(type) ? static_cast<double>(sign_extended(bits, type)) : static_cast<double>(bits);
    }
}

TEXSPAN_INLINE std::uint64_t channel_bits(double value, scalar type) {
    const bool nan = value != value; // NOLINT(misc-redundant-expression)
    switch (type) {
    case scalar::float16: return nan ? 0x7e00 : float16{value}.bits();
    case scalar::bfloat16: return nan ? 0x7fc0 : bfloat16{value}.bits();
    case scalar::float32: return nan ? 0x7fc00000 : same_bits<std::uint32_t>(static_cast<float>(value));
    case scalar::float64: return nan ? 0x7ff8000000000000 : same_bits<std::uint64_t>(value);
    default: break;
    }
    if (nan || value >= static_cast<double>(largest_of(type))) {
        return nan ? 0 : largest_of(type);
    }
    if (value <= static_cast<double>(smallest_of(type))) {
        return static_cast<std::uint64_t>(smallest_of(type));
    }
    // Adding a whole half would carry the largest number below 0.5 up to 1.
    const double nudged = value + copysign(0.49999999999999994, value);
    return type == scalar::uint64 ? static_cast<std::uint64_t>(nudged)
                                  : static_cast<std::uint64_t>(static_cast<std::int64_t>(nudged));
}

/// Whether a conversion to `type` keeps the value, but for rounding.
inline bool fits(double value, scalar type) {
    if (!is_integer(type)) {
        return !std::isfinite(value) || std::isfinite(channel_value(channel_bits(value, type), type));
    }
    const double whole = std::round(value);
    return whole >= static_cast<double>(smallest_of(type)) && whole < static_cast<double>(largest_of(type)) + 1;
}

TEXSPAN_INLINE bool rescales(const conversion& how) {
    return how.scale != 1 || how.offset != 0;
}

TEXSPAN_INLINE std::uint64_t in_order(std::uint64_t bits, scalar type, std::endian order) {
    return order == std::endian::native ? bits : byte_swapped(bits, size_of(type));
}

TEXSPAN_INLINE std::uint64_t convert_channel(std::uint64_t bits, scalar from, scalar to, const conversion& how) {
    bits = in_order(bits, from, how.from_order);
    if (rescales(how)) {
        bits = channel_bits(fma(channel_value(bits, from), how.scale, how.offset), to);
    } else if (!is_integer(from) || !is_integer(to)) {
        bits = from == to ? bits : channel_bits(channel_value(bits, from), to);
    } else if (is_signed(from) && sign_extended(bits, from) < 0) {
        const std::int64_t value = sign_extended(bits, from);
        bits = static_cast<std::uint64_t>(value < smallest_of(to) ? smallest_of(to) : value);
    } else {
        bits = bits > largest_of(to) ? largest_of(to) : bits;
    }
    return in_order(bits, to, how.to_order);
}

TEXSPAN_INLINE std::uint64_t pad_channel(scalar to, const conversion& how) {
    return in_order(channel_bits(how.pad, to), to, how.to_order);
}

} // namespace texspan::detail
