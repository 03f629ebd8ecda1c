#pragma once

#include "core/backend.hpp"

namespace texspan::detail {

/// "a 3D array", "a layered cubemap"
const char* shape_name(array_shape shape);

/// Throws unless a device with these limits can hold such an array.
void check_array(const array_layout& layout, const device_limits& limits);

/// The number of mipmap levels down to one texel.
int full_level_count(const array_layout& layout);

/// The levels of a mipmapped array, or with `levels` 0 all that it can have. Throws unless the device can hold them.
std::vector<array_layout> level_layouts(device on, const array_layout& top, int levels);

/// "bc7_srgb"
const char* block_name(block_format blocks);
/// Throws for a 1D shape.
array_layout compressed_layout(array_shape shape, block_format blocks, extent3 texels);

/// These throw where the lender of an array forbids it.
void check_exists(const char* what, const array_storage& array);
void check_readable(const char* what, const array_storage& array);
void check_writable(const char* what, const array_storage& array);

[[noreturn]] void throw_moved_from();

/// Throws for an owner that has been moved from.
template <class Storage>
Storage& present(const std::shared_ptr<Storage>& storage) {
    if (!storage) {
        throw_moved_from();
    }
    return *storage;
}

} // namespace texspan::detail
