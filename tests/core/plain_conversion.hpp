#pragma once

// What a conversion should give, in the language's own arithmetic.

#include <texspan/conversion.hpp>
#include <texspan/format.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace plain {

__extension__ using half = _Float16;

/// A float whose significand has 8 bits.
struct brain {
    std::uint16_t upper_half = 0;

    brain() = default;
    explicit brain(double value) {
        const int last_place = value == 0 || !std::isfinite(value) ? 0 : std::max(std::ilogb(value), -126) - 7;
        const auto rounded = static_cast<float>(std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place));
        upper_half = static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(rounded) >> 16);
    }
    explicit operator long double() const { return std::bit_cast<float>(std::uint32_t{upper_half} << 16); }
};

template <class Visit>
void with_type(texspan::scalar type, const Visit& visit) {
    using enum texspan::scalar;
    switch (type) {
    case uint8: return visit(std::uint8_t{});
    case int8: return visit(std::int8_t{});
    case uint16: return visit(std::uint16_t{});
    case int16: return visit(std::int16_t{});
    case uint32: return visit(std::uint32_t{});
    case int32: return visit(std::int32_t{});
    case uint64: return visit(std::uint64_t{});
    case int64: return visit(std::int64_t{});
    case float16: return visit(half{});
    case bfloat16: return visit(brain{});
    case float32: return visit(float{});
    default: return visit(double{});
    }
}

/// A long double holds every value of every type.
inline long double load(const std::byte* from, texspan::scalar type) {
    long double result = 0;
    with_type(type, [&](auto value) {
        std::memcpy(static_cast<void*>(&value), from, sizeof value);
        result = static_cast<long double>(value);
    });
    return result;
}

inline void store(long double value, std::byte* to, texspan::scalar type) {
    with_type(type, [&]<class T>(T result) {
        if constexpr (std::is_integral_v<T>) {
            using limits = std::numeric_limits<T>;
            result = std::isnan(value)
                         ? 0
                         : static_cast<T>(std::clamp<long double>(std::round(value), limits::min(), limits::max()));
        } else {
            result = static_cast<T>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN()
                                                      : static_cast<double>(value));
        }
        std::memcpy(to, &result, sizeof result);
    });
}

inline void convert(const std::byte* from, texspan::format in, std::byte* to, texspan::format out,
                    const texspan::conversion& how) {
    const std::int64_t in_size = in.size_bytes() / in.channels;
    const std::int64_t out_size = out.size_bytes() / out.channels;
    const bool rescales = how.scale != 1 || how.offset != 0;
    for (int channel = 0; channel < out.channels; ++channel, from += in_size, to += out_size) {
        if (channel >= in.channels) {
            store(how.pad, to, out.type);
        } else {
            std::byte native[8]{};
            std::copy_n(from, in_size, native);
            std::reverse(native, native + (how.from_order == std::endian::native ? 0 : in_size));
            if (in.type == out.type && !rescales) {
                std::copy_n(native, in_size, to);
            } else {
                const long double value = load(native, in.type);
                store(rescales ? std::fma(static_cast<double>(value), how.scale, how.offset) : value, to, out.type);
            }
        }
        std::reverse(to, to + (how.to_order == std::endian::native ? 0 : out_size));
    }
}

} // namespace plain
