#include "volume/bricks/planner.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace texspan::volume::detail {
namespace {

/// More than a lattice's steps drift from the exact map along the longest axis.
constexpr double slack = 1e-5;
/// A larger window is cut into slabs where that adds little input, so that reading, computing and writing overlap.
constexpr std::int64_t ample_window = std::int64_t{32} << 20;
/// The side of the smallest useful window, without its halo.
constexpr std::int64_t least_side = 32;

/// From `first` to `last`, both included.
struct interval {
    std::int64_t first;
    std::int64_t last;
};

interval needed_on_axis(double low, double high, std::int64_t size, std::int64_t halo, address_mode mode) {
    const interval whole{0, size - 1};
    if (!(low <= high)) {
        return whole;
    }
    const auto length = static_cast<double>(size);
    const bool periodic = mode == address_mode::wrap || mode == address_mode::mirror;
    if (!periodic) {
        low = std::clamp(low, 0.0, length - 1);
        high = std::clamp(high, 0.0, length - 1);
    } else if (std::abs(low) >= 1e15 || high - low >= 2 * length) {
        return whole;
    }
    const std::int64_t first = static_cast<std::int64_t>(std::floor(low - slack)) - halo;
    const std::int64_t last = static_cast<std::int64_t>(std::floor(high + slack)) + 1 + halo;
    if (!periodic) {
        return {std::max<std::int64_t>(first, 0), std::min(last, size - 1)};
    }
    const std::int64_t span = last - first;
    if (mode == address_mode::wrap) {
        const std::int64_t start = addressed(first, size, address::wrap);
        return span + 1 >= size ? whole : interval{start, start + span};
    }
    const auto passes = [&](std::int64_t phase) { return addressed(phase - first, 2 * size, address::wrap) <= span; };
    const std::int64_t from = addressed(first, size, address::mirror);
    const std::int64_t to = addressed(last, size, address::mirror);
    return {passes(0) ? 0 : std::min(from, to), passes(size) ? size - 1 : std::max(from, to)};
}

double cost_of(const extent3& box, double row_cost) {
    return (static_cast<double>(box.width) + row_cost) * static_cast<double>(box.height * box.depth);
}

bool fits(const extent3& window, const brick_limits& limits) {
    return window.count() <= limits.window_voxels &&
           std::max({window.width, window.height, window.depth}) <= limits.window_axis;
}

[[noreturn]] void refuse(const extent3& window, const brick_limits& limits) {
    if (window.count() <= limits.window_voxels) {
        fail("hardware precision needs {} voxels of the input in one texture, which has at most {} an axis. Use exact "
             "precision, or files that are read and written by region, such as .nii.",
             text(window), limits.window_axis);
    }
    fail("one brick needs {} voxels of the input, and the memory holds {}", text(window), limits.window_voxels);
}

struct brick_planner {
    const footprint& reads;
    const chain& map;
    const brick_limits& limits;
    std::vector<planned_brick> bricks{};

    planned_brick brick_of(const box3& output) const {
        return {output, limits.whole_input ? box3{{}, reads.input} : window_of(reads, image_of(map, output))};
    }

    void add(const planned_brick& whole, std::int64_t least_count) {
        const bool must_cut = !fits(whole.window.extent, limits);
        std::array<planned_brick, 2> best{};
        double best_cost = std::numeric_limits<double>::infinity();
        if (must_cut || least_count > 1 || whole.window.extent.count() > ample_window) {
            for (int a = 2; a >= (limits.whole_slices ? 2 : 0); --a) {
                if (whole.output.extent[a] < 2) {
                    continue;
                }
                box3 lower = whole.output;
                box3 upper = whole.output;
                lower.extent[a] /= 2;
                upper.origin[a] += lower.extent[a];
                upper.extent[a] -= lower.extent[a];
                const std::array halves{brick_of(lower), brick_of(upper)};
                double cost = 0;
                for (const planned_brick& half : halves) {
                    cost += cost_of(half.window.extent, limits.row_cost) +
                            cost_of(half.output.extent, limits.row_cost) + excess(half.window.extent);
                }
                if (cost < best_cost) {
                    best = halves;
                    best_cost = cost;
                }
            }
        }
        const bool can_cut = std::isfinite(best_cost);
        if (must_cut && (!can_cut || limits.whole_input)) {
            refuse(whole.window.extent, limits);
        }
        const std::int64_t depth = whole.window.extent.depth;
        const bool cheap = best[0].window.extent.depth + best[1].window.extent.depth <= depth + depth / 16;
        if (can_cut && (must_cut || least_count > 1 || cheap)) {
            add(best[0], least_count / 2);
            add(best[1], least_count - least_count / 2);
        } else {
            bricks.push_back(whole);
        }
    }

    /// Steers the cut to an axis that is too long for a texture.
    double excess(const extent3& window) const {
        const std::int64_t longest = std::max({window.width, window.height, window.depth});
        return longest > limits.window_axis ? 1e12 * static_cast<double>(longest) : 0;
    }
};

struct point_planner {
    const footprint& reads;
    std::span<const point> points;
    std::span<std::int64_t> order;
    const brick_limits& limits;
    std::vector<planned_brick> bricks{};

    void add(std::int64_t start, std::int64_t count) {
        const auto run = order.subspan(static_cast<std::size_t>(start), static_cast<std::size_t>(count));
        bounds held{{{HUGE_VAL, HUGE_VAL, HUGE_VAL}}, {{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}}};
        for (const std::int64_t i : run) {
            for (int a = 0; a < 3; ++a) {
                held.low.on[a] = std::min(held.low.on[a], coordinate(i, a));
                held.high.on[a] = std::max(held.high.on[a], coordinate(i, a));
            }
        }
        const box3 window = limits.whole_input ? box3{{}, reads.input} : window_of(reads, held);
        if (fits(window.extent, limits)) {
            bricks.push_back({{{start, 0, 0}, {count, 1, 1}}, window});
            return;
        }
        if (count == 1 || limits.whole_input) {
            refuse(window.extent, limits);
        }
        int longest = 2;
        for (int a = 1; a >= 0; --a) {
            longest = window.extent[a] > window.extent[longest] ? a : longest;
        }
        std::ranges::nth_element(run, run.begin() + count / 2, {},
                                 [&](std::int64_t i) { return coordinate(i, longest); });
        add(start, count / 2);
        add(start + count / 2, count - count / 2);
    }

    /// Brought into the first period, as the kernels bring it. One that is not finite reads nothing.
    double coordinate(std::int64_t i, int a) const {
        const double x = points[static_cast<std::size_t>(i)].on[a];
        return !std::isfinite(x) ? 0 : std::abs(x) < farthest ? x : periodic_or_far(x, a);
    }

    double periodic_or_far(double x, int a) const {
        const bool periodic = reads.mode == address_mode::wrap || reads.mode == address_mode::mirror;
        return periodic ? std::fmod(x, 2 * static_cast<double>(reads.input[a])) : x;
    }
};

} // namespace

box3 window_of(const footprint& reads, const bounds& positions) {
    box3 window;
    for (int a = 0; a < 3; ++a) {
        const interval needed =
            needed_on_axis(positions.low.on[a], positions.high.on[a], reads.input[a], reads.halo[a], reads.mode);
        window.origin[a] = needed.first;
        window.extent[a] = needed.last - needed.first + 1;
    }
    return window;
}

std::int64_t least_window(const footprint& reads, const chain& map, extent3 output, const brick_limits& limits) {
    if (limits.whole_input) {
        return reads.input.count();
    }
    std::int64_t least = 1;
    for (int a = 0; a < 3; ++a) {
        least *= std::min(reads.input[a], least_side + 2 * reads.halo[a]);
    }
    for (std::int64_t z = 0; limits.whole_slices && z < output.depth; ++z) {
        const box3 slice{{0, 0, z}, {output.width, output.height, 1}};
        least = std::max(least, window_of(reads, image_of(map, slice)).extent.count());
    }
    return least;
}

std::vector<planned_brick> plan_bricks(const footprint& reads, const chain& map, extent3 output,
                                       const brick_limits& limits) {
    brick_planner planner{reads, map, limits};
    if (!output.empty()) {
        planner.add(planner.brick_of({{}, output}), limits.least_count);
    }
    return std::move(planner.bricks);
}

std::vector<planned_brick> plan_points(const footprint& reads, std::span<const point> points,
                                       std::span<std::int64_t> order, const brick_limits& limits) {
    point_planner planner{reads, points, order, limits};
    if (!points.empty()) {
        planner.add(0, std::ssize(points));
    }
    return std::move(planner.bricks);
}

} // namespace texspan::volume::detail
