#include "volume/bricks/bounds.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace texspan::volume::detail {
namespace {

bounds bounds_of(const box3& box) {
    bounds result{};
    for (int a = 0; a < 3; ++a) {
        result.low.on[a] = static_cast<double>(box.origin[a]);
        result.high.on[a] = static_cast<double>(box.origin[a] + box.extent[a] - 1);
    }
    return result;
}

bounds through(const matrix& map, const bounds& from) {
    bounds to{};
    for (int a = 0; a < 3; ++a) {
        point lowest{};
        point highest{};
        for (int b = 0; b < 3; ++b) {
            lowest.on[b] = (map.rows[a][b] < 0 ? from.high : from.low).on[b];
            highest.on[b] = (map.rows[a][b] < 0 ? from.low : from.high).on[b];
        }
        to.low.on[a] = map(lowest).on[a];
        to.high.on[a] = map(highest).on[a];
    }
    return to;
}

/// A place on one axis of a field: `beyond` of the way from a voxel to the next.
struct knot {
    std::int64_t voxel;
    double beyond;

    int taps() const { return beyond > 0 ? 2 : 1; }
    double weight(int tap) const { return tap == 0 ? 1 - beyond : beyond; }
};

/// The two ends, and each voxel between them.
std::vector<knot> knots_of(double low, double high) {
    const auto at = [](double x) { return knot{static_cast<std::int64_t>(x), x - std::floor(x)}; };
    std::vector<knot> knots{at(low)};
    for (std::int64_t voxel = knots.front().voxel + 1; static_cast<double>(voxel) < high; ++voxel) {
        knots.push_back({voxel, 0});
    }
    knots.push_back(at(high));
    return knots;
}

point offset_at(const field_step& field, knot x, knot y, knot z) {
    point sum{};
    for (int k = 0; k < z.taps(); ++k) {
        for (int j = 0; j < y.taps(); ++j) {
            for (int i = 0; i < x.taps(); ++i) {
                const vec<float, 3> offset = field.offsets[{x.voxel + i, y.voxel + j, z.voxel + k}];
                const double share = x.weight(i) * y.weight(j) * z.weight(k);
                sum = {{sum.on[0] + share * offset.x, sum.on[1] + share * offset.y, sum.on[2] + share * offset.z}};
            }
        }
    }
    return sum;
}

/// Between knots an offset is linear along each axis, so its least and its greatest lie on knots.
bounds displaced(const field_step& field, bounds from) {
    const bounds reached = through(field.to_field, from);
    std::array<std::vector<knot>, 3> knots;
    bool leaves_field = false;
    for (int a = 0; a < 3; ++a) {
        const auto top = static_cast<double>(field.offsets.extent()[a] - 1);
        const double low = reached.low.on[a];
        const double high = reached.high.on[a];
        if (high < -0.5 || low >= top + 0.5) {
            return from;
        }
        // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
        leaves_field = leaves_field || !(low >= -0.5 && high < top + 0.5);
        knots[a] = knots_of(std::fmin(std::fmax(low, 0), top), std::fmax(std::fmin(high, top), 0));
    }
    const double start = leaves_field ? 0 : HUGE_VAL;
    bounds offsets{{{start, start, start}}, {{-start, -start, -start}}};
    for (const knot z : knots[2]) {
        for (const knot y : knots[1]) {
            for (const knot x : knots[0]) {
                const point offset = offset_at(field, x, y, z);
                for (int a = 0; a < 3; ++a) {
                    offsets.low.on[a] = std::min(offsets.low.on[a], offset.on[a]);
                    offsets.high.on[a] = std::max(offsets.high.on[a], offset.on[a]);
                }
            }
        }
    }
    for (int a = 0; a < 3; ++a) {
        from.low.on[a] += offsets.low.on[a];
        from.high.on[a] += offsets.high.on[a];
    }
    return from;
}

} // namespace

point place_of(const chain& map, index3 voxel) {
    point place = map.first(bounds_of({voxel, {}}).low);
    for (int k = 0; k < map.field_count; ++k) {
        place = map.fields[k].after(map.fields[k].displaced(place));
    }
    return place;
}

bounds image_of(const chain& map, const box3& output) {
    return image_finder{}(map, output);
}

bool share_fields(const chain& one, const chain& other) {
    const auto same = [](const matrix& a, const matrix& b) {
        return std::ranges::equal(a.rows, b.rows, std::ranges::equal);
    };
    if (one.field_count != other.field_count || one.field_count == 0 || !same(one.first, other.first)) {
        return false;
    }
    for (int k = 0; k < one.field_count; ++k) {
        const field_step& a = one.fields[k];
        const field_step& b = other.fields[k];
        if (!same_offsets(a, b) || !same(a.to_field, b.to_field) ||
            (k + 1 < one.field_count && !same(a.after, b.after))) {
            return false;
        }
    }
    return true;
}

bounds image_finder::operator()(const chain& map, const box3& output) {
    if (map_ == nullptr || output != output_ || !share_fields(*map_, map)) {
        reached_ = bounds_of(output);
        for (int k = 0; k < map.field_count; ++k) {
            reached_ = displaced(map.fields[k], through(k == 0 ? map.first : map.fields[k - 1].after, reached_));
        }
        map_ = &map;
        output_ = output;
    }
    return through(last_matrix(map), reached_);
}

} // namespace texspan::volume::detail
