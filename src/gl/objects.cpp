#include <texspan/gl/objects.hpp>

#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "gl/resource.hpp"

namespace texspan::gl {
namespace detail {

const std::shared_ptr<resource>& resource_of(const object& wrapped) {
    present(access::storage(wrapped));
    return access::storage(wrapped);
}

void check_unchanged(const char* what, const resource& wrapped) {
    const description& then = wrapped.object;
    if (!wrapped.failure.empty()) {
        fail("{}: the last mapping of {} could not end, so what was written is lost. Wrap it again.\n{}", what,
             name_of(then), wrapped.failure);
    }
    const description now = inspect(what, then, then.texel);
    if (now.target != then.target || now.extent != then.extent || now.pixels != then.pixels) {
        fail("{}: {} has been resized or reallocated since it was wrapped: it had {}, and has {}.\nWrap it again.",
             what, name_of(then), storage_of(then), storage_of(now));
    }
    if (then.registers && !now.registers) {
        fail("{}: {} has been given a base level since it was wrapped.\nSet it back to 0, or wrap it again.", what,
             name_of(then));
    }
}

void check_writable(const char* what, const resource& wrapped) {
    if (wrapped.read_only) {
        fail("{}: {} was wrapped as read-only.\nTo write, wrap it without that; to read a buffer through a view, make "
             "its element type const.",
             what, name_of(wrapped.object));
    }
}

void check_texel(const char* what, const resource& wrapped, format texel, const char* other, const char* way_out) {
    const pixel_format* pixels = wrapped.object.pixels;
    if (pixels != nullptr && pixels->texel != texel) {
        fail("{}: {} has the internal format {}, which holds {}, and {} {}.\n{}{}", what, name_of(wrapped.object),
             pixels->name, to_string(pixels->texel), other, to_string(texel),
             pixels->unsized ? "An unsized format has 8 bits a channel, whatever type glTexImage was given. " : "",
             way_out);
    }
}

} // namespace detail

using detail::resource_of;

object::object(texspan::device on, detail::object_kind kind, unsigned name, const options& how, texspan::format texel) {
    static constexpr std::array classes{"gl::texture", "gl::renderbuffer", "gl::buffer"};
    const char* what = classes.at(static_cast<std::size_t>(kind));
    detail::resource wrapped{on, detail::inspect(what, {kind, name, how.level}, texel), detail::route::host,
                             how.read_only};
    if (on.is_cuda() && !how.through_host) {
        detail::check_context_runs_on(what, on);
        wrapped.way = wrapped.object.registers ? detail::route::shared : detail::route::pixel_buffer;
    }
    if (wrapped.way == detail::route::shared) {
        wrapped.registered = detail::register_object(on, wrapped.object, how.read_only);
    }
    storage_ = std::make_shared<detail::resource>(std::move(wrapped));
}

device object::device() const {
    return resource_of(*this)->on;
}

format object::format() const {
    return resource_of(*this)->object.texel;
}

extent3 object::extent() const {
    return resource_of(*this)->object.extent;
}

unsigned object::native_handle() const {
    return resource_of(*this)->object.name;
}

array_shape image::shape() const {
    return resource_of(*this)->object.shape;
}

} // namespace texspan::gl
