#include "volume/mapping.hpp"

#include "core/text.hpp"

#include <algorithm>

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

/// An interpolated offset lies between the least and the greatest of those that it blends.
bounds displaced(const field_step& field, bounds from) {
    if (std::ranges::equal(from.low.on, from.high.on)) {
        return {field.displaced(from.low), field.displaced(from.low)};
    }
    const bounds reached = through(field.to_field, from);
    index3 first;
    index3 last;
    bool leaves_field = false;
    for (int a = 0; a < 3; ++a) {
        const auto top = static_cast<double>(field.offsets.extent()[a] - 1);
        // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
        leaves_field = leaves_field || !(reached.low.on[a] >= -0.5 && reached.high.on[a] < top + 0.5);
        first[a] = static_cast<std::int64_t>(std::fmin(std::fmax(reached.low.on[a], 0), top));
        last[a] = static_cast<std::int64_t>(std::fmax(std::fmin(reached.high.on[a] + 1, top), 0));
    }
    const float start = leaves_field ? 0 : INFINITY;
    vec<float, 3> least{start, start, start};
    vec<float, 3> most{-start, -start, -start};
    for (index3 i = first; i.z <= last.z; ++i.z) {
        for (i.y = first.y; i.y <= last.y; ++i.y) {
            for (i.x = first.x; i.x <= last.x; ++i.x) {
                for (int a = 0; a < 3; ++a) {
                    least[a] = std::min(least[a], field.offsets[i][a]);
                    most[a] = std::max(most[a], field.offsets[i][a]);
                }
            }
        }
    }
    for (int a = 0; a < 3; ++a) {
        from.low.on[a] += least[a];
        from.high.on[a] += most[a];
    }
    return from;
}

std::int64_t fixed(double x) {
    return std::llround(x * static_cast<double>(one_voxel));
}

} // namespace

void check_axes(const char* what, extent3 size) {
    if (std::max({size.width, size.height, size.depth}) > longest_axis) {
        fail("{} is {} voxels, and the most on one axis is {}", what, text(size), longest_axis);
    }
}

matrix matrix_of(const affine& map) {
    matrix result{};
    for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 4; ++column) {
            result.rows[row][column] = map.rows[row][column];
            if (!std::isfinite(map.rows[row][column])) {
                fail("the matrix holds {}, which is not a finite number", map.rows[row][column]);
            }
        }
    }
    return result;
}

chain chain_of(const transform& map) {
    chain result{};
    result.first = matrix_of(steps_of(map).first);
    for (const auto& step : steps_of(map).warps) {
        result.fields[result.field_count++] = {matrix_of(step.field.to_world.inverse()), step.field.offsets,
                                               matrix_of(step.after)};
    }
    return result;
}

any_mapping mapping_of(const transform& map, extent3 whole_output) {
    check_axes("the output", whole_output);
    const chain general = chain_of(map);
    if (general.field_count > 0) {
        return general;
    }
    const bounds reached = image_of(general, {{}, whole_output});
    lattice steps{};
    for (int a = 0; a < 3; ++a) {
        // Half the reach, so that the distance between two positions is a position too.
        // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
        if (!(reached.low.on[a] > -farthest / 2 && reached.high.on[a] < farthest / 2)) {
            return general;
        }
        steps.origin.on[a] = fixed(general.first.rows[a][3]) + rounding_bias;
        for (int b = 0; b < 3; ++b) {
            steps.step[b].on[a] = whole_output[b] > 1 ? fixed(general.first.rows[a][b]) : 0;
        }
    }
    return steps;
}

bounds image_of(const chain& map, const box3& output) {
    bounds reached = through(map.first, bounds_of(output));
    for (int k = 0; k < map.field_count; ++k) {
        reached = through(map.fields[k].after, displaced(map.fields[k], reached));
    }
    return reached;
}

} // namespace texspan::volume::detail
