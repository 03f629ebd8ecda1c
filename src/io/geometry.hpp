#pragma once

// The affines by which formats place their voxels.

#include <texspan/volume/region.hpp>

namespace texspan::io {

using volume::affine;
using volume::description;
using volume::placement;
using volume::vector3;

affine scaling(const vector3& factors);
inline affine scaling(double factor) {
    return scaling({factor, factor, factor});
}
/// From LPS to RAS, and back.
inline affine flip_lps() {
    return scaling({-1, -1, 1});
}
/// `map` with its axes stretched to these lengths.
affine with_steps(const affine& map, const vector3& lengths);
/// From a voxel to FSL's coordinates: voxels times `spacing`, with x reversed in a right-handed grid.
affine fsl_grid_of(const volume::grid& grid, const vector3& spacing);
double distance(const vector3& a, const vector3& b);
vector3 column(const affine& map, int index);
void set_column(affine& map, int index, const vector3& values);
/// Makes the z column of an image's affine the unit normal of the other two.
void complete_image_affine(affine& map);
/// Whether no two axes lean toward each other by more than `radians`.
bool is_perpendicular(const affine& map, double radians);
bool is_invertible(const affine& map);
/// Whether no voxel of `grid` is moved by more than `voxels` of its smallest spacing when `other` places it.
bool places_alike(const volume::grid& grid, const affine& other, double voxels = 1e-4);
/// Whether a format's two-dimensional form holds the volume and its place.
bool is_plane_image(const description& about);

} // namespace texspan::io
