#include "core/texture/convolution.hpp"

#include "core/threads/parallel.hpp"
#include "cpu/backend.hpp"

#include <texspan/detail/tap_sums.hpp>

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

/// symmetric_sum for whole blocks of texels, whose neighbors are `step` apart, in loops that the compiler vectorizes.
template <class Real>
[[gnu::always_inline]] inline void filter_blocks(const convolution<Real>& job, const Real* centers, std::int64_t step,
                                                 std::int64_t count, Real* results) {
    for (std::int64_t x = 0; x < count; x += block) {
        Real sums[block]{};
        for (int distance = job.radius; distance > 0; --distance) {
            const Real* before = centers + x - distance * step;
            const Real* after = centers + x + distance * step;
#pragma GCC unroll 4
            for (std::int64_t i = 0; i < block; ++i) {
                sums[i] = fused(job.weights[distance], before[i] + after[i], sums[i]);
            }
        }
        for (std::int64_t i = 0; i < block; ++i) {
            sums[i] = fused(job.weights[0], centers[x + i], sums[i]);
        }
        std::copy_n(sums, block, results + x);
    }
}

#if defined(__x86_64__)
template <class Real>
[[gnu::target("avx2,fma")]] void filter_with_avx2(const convolution<Real>& job, const Real* centers, std::int64_t step,
                                                  std::int64_t count, Real* results) {
    filter_blocks(job, centers, step, count, results);
}
#endif

template <class Real>
void filter(const convolution<Real>& job, const Real* centers, std::int64_t step, index3 at, std::int64_t count) {
    Real results[panel_width];
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        filter_with_avx2(job, centers, step, count, results);
    } else
#endif
    {
        filter_blocks(job, centers, step, count, results);
    }
    const view<Real> to = job.to;
    if (to.strides().x == bytes{sizeof(Real)}) {
        std::copy_n(results, count, &to[at]);
        return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
        to[{at.x + i, at.y, at.z}] = results[i];
    }
}

template <class Real>
void gather(view<const Real> from, index3 at, std::int64_t count, Real* to) {
    if (from.strides().x == bytes{sizeof(Real)}) {
        std::copy_n(&from[at], count, to);
        return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
        to[i] = from[{at.x + i, at.y, at.z}];
    }
}

template <class Real>
void along_rows(const convolution<Real>& job, const box3& part) {
    const std::int64_t width = part.extent.width;
    const std::int64_t size = job.from.extent().width;
    // The neighbors that the row has, as offsets from the part's first texel.
    const std::int64_t begin = -std::min<std::int64_t>(job.radius, part.origin.x);
    const std::int64_t end = std::min(width + job.radius, size - part.origin.x);
    const std::uint8_t* wanted = job.wanted != nullptr ? job.wanted + part.origin.x : nullptr;
    const bool sparse = wanted != nullptr && 16 * std::count(wanted, wanted + width, 1) < width;
    std::vector<Real> row(static_cast<std::size_t>(panel_width + 2L * job.radius));
    Real* centers = row.data() + job.radius;
    for (index3 at = part.origin; at.y < part.origin.y + part.extent.height; ++at.y) {
        gather(job.from, at + index3{begin}, end - begin, centers + begin);
        for (const auto& [first, last] :
             {std::pair<std::int64_t, std::int64_t>{-job.radius, begin}, {end, width + job.radius}}) {
            for (std::int64_t i = first; i < last; ++i) {
                const std::int64_t x = addressed(at.x + i, size, job.beyond);
                centers[i] = x < 0 ? job.border : job.from[{x, at.y, at.z}];
            }
        }
        if (!sparse) {
            filter(job, centers, 1, at, width);
            continue;
        }
        with_fused_instructions([&] {
            for (std::int64_t i = 0; i < width; ++i) {
                job.to[at + index3{i}] =
                    wanted[i] != 0 ? job.symmetric_sum([&](int offset) { return centers[i + offset]; }) : 0;
            }
        });
    }
}

template <class Real>
void across_rows(const convolution<Real>& job, const box3& part) {
    // Rows a power of two apart would share the cache's sets.
    constexpr std::int64_t pitch = panel_width + 16;
    const int a = job.axis;
    const std::int64_t rows = part.extent[a] + 2L * job.radius;
    std::vector<Real> panel(static_cast<std::size_t>(rows * pitch));
    index3 at = part.origin;
    for (std::int64_t row = 0; row < rows; ++row) {
        at[a] = addressed(part.origin[a] + row - job.radius, job.from.extent()[a], job.beyond);
        if (at[a] < 0) {
            std::fill_n(panel.data() + row * pitch, part.extent.width, job.border);
        } else {
            gather(job.from, at, part.extent.width, panel.data() + row * pitch);
        }
    }
    for (std::int64_t row = 0; row < part.extent[a]; ++row) {
        at[a] = part.origin[a] + row;
        if (job.wanted == nullptr || job.wanted[at[a]] != 0) {
            filter(job, panel.data() + (row + job.radius) * pitch, pitch, at, part.extent.width);
            continue;
        }
        for (std::int64_t i = 0; i < part.extent.width; ++i) {
            job.to[at + index3{i}] = 0;
        }
    }
}

/// A transpose differs from its filter only within the radius of an edge.
template <class Real>
void mend_edges(const convolution<Real>& job, const box3& part) {
    const std::int64_t size = job.to.extent()[job.axis];
    const index3 end = part.origin + index3{part.extent.width, part.extent.height, part.extent.depth};
    for (index3 i = part.origin; i.z < end.z; ++i.z) {
        for (i.y = part.origin.y; i.y < end.y; ++i.y) {
            for (i.x = part.origin.x; i.x < end.x; ++i.x) {
                if (i[job.axis] <= job.radius || i[job.axis] >= size - 1 - job.radius) {
                    job.to[i] = job.at(i);
                }
            }
        }
    }
}

template <class Real>
void convolve_panels(const convolution<Real>& job) {
    const extent3 whole = job.to.extent();
    const int across = std::max(job.axis, 1);
    const std::int64_t length = std::max(panel_length, job.axis > 0 ? 2L * job.radius : 0);
    const std::int64_t columns = divide_up(whole.width, panel_width);
    const std::int64_t panels = columns * divide_up(whole[across], length);
    parallel_for(panels * whole[3 - across], [&](std::int64_t number) {
        box3 part;
        part.origin.x = number % columns * panel_width;
        part.origin[across] = number % panels / columns * length;
        part.origin[3 - across] = number / panels;
        part.extent.width = std::min(panel_width, whole.width - part.origin.x);
        part.extent[across] = std::min(length, whole[across] - part.origin[across]);
        (job.axis == 0 ? along_rows<Real> : across_rows<Real>)(job, part);
        if (job.is_lopsided()) {
            with_fused_instructions([&] { mend_edges(job, part); });
        }
    });
}

} // namespace

void convolve(const any_convolution& any) {
    std::visit([](const auto* job) { convolve_panels(*job); }, any.job);
}

} // namespace texspan::cpu
