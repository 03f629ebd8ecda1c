#pragma once

#include <texspan/mipmapped.hpp>

namespace texspan {

/// The block-compressed formats. A block holds 4 x 4 texels, in 8 bytes for BC1 and BC4, and in 16 for the others.
enum class block_format {
    bc1,
    bc1_srgb,
    bc2,
    bc2_srgb,
    bc3,
    bc3_srgb,
    bc4,
    bc4_signed,
    bc5,
    bc5_signed,
    bc6h,
    bc6h_signed,
    bc7,
    bc7_srgb
};

/// Block-compressed texels, with the mipmap levels that you supply. They start uninitialized. A texture of floats
/// reads them, as in `texture2d<vec<float, 4>>{array}`, on a GPU only; the CPU holds and copies the blocks.
class compressed_array {
public:
    /// The extent counts texels, and need be no multiple of 4. With `levels` 0, as many as it takes to reach one
    /// texel. Throws for the 1D shapes.
    compressed_array(texspan::device on, array_shape shape, block_format blocks, extent3 extent, int levels = 1);
    /// These wrap a cudaArray_t or a cudaMipmappedArray_t without owning it, and throw unless it is block-compressed.
    explicit compressed_array(cudaArray* native);
    explicit compressed_array(cudaMipmappedArray* native) : compressed_array(detail::wrap_mipmap(native)) {}

    compressed_array(compressed_array&&) = default;
    compressed_array& operator=(compressed_array&&) = default;

    texspan::device device() const { return detail::level_of(storage_, 0).device(); }
    array_shape shape() const { return detail::level_of(storage_, 0).shape(); }
    block_format format() const;
    /// In texels.
    extent3 extent(int level = 0) const;
    int levels() const { return detail::level_count(storage_); }
    /// The cudaMipmappedArray_t; null on the CPU, and for a wrapped cudaArray_t.
    cudaMipmappedArray* native_handle() const { return detail::native_mipmap(storage_); }
    /// See stream. It holds for its textures too.
    void tie_to(const stream& in);

    /// A level as a side of a copy, whose extent and boxes count blocks. The other side's element is any struct of a
    /// block's size, such as `std::array<std::byte, 16>`.
    array_box<void> blocks(int level = 0) {
        any_array array = detail::level_of(storage_, level);
        return array.box({{}, array.extent()});
    }
    array_box<const void> blocks(int level = 0) const {
        const any_array array = detail::level_of(storage_, level);
        return array.box({{}, array.extent()});
    }

private:
    friend struct detail::access;

    explicit compressed_array(std::shared_ptr<detail::mipmap_storage> storage);

    std::shared_ptr<detail::mipmap_storage> storage_;
};

} // namespace texspan
