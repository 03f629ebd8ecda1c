#pragma once

// One mipmap level from the one before, shared by the back ends so that both give the same bits.

#include "core/copy/channel_conversion.hpp"
#include "core/copy/texel_value.hpp"

#include <texspan/geometry.hpp>

namespace texspan::detail {

constexpr int srgb_codes = 256;

/// Both sides are dense, in the device's memory.
struct reduction {
    const std::byte* from = nullptr;
    extent3 from_extent{};
    std::byte* to = nullptr;
    extent3 to_extent{};
    format texel{};
    /// For sRGB: the linear light of each code, in host memory.
    const double* light = nullptr;
};

/// How much of texel `small` of `small_size` is covered by texel `large` of `large_size`, in 1 / large_size.
TEXSPAN_HOST_DEVICE inline std::int64_t coverage(std::int64_t small, std::int64_t small_size, std::int64_t large,
                                                 std::int64_t large_size) {
    const std::int64_t begin = small * large_size > large * small_size ? small * large_size : large * small_size;
    const std::int64_t small_end = (small + 1) * large_size;
    const std::int64_t large_end = (large + 1) * small_size;
    return (small_end < large_end ? small_end : large_end) - begin;
}

TEXSPAN_HOST_DEVICE inline std::uint64_t nearest_code(const double* light, double value) {
    std::uint64_t code = 0;
    for (std::uint64_t step = 128; step > 0; step /= 2) {
        code += light[code + step - 1] + light[code + step] <= 2 * value ? step : 0;
    }
    return code;
}

TEXSPAN_HOST_DEVICE inline void reduce_texel(const reduction& job, index3 at) {
    const extent3 large = job.from_extent;
    const extent3 small = job.to_extent;
    const int size = size_of(job.texel.type);
    index3 first;
    index3 last;
    for (int a = 0; a < 3; ++a) {
        first[a] = at[a] * large[a] / small[a];
        last[a] = ((at[a] + 1) * large[a] - 1) / small[a];
    }
    const auto place = [&](index3 i, extent3 extent, int channel) {
        return (((i.z * extent.height + i.y) * extent.width + i.x) * job.texel.channels + channel) * size;
    };
    for (int channel = 0; channel < job.texel.channels; ++channel) {
        const double* light = is_color(channel, job.texel.channels) ? job.light : nullptr;
        double sum = 0;
        for (index3 i = first; i.z <= last.z; ++i.z) {
            for (i.y = first.y; i.y <= last.y; ++i.y) {
                for (i.x = first.x; i.x <= last.x; ++i.x) {
                    std::uint64_t bits = 0;
                    std::memcpy(&bits, job.from + place(i, large, channel), size);
                    const std::int64_t weight = coverage(at.x, small.width, i.x, large.width) *
                                                coverage(at.y, small.height, i.y, large.height) *
                                                coverage(at.z, small.depth, i.z, large.depth);
                    sum = fma(static_cast<double>(weight),
                              light != nullptr ? light[bits] : channel_value(bits, job.texel.type), sum);
                }
            }
        }
        const double mean = sum / static_cast<double>(large.count());
        const std::uint64_t bits = light != nullptr ? nearest_code(light, mean) : channel_bits(mean, job.texel.type);
        std::memcpy(job.to + place(at, small, channel), &bits, size);
    }
}

} // namespace texspan::detail
