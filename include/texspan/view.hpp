#pragma once

#include <texspan/format.hpp>
#include <texspan/geometry.hpp>

#if !defined(__CUDACC_RTC__)
#include <memory>
#endif

struct cudaPitchedPtr;

namespace texspan {

/// Where linear memory lives.
enum class memory_space {
    detect,  ///< not stated: a copy asks CUDA, if this process has started it
    host,    ///< ordinary pageable memory
    pinned,  ///< page-locked host memory
    managed, ///< CUDA's unified memory
    device   ///< a GPU's own memory
};

/// An axis of an extent, an index or a box.
enum class axis { x, y, z };

namespace detail {

TEXSPAN_HOST_DEVICE constexpr strides3 dense_strides(extent3 extent, std::int64_t texel_size) {
    return {bytes{texel_size}, bytes{texel_size * extent.width}, bytes{texel_size * extent.width * extent.height}};
}

TEXSPAN_HOST_DEVICE constexpr std::int64_t offset_of(index3 i, strides3 strides) {
    return i.x * strides.x.count() + i.y * strides.y.count() + i.z * strides.z.count();
}

#if !defined(__CUDACC_RTC__)
/// Returns `extent`, or throws if a side is negative or the size in bytes overflows.
extent3 checked_extent(const char* what, extent3 extent, std::int64_t texel_size);
void check_box(const box3& box, extent3 whole);
void check_count(std::size_t count, extent3 extent);
void check_channel(int channel, format texel);
void check_format(format asked, format held);
strides3 pitched_strides(std::size_t pitch, std::size_t rows_in_slice, extent3 extent, std::int64_t texel_size);
/// Returns the rows in a slice, or throws if no cudaPitchedPtr has these strides.
std::size_t pitched_rows(strides3 strides, extent3 extent, std::int64_t texel_size);

/// A container or span whose elements are contiguous, Thrust's vectors included.
template <class Range>
concept contiguous_range = requires(Range& range) {
    range.size();
    range.begin();
    range.data();
};

template <class Pointer>
auto* raw_pointer(Pointer pointer) {
    if constexpr (std::is_pointer_v<Pointer>) {
        return pointer;
    } else {
        return pointer.get();
    }
}

template <class Range>
using range_element_t = std::remove_pointer_t<decltype(raw_pointer(std::declval<Range&>().data()))>;

/// Only a container with the standard allocator is known to be pageable: a span can point anywhere.
template <class Range>
inline constexpr memory_space space_of_range = requires {
    requires std::is_same_v<typename Range::allocator_type, std::allocator<typename Range::value_type>>;
} ? memory_space::host : memory_space::detect;
#endif

TEXSPAN_HOST_DEVICE inline strides3 checked_dense_strides(extent3 extent, std::int64_t texel_size) {
#if !defined(__CUDA_ARCH__)
    checked_extent("view", extent, texel_size);
#endif
    return dense_strides(extent, texel_size);
}

/// What typed and untyped views share. `View` is the class that derives from it.
template <class View>
class strided_memory {
public:
    TEXSPAN_HOST_DEVICE extent3 extent() const { return extent_; }
    TEXSPAN_HOST_DEVICE strides3 strides() const { return strides_; }
    TEXSPAN_HOST_DEVICE memory_space space() const { return space_; }

    /// A part of this view. If it reaches outside, this throws, and on a GPU the kernel fails.
    TEXSPAN_HOST_DEVICE View box(const box3& part) const {
#if defined(__CUDA_ARCH__)
        for (int a = 0; a < 3; ++a) {
            if (part.origin[a] < 0 || part.extent[a] < 0 || part.extent[a] > extent_[a] - part.origin[a]) {
                __trap();
            }
        }
#else
        check_box(part, extent_);
#endif
        View result = self();
        result.first_ += part.extent.empty() ? 0 : offset_of(part.origin, strides_);
        result.extent_ = part.extent;
        return result;
    }

    /// The slice at one z.
    TEXSPAN_HOST_DEVICE View layer(std::int64_t z) const {
        return box({{0, 0, z}, {extent_.width, extent_.height, 1}});
    }

    /// The same memory, with one axis running backward.
    TEXSPAN_HOST_DEVICE View flipped(axis along) const {
        const int a = static_cast<int>(along);
        View result = self();
        result.first_ += extent_.empty() ? 0 : (extent_[a] - 1) * strides_[a].count();
        result.strides_[a] = bytes{-strides_[a].count()};
        return result;
    }

    /// The same memory, with two axes exchanged. Exchanging x and z turns Fortran order into C order.
    TEXSPAN_HOST_DEVICE View transposed(axis first, axis second) const {
        const int a = static_cast<int>(first);
        const int b = static_cast<int>(second);
        View result = self();
        result.extent_[a] = extent_[b];
        result.extent_[b] = extent_[a];
        result.strides_[a] = strides_[b];
        result.strides_[b] = strides_[a];
        return result;
    }

protected:
    TEXSPAN_HOST_DEVICE std::byte* first() const { return first_; }

private:
    friend View;

    strided_memory() = default;
    TEXSPAN_HOST_DEVICE strided_memory(const void* first, extent3 extent, strides3 strides, memory_space space)
        : first_(static_cast<std::byte*>(const_cast<void*>(first))), extent_(extent), strides_(strides), space_(space) {
    }

    TEXSPAN_HOST_DEVICE const View& self() const { return static_cast<const View&>(*this); }

    std::byte* first_ = nullptr;
    extent3 extent_{0, 0, 0};
    strides3 strides_;
    memory_space space_ = memory_space::host;
};

} // namespace detail

/// Texels of type T in linear memory that something else owns. Trivially copyable, and usable in kernels.
template <class T>
class view : public detail::strided_memory<view<T>> {
    static_assert(std::is_trivially_copyable_v<T>, "texspan: a texel type must be trivially copyable");
    using base = detail::strided_memory<view<T>>;

public:
    using value_type = std::remove_const_t<T>;

    view() = default;

    /// Dense memory, x fastest.
    TEXSPAN_HOST_DEVICE view(T* first, extent3 extent, memory_space space = memory_space::detect)
        : view(first, extent, detail::checked_dense_strides(extent, sizeof(T)), space) {}

    /// Memory with any strides. `first` is the texel (0, 0, 0).
    TEXSPAN_HOST_DEVICE view(T* first, extent3 extent, strides3 strides, memory_space space = memory_space::detect)
        : base(first, extent, strides, space) {}

#if !defined(__CUDACC_RTC__)
    /// A contiguous range. Throws unless it holds exactly `extent.count()` elements.
    template <detail::contiguous_range Range>
    view(Range& range, extent3 extent)
        : view(detail::raw_pointer(range.data()), extent, detail::space_of_range<std::remove_const_t<Range>>) {
        detail::check_count(range.size(), extent);
    }

    /// The texels of a cudaPitchedPtr. Throws if its pitch or ysize is too small for them.
    template <class Pitched>
        requires std::is_same_v<Pitched, cudaPitchedPtr>
    view(const Pitched& memory, extent3 extent)
        : view(static_cast<T*>(memory.ptr), extent,
               detail::pitched_strides(memory.pitch, memory.ysize, extent, sizeof(T))) {}
#endif

    template <class Mutable>
        requires std::is_same_v<const Mutable, T>
    TEXSPAN_HOST_DEVICE view(const view<Mutable>& other)
        : view(other.data(), other.extent(), other.strides(), other.space()) {}

    TEXSPAN_HOST_DEVICE T* data() const { return reinterpret_cast<T*>(this->first()); }

    /// The texel at `i`, unchecked.
    TEXSPAN_HOST_DEVICE T& operator[](index3 i) const {
        return *reinterpret_cast<T*>(this->first() + detail::offset_of(i, this->strides()));
    }

#if !defined(__CUDACC_RTC__)
    /// The cudaPitchedPtr of these texels. Throws if there is none with these strides.
    template <class Pitched = cudaPitchedPtr>
    Pitched pitched_ptr() const {
        const std::size_t rows_in_slice = detail::pitched_rows(this->strides(), this->extent(), sizeof(T));
        return {this->first(), static_cast<std::size_t>(this->strides().y.count()),
                static_cast<std::size_t>(this->extent().width) * sizeof(T), rows_in_slice};
    }

    /// One channel of interleaved texels.
    auto channel(int number) const {
        detail::check_channel(number, format_of<T>);
        return part<detail::channel_t<T>>(number * sizeof(detail::channel_t<T>));
    }

    /// One member of an array of structs: `particles.member(&particle::mass)`.
    template <class Member, class Struct>
        requires std::is_same_v<Struct, value_type>
    auto member(Member Struct::* pointer) const {
        alignas(T) std::byte storage[sizeof(T)]{};
        return part<Member>(reinterpret_cast<std::byte*>(&(reinterpret_cast<Struct*>(storage)->*pointer)) - storage);
    }

private:
    template <class Part>
    auto part(std::size_t offset) const {
        using element = std::conditional_t<std::is_const_v<T>, const Part, Part>;
        return view<element>{reinterpret_cast<element*>(this->first() + (this->extent().empty() ? 0 : offset)),
                             this->extent(), this->strides(), this->space()};
    }
#endif
};

#if !defined(__CUDACC_RTC__)
template <detail::contiguous_range Range>
view(Range&, extent3) -> view<detail::range_element_t<Range>>;

/// A view whose format is known only at run time. It remembers whether its memory was const.
class any_view : public detail::strided_memory<any_view> {
public:
    any_view() = default;

    /// Memory with any strides. `first` is the texel (0, 0, 0).
    template <class T>
    any_view(T* first, texspan::format texel, extent3 extent, strides3 strides,
             memory_space space = memory_space::detect)
        : strided_memory(first, extent, strides, space), format_(texel), read_only_(std::is_const_v<T>) {}

    /// Dense memory, x fastest.
    template <class T>
    any_view(T* first, texspan::format texel, extent3 extent, memory_space space = memory_space::detect)
        : any_view(first, texel, extent, detail::checked_dense_strides(extent, texel.size_bytes()), space) {}

    template <class T>
    any_view(const view<T>& typed)
        : any_view(typed.data(), format_of<T>, typed.extent(), typed.strides(), typed.space()) {}

    void* data() const { return first(); }
    texspan::format format() const { return format_; }
    bool read_only() const { return read_only_; }

    /// One channel of interleaved texels.
    any_view channel(int number) const {
        detail::check_channel(number, format_);
        any_view result = *this;
        result.first_ += extent().empty() ? 0 : number * detail::size_of(format_.type);
        result.format_.channels = 1;
        return result;
    }

    /// The typed view. Throws unless T has this view's format, and is const where the memory is.
    template <class T>
    view<T> as() const {
        detail::check_format(format_of<T>, format_);
        if constexpr (!std::is_const_v<T>) {
            check_writable();
        }
        return {static_cast<T*>(data()), extent(), strides(), space()};
    }

private:
    void check_writable() const;

    texspan::format format_;
    bool read_only_ = false;
};
#endif

} // namespace texspan
