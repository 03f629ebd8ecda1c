#include <texspan/vulkan/context.hpp>
#include <texspan/vulkan/mapping.hpp>
#include <texspan/vulkan/objects.hpp>
#include <texspan/vulkan/timeline.hpp>
#include <texspan/vulkan/vulkan.hpp>

#include "../1.0/check.hpp"

namespace ts = texspan;
namespace tv = texspan::vulkan;

void share(const tv::handles& own, VkCommandBuffer commands) {
    const tv::context shared{own, ts::device::cpu()};
    CHECK(shared.is_staged() && !shared.why_staged().empty() && shared.device() == ts::device::cpu());
    const tv::image_description wanted{.shape = ts::array_shape::array2d,
                                       .format = VK_FORMAT_R32_SFLOAT,
                                       .extent = {5, 3},
                                       .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
                                       .levels = 0,
                                       .flags = 0};
    const tv::image picture{shared, wanted,
                            tv::options{.layout = VK_IMAGE_LAYOUT_GENERAL, .read_only = false, .through_host = true}};
    const tv::buffer<float> elements{shared, {5, 3}, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    const tv::object& either = picture;
    CHECK(either.is_staged() && either.extent() == elements.extent() &&
          either.format() == ts::format_of<tv::buffer<float>::value_type>);
    CHECK(picture.shape() == wanted.shape && picture.levels() == 3 && picture.native_handle() != VK_NULL_HANDLE);
    CHECK(throws<ts::usage_error>([&] { picture.compressed(); }));
    const tv::bound_memory none{.memory = VK_NULL_HANDLE, .allocation = {}, .offset = 0};
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    CHECK(throws<ts::usage_error>([&] { tv::image{shared, VK_NULL_HANDLE, VkImageCreateInfo{}, none}; }));

    const ts::stream in{shared.device()};
    ts::fill(picture, 2.F);
    ts::copy(picture, elements);
    {
        const tv::mapping mapped{in, tv::mapping::object_list{picture, elements}};
        CHECK(elements.view()[{4, 2}] == 2);
        picture.mipmaps<ts::array2d<float>>().generate_levels();
    }

    const tv::timeline turns{shared};
    const VkCommandBufferBeginInfo start{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0, nullptr};
    vkBeginCommandBuffer(commands, &start);
    picture.record_release(commands);
    picture.record_acquire(commands, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    picture.record_release(commands, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    vkEndCommandBuffer(commands);
    const std::uint64_t one = 1;
    VkSemaphore semaphore = turns.native_handle();
    const VkTimelineSemaphoreSubmitInfo values{
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 0, nullptr, 1, &one};
    const VkSubmitInfo batch{VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 0, nullptr, nullptr, 1, &commands, 1, &semaphore};
    CHECK(vkQueueSubmit(own.queue, 1, &batch, VK_NULL_HANDLE) == VK_SUCCESS);
    const tv::timeline_point released = turns.at(1);
    tv::mapping mapped{in, tv::handover{.wait = released, .signal = turns.at(2)}, picture};
    CHECK(picture.array<ts::array2d<float>>(2).surface().read({0, 0}) == 2);
    mapped.end();
}

int main() {
    tv::handles own{.loader = vkGetInstanceProcAddr, .queue_family = 0, .queue_mutex = nullptr};
    const VkApplicationInfo program{
        VK_STRUCTURE_TYPE_APPLICATION_INFO, nullptr, nullptr, 0, nullptr, 0, VK_API_VERSION_1_2};
    const VkInstanceCreateInfo instance{
        VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &program, 0, nullptr, 0, nullptr};
    std::uint32_t count = 1;
    if (vkCreateInstance(&instance, nullptr, &own.instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(own.instance, &count, &own.physical_device) < 0 || count == 0) {
        return skipped;
    }
    const float priority = 1;
    const std::vector<const char*> extensions = tv::device_extensions(own);
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkPhysicalDeviceTimelineSemaphoreFeatures timelines{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, nullptr, VK_TRUE};
    const VkDeviceCreateInfo device{
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,          &timelines,        0,      1, &queue, 0, nullptr,
        static_cast<std::uint32_t>(extensions.size()), extensions.data(), nullptr};
    CHECK(vkCreateDevice(own.physical_device, &device, nullptr, &own.device) == VK_SUCCESS);
    vkGetDeviceQueue(own.device, 0, 0, &own.queue);
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, 0};
    VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, VK_NULL_HANDLE,
                                    VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    CHECK(vkCreateCommandPool(own.device, &pool, nullptr, &one.commandPool) == VK_SUCCESS);
    CHECK(vkAllocateCommandBuffers(own.device, &one, &commands) == VK_SUCCESS);
    share(own, commands);
    vkDestroyCommandPool(own.device, one.commandPool, nullptr);
    vkDestroyDevice(own.device, nullptr);
    vkDestroyInstance(own.instance, nullptr);
}
