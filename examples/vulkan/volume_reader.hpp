#pragma once

// The renderer's part, in plain Vulkan: a compute shader that fetches each texel of a 3D image into a buffer.

#include "headless_device.hpp"

#include <read_volume.h>

class volume_reader {
public:
    volume_reader(VkDevice device, VkImage volume, VkBuffer results) : device_(device) {
        const VkImageViewCreateInfo view{VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                         nullptr,
                                         0,
                                         volume,
                                         VK_IMAGE_VIEW_TYPE_3D,
                                         VK_FORMAT_R32G32B32A32_SFLOAT,
                                         {},
                                         {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        check(vkCreateImageView(device, &view, nullptr, &view_));
        make_pipeline();

        const std::array<VkDescriptorPoolSize, 2> sizes{{{image_type, 1}, {buffer_type, 1}}};
        const VkDescriptorPoolCreateInfo pool{
            VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 2, sizes.data()};
        check(vkCreateDescriptorPool(device, &pool, nullptr, &pool_));
        const VkDescriptorSetAllocateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool_, 1,
                                              &bindings_};
        check(vkAllocateDescriptorSets(device, &set, &set_));
        const VkDescriptorImageInfo image{nullptr, view_, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
        const VkDescriptorBufferInfo buffer{results, 0, VK_WHOLE_SIZE};
        const std::array<VkWriteDescriptorSet, 2> writes{
            {{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set_, 0, 0, 1, image_type, &image, nullptr, nullptr},
             {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set_, 1, 0, 1, buffer_type, nullptr, &buffer, nullptr}}};
        vkUpdateDescriptorSets(device, 2, writes.data(), 0, nullptr);
    }

    ~volume_reader() {
        vkDeviceWaitIdle(device_);
        vkDestroyDescriptorPool(device_, pool_, nullptr);
        vkDestroyPipeline(device_, pipeline_, nullptr);
        vkDestroyPipelineLayout(device_, layout_, nullptr);
        vkDestroyDescriptorSetLayout(device_, bindings_, nullptr);
        vkDestroyImageView(device_, view_, nullptr);
    }

    volume_reader(const volume_reader&) = delete;
    volume_reader& operator=(const volume_reader&) = delete;

    void record(VkCommandBuffer commands, texspan::extent3 extent) const {
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
        vkCmdDispatch(commands, extent.width, extent.height, extent.depth);
    }

private:
    static constexpr VkDescriptorType image_type = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    static constexpr VkDescriptorType buffer_type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

    void make_pipeline() {
        constexpr auto compute = VK_SHADER_STAGE_COMPUTE_BIT;
        const std::array<VkDescriptorSetLayoutBinding, 2> each{
            {{0, image_type, 1, compute, nullptr}, {1, buffer_type, 1, compute, nullptr}}};
        const VkDescriptorSetLayoutCreateInfo bindings{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                                       2, each.data()};
        check(vkCreateDescriptorSetLayout(device_, &bindings, nullptr, &bindings_));
        const VkPipelineLayoutCreateInfo layout{
            VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &bindings_, 0, nullptr};
        check(vkCreatePipelineLayout(device_, &layout, nullptr, &layout_));
        const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, sizeof read_volume,
                                            read_volume};
        VkShaderModule shader = nullptr;
        check(vkCreateShaderModule(device_, &code, nullptr, &shader));
        const VkPipelineShaderStageCreateInfo stage{
            VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, compute, shader, "main", nullptr};
        const VkComputePipelineCreateInfo pipeline{
            VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0, stage, layout_, nullptr, 0};
        check(vkCreateComputePipelines(device_, nullptr, 1, &pipeline, nullptr, &pipeline_));
        vkDestroyShaderModule(device_, shader, nullptr);
    }

    VkDevice device_;
    VkImageView view_ = nullptr;
    VkDescriptorSetLayout bindings_ = nullptr;
    VkPipelineLayout layout_ = nullptr;
    VkPipeline pipeline_ = nullptr;
    VkDescriptorPool pool_ = nullptr;
    VkDescriptorSet set_ = nullptr;
};
