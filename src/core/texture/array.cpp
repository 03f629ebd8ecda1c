#include "core/texture/array.hpp"

#include "core/text.hpp"

namespace texspan {
namespace detail {
namespace {

extent3 largest(array_shape shape, const device_limits& limits) {
    const std::array all{limits.array1d,   limits.array2d, limits.array3d,        limits.layered1d,
                         limits.layered2d, limits.cubemap, limits.layered_cubemap};
    return all.at(static_cast<std::size_t>(shape));
}

const char* broken_shape_rule(array_shape shape, extent3 extent) {
    switch (shape) {
    case array_shape::array1d: return extent.height == 1 && extent.depth == 1 ? nullptr : "width x 1 x 1";
    case array_shape::array2d: return extent.depth == 1 ? nullptr : "width x height x 1";
    case array_shape::layered1d: return extent.height == 1 ? nullptr : "width x 1 x layers";
    case array_shape::cubemap: return extent.width == extent.height && extent.depth == 6 ? nullptr : "side x side x 6";
    case array_shape::layered_cubemap:
        return extent.width == extent.height && extent.depth % 6 == 0 ? nullptr : "side x side x (6 x layers)";
    default: return nullptr;
    }
}

} // namespace

const char* shape_name(array_shape shape) {
    static constexpr std::array names{"a 1D array",         "a 2D array", "a 3D array",       "a layered 1D array",
                                      "a layered 2D array", "a cubemap",  "a layered cubemap"};
    return names.at(static_cast<std::size_t>(shape));
}

void check_array(const array_layout& layout, const device_limits& limits) {
    const auto& [shape, texel, stored, compressed] = layout;
    const extent3 extent = layout.sampled_extent();
    if (!compressed &&
        (!fits_arrays(texel.type) || (texel.channels != 1 && texel.channels != 2 && texel.channels != 4))) {
        fail("array: it cannot hold {}.\nAn array has 1, 2 or 4 channels of 8, 16 or 32 bits, but not of bfloat16; "
             "copy(converted(from), to) pads three channels to four, and narrows types.",
             to_string(texel));
    }
    if (extent.width < 1 || extent.height < 1 || extent.depth < 1) {
        fail("array: {} texels (width x height x depth) are none.\nEvery side is at least 1, also those that {} lacks.",
             text(extent), shape_name(shape));
    }
    if (const char* rule = broken_shape_rule(shape, extent)) {
        fail("array: {} is {} texels, not {}.", shape_name(shape), rule, text(extent));
    }
    const extent3 limit = largest(shape, limits);
    if (extent.width > limit.width || extent.height > limit.height || extent.depth > limit.depth) {
        fail("array: {} texels (width x height x depth) pass this device's limit for {}, {}.\n"
             "Split the data into parts, or keep it in a buffer.",
             text(extent), shape_name(shape), text(limit));
    }
}

void check_exists(const char* what, const array_storage& array) {
    if (array.why_gone != nullptr) {
        fail("{}: {}", what, array.why_gone);
    }
}

void check_readable(const char* what, const array_storage& array) {
    check_exists(what, array);
    if (array.why_away != nullptr) {
        fail("{}: {}", what, array.why_away);
    }
}

void check_writable(const char* what, const array_storage& array) {
    check_readable(what, array);
    if (array.why_read_only != nullptr) {
        fail("{}: {}", what, array.why_read_only);
    }
}

void throw_moved_from() {
    fail("This array or texture has been moved from. Use the object that it was moved to.");
}

std::byte* host_texel(const surface_handle& surface, index3 i, std::size_t texel_size) {
    if (surface.host == nullptr) {
        fail("surface: it is not the CPU's, and was used on the host.\nUse it in a kernel on its array's device.");
    }
    if (!contains(surface.extent, i)) {
        fail("surface: texel {} is outside {}.\nIndices count texels, not bytes; boundary::clamp and boundary::zero "
             "allow those outside.",
             text(i), text(surface.extent));
    }
    return surface.host + offset_of(i, dense_strides(surface.extent, static_cast<std::int64_t>(texel_size)));
}

} // namespace detail

using detail::present;

any_array::any_array(texspan::device on, array_shape shape, texspan::format texel, extent3 extent) {
    const detail::array_layout layout{shape, texel, extent};
    detail::check_array(layout, on.limits());
    storage_ = detail::backend::of(on).make_array(layout);
}

device any_array::device() const {
    return present(storage_).owner->as_device();
}

array_shape any_array::shape() const {
    return present(storage_).shape;
}

format any_array::format() const {
    return present(storage_).texel;
}

extent3 any_array::extent() const {
    return present(storage_).extent;
}

cudaArray* any_array::native_handle() const {
    detail::check_exists("native_handle", present(storage_));
    return storage_->native;
}

void any_array::tie_to(const stream& in) {
    *present(storage_).tie = {device(), in};
}

void any_array::expect(array_shape wanted, texspan::format texel) const {
    if (shape() != wanted) {
        detail::fail("array: this is {} of {} texels, not {}.\nName the kind that it is, or use any_array.",
                     detail::shape_name(shape()), detail::text(extent()), detail::shape_name(wanted));
    }
    detail::check_format(texel, format());
}

detail::surface_handle any_array::surface_handle() const {
    detail::array_storage& array = present(storage_);
    detail::check_writable("surface", array);
    if (!array.has_surface) {
        detail::fail("surface: this array of {} texels lacks the flag cudaArraySurfaceLoadStore.\nAllocate or register "
                     "it with that flag, within the device's limits for surfaces; copy() works without.",
                     detail::text(array.extent));
    }
    array.surface_escaped = true;
    return {array.surface(), array.host, array.extent};
}

} // namespace texspan
