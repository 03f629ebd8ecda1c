#pragma once

// The calls of <texspan/copy.hpp> where a side is an OpenGL object. Each maps the object for its own duration, unless
// a mapping already holds it.

#include <texspan/copy.hpp>
#include <texspan/gl/objects.hpp>

#include <concepts>

namespace texspan {
namespace gl::detail {

/// The box `part` of `object`, or without an object the core's own operand.
struct copy_side : converted_operand {
    std::shared_ptr<resource> object{};
    box3 part{};
};

template <class T>
concept opengl_side =
    std::derived_from<std::remove_cvref_t<T>, object> || std::same_as<std::remove_cvref_t<T>, image_box> ||
    std::same_as<std::remove_cvref_t<T>, copy_side>;

void copy_sides(const copy_side& from, const copy_side& to, const stream* in);
void fill_side(const void* value, format texel, const copy_side& to, const stream* in);
std::string explain_sides(const copy_side& from, const copy_side& to);
std::optional<index3> compare_sides(const copy_side& a, const copy_side& b);

template <class Side>
copy_side source(Side& side) {
    using plain = std::remove_const_t<Side>;
    if constexpr (std::is_base_of_v<object, plain>) {
        return {{}, access::storage<object>(side), {{}, side.extent()}};
    } else if constexpr (std::is_same_v<plain, image_box>) {
        return {{}, access::storage(side), access::box(side)};
    } else if constexpr (std::is_base_of_v<converted_operand, plain>) {
        return {side};
    } else {
        return {{describe(side), std::nullopt}};
    }
}

template <class Side>
copy_side destination(Side&& side) {
    static_assert(!std::is_base_of_v<converted_operand, std::remove_cvref_t<Side>>,
                  "texspan: converted() marks the source. Write copy(converted(from), to).");
    if constexpr (opengl_side<Side>) {
        return source(side);
    } else {
        return {{describe_destination(std::forward<Side>(side)), std::nullopt}};
    }
}

/// A buffer takes what converts to its element. An image's format is known only at run time.
template <class To, class Value>
void fill_with(const To& to, const Value& value, const stream* in) {
    const auto texel = [&] {
        if constexpr (requires { typename To::value_type; }) {
            return fill_value<typename To::value_type>(value);
        } else {
            return value;
        }
    }();
    fill_side(&texel, format_of<decltype(texel)>, destination(to), in);
}

} // namespace gl::detail

template <class From>
    requires gl::detail::opengl_side<From>
gl::detail::copy_side converted(From&& from, const conversion& how = {}) {
    gl::detail::copy_side side = gl::detail::source(from);
    side.change = how;
    return side;
}

template <class From, class To>
    requires gl::detail::opengl_side<From> || gl::detail::opengl_side<To>
void copy(From&& from, To&& to) {
    gl::detail::copy_sides(gl::detail::source(from), gl::detail::destination(std::forward<To>(to)), nullptr);
}

/// OpenGL's later commands wait for the copy.
template <class From, class To>
    requires gl::detail::opengl_side<From> || gl::detail::opengl_side<To>
void copy_async(From&& from, To&& to, const stream& in) {
    gl::detail::copy_sides(gl::detail::source(from), gl::detail::destination(std::forward<To>(to)), &in);
}

template <class To, class Value>
    requires gl::detail::opengl_side<To>
void fill(To&& to, const Value& value) {
    gl::detail::fill_with(to, value, nullptr);
}

template <class To, class Value>
    requires gl::detail::opengl_side<To>
void fill_async(To&& to, const Value& value, const stream& in) {
    gl::detail::fill_with(to, value, &in);
}

template <class From, class To>
    requires gl::detail::opengl_side<From> || gl::detail::opengl_side<To>
std::string explain(From&& from, To&& to) {
    return gl::detail::explain_sides(gl::detail::source(from), gl::detail::destination(std::forward<To>(to)));
}

template <class A, class B>
    requires gl::detail::opengl_side<A> || gl::detail::opengl_side<B>
std::optional<index3> first_difference(A&& a, B&& b) {
    return gl::detail::compare_sides(gl::detail::source(a), gl::detail::source(b));
}

} // namespace texspan
