#pragma once

#include <texspan/array_shape.hpp>
#include <texspan/detail/surface_access.hpp>
#include <texspan/geometry.hpp>

namespace texspan {

/// What a surface does with an index outside its array.
enum class boundary {
    trap,  ///< the kernel fails; on the CPU, an exception
    clamp, ///< the nearest texel is used
    zero   ///< a read gives zero, and a write is dropped
};

namespace detail {

struct surface_handle {
    unsigned long long gpu = 0;
    std::byte* host = nullptr;
    extent3 extent{};
};

#if !defined(__CUDACC_RTC__)
/// Throws unless the surface is the CPU's and `i` is inside it.
std::byte* host_texel(const surface_handle& surface, index3 i, std::size_t texel_size);
#endif

} // namespace detail

/// Reads and writes an array's texels in a kernel. Trivially copyable, and valid while the array's storage lives.
/// A texture sees the writes from the next kernel on.
template <class T, array_shape Shape, boundary Boundary = boundary::trap>
class basic_surface {
public:
    using value_type = T;

    basic_surface() = default;
    TEXSPAN_HOST_DEVICE explicit basic_surface(const detail::surface_handle& handle) : handle_(handle) {}

    TEXSPAN_HOST_DEVICE extent3 extent() const { return handle_.extent; }
    /// The cudaSurfaceObject_t; 0 on the CPU.
    TEXSPAN_HOST_DEVICE unsigned long long native_handle() const { return handle_.gpu; }

    TEXSPAN_HOST_DEVICE T read(index3 i) const {
        T texel{};
        if (admit(i)) {
#if defined(__CUDA_ARCH__)
            const auto word = detail::surface_read<detail::word_t<sizeof(T)>>(Shape, handle_.gpu, byte_x(i), i.y, i.z);
            std::memcpy(static_cast<void*>(&texel), &word, sizeof texel);
#else
            std::memcpy(static_cast<void*>(&texel), detail::host_texel(handle_, i, sizeof texel), sizeof texel);
#endif
        }
        return texel;
    }

    TEXSPAN_HOST_DEVICE void write(index3 i, const T& texel) const {
        if (admit(i)) {
#if defined(__CUDA_ARCH__)
            detail::word_t<sizeof(T)> word;
            std::memcpy(&word, &texel, sizeof texel);
            detail::surface_write(Shape, handle_.gpu, byte_x(i), i.y, i.z, word);
#else
            std::memcpy(detail::host_texel(handle_, i, sizeof texel), &texel, sizeof texel);
#endif
        }
    }

    template <class Other>
        requires(std::is_floating_point_v<Other> && std::is_integral_v<T>)
    TEXSPAN_HOST_DEVICE void write(index3, Other) const {
        static_assert(sizeof(Other) == 0, "texspan: a surface stores its texel type as it is, and never normalizes. "
                                          "Scale and round the value to that integer type first.");
    }

private:
    TEXSPAN_HOST_DEVICE static std::int64_t byte_x(index3 i) { return i.x * static_cast<std::int64_t>(sizeof(T)); }

    TEXSPAN_HOST_DEVICE bool admit(index3& i) const {
        if constexpr (Boundary == boundary::clamp) {
            for (int a = 0; a < 3; ++a) {
                i[a] = i[a] < 0 ? 0 : i[a] >= handle_.extent[a] ? handle_.extent[a] - 1 : i[a];
            }
        }
        return Boundary != boundary::zero || contains(handle_.extent, i);
    }

    detail::surface_handle handle_;
};

template <class T, boundary Boundary = boundary::trap>
using surface1d = basic_surface<T, array_shape::array1d, Boundary>;
template <class T, boundary Boundary = boundary::trap>
using surface2d = basic_surface<T, array_shape::array2d, Boundary>;
template <class T, boundary Boundary = boundary::trap>
using surface3d = basic_surface<T, array_shape::array3d, Boundary>;

} // namespace texspan
