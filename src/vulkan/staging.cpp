// The route through host memory: Vulkan copies a level to or from a buffer that the host sees, and the core does the
// rest.

#include "vulkan/resource.hpp"

#include <texspan/copy.hpp>

namespace texspan::vulkan::detail {
namespace {

VkDeviceSize byte_count(const operand& texels) {
    return texels.extent.count() * texels.texel.size_bytes();
}

VkBufferImageCopy region_of(const array_storage& level, int number) {
    const extent3 extent = level.sampled_extent();
    const auto side = [&](int a) { return static_cast<std::uint32_t>(extent[a]); };
    const bool has_depth = level.shape == array_shape::array3d;
    VkBufferImageCopy region{};
    region.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, static_cast<std::uint32_t>(number), 0,
                               has_depth ? 1 : side(2)};
    region.imageExtent = {side(0), side(1), has_depth ? side(2) : 1};
    return region;
}

} // namespace

any_view resource::staging_for(int level) {
    const api& vk = home->vk;
    VkDevice native = home->vulkan.device;
    if (staging_bytes_ == nullptr) {
        auto info = blank<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
        info.size = byte_count(texels(0));
        info.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
        staging_ = home->make(vk.vkCreateBuffer, vk.vkDestroyBuffer, info, "vkCreateBuffer");
        VkMemoryRequirements needs{};
        vk.vkGetBufferMemoryRequirements(native, staging_.get(), &needs);
        const VkMemoryAllocateInfo wanted{
            VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
            home->memory_type(needs.memoryTypeBits,
                              VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                              VK_MEMORY_PROPERTY_HOST_CACHED_BIT)};
        staging_memory_ = home->make(vk.vkAllocateMemory, vk.vkFreeMemory, wanted, "vkAllocateMemory");
        check(vk.vkBindBufferMemory(native, staging_.get(), staging_memory_.get(), 0), "vkBindBufferMemory");
        check(vk.vkMapMemory(native, staging_memory_.get(), 0, VK_WHOLE_SIZE, 0, &staging_bytes_), "vkMapMemory");
    }
    const operand side = texels(level);
    return {staging_bytes_, side.texel, side.extent, memory_space::host};
}

void resource::transfer(int level, bool to_vulkan) {
    const api& vk = home->vk;
    home->run([&](VkCommandBuffer commands) {
        const VkMemoryBarrier before{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
        vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1,
                                &before, 0, nullptr, 0, nullptr);
        if (buffer) {
            const VkBufferCopy whole{0, 0, byte_count(texels(0))};
            vk.vkCmdCopyBuffer(commands, (to_vulkan ? staging_ : buffer).get(), (to_vulkan ? buffer : staging_).get(),
                               1, &whole);
        } else if (const VkBufferImageCopy region = region_of(*levels->levels[level], level); to_vulkan) {
            vk.vkCmdCopyBufferToImage(commands, staging_.get(), image.get(), shared_layout, 1, &region);
        } else {
            vk.vkCmdCopyImageToBuffer(commands, image.get(), shared_layout, staging_.get(), 1, &region);
        }
        const VkMemoryBarrier after{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                    VK_ACCESS_HOST_READ_BIT};
        vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &after, 0,
                                nullptr, 0, nullptr);
    });
}

void resource::fetch(int level) {
    if (!staged || copies_.at(level) != staged_copy::absent) {
        return;
    }
    const any_view host = staging_for(level);
    transfer(level, false);
    unguarded([&] { run_copy({operand_of(host), std::nullopt}, texels(level), nullptr); });
    copies_[level] = staged_copy::fetched;
}

void resource::write_back() {
    for (int level = 0; staged && level < level_count(); ++level) {
        if (copies_[level] == staged_copy::written) {
            unguarded([&] { run_copy({texels(level), std::nullopt}, operand_of(staging_for(level)), nullptr); });
            transfer(level, true);
        }
    }
}

} // namespace texspan::vulkan::detail
