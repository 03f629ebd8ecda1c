#pragma once

#include "core/backend.hpp"

namespace texspan::detail {

/// "a 3D array", "a layered cubemap"
const char* shape_name(array_shape shape);

/// Throws unless a device with these limits can hold such an array.
void check_array(const array_layout& layout, const device_limits& limits);

/// The number of mipmap levels down to one texel.
int full_level_count(const array_layout& layout);

/// These throw where the lender of an array forbids it.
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
