#pragma once

// What a renderer and render() both decide before they draw.

#include "volume/bricks/schedule.hpp"
#include "volume/render/textured_brick.hpp"

namespace texspan::volume::detail {

/// Whether the device's kernels can write the picture where it lies. Throws if copy() could not write it.
bool draws_in_place(const char* what, device on, const view<pixel>& picture);

bool fits_one_texture(device on, extent3 volume);

/// For one frame, of the `stored` format, whole on the host and in textures on the device.
memory_needs needs_of_whole(extent3 volume, format stored, bool has_colors);

} // namespace texspan::volume::detail
