#include "vulkan/description.hpp"

#include "core/text.hpp"

namespace texspan::vulkan::detail {
namespace {

constexpr const char* or_stage = "or accept a staged copy with {.through_host = true}.";

template <class External>
void check_chains(const char* what, const External* external, const char* its_name, const bound_memory& memory) {
    if (external == nullptr || (external->handleTypes & exported_memory) == 0) {
        fail("{}: it was not made for external memory.\nMake it with a {} of "
             "VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT, {}",
             what, its_name, or_stage);
    }
    const auto* exported = find_in_chain<VkExportMemoryAllocateInfo>(memory.allocation.pNext,
                                                                     VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
    if (exported == nullptr || (exported->handleTypes & exported_memory) == 0) {
        fail("{}: its memory was not made exportable.\nAllocate it with a VkExportMemoryAllocateInfo of "
             "VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT, {}",
             what, or_stage);
    }
}

array_shape shape_of(const VkImageCreateInfo& image) {
    const std::uint32_t layers = image.arrayLayers;
    if (image.imageType != VK_IMAGE_TYPE_2D) {
        return image.imageType == VK_IMAGE_TYPE_3D ? array_shape::array3d
               : layers > 1                        ? array_shape::layered1d
                                                   : array_shape::array1d;
    }
    if ((image.flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) != 0 && layers % 6 == 0) {
        return layers > 6 ? array_shape::layered_cubemap : array_shape::cubemap;
    }
    return layers > 1 ? array_shape::layered2d : array_shape::array2d;
}

} // namespace

VkImageCreateInfo create_info(const image_description& wanted, int levels) {
    const int axes = spatial_axes(wanted.shape);
    const auto side = [&](int a) { return static_cast<std::uint32_t>(wanted.extent[a]); };
    auto info = blank<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
    info.flags = wanted.flags | (is_cubemap(wanted.shape) ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0);
    info.imageType = axes == 1 ? VK_IMAGE_TYPE_1D : axes == 2 ? VK_IMAGE_TYPE_2D : VK_IMAGE_TYPE_3D;
    info.format = wanted.format;
    info.extent = {side(0), side(1), axes == 3 ? side(2) : 1};
    info.mipLevels = levels;
    info.arrayLayers = axes == 3 ? 1 : side(2);
    info.samples = VK_SAMPLE_COUNT_1_BIT;
    info.tiling = VK_IMAGE_TILING_OPTIMAL;
    info.usage = wanted.usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    return info;
}

image_description describe_image(const VkImageCreateInfo& made_with) {
    if (made_with.sType != VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO || made_with.mipLevels == 0) {
        fail("vulkan::image: the VkImageCreateInfo is not filled in.\nPass the one that the image was made with.");
    }
    if (made_with.samples != VK_SAMPLE_COUNT_1_BIT) {
        fail("vulkan::image: it has {} samples, and an array has one.\nResolve it into another image with "
             "vkCmdResolveImage, and share that.",
             static_cast<int>(made_with.samples));
    }
    if ((made_with.flags & (VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_PROTECTED_BIT)) != 0) {
        fail("vulkan::image: it is sparse or protected.\nMake it without those flags.");
    }
    const VkExtent3D size = made_with.extent;
    return {shape_of(made_with),
            made_with.format,
            {size.width, size.height, std::int64_t{size.depth} * made_with.arrayLayers},
            made_with.usage,
            static_cast<int>(made_with.mipLevels),
            made_with.flags};
}

void check_layout(const char* what, VkImageLayout layout) {
    if (layout == VK_IMAGE_LAYOUT_UNDEFINED || layout == VK_IMAGE_LAYOUT_PREINITIALIZED) {
        fail(
            "{}: no image can be put in VK_IMAGE_LAYOUT_UNDEFINED or _PREINITIALIZED.\nName the layout in which Vulkan "
            "uses it.",
            what);
    }
}

void check_binding(const char* what, const bound_memory& memory, const VkMemoryRequirements& needs) {
    const VkDeviceSize size = memory.allocation.allocationSize;
    if (memory.memory == VK_NULL_HANDLE) {
        fail("{}: the VkDeviceMemory is null.\nPass the memory that it is bound to.", what);
    }
    if (memory.offset > size || needs.size > size - memory.offset || memory.offset % needs.alignment != 0) {
        fail("{}: it needs {} bytes from a multiple of {}, and is said to start at byte {} of an allocation of "
             "{}.\nPass "
             "the VkMemoryAllocateInfo of the whole allocation, and the offset that it was bound at.",
             what, needs.size, needs.alignment, memory.offset, size);
    }
}

void check_stageable(const char* what, const char* kind, VkFlags usage, bool read_only) {
    static_assert(int{VK_IMAGE_USAGE_TRANSFER_SRC_BIT} == VK_BUFFER_USAGE_TRANSFER_SRC_BIT &&
                  int{VK_IMAGE_USAGE_TRANSFER_DST_BIT} == VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    const bool is_source = (usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) != 0;
    if (!is_source || (!read_only && (usage & VK_IMAGE_USAGE_TRANSFER_DST_BIT) == 0)) {
        fail("{}: here it is staged through host memory, which its usage does not allow.\nMake it with "
             "VK_{}_USAGE_TRANSFER_{}_BIT.",
             what, kind, is_source ? "DST" : "SRC");
    }
}

void check_exportable(const VkImageCreateInfo& made_with, const bound_memory& memory) {
    if (made_with.tiling != VK_IMAGE_TILING_OPTIMAL) {
        fail("vulkan::image: its tiling is not optimal, so CUDA would scramble its texels.\nMake it with "
             "VK_IMAGE_TILING_OPTIMAL, {}",
             or_stage);
    }
    check_chains("vulkan::image",
                 find_in_chain<VkExternalMemoryImageCreateInfo>(made_with.pNext,
                                                                VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO),
                 "VkExternalMemoryImageCreateInfo", memory);
}

void check_exportable(const VkBufferCreateInfo& made_with, const bound_memory& memory) {
    check_chains("vulkan::buffer",
                 find_in_chain<VkExternalMemoryBufferCreateInfo>(made_with.pNext,
                                                                 VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO),
                 "VkExternalMemoryBufferCreateInfo", memory);
}

bool is_dedicated(const bound_memory& memory) {
    const auto* dedicated = find_in_chain<VkMemoryDedicatedAllocateInfo>(
        memory.allocation.pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
    return dedicated != nullptr && (dedicated->image != VK_NULL_HANDLE || dedicated->buffer != VK_NULL_HANDLE);
}

} // namespace texspan::vulkan::detail
