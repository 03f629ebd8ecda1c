#pragma once

#include <texspan/format.hpp>

namespace texspan {

/// The kinds of array. Layers count as an extent's depth, and so do a cubemap's faces: +x, -x, +y, -y, +z, -z.
enum class array_shape { array1d, array2d, array3d, layered1d, layered2d, cubemap, layered_cubemap };

namespace detail {

/// The axes along which texels are neighbors.
TEXSPAN_HOST_DEVICE constexpr int spatial_axes(array_shape shape) {
    return shape == array_shape::array3d ? 3 : shape == array_shape::array1d || shape == array_shape::layered1d ? 1 : 2;
}

TEXSPAN_HOST_DEVICE constexpr bool is_cubemap(array_shape shape) {
    return shape == array_shape::cubemap || shape == array_shape::layered_cubemap;
}

TEXSPAN_HOST_DEVICE constexpr bool is_layered(array_shape shape) {
    return shape == array_shape::layered1d || shape == array_shape::layered2d || shape == array_shape::layered_cubemap;
}

template <class T>
TEXSPAN_HOST_DEVICE constexpr bool check_array_texel() {
    static_assert(format_of<T>.type == scalar::opaque || format_of<T>.channels != 3,
                  "texspan: arrays and textures have 1, 2 or 4 channels, never 3. Use 4, and pad with "
                  "copy(converted(from), to).");
    static_assert(fits_arrays(format_of<T>.type) && format_of<T>.channels <= 4,
                  "texspan: a channel of an array or texture is an integer of 8, 16 or 32 bits, a float16 or a float.");
    return true;
}

} // namespace detail
} // namespace texspan
