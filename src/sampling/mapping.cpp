#include "sampling/mapping.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace texspan::volume::detail {

void check_axes(const char* what, extent3 size) {
    if (std::max({size.width, size.height, size.depth}) > longest_axis) {
        fail("{} is {} voxels, and the most on one axis is {}", what, text(size), longest_axis);
    }
}

void check_smoothing(filter_mode filter, const vector3& deviations) {
    if (filter == filter_mode::label && deviations != vector3{}) {
        fail("smoothing would blend the labels that the label filter keeps apart");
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
        check_axes("a displacement field", step.field.offsets.extent());
        result.fields[result.field_count++] = {matrix_of(step.field.to_world.inverse()), step.field.offsets,
                                               matrix_of(step.after)};
    }
    return result;
}

chain chain_of(view<const vector3> points) {
    chain listed = chain_of(transform{});
    listed.points.values = numbers{any_view{points.data(), {scalar::float64, 3}, points.extent(), points.strides()}};
    return listed;
}

any_mapping mapping_of(const transform& map, extent3 whole_output) {
    check_axes("the output", whole_output);
    const chain general = chain_of(map);
    lattice steps{};
    return general.field_count == 0 && make_lattice(general.first, whole_output, steps) ? any_mapping{steps} : general;
}

} // namespace texspan::volume::detail
