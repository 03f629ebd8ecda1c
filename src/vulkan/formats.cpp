#include "vulkan/formats.hpp"

#include "core/text.hpp"
#include "core/texture/array.hpp"

#include <algorithm>

namespace texspan::vulkan::detail {
namespace {

using namespace texspan::detail;

struct image_format {
    VkFormat native;
    const char* name;
    format texel;
    std::optional<block_format> blocks{};
};

// clang-format off
#define TEXSPAN_PLAIN(name, channel, count) image_format{VK_FORMAT_##name, "VK_FORMAT_" #name, {scalar::channel, count}}
#define TEXSPAN_FAMILY(bits, kind, channel) \
    TEXSPAN_PLAIN(R##bits##_##kind, channel, 1), TEXSPAN_PLAIN(R##bits##G##bits##_##kind, channel, 2), \
    TEXSPAN_PLAIN(R##bits##G##bits##B##bits##A##bits##_##kind, channel, 4)
#define TEXSPAN_BLOCKS(name, blocks) \
    image_format{VK_FORMAT_##name##_BLOCK, "VK_FORMAT_" #name "_BLOCK", {}, block_format::blocks}

constexpr std::array formats{
    TEXSPAN_FAMILY(8, UNORM, uint8), TEXSPAN_FAMILY(8, UINT, uint8), TEXSPAN_FAMILY(8, SRGB, uint8),
    TEXSPAN_FAMILY(8, SNORM, int8), TEXSPAN_FAMILY(8, SINT, int8),
    TEXSPAN_FAMILY(16, UNORM, uint16), TEXSPAN_FAMILY(16, UINT, uint16),
    TEXSPAN_FAMILY(16, SNORM, int16), TEXSPAN_FAMILY(16, SINT, int16), TEXSPAN_FAMILY(16, SFLOAT, float16),
    TEXSPAN_FAMILY(32, UINT, uint32), TEXSPAN_FAMILY(32, SINT, int32), TEXSPAN_FAMILY(32, SFLOAT, float32),
    TEXSPAN_PLAIN(B8G8R8A8_UNORM, uint8, 4), TEXSPAN_PLAIN(B8G8R8A8_SRGB, uint8, 4),
    TEXSPAN_PLAIN(A2B10G10R10_UNORM_PACK32, uint32, 1), TEXSPAN_PLAIN(A2R10G10B10_UNORM_PACK32, uint32, 1),
    TEXSPAN_PLAIN(B10G11R11_UFLOAT_PACK32, uint32, 1), TEXSPAN_PLAIN(E5B9G9R9_UFLOAT_PACK32, uint32, 1),
    TEXSPAN_BLOCKS(BC1_RGB_UNORM, bc1), TEXSPAN_BLOCKS(BC1_RGB_SRGB, bc1_srgb),
    TEXSPAN_BLOCKS(BC1_RGBA_UNORM, bc1), TEXSPAN_BLOCKS(BC1_RGBA_SRGB, bc1_srgb),
    TEXSPAN_BLOCKS(BC2_UNORM, bc2), TEXSPAN_BLOCKS(BC2_SRGB, bc2_srgb),
    TEXSPAN_BLOCKS(BC3_UNORM, bc3), TEXSPAN_BLOCKS(BC3_SRGB, bc3_srgb),
    TEXSPAN_BLOCKS(BC4_UNORM, bc4), TEXSPAN_BLOCKS(BC4_SNORM, bc4_signed),
    TEXSPAN_BLOCKS(BC5_UNORM, bc5), TEXSPAN_BLOCKS(BC5_SNORM, bc5_signed),
    TEXSPAN_BLOCKS(BC6H_UFLOAT, bc6h), TEXSPAN_BLOCKS(BC6H_SFLOAT, bc6h_signed),
    TEXSPAN_BLOCKS(BC7_UNORM, bc7), TEXSPAN_BLOCKS(BC7_SRGB, bc7_srgb),
};
// clang-format on

const char* why_refused(VkFormat native) {
    const auto within = [&](VkFormat first, VkFormat last) { return native >= first && native <= last; };
    if (within(VK_FORMAT_R8G8B8_UNORM, VK_FORMAT_B8G8R8_SRGB) ||
        within(VK_FORMAT_R16G16B16_UNORM, VK_FORMAT_R16G16B16_SFLOAT) ||
        within(VK_FORMAT_R32G32B32_UINT, VK_FORMAT_R32G32B32_SFLOAT)) {
        return "has three channels.\nUse the same format with alpha: copy(converted(from), to) pads three channels to "
               "four.";
    }
    if (within(VK_FORMAT_D16_UNORM, VK_FORMAT_D32_SFLOAT_S8_UINT)) {
        return "holds depth or stencil.\nCopy that into a shared buffer with vkCmdCopyImageToBuffer, or have a shader "
               "write it into a VK_FORMAT_R32_SFLOAT image.";
    }
    return "is none that an array holds.\nUse 1, 2 or 4 channels of 8, 16 or 32 bits, as in VK_FORMAT_R8G8B8A8_UNORM, "
           "or "
           "one of BC1 to BC7.";
}

const image_format& find_format(VkFormat native) {
    const auto* found = std::ranges::find(formats, native, &image_format::native);
    if (found == formats.end()) {
        fail("vulkan::image: the VkFormat {} {}", static_cast<int>(native), why_refused(native));
    }
    return *found;
}

} // namespace

array_layout layout_of(VkFormat format, array_shape shape, extent3 extent) {
    const image_format& found = find_format(format);
    return found.blocks ? compressed_layout(shape, *found.blocks, extent) : array_layout{shape, found.texel, extent};
}

const char* name_of(VkFormat format) {
    return find_format(format).name;
}

} // namespace texspan::vulkan::detail
