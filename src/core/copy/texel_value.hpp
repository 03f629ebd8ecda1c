#pragma once

// Between a channel's stored bits and the 32 bits that an unfiltered fetch returns for it.

#include <texspan/format.hpp>
#include <texspan/sampling.hpp>

namespace texspan::detail {

/// The linear light of an sRGB code, by the standard's formula.
double srgb_light(int code);

/// The hardware takes the last of two or four channels for alpha, which is linear.
TEXSPAN_HOST_DEVICE constexpr bool is_color(int channel, int channels) {
    return channels == 1 || channel < channels - 1;
}

/// `read` is srgb only for a color channel.
std::uint32_t fetched_bits(std::uint32_t stored, scalar type, read_mode read);

/// The stored bits whose value is nearest to these fetched ones.
std::uint32_t stored_bits(std::uint32_t fetched, scalar type, read_mode read);

constexpr read_mode channel_read_mode(read_mode read, int channel, int channels) {
    return read == read_mode::srgb && !is_color(channel, channels) ? read_mode::normalized : read;
}

/// The texture unit's own sRGB table: 8 bits for each code, and an exponent for each 8 codes.
struct srgb_entry {
    int mantissa;
    int exponent;
};
srgb_entry srgb_table(std::uint32_t code);

} // namespace texspan::detail
