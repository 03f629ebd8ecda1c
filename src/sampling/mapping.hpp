#pragma once

// A transform in the forms that the kernels and the planner take.

#include "sampling/kernels.hpp"

namespace texspan::volume::detail {

/// Throws if an axis is longer than a position can count. `what` names the volume.
void check_axes(const char* what, extent3 size);

/// Throws if labels are to be smoothed.
void check_smoothing(filter_mode filter, const vector3& deviations);

matrix matrix_of(const affine& map);

/// Throws if a matrix is not finite.
chain chain_of(const transform& map);

/// Output voxel x lies at point x, which is on the device that reads it.
chain chain_of(view<const vector3> points);

inline const matrix& last_matrix(const chain& map) {
    return map.field_count == 0 ? map.first : map.fields[map.field_count - 1].after;
}

inline bool same_offsets(const field_step& one, const field_step& other) {
    return one.offsets.data() == other.offsets.data() && one.offsets.extent() == other.offsets.extent() &&
           one.offsets.strides() == other.offsets.strides();
}

/// A lattice where one can stand for the map. The choice depends on the whole output, never on a brick.
any_mapping mapping_of(const transform& map, extent3 whole_output);

} // namespace texspan::volume::detail
