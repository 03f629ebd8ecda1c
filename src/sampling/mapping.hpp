#pragma once

// A transform in the forms that the kernels and the planner take.

#include "sampling/kernels.hpp"

namespace texspan::volume::detail {

/// Throws if an axis is longer than a position can count. `what` names the volume.
void check_axes(const char* what, extent3 size);

matrix matrix_of(const affine& map);

/// Throws if a matrix is not finite.
chain chain_of(const transform& map);

/// Output voxel x lies at point x, which is on the device that reads it.
chain chain_of(view<const vector3> points);

/// A lattice where one can stand for the map. The choice depends on the whole output, never on a brick.
any_mapping mapping_of(const transform& map, extent3 whole_output);

} // namespace texspan::volume::detail
