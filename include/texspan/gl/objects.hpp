#pragma once

#include <texspan/array_shape.hpp>
#include <texspan/detail/access.hpp>

#include <memory>

namespace texspan::gl {

namespace detail {

using namespace texspan::detail;

struct resource;

enum class object_kind { texture, renderbuffer, buffer };

} // namespace detail

/// How an OpenGL object is wrapped.
struct options {
    /// A texture's mipmap level.
    int level = 0;
    /// Writing throws, and OpenGL need not take anything back when a mapping ends.
    bool read_only = false;
    /// Moves the texels through host memory, so that a GPU can serve a context that runs elsewhere.
    bool through_host = false;
};

/// An OpenGL texture, renderbuffer or buffer, wrapped for one device and not owned. Wrapping is slow, so do it once.
/// Its context, or one that shares its objects, must be current whenever it is wrapped, copied or mapped.
class object {
public:
    object(object&&) = default;
    object& operator=(object&&) = default;

    texspan::device device() const;
    texspan::format format() const;
    /// Layers and cubemap faces count as depth. A buffer is one row.
    extent3 extent() const;
    /// The OpenGL name.
    unsigned native_handle() const;

protected:
    object(texspan::device on, detail::object_kind kind, unsigned name, const options& how, texspan::format texel = {});

private:
    friend struct texspan::detail::access;

    std::shared_ptr<detail::resource> storage_;
};

/// A box of a texture or renderbuffer, as a side of a copy.
class image_box {
public:
    image_box(std::shared_ptr<detail::resource> whole, const box3& part) : storage_(std::move(whole)), box_(part) {}

    extent3 extent() const { return box_.extent; }

    /// A part of this box, whose origin is (0, 0, 0). Throws if it reaches outside.
    image_box box(const box3& part) const {
        detail::check_box(part, box_.extent);
        return {storage_, {box_.origin + part.origin, part.extent}};
    }
    /// One layer, cubemap face or slice.
    image_box layer(std::int64_t z) const { return box({{0, 0, z}, {box_.extent.width, box_.extent.height, 1}}); }

private:
    friend struct texspan::detail::access;

    std::shared_ptr<detail::resource> storage_;
    box3 box_;
};

/// A texture or a renderbuffer. Row 0 is OpenGL's, which a framebuffer shows at the bottom.
class image : public object {
public:
    array_shape shape() const;

    /// A part of the image. Throws if it reaches outside.
    image_box box(const box3& part) const { return whole().box(part); }
    /// One layer, cubemap face or slice.
    image_box layer(std::int64_t z) const { return whole().layer(z); }

protected:
    using object::object;

private:
    image_box whole() const { return {detail::access::storage<object>(*this), {{}, extent()}}; }
};

/// One level of a texture, with all its layers or faces. Its target, extent and format are read from OpenGL.
class texture : public image {
public:
    texture(texspan::device on, unsigned name, const options& how = {})
        : image(on, detail::object_kind::texture, name, how) {}
};

class renderbuffer : public image {
public:
    renderbuffer(texspan::device on, unsigned name, const options& how = {})
        : image(on, detail::object_kind::renderbuffer, name, how) {}
};

/// A buffer object as elements of type T; with a const T it is read-only. In a copy it takes the other side's extent.
template <class T>
class buffer : public object {
public:
    using value_type = std::remove_const_t<T>;

    buffer(texspan::device on, unsigned name, const options& how = {})
        : object(on, detail::object_kind::buffer, name,
                 {how.level, how.read_only || std::is_const_v<T>, how.through_host}, format_of<T>) {}
};

} // namespace texspan::gl
