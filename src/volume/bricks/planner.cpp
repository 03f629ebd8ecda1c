#include "volume/bricks/planner.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace texspan::volume::detail {
namespace {

/// The side of the smallest useful window, without its halo.
constexpr std::int64_t least_side = 32;
/// A brick is torn if its window is this many times its share of the input. A turned one has about four times.
constexpr double most_waste = 64;
/// A larger brick is cut first, since most of it may lie on one side of the tear.
constexpr std::int64_t most_torn_voxels = least_side * least_side * least_side;
/// Bricks smaller than this would each read a halo for next to nothing.
constexpr std::int64_t few_voxels = 64;

std::int64_t longest_side(const extent3& box) {
    return std::max({box.width, box.height, box.depth});
}

struct brick_planner {
    const brick_job& job;
    const brick_limits& limits;
    std::vector<planned_brick> bricks{};

    struct cut {
        std::array<planned_brick, 2> halves;
        double cost;
    };

    planned_brick brick_of(const box3& output) const {
        return {output, limits.whole_input ? box3{{}, job.input} : job.window_of(output)};
    }

    double cost_of(const extent3& box) const {
        return (static_cast<double>(box.width) + limits.row_cost) * static_cast<double>(box.height * box.depth);
    }

    cut halved(const box3& whole, int a) const {
        box3 lower = whole;
        box3 upper = whole;
        lower.extent[a] /= 2;
        upper.origin[a] += lower.extent[a];
        upper.extent[a] -= lower.extent[a];
        if (job.direction[a] < 0) {
            std::swap(lower, upper);
        }
        cut made{{brick_of(lower), brick_of(upper)}, 0};
        for (const planned_brick& half : made.halves) {
            made.cost += cost_of(half.window.extent) + cost_of(half.output.extent);
            // Steers the cut to an axis that is too long for a texture.
            if (const std::int64_t longest = longest_side(half.window.extent); longest > limits.window_axis) {
                made.cost += 1e12 * static_cast<double>(longest);
            }
        }
        return made;
    }

    std::optional<cut> cheapest_cut(const box3& whole) const {
        std::optional<cut> best;
        for (int a = 2; a >= (limits.whole_slices ? 2 : 0); --a) {
            if (whole.extent[a] > 1) {
                const cut tried = halved(whole, a);
                best = !best || tried.cost < best->cost ? tried : *best;
            }
        }
        return best;
    }

    /// A halo can be most of a small window, so that of a single voxel is allowed for.
    bool is_wasteful(const planned_brick& brick) const {
        const auto count = [](const extent3& box) { return static_cast<double>(box.count()); };
        const double share = count(brick.output.extent) * std::max(count(job.input) / count(job.output), 1.0);
        const double window = count(brick.window.extent);
        return window > most_waste * share && window > 8 * count(job.window_of({brick.output.origin, {}}).extent);
    }

    void add(const planned_brick& whole, std::int64_t least_count) {
        const extent3 window = whole.window.extent;
        const bool may_tear = job.may_tear && !limits.whole_input && !limits.whole_slices;
        const bool wasteful = may_tear && is_wasteful(whole);
        const bool must_cut = wasteful || !limits.holds(window);
        if (must_cut && may_tear && whole.output.extent.count() <= (wasteful ? most_torn_voxels : few_voxels)) {
            bricks.push_back({.output = whole.output, .window = {}, .torn = true});
            return;
        }
        const bool wants_cut = must_cut || least_count > 1;
        const std::optional<cut> best =
            wants_cut || window.count() > limits.ample_window ? cheapest_cut(whole.output) : std::nullopt;
        if (must_cut && (!best || limits.whole_input)) {
            limits.refuse(window);
        }
        if (best && (wants_cut || best->halves[0].window.extent.depth + best->halves[1].window.extent.depth <=
                                      window.depth + window.depth / 16)) {
            add(best->halves[0], least_count / 2);
            add(best->halves[1], least_count - least_count / 2);
        } else {
            bricks.push_back(whole);
        }
    }
};

} // namespace

bool brick_limits::holds(const extent3& window) const {
    return window.count() <= window_voxels && longest_side(window) <= window_axis;
}

void brick_limits::refuse(const extent3& window) const {
    if (window.count() <= window_voxels) {
        fail("hardware precision needs {} voxels of the input in one texture, which has at most {} an axis. Use exact "
             "precision, or files that are read and written by region, such as .nii.",
             text(window), window_axis);
    }
    fail("one brick needs {} voxels of the input, and the memory holds {}", text(window), window_voxels);
}

box3 with_halo(const box3& box, std::int64_t halo, extent3 whole) {
    box3 grown;
    for (int a = 0; a < 3; ++a) {
        grown.origin[a] = std::max<std::int64_t>(box.origin[a] - halo, 0);
        grown.extent[a] = std::min(box.origin[a] + box.extent[a] + halo, whole[a]) - grown.origin[a];
    }
    return grown;
}

std::int64_t least_window(const footprint& reads, const brick_limits& limits) {
    std::int64_t least = 1;
    for (int a = 0; a < 3; ++a) {
        least *= limits.whole_input ? reads.input[a] : std::min(reads.input[a], least_side + 2 * reads.halo[a]);
    }
    return least;
}

std::int64_t least_window(const footprint& reads, const brick_job& job, const brick_limits& limits) {
    std::int64_t least = least_window(reads, limits);
    for (std::int64_t z = 0; limits.whole_slices && !limits.whole_input && z < job.output.depth; ++z) {
        least = std::max(least, job.window_of({{0, 0, z}, {job.output.width, job.output.height, 1}}).extent.count());
    }
    return least;
}

std::vector<planned_brick> plan_bricks(const brick_job& job, const brick_limits& limits) {
    brick_planner planner{job, limits};
    if (!job.output.empty()) {
        planner.add(planner.brick_of({{}, job.output}), limits.least_count);
    }
    return std::move(planner.bricks);
}

} // namespace texspan::volume::detail
