#pragma once

#include <texspan/array_shape.hpp>
#include <texspan/stream.hpp>
#include <texspan/surface.hpp>
#include <texspan/view.hpp>

#include <memory>
#include <utility>

struct cudaArray;

namespace texspan {

namespace detail {

class array_storage;
struct access;

std::shared_ptr<array_storage> wrap_array(cudaArray* native);

} // namespace detail

/// A box of an array, as a side of a copy. T is the texel type: void if it is known only at run time, and const if
/// the array is. It keeps the array's storage alive.
template <class T>
class array_box {
public:
    array_box(std::shared_ptr<detail::array_storage> storage, const box3& part)
        : storage_(std::move(storage)), box_(part) {}

    extent3 extent() const { return box_.extent; }

    /// A part of this box, whose origin is (0, 0, 0). Throws if it reaches outside.
    array_box box(const box3& part) const {
        detail::check_box(part, box_.extent);
        return {storage_, {box_.origin + part.origin, part.extent}};
    }
    /// One layer, cubemap face or slice.
    array_box layer(std::int64_t z) const { return box({{0, 0, z}, {box_.extent.width, box_.extent.height, 1}}); }

private:
    friend struct detail::access;

    std::shared_ptr<detail::array_storage> storage_;
    box3 box_;
};

/// An array whose shape and format are known only at run time. Its texels start uninitialized.
class any_array {
public:
    any_array(texspan::device on, array_shape shape, texspan::format texel, extent3 extent);
    /// Wraps a cudaArray_t without owning it, and asks it for its shape, extent and format.
    explicit any_array(cudaArray* native) : storage_(detail::wrap_array(native)) {}
    explicit any_array(std::shared_ptr<detail::array_storage> storage) : storage_(std::move(storage)) {}

    any_array(any_array&&) = default;
    any_array& operator=(any_array&&) = default;

    texspan::device device() const;
    array_shape shape() const;
    texspan::format format() const;
    extent3 extent() const;
    /// The cudaArray_t; null on the CPU.
    cudaArray* native_handle() const;
    /// See stream. It holds for the array's surface and textures too.
    void tie_to(const stream& in);

    /// A part of the array. Throws if it reaches outside.
    array_box<void> box(const box3& part) { return whole<void>().box(part); }
    array_box<const void> box(const box3& part) const { return whole<const void>().box(part); }
    /// One layer, cubemap face or slice.
    array_box<void> layer(std::int64_t z) { return whole<void>().layer(z); }
    array_box<const void> layer(std::int64_t z) const { return whole<const void>().layer(z); }

protected:
    template <class T>
    array_box<T> whole() const {
        return {storage_, {{}, extent()}};
    }
    void expect(array_shape shape, texspan::format texel) const;
    detail::surface_handle surface_handle() const;

private:
    friend struct detail::access;

    std::shared_ptr<detail::array_storage> storage_;
};

/// Texels in the device's own layout, which textures read and surfaces write. They start uninitialized.
template <class T, array_shape Shape>
class basic_array : public any_array {
    static_assert(detail::check_array_texel<T>());

public:
    using value_type = T;
    template <boundary Boundary = boundary::trap>
    using surface_type = basic_surface<T, Shape, Boundary>;

    basic_array(texspan::device on, extent3 extent) : any_array(on, Shape, format_of<T>, extent) {}
    /// Wraps a cudaArray_t without owning it. Throws unless it has this shape and format.
    explicit basic_array(cudaArray* native) : basic_array(any_array{native}) {}
    /// Throws, and leaves `untyped` as it is, unless it has this shape and format.
    explicit basic_array(any_array&& untyped) : any_array(std::move(checked(untyped))) {}

    array_box<T> box(const box3& part) { return whole<T>().box(part); }
    array_box<const T> box(const box3& part) const { return whole<const T>().box(part); }
    array_box<T> layer(std::int64_t z) { return whole<T>().layer(z); }
    array_box<const T> layer(std::int64_t z) const { return whole<const T>().layer(z); }

    /// Throws for a wrapped array that was made without cudaArraySurfaceLoadStore.
    template <boundary Boundary = boundary::trap>
    surface_type<Boundary> surface() {
        return surface_type<Boundary>{surface_handle()};
    }

private:
    static any_array& checked(any_array& untyped) {
        (untyped.*&basic_array::expect)(Shape, format_of<T>);
        return untyped;
    }
};

template <class T>
using array1d = basic_array<T, array_shape::array1d>;
template <class T>
using array2d = basic_array<T, array_shape::array2d>;
template <class T>
using array3d = basic_array<T, array_shape::array3d>;
/// Its extent is width x 1 x layers.
template <class T>
using layered_array1d = basic_array<T, array_shape::layered1d>;
/// Its extent is width x height x layers.
template <class T>
using layered_array2d = basic_array<T, array_shape::layered2d>;
/// Its extent is side x side x 6.
template <class T>
using cubemap_array = basic_array<T, array_shape::cubemap>;
/// Its extent is side x side x 6 layers, and face f of layer n is z = 6 n + f.
template <class T>
using layered_cubemap_array = basic_array<T, array_shape::layered_cubemap>;

} // namespace texspan
