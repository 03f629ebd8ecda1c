#include <texspan/compressed_array.hpp>

#include "core/text.hpp"
#include "core/texture/array.hpp"

namespace texspan {
namespace detail {
namespace {

const compression& compression_of(const any_array& level) {
    return *access::storage(level)->compressed;
}

} // namespace

const char* block_name(block_format blocks) {
    static constexpr std::array names{"bc1",      "bc1_srgb",    "bc2",        "bc2_srgb", "bc3",
                                      "bc3_srgb", "bc4",         "bc4_signed", "bc5",      "bc5_signed",
                                      "bc6h",     "bc6h_signed", "bc7",        "bc7_srgb"};
    return names.at(static_cast<std::size_t>(blocks));
}

array_layout compressed_layout(array_shape shape, block_format blocks, extent3 texels) {
    if (spatial_axes(shape) == 1) {
        fail("compressed_array: {} cannot hold blocks of 4 x 4 texels.\nUse a 2D shape with a height of 1.",
             shape_name(shape));
    }
    using enum block_format;
    const bool small = blocks == bc1 || blocks == bc1_srgb || blocks == bc4 || blocks == bc4_signed;
    const auto in_blocks = [](std::int64_t side) { return side / 4 + (side % 4 > 0 ? 1 : 0); };
    return {shape,
            {scalar::opaque, small ? 8 : 16},
            {in_blocks(texels.width), in_blocks(texels.height), texels.depth},
            compression{blocks, texels}};
}

texture_source decoded(const compressed_array& array, array_shape shape) {
    if (array.shape() != shape) {
        fail("texture: the compressed array is {}, and the texture reads {}.\nName the kind that it is.",
             shape_name(array.shape()), shape_name(shape));
    }
    if (!array.device().is_cuda()) {
        fail("texture: block_format::{} is sampled on a GPU only, and this array is the CPU's.\nDecode the blocks with "
             "a library for that, and copy the texels to an ordinary array.",
             block_name(array.format()));
    }
    const std::shared_ptr<mipmap_storage>& levels = access::storage(array);
    return array.levels() == 1 ? texture_source{.array = levels->levels.front()} : texture_source{.mipmap = levels};
}

} // namespace detail

compressed_array::compressed_array(texspan::device on, array_shape shape, block_format blocks, extent3 extent,
                                   int levels)
    : storage_(detail::backend::of(on).make_mipmap(
          detail::level_layouts(on, detail::compressed_layout(shape, blocks, extent), levels))) {}

compressed_array::compressed_array(cudaArray* native)
    : compressed_array(std::make_shared<detail::mipmap_storage>(detail::mipmap_storage{{detail::wrap_array(native)}})) {
}

compressed_array::compressed_array(std::shared_ptr<detail::mipmap_storage> storage) : storage_(std::move(storage)) {
    if (const any_array top = detail::level_of(storage_, 0); !detail::access::storage(top)->compressed) {
        detail::fail("compressed_array: this array holds {}, not compressed blocks.\nUse any_array, or mipmapped.",
                     to_string(top.format()));
    }
}

block_format compressed_array::format() const {
    return detail::compression_of(detail::level_of(storage_, 0)).blocks;
}

extent3 compressed_array::extent(int level) const {
    return detail::compression_of(detail::level_of(storage_, level)).texels;
}

void compressed_array::tie_to(const stream& in) {
    for (int level = 0; level < levels(); ++level) {
        detail::level_of(storage_, level).tie_to(in);
    }
}

} // namespace texspan
