#include "core/copy/texel_value.hpp"

#include "core/copy/channel_conversion.hpp"

#include <algorithm>
#include <bit>

namespace texspan::detail {

double srgb_light(int code) {
    const double value = code / 255.0;
    return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

srgb_entry srgb_table(std::uint32_t code) {
    static const auto table = [] {
        std::array<srgb_entry, 256> entries{};
        for (int i = 0; i < 256; ++i) {
            const int exponent = std::max(std::ilogb(srgb_light(i | 7)), -7);
            entries[i] = {static_cast<int>(std::lround(std::ldexp(srgb_light(i), 7 - exponent))), exponent};
        }
        return entries;
    }();
    return table[code];
}

std::uint32_t fetched_bits(std::uint32_t stored, scalar type, read_mode read) {
    if (read == read_mode::srgb) {
        const auto [mantissa, exponent] = srgb_table(stored);
        return std::bit_cast<std::uint32_t>(std::ldexp(static_cast<float>(mantissa), exponent - 7));
    }
    if (read == read_mode::normalized) {
        const double value = channel_value(stored, type) / static_cast<double>(largest_of(type));
        return std::bit_cast<std::uint32_t>(static_cast<float>(std::max(value, -1.0)));
    }
    if (type == scalar::float16) {
        return std::bit_cast<std::uint32_t>(static_cast<float>(float16::from_bits(static_cast<std::uint16_t>(stored))));
    }
    return is_signed(type) ? static_cast<std::uint32_t>(sign_extended(stored, type)) : stored;
}

std::uint32_t stored_bits(std::uint32_t fetched, scalar type, read_mode read) {
    const double value = std::bit_cast<float>(fetched);
    std::uint64_t bits = fetched;
    if (read == read_mode::srgb) {
        for (bits = 0;
             bits < 255 && srgb_light(static_cast<int>(bits)) + srgb_light(static_cast<int>(bits) + 1) <= 2 * value;) {
            ++bits;
        }
    } else if (read == read_mode::normalized) {
        bits = channel_bits(std::clamp(value, -1.0, 1.0) * static_cast<double>(largest_of(type)), type);
    } else if (type == scalar::float16) {
        bits = channel_bits(value, type);
    }
    return static_cast<std::uint32_t>(bits & ~0ULL >> (64 - 8 * size_of(type)));
}

} // namespace texspan::detail
