#pragma once

// What a renderer already has: a Vulkan device with a queue, and a way to record and submit commands.

#include <texspan/vulkan/vulkan.hpp>

#include <algorithm>
#include <array>

inline void check(VkResult result) {
    if (result != VK_SUCCESS) {
        throw texspan::device_error{"Vulkan returned the VkResult " + std::to_string(result)};
    }
}

template <class Structure>
Structure structure(VkStructureType type, decltype(Structure::pNext) next = nullptr) {
    Structure made{}; // NOLINT(bugprone-invalid-enum-default-initialization)
    made.sType = type;
    made.pNext = next;
    return made;
}

class headless_device {
public:
    /// On a discrete GPU if there is one. Throws device_error if Vulkan has no device.
    explicit headless_device(VkInstanceCreateInfo instance = {}, bool for_sharing = true) {
        auto program = structure<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
        program.apiVersion = VK_API_VERSION_1_2;
        instance.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
        instance.pApplicationInfo = &program;
        check(vkCreateInstance(&instance, nullptr, &handles.instance));
        choose_physical_device();

        const float priority = 1;
        const VkDeviceQueueCreateInfo queue{
            VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, handles.queue_family, 1, &priority};
        VkPhysicalDeviceFeatures offered{};
        vkGetPhysicalDeviceFeatures(handles.physical_device, &offered);
        auto features =
            structure<VkPhysicalDeviceVulkan12Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
        auto device = structure<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features);
        device.queueCreateInfoCount = 1;
        device.pQueueCreateInfos = &queue;
        device.pEnabledFeatures = &offered;

        handles.loader = vkGetInstanceProcAddr;
        features.timelineSemaphore = VK_TRUE;
        const std::vector<const char*> extensions = texspan::vulkan::device_extensions(handles);
        device.ppEnabledExtensionNames = extensions.data();
        device.enabledExtensionCount = for_sharing ? extensions.size() : 0;
        check(vkCreateDevice(handles.physical_device, &device, nullptr, &handles.device));
        vkGetDeviceQueue(handles.device, handles.queue_family, 0, &handles.queue);

        const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0,
                                           handles.queue_family};
        check(vkCreateCommandPool(handles.device, &pool, nullptr, &pool_));
    }

    ~headless_device() {
        destroy_device();
        vkDestroyInstance(handles.instance, nullptr);
    }

    void destroy_device() {
        if (VkDevice device = std::exchange(handles.device, nullptr)) {
            vkDeviceWaitIdle(device);
            vkDestroyCommandPool(device, pool_, nullptr);
            vkDestroyDevice(device, nullptr);
        }
    }

    headless_device(const headless_device&) = delete;
    headless_device& operator=(const headless_device&) = delete;

    /// The commands last as long as the device.
    template <class Recording>
    VkCommandBuffer record(const Recording& recording) const {
        const VkCommandBufferAllocateInfo wanted{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                                 VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        const VkCommandBufferBeginInfo start{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                             VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, nullptr};
        VkCommandBuffer commands = nullptr;
        check(vkAllocateCommandBuffers(handles.device, &wanted, &commands));
        check(vkBeginCommandBuffer(commands, &start));
        recording(commands);
        check(vkEndCommandBuffer(commands));
        return commands;
    }

    /// With a timeline, the commands wait for one value of it, and then signal another.
    void submit(VkCommandBuffer commands, VkSemaphore timeline = nullptr, std::uint64_t wait = 0,
                std::uint64_t signal = 0) const {
        const std::uint32_t count = timeline != nullptr ? 1 : 0;
        const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        const VkTimelineSemaphoreSubmitInfo values{
            VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, count, &wait, count, &signal};
        const VkSubmitInfo batch{
            VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, count, &timeline, &stages, 1, &commands, count, &timeline};
        check(vkQueueSubmit(handles.queue, 1, &batch, nullptr));
    }

    void finish() const { check(vkQueueWaitIdle(handles.queue)); }

    texspan::vulkan::handles handles;

private:
    void choose_physical_device() {
        std::array<VkPhysicalDevice, 16> devices{};
        std::uint32_t count = devices.size();
        vkEnumeratePhysicalDevices(handles.instance, &count, devices.data());
        const auto discrete = std::find_if(devices.begin(), devices.begin() + count, [](VkPhysicalDevice device) {
            VkPhysicalDeviceProperties about{};
            return device != nullptr && (vkGetPhysicalDeviceProperties(device, &about),
                                         about.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
        });
        handles.physical_device = discrete != devices.begin() + count ? *discrete : devices[0];
        if (handles.physical_device == nullptr) {
            vkDestroyInstance(handles.instance, nullptr);
            throw texspan::device_error{"Vulkan has no device"};
        }
        std::array<VkQueueFamilyProperties, 16> families{};
        count = families.size();
        vkGetPhysicalDeviceQueueFamilyProperties(handles.physical_device, &count, families.data());
        while (handles.queue_family + 1 < count &&
               (families.at(handles.queue_family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
            ++handles.queue_family;
        }
    }

    VkCommandPool pool_ = nullptr;
};
