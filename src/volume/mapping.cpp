#include "volume/mapping.hpp"

#include "core/text.hpp"
#include "volume/bricks/bounds.hpp"

#include <algorithm>

namespace texspan::volume::detail {
namespace {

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

} // namespace texspan::volume::detail
