#include "core/texture/convolution.hpp"

#include "core/threads/parallel.hpp"
#include "cpu/backend.hpp"

#include <algorithm>
#include <vector>

namespace texspan::cpu {
namespace {

using namespace detail;

/// The sums that stay in registers together.
constexpr std::int64_t block = 32;
/// A task's texels along x, and across. Its input, gathered in one place, stays in a core's cache.
constexpr std::int64_t panel_width = 256;
constexpr std::int64_t panel_length = 128;

/// weighted_sum for whole blocks of texels, whose neighbors are `step` apart, in loops that the compiler vectorizes.
[[gnu::always_inline]] inline void filter_blocks(const convolution& job, const float* centers, std::int64_t step,
                                                 std::int64_t count, float* results) {
    for (std::int64_t x = 0; x < count; x += block) {
        float sums[block]{};
        for (int distance = job.radius; distance > 0; --distance) {
            const float* before = centers + x - distance * step;
            const float* after = centers + x + distance * step;
#pragma GCC unroll 4
            for (std::int64_t i = 0; i < block; ++i) {
                sums[i] = fmaf(job.weights[distance], before[i] + after[i], sums[i]);
            }
        }
        for (std::int64_t i = 0; i < block; ++i) {
            sums[i] = fmaf(job.weights[0], centers[x + i], sums[i]);
        }
        std::copy_n(sums, block, results + x);
    }
}

#if defined(__x86_64__)
[[gnu::target("avx2,fma")]] void filter_with_avx2(const convolution& job, const float* centers, std::int64_t step,
                                                  std::int64_t count, float* results) {
    filter_blocks(job, centers, step, count, results);
}
#endif

void filter(const convolution& job, const float* centers, std::int64_t step, index3 at, std::int64_t count) {
    float results[panel_width];
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        filter_with_avx2(job, centers, step, count, results);
    } else
#endif
    {
        filter_blocks(job, centers, step, count, results);
    }
    const view<float> to = job.to;
    if (to.strides().x == bytes{sizeof(float)}) {
        std::copy_n(results, count, &to[at]);
        return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
        to[{at.x + i, at.y, at.z}] = results[i];
    }
}

void gather(view<const float> from, index3 at, std::int64_t count, float* to) {
    if (from.strides().x == bytes{sizeof(float)}) {
        std::copy_n(&from[at], count, to);
        return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
        to[i] = from[{at.x + i, at.y, at.z}];
    }
}

void along_rows(const convolution& job, const box3& part) {
    const std::int64_t width = part.extent.width;
    std::vector<float> row(static_cast<std::size_t>(panel_width + 2L * job.radius));
    float* centers = row.data() + job.radius;
    for (index3 at = part.origin; at.y < part.origin.y + part.extent.height; ++at.y) {
        gather(job.from, at, width, centers);
        for (std::int64_t k = 1; k <= job.radius; ++k) {
            for (const std::int64_t i : {-k, width - 1 + k}) {
                const std::int64_t x = extended(at.x + i, job.from.extent().width, job.beyond);
                centers[i] = x < 0 ? job.border : job.from[{x, at.y, at.z}];
            }
        }
        filter(job, centers, 1, at, width);
    }
}

void across_rows(const convolution& job, const box3& part) {
    // Rows a power of two apart would share the cache's sets.
    constexpr std::int64_t pitch = panel_width + 16;
    const int a = job.axis;
    const std::int64_t rows = part.extent[a] + 2L * job.radius;
    std::vector<float> panel(static_cast<std::size_t>(rows * pitch));
    index3 at = part.origin;
    for (std::int64_t row = 0; row < rows; ++row) {
        at[a] = extended(part.origin[a] + row - job.radius, job.from.extent()[a], job.beyond);
        if (at[a] < 0) {
            std::fill_n(panel.data() + row * pitch, part.extent.width, job.border);
        } else {
            gather(job.from, at, part.extent.width, panel.data() + row * pitch);
        }
    }
    for (std::int64_t row = 0; row < part.extent[a]; ++row) {
        at[a] = part.origin[a] + row;
        filter(job, panel.data() + (row + job.radius) * pitch, pitch, at, part.extent.width);
    }
}

} // namespace

void convolve(const convolution& job) {
    const extent3 whole = job.to.extent();
    const int across = std::max(job.axis, 1);
    const std::int64_t columns = divide_up(whole.width, panel_width);
    const std::int64_t panels = columns * divide_up(whole[across], panel_length);
    parallel_for(panels * whole[3 - across], [&](std::int64_t number) {
        box3 part;
        part.origin.x = number % columns * panel_width;
        part.origin[across] = number % panels / columns * panel_length;
        part.origin[3 - across] = number / panels;
        part.extent.width = std::min(panel_width, whole.width - part.origin.x);
        part.extent[across] = std::min(panel_length, whole[across] - part.origin[across]);
        (job.axis == 0 ? along_rows : across_rows)(job, part);
    });
}

} // namespace texspan::cpu
