#pragma once

#include <texspan/conversion.hpp>
#include <texspan/detail/operand.hpp>
#include <texspan/stream.hpp>

#include <optional>
#include <string>

namespace texspan {

namespace detail {

struct converted_operand {
    operand side;
    std::optional<conversion> change;
};

/// Says that the program may have __device__ variables, which look like the host's. Weak, since a file may include
/// this header for device code alone, and link no texspan.
[[gnu::weak]] bool expect_device_variables() noexcept;
#if defined(__CUDACC__) && !defined(TEXSPAN_LIBRARY_SOURCE)
[[maybe_unused]] const bool may_have_device_variables = expect_device_variables != nullptr && expect_device_variables();
#endif

/// With no stream, the copy is complete on return.
void run_copy(const converted_operand& from, const operand& to, const stream* in);
void run_fill(const void* value, format texel, const operand& to, const stream* in);
std::string explain_copy(const converted_operand& from, const operand& to);
std::optional<index3> find_difference(const operand& a, const operand& b);

template <class Destination, class From>
converted_operand describe_source(From& from) {
    if constexpr (std::is_same_v<std::remove_const_t<From>, converted_operand>) {
        return from;
    } else {
        auto side = describe(from);
        static_assert(formats_may_agree<typename decltype(side)::element, typename Destination::element>(),
                      "texspan: the source and the destination have different texel types. To convert, write "
                      "copy(converted(from), to).");
        return {std::move(side), std::nullopt};
    }
}

template <class To>
using fill_element_t = typename decltype(describe(std::declval<To&>()))::element;

/// Throws unless the type `to` holds the number at `value`. A float may round, short of infinity.
void check_fill_range(const void* value, scalar from, scalar to);

/// A typed destination takes whatever converts to its texel within its range, a braced list included.
template <class Element, class Value>
auto fill_value(const Value& value) {
    if constexpr (std::is_void_v<Element>) {
        return value;
    } else {
        static_assert(!std::is_floating_point_v<Value> || !is_integer(format_of<Element>.type),
                      "texspan: fill was given a floating-point value for integer texels. Round it first.");
        if constexpr (std::is_arithmetic_v<Value> && scalar_type<Value> && scalar_type<Element>) {
            check_fill_range(&value, format_of<Value>.type, format_of<Element>.type);
        }
        return static_cast<std::remove_const_t<Element>>(value);
    }
}

} // namespace detail

/// Marks a source as one to convert to the destination's format: `copy(converted(from, {.scale = 0.5}), to)`.
template <class From>
detail::converted_operand converted(From&& from, const conversion& how = {}) {
    return {detail::describe(from), how};
}

/// Copies every texel of `from` to `to`, after the default stream's earlier work, and is complete on return.
///
/// A side is a view, buffer, array, box of an array, mipmap level, `rows`, contiguous range, vector of vectors,
/// C array, mdspan, DLTensor, cudaArray_t or cudaMipmappedArray_t (level 0). Extents and formats must be equal; a
/// range takes the other side's extent. A copy that is refused throws usage_error, and has written nothing.
template <class From, class To>
void copy(From&& from, To&& to) {
    const auto destination = detail::describe_destination(std::forward<To>(to));
    detail::run_copy(detail::describe_source<decltype(destination)>(from), destination, nullptr);
}

/// Queues the copy in a stream. With a pageable side, it waits for the stream, and has finished with that memory on
/// return. During graph capture, a copy that needs staging or an allocation throws and leaves the capture valid.
template <class From, class To>
void copy_async(From&& from, To&& to, const stream& in) {
    const auto destination = detail::describe_destination(std::forward<To>(to));
    detail::run_copy(detail::describe_source<decltype(destination)>(from), destination, &in);
}

/// Sets every texel of anything that copy() can write. Throws for a number outside the range of its texels.
template <class To, class Value = detail::fill_element_t<To>>
void fill(To&& to, const Value& value) {
    const auto texel = detail::fill_value<detail::fill_element_t<To>>(value);
    detail::run_fill(&texel, format_of<decltype(texel)>, detail::describe_destination(std::forward<To>(to)), nullptr);
}

template <class To, class Value = detail::fill_element_t<To>>
void fill_async(To&& to, const Value& value, const stream& in) {
    const auto texel = detail::fill_value<detail::fill_element_t<To>>(value);
    detail::run_fill(&texel, format_of<decltype(texel)>, detail::describe_destination(std::forward<To>(to)), &in);
}

/// The route that copy(from, to) would take, in a line of text for people. Throws as copy() would.
template <class From, class To>
std::string explain(From&& from, To&& to) {
    const auto destination = detail::describe_destination(std::forward<To>(to));
    return detail::explain_copy(detail::describe_source<decltype(destination)>(from), destination);
}

/// The first texel, x fastest, whose bits differ, wherever the two sides live. Extents and formats must be equal.
template <class A, class B>
std::optional<index3> first_difference(A&& a, B&& b) {
    const auto first = detail::describe(a);
    const auto second = detail::describe(b);
    static_assert(detail::formats_may_agree<typename decltype(first)::element, typename decltype(second)::element>(),
                  "texspan: first_difference compares bits, and the two sides have different texel types.");
    return detail::find_difference(first, second);
}

} // namespace texspan
