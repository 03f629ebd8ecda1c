#pragma once

#include "cuda/arrays.hpp"

namespace texspan::cuda {

/// A side of a copy, as a kernel takes it.
struct kernel_side {
    detail::side::layout kind = detail::side::layout::linear;
    std::byte* first = nullptr;
    strides3 strides{};
    unsigned long long surface = 0;
    array_shape shape = array_shape::array3d;
    /// In an array. Its x counts bytes.
    index3 origin{};
    /// A constant's texel, repeated if it is shorter.
    std::uint32_t pattern[4]{};

    /// `size` is the number of each texel's bytes that the kernel moves, from `offset` on.
    kernel_side(const detail::side& texels, std::int64_t offset, std::int64_t size)
        : kind(texels.kind), strides(texels.strides) {
        if (kind == detail::side::layout::array) {
            surface = kernel_surface(*texels.array);
            shape = texels.array->shape;
            origin = {texels.origin.x * texels.texel.size_bytes(), texels.origin.y, texels.origin.z};
        } else if (kind == detail::side::layout::constant) {
            for (std::int64_t i = 0; i < 16; ++i) {
                reinterpret_cast<std::byte*>(pattern)[i] = texels.first[offset + i % size];
            }
        } else {
            first = texels.first + offset;
        }
    }
};

/// The largest power of two, up to 16, that divides all the numbers that were or-ed together.
constexpr int common_alignment(std::int64_t numbers) {
    return static_cast<int>((numbers | 16) & -(numbers | 16));
}

inline std::int64_t address_of(const void* pointer) {
    return reinterpret_cast<std::intptr_t>(pointer);
}

} // namespace texspan::cuda
