#pragma once

#include <texspan/detail/standard.hpp>

namespace texspan {

namespace detail {

/// The bits of the nearest 16-bit float that has this many bits of fraction; ties go to even.
template <int FractionBits>
TEXSPAN_HOST_DEVICE std::uint16_t rounded_to_16_bits(double value) {
    constexpr int bias = (1 << (14 - FractionBits)) - 1;
    constexpr std::uint64_t infinity = 0x8000U - (1U << FractionBits);
    std::uint64_t wide = 0;
    std::memcpy(&wide, &value, sizeof wide);
    const std::uint64_t sign = (wide >> 48) & 0x8000U;
    const std::uint64_t fraction = wide & ((1ULL << 52) - 1);
    const int exponent = static_cast<int>((wide >> 52) & 0x7ff) - 1023;
    if (exponent > bias) {
        const std::uint64_t quiet = exponent == 1024 && fraction != 0 ? 1U << (FractionBits - 1) : 0;
        return static_cast<std::uint16_t>(sign | infinity | quiet);
    }
    if (exponent < -bias - FractionBits) {
        return static_cast<std::uint16_t>(sign);
    }
    const bool subnormal = exponent <= -bias;
    const int dropped = 52 - FractionBits + (subnormal ? 1 - bias - exponent : 0);
    const std::uint64_t significand = fraction | (1ULL << 52);
    const std::uint64_t rounded =
        (significand + (1ULL << (dropped - 1)) - 1 + ((significand >> dropped) & 1)) >> dropped;
    // The leading one, and a carry out of the rounding, add into the exponent field.
    const std::uint64_t biased = subnormal ? 0 : static_cast<std::uint64_t>(exponent + bias - 1) << FractionBits;
    return static_cast<std::uint16_t>(sign | (biased + rounded));
}

} // namespace detail

/// An IEEE half-precision number, for storage: compute in float. Construction rounds to nearest, ties to even.
class float16 {
public:
    float16() = default;
    TEXSPAN_HOST_DEVICE explicit float16(double value) : bits_(detail::rounded_to_16_bits<10>(value)) {}

    TEXSPAN_HOST_DEVICE operator float() const {
        const std::uint32_t magnitude = bits_ & 0x7fffU;
        std::uint32_t wide = (magnitude << 13) + (magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U);
        float value = 0;
        if (magnitude < 0x400U) {
            value = static_cast<float>(magnitude) * 0x1p-24F;
            std::memcpy(&wide, &value, sizeof wide);
        }
        wide |= (bits_ & 0x8000U) << 16;
        std::memcpy(&value, &wide, sizeof value);
        return value;
    }

    TEXSPAN_HOST_DEVICE static float16 from_bits(std::uint16_t bits) {
        float16 value;
        value.bits_ = bits;
        return value;
    }
    TEXSPAN_HOST_DEVICE std::uint16_t bits() const { return bits_; }

private:
    std::uint16_t bits_;
};

/// The upper half of a float, for storage in linear memory: arrays and textures cannot hold it. Construction rounds to
/// nearest, ties to even.
class bfloat16 {
public:
    bfloat16() = default;
    TEXSPAN_HOST_DEVICE explicit bfloat16(double value) : bits_(detail::rounded_to_16_bits<7>(value)) {}

    TEXSPAN_HOST_DEVICE operator float() const {
        const std::uint32_t wide = std::uint32_t{bits_} << 16;
        float value = 0;
        std::memcpy(&value, &wide, sizeof value);
        return value;
    }

    TEXSPAN_HOST_DEVICE static bfloat16 from_bits(std::uint16_t bits) {
        bfloat16 value;
        value.bits_ = bits;
        return value;
    }
    TEXSPAN_HOST_DEVICE std::uint16_t bits() const { return bits_; }

private:
    std::uint16_t bits_;
};

} // namespace texspan
