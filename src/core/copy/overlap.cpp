#include "core/copy/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <span>
#include <vector>

namespace texspan::detail {
namespace {

/// The multiples of `step`, from 0 to `most` of them.
struct term {
    std::int64_t step = 0;
    std::int64_t most = 0;
};

std::int64_t address_of(const std::byte* pointer) {
    return reinterpret_cast<std::intptr_t>(pointer);
}

/// Whether one choice from each term, largest step first, can sum to within [low, high].
bool can_sum_to(std::span<const term> terms, std::int64_t low, std::int64_t high, int& budget) {
    std::int64_t reach = 0;
    std::int64_t divisor = 0;
    for (const term& t : terms) {
        reach += t.step * t.most;
        divisor = std::gcd(divisor, t.step);
    }
    low = std::max<std::int64_t>(low, 0);
    high = std::min(high, reach);
    if (low > high || terms.empty()) {
        return low <= high;
    }
    if (round_up(low, divisor) > high) {
        return false;
    }
    const auto [step, most] = terms.front();
    const std::int64_t least = divide_up(std::max<std::int64_t>(low - (reach - step * most), 0), step);
    for (std::int64_t k = least; k <= std::min(most, high / step); ++k) {
        --budget;
        if (budget < 0 || can_sum_to(terms.subspan(1), low - k * step, high - k * step, budget)) {
            return true;
        }
    }
    return false;
}

std::vector<std::int64_t> sorted_rows(const side& texels, extent3 extent) {
    std::vector<std::int64_t> starts;
    for (std::int64_t z = 0; z < extent.depth; ++z) {
        for (std::int64_t y = 0; y < extent.height; ++y) {
            starts.push_back(address_of(texels.row(y, z)));
        }
    }
    std::ranges::sort(starts);
    return starts;
}

bool rows_overlap(const side& table, const side& other, extent3 extent) {
    const std::int64_t row_size = extent.width * table.texel.size_bytes();
    const std::vector<std::int64_t> starts = sorted_rows(table, extent);
    if (other.kind == side::layout::rows) {
        return std::ranges::any_of(sorted_rows(other, extent), [&](std::int64_t start) {
            const auto next = std::ranges::upper_bound(starts, start - row_size);
            return next != starts.end() && *next < start + extent.width * other.texel.size_bytes();
        });
    }
    const auto texels = strided_bytes::of(other.first, other.strides, extent, other.texel.size_bytes());
    return std::ranges::any_of(starts, [&](std::int64_t start) { return share_a_byte({start, row_size}, texels); });
}

} // namespace

strided_bytes strided_bytes::of(const void* first, strides3 strides, extent3 extent, std::int64_t texel_size) {
    return {
        reinterpret_cast<std::intptr_t>(first),
        texel_size,
        {{{strides.x.count(), extent.width}, {strides.y.count(), extent.height}, {strides.z.count(), extent.depth}}}};
}

std::array<std::int64_t, 2> strided_bytes::range() const {
    std::array<std::int64_t, 2> ends{0, texel_size};
    for (const auto [stride, count] : axes) {
        ends[stride < 0 ? 0 : 1] += stride * (count - 1);
    }
    return ends;
}

bool share_a_byte(const strided_bytes& a, const strided_bytes& b) {
    const auto range_a = a.range();
    const auto range_b = b.range();
    // Counting a's bytes up from its lowest and b's down from its highest, they meet where the counts sum to this.
    const std::int64_t distance = (b.address + range_b[1] - 1) - (a.address + range_a[0]);
    if (distance < 0 || b.address + range_b[0] >= a.address + range_a[1]) {
        return false;
    }
    std::vector<term> terms;
    for (const strided_bytes* part : {&a, &b}) {
        for (const auto [stride, count] : part->axes) {
            const term added{std::abs(stride), count - 1};
            if (const auto same = std::ranges::find(terms, added.step, &term::step); same != terms.end()) {
                same->most += added.most;
            } else if (added.step != 0 && added.most != 0) {
                terms.push_back(added);
            }
        }
    }
    std::ranges::sort(terms, std::greater{}, &term::step);
    int budget = 1'000'000;
    return can_sum_to(terms, distance - (a.texel_size - 1) - (b.texel_size - 1), distance, budget);
}

bool overlaps_itself(strided_bytes texels) {
    std::ranges::sort(texels.axes, {}, [](const strided_bytes::run& along) { return std::abs(along.stride); });
    std::int64_t covered = texels.texel_size;
    for (const auto [stride, count] : texels.axes) {
        if (count > 1 && std::abs(stride) < covered) {
            return true;
        }
        covered += (count - 1) * std::abs(stride);
    }
    return false;
}

bool sides_overlap(const transfer& job) {
    const auto& [from, to, extent, change] = job;
    if (from.kind == side::layout::array || to.kind == side::layout::array) {
        const index3 gap = from.origin - to.origin;
        return from.kind == to.kind && std::abs(gap.x) < extent.width && std::abs(gap.y) < extent.height &&
               std::abs(gap.z) < extent.depth;
    }
    if (from.kind == side::layout::rows || to.kind == side::layout::rows) {
        return from.kind == side::layout::rows ? rows_overlap(from, to, extent) : rows_overlap(to, from, extent);
    }
    return share_a_byte(strided_bytes::of(from.first, from.strides, extent, from.texel.size_bytes()),
                        strided_bytes::of(to.first, to.strides, extent, to.texel.size_bytes()));
}

bool overlaps_itself(const side& texels, extent3 extent) {
    if (texels.kind == side::layout::rows) {
        const std::vector<std::int64_t> starts = sorted_rows(texels, extent);
        const auto too_close = [&](std::int64_t a, std::int64_t b) {
            return b - a < extent.width * texels.texel.size_bytes();
        };
        return std::ranges::adjacent_find(starts, too_close) != starts.end();
    }
    return texels.kind != side::layout::array &&
           overlaps_itself(strided_bytes::of(texels.first, texels.strides, extent, texels.texel.size_bytes()));
}

} // namespace texspan::detail
