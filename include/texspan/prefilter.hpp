#pragma once

#include <texspan/copy.hpp>
#include <texspan/texture.hpp>

namespace texspan {

namespace detail {
void run_prefilter(const converted_operand& from, const operand& to, address_modes modes, vec<float, 4> border,
                   const stream* in);
void run_prefilter(const converted_operand& from, const texture_base& to, const stream* in);
} // namespace detail

/// Writes the cubic B-spline coefficients of `from` to `to`, so that filter::cubic passes through `from`'s values
/// when it samples with the same address modes and border. Both sides are as in copy(), with float channels; they may
/// be the same. The layers of a layered array are filtered one by one.
template <class From, class To>
    requires(!std::is_base_of_v<detail::texture_base, std::remove_cvref_t<To>>)
void prefilter(From&& from, To&& to, address_modes modes, float border = 0) {
    const auto destination = detail::describe_destination(std::forward<To>(to));
    detail::run_prefilter(detail::describe_source<decltype(destination)>(from), destination, modes,
                          {border, border, border, border}, nullptr);
}

/// The same into a texture's array, with that texture's address modes and border.
template <class From, class T, array_shape Shape, read_mode Read>
void prefilter(From&& from, basic_texture<T, Shape, Read>& to) {
    static_assert(format_of<T>.type == scalar::float32, "texspan: spline coefficients need a texture of float.");
    detail::run_prefilter(detail::describe_source<detail::typed_operand<T>>(from), to, nullptr);
}

/// Queues prefilter() in a stream, on the terms of copy_async.
template <class From, class To>
    requires(!std::is_base_of_v<detail::texture_base, std::remove_cvref_t<To>>)
void prefilter_async(From&& from, To&& to, address_modes modes, float border, const stream& in) {
    const auto destination = detail::describe_destination(std::forward<To>(to));
    detail::run_prefilter(detail::describe_source<decltype(destination)>(from), destination, modes,
                          {border, border, border, border}, &in);
}

template <class From, class T, array_shape Shape, read_mode Read>
void prefilter_async(From&& from, basic_texture<T, Shape, Read>& to, const stream& in) {
    static_assert(format_of<T>.type == scalar::float32, "texspan: spline coefficients need a texture of float.");
    detail::run_prefilter(detail::describe_source<detail::typed_operand<T>>(from), to, &in);
}

} // namespace texspan
