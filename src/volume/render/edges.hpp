#pragma once

#include "volume/render/ink.hpp"

namespace texspan::volume::detail {

/// Canny's edges of a picture whose values run from 0 to 1, and which it smooths in place. `voxel` is the width and
/// the height, in pixels, of the voxels that it was sampled from: the edges are the same at any magnification.
ink edges_of(const view<float>& shares, spot voxel);

} // namespace texspan::volume::detail
