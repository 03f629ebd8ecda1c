#pragma once

// Vulkan's functions, results and structures.

#include <texspan/vulkan/context.hpp>

namespace texspan::vulkan::detail {

// clang-format off
#define TEXSPAN_INSTANCE_FUNCTIONS(X) \
    X(vkGetDeviceProcAddr) X(vkGetPhysicalDeviceImageFormatProperties2) X(vkGetPhysicalDeviceMemoryProperties) \
    X(vkGetPhysicalDeviceProperties2)
#define TEXSPAN_DEVICE_FUNCTIONS(X) \
    X(vkAllocateCommandBuffers) X(vkAllocateMemory) X(vkBeginCommandBuffer) X(vkBindBufferMemory) X(vkBindImageMemory) \
    X(vkCmdCopyBuffer) X(vkCmdCopyBufferToImage) X(vkCmdCopyImageToBuffer) X(vkCmdPipelineBarrier) X(vkCreateBuffer) \
    X(vkCreateCommandPool) X(vkCreateFence) X(vkCreateImage) X(vkCreateSemaphore) X(vkDestroyBuffer) \
    X(vkDestroyCommandPool) X(vkDestroyFence) X(vkDestroyImage) X(vkDestroySemaphore) X(vkEndCommandBuffer) \
    X(vkFreeCommandBuffers) X(vkFreeMemory) X(vkGetBufferMemoryRequirements) X(vkGetImageMemoryRequirements) \
    X(vkMapMemory) X(vkQueueSubmit) X(vkSignalSemaphore) X(vkWaitForFences) X(vkWaitSemaphores)
// clang-format on

struct api {
    /// Throws for a null handle, and for a device that is older than Vulkan 1.2.
    explicit api(const handles& vulkan);

#define TEXSPAN_DECLARE(name) PFN_##name name = nullptr;
    TEXSPAN_INSTANCE_FUNCTIONS(TEXSPAN_DECLARE)
    TEXSPAN_DEVICE_FUNCTIONS(TEXSPAN_DECLARE)
#undef TEXSPAN_DECLARE
    /// Null unless their extensions are enabled.
    PFN_vkGetMemoryFdKHR vkGetMemoryFdKHR = nullptr;
    PFN_vkGetSemaphoreFdKHR vkGetSemaphoreFdKHR = nullptr;
};

inline constexpr auto exported_memory = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
inline constexpr auto exported_semaphore = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;

/// Throws out_of_memory or device_error.
void check(VkResult result, const char* call);

/// A structure of zeros, but for its type and its chain.
template <class Structure>
Structure blank(VkStructureType type, decltype(Structure::pNext) next = nullptr) {
    Structure made{}; // NOLINT(bugprone-invalid-enum-default-initialization)
    made.sType = type;
    made.pNext = next;
    return made;
}

/// Null if the chain has none.
template <class Structure>
const Structure* find_in_chain(const void* chain, VkStructureType type) {
    const auto* link = static_cast<const VkBaseInStructure*>(chain);
    while (link != nullptr && link->sType != type) {
        link = link->pNext;
    }
    return reinterpret_cast<const Structure*>(link);
}

/// A handle that is the caller's.
template <class Handle>
std::shared_ptr<Handle> unowned(Handle* handle) {
    return {std::shared_ptr<void>{}, handle};
}

} // namespace texspan::vulkan::detail
