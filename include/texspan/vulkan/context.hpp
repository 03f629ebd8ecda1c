#pragma once

#include <texspan/detail/access.hpp>

#include <vulkan/vulkan_core.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace texspan::vulkan {

namespace detail {

using namespace texspan::detail;

class context_state;

} // namespace detail

/// Your Vulkan 1.2 device, made with the feature timelineSemaphore and with device_extensions().
struct handles {
    /// vkGetInstanceProcAddr. texspan links no loader, and finds every function through this one.
    PFN_vkGetInstanceProcAddr loader = nullptr;
    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    /// The queue that uses the shared objects. texspan submits barriers and staged copies to it.
    VkQueue queue = VK_NULL_HANDLE;
    std::uint32_t queue_family = 0;
    /// If other threads submit to the queue, the mutex that they hold meanwhile.
    std::mutex* queue_mutex = nullptr;
};

/// Of the extensions that sharing needs, those that the physical device has. It reads only the first three handles.
std::vector<const char*> device_extensions(const handles& vulkan);

/// A Vulkan device, paired with the device that runs your kernels. Its objects keep it alive; destroy them all before
/// the VkDevice.
class context {
public:
    /// With the GPU that has the Vulkan device's UUID, or if there is none, with device::best().
    explicit context(const handles& vulkan);
    context(const handles& vulkan, texspan::device on);

    context(context&&) = default;
    context& operator=(context&&) = default;

    texspan::device device() const;
    /// Whether the two share no memory, so that texels pass through the host, and mappings wait there.
    bool is_staged() const { return !why_staged().empty(); }
    /// A line for people; empty if the two share memory.
    const std::string& why_staged() const;

private:
    friend struct texspan::detail::access;

    std::shared_ptr<detail::context_state> state_;
};

} // namespace texspan::vulkan
