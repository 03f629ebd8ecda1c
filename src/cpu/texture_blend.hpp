#pragma once

// The texture unit's weighted sum of one channel. It takes four texels of a plane at a time.

#include "core/copy/channel_conversion.hpp"
#include "core/copy/texel_value.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace texspan::cpu {

/// Four corners, x fastest.
template <class T>
using quad = std::array<T, 4>;

struct plane_weights {
    quad<int> weight{};
    /// A corner takes part unless one of its fractions is zero. Its weight may still have rounded to zero.
    quad<bool> takes_part{};
};

/// Divides a plane's weight among its corners, by the fractions along x and y.
inline plane_weights split_weight(int total, int a, int b) {
    const int right = (total * a + 128) >> 8;
    const int left = total - right;
    const int upper_right = (right * b + 128) >> 8;
    const int upper_left = (left * b + 127) >> 8;
    return {{left - upper_left, right - upper_right, upper_left, upper_right},
            {true, a != 0, b != 0, a != 0 && b != 0}};
}

template <scalar Type>
class normalized_blend {
public:
    void add(const quad<std::uint32_t>& stored, const plane_weights& plane) {
        for (std::size_t i = 0; i < 4; ++i) {
            sum_ += plane.weight[i] * (detail::is_signed(Type) ? detail::sign_extended(stored[i], Type) : stored[i]);
        }
    }

    /// The sum is rounded to a 16-bit normalized integer.
    std::uint32_t result() const {
        const std::int64_t wide = Type == scalar::uint8  ? (sum_ * 257 + 128) >> 8
                                  : Type == scalar::int8 ? sum_ + (((sum_ >> 4) * 257 + 1024) >> 11)
                                                         : (sum_ + 128) >> 8;
        const float value = static_cast<float>(wide) / (detail::is_signed(Type) ? 32767.0F : 65535.0F);
        return std::bit_cast<std::uint32_t>(std::max(value, -1.0F));
    }

private:
    std::int64_t sum_ = 0;
};

/// `Type` is float32, float16, or uint8 for sRGB, which blends as halves do.
template <scalar Type>
class float_blend {
    static constexpr bool single = Type == scalar::float32;
    static constexpr int fraction_bits = single ? 23 : Type == scalar::float16 ? 10 : 7;
    static constexpr int guard_bits = Type == scalar::uint8 ? 0 : 4;
    /// A plane's sum counts in 2^(its largest exponent - scale_bits).
    static constexpr int scale_bits = fraction_bits + guard_bits + 8;
    static constexpr int no_exponent = -1000;

public:
    void add(const quad<std::uint32_t>& stored, const plane_weights& plane) {
        quad<number> numbers{};
        int top = no_exponent;
        for (std::size_t i = 0; i < 4; ++i) {
            if (plane.takes_part[i]) {
                numbers[i] = decode(stored[i]);
                top = plane.weight[i] != 0 ? std::max(top, numbers[i].exponent) : top;
            }
        }
        if (top == no_exponent) {
            return;
        }
        std::int64_t sum = 0;
        for (std::size_t i = 0; i < 4; ++i) {
            const int shift = std::clamp(top - numbers[i].exponent, 0, 31);
            sum += std::int64_t{numbers[i].magnitude << guard_bits >> shift} * numbers[i].sign * plane.weight[i];
        }
        const int excess = (top - 1) & 3;
        sum_ = sum_ + partial_sum{sum * (1 << excess), top - excess};
    }

    std::uint32_t result() const {
        if (infinities_ != 0) {
            return infinities_ == positive   ? 0x7f800000
                   : infinities_ == negative ? 0xff800000
                   : single                  ? 0x7fffffff
                                             : 0x7fffe000;
        }
        const auto [total, exponent] = sum_;
        if (total == 0) {
            return all_minus_zero_ ? 0x80000000 : 0;
        }
        auto magnitude = static_cast<std::uint64_t>(std::abs(total));
        int dropped = static_cast<int>(std::bit_width(magnitude)) - (single ? 24 : 11);
        dropped = single ? dropped : std::max(dropped, -24 - (exponent - scale_bits));
        if (dropped > 0) {
            magnitude = (magnitude + (1ULL << (dropped - 1))) >> dropped << dropped;
        }
        const auto unit = std::bit_cast<double>(static_cast<std::uint64_t>(exponent - scale_bits + 1023) << 52);
        const double value = static_cast<double>(static_cast<std::int64_t>(magnitude)) * unit;
        const float kept = value < std::numeric_limits<float>::min() ? 0 : static_cast<float>(value);
        return std::bit_cast<std::uint32_t>(total < 0 ? -kept : kept);
    }

private:
    struct number {
        int magnitude = 0;
        int exponent = no_exponent;
        int sign = 1;
    };

    /// Its exponent is 1 modulo 4. Two meet at the larger, where each loses what falls below the last bit.
    struct partial_sum {
        std::int64_t total = 0;
        int exponent = no_exponent;

        partial_sum operator+(const partial_sum& other) const {
            const int larger = std::max(exponent, other.exponent);
            return {(total >> std::min(larger - exponent, 63)) + (other.total >> std::min(larger - other.exponent, 63)),
                    larger};
        }
    };

    /// A NaN counts as both.
    enum : int { positive = 1, negative = 2 };

    number decode(std::uint32_t stored) {
        if constexpr (Type == scalar::uint8) {
            all_minus_zero_ = false;
            const auto [mantissa, exponent] = detail::srgb_table(stored);
            return {mantissa, exponent};
        } else {
            constexpr int bias = single ? 127 : 15;
            const bool minus = stored >> (single ? 31 : 15) != 0;
            const auto field = static_cast<int>(stored >> fraction_bits & (2 * bias + 1));
            const auto fraction = static_cast<int>(stored & ((1U << fraction_bits) - 1));
            number decoded{fraction | 1 << fraction_bits, field - bias, minus ? -1 : 1};
            if (field == 2 * bias + 1) {
                infinities_ |= fraction != 0 ? positive | negative : minus ? negative : positive;
            } else if (field == 0) {
                decoded = single ? number{} : number{fraction, 1 - bias, decoded.sign};
            }
            all_minus_zero_ = all_minus_zero_ && minus && decoded.magnitude == 0;
            return decoded;
        }
    }

    partial_sum sum_{};
    int infinities_ = 0;
    bool all_minus_zero_ = true;
};

} // namespace texspan::cpu
