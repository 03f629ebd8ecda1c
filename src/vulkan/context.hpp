#pragma once

#include "vulkan/api.hpp"
#include "vulkan/imports.hpp"

#include <functional>
#include <span>

namespace texspan::vulkan::detail {

struct semaphore {
    std::shared_ptr<VkSemaphore_T> native;
    /// Null in a staged context.
    std::shared_ptr<CUexternalSemaphore_st> imported;
    /// The highest value that it is known to reach.
    std::uint64_t promised = 0;
};

struct submission {
    std::span<const VkCommandBuffer> commands{};
    /// What the two values are of. With 0, nothing is waited for, or signaled.
    VkSemaphore timeline = VK_NULL_HANDLE;
    std::uint64_t wait = 0;
    std::uint64_t signal = 0;
    VkFence fence = VK_NULL_HANDLE;
};

using recording = std::function<void(VkCommandBuffer)>;

/// The two devices, and the queue. Any thread may call.
class context_state {
public:
    context_state(const handles& given, std::optional<device> wanted);
    ~context_state();

    bool shares_memory() const { return why_staged.empty(); }

    /// Calls a function like vkCreateFence, and gives a handle that ends with the other.
    template <class Handle, class Info>
    std::shared_ptr<Handle> make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle**),
                                 void (*destroy)(VkDevice, Handle*, const VkAllocationCallbacks*), const Info& info,
                                 const char* call) const {
        Handle* made = nullptr;
        check(create(vulkan.device, &info, nullptr, &made), call);
        return {made, [destroy, owner = vulkan.device](Handle* ending) { destroy(owner, ending, nullptr); }};
    }

    /// The first of the types in `allowed` that has `needed`, and if there is one, `preferred` too.
    std::uint32_t memory_type(std::uint32_t allowed, VkMemoryPropertyFlags needed,
                              VkMemoryPropertyFlags preferred) const;

    /// Commands that may be submitted any number of times, while this context lasts.
    std::shared_ptr<VkCommandBuffer_T> record(const recording& commands);
    void submit(const submission& batch) const;
    /// Waits for these commands, and so for all that was submitted before.
    void run(const recording& commands);
    /// For destructors: waits for the queue, unless the device is lost.
    void drain() const noexcept;

    semaphore make_semaphore() const;
    semaphore share(std::shared_ptr<VkSemaphore_T> native) const;
    /// One that no other mapping uses, so that the two sides signal it in turn.
    semaphore take_semaphore();
    void return_semaphore(semaphore spare);

    const handles vulkan;
    const api vk;
    device on = device::cpu();
    std::string why_staged;

private:
    void submit_and_wait(std::span<const VkCommandBuffer> commands) const;

    mutable std::mutex own_queue_mutex_;
    /// For the pool and the spares.
    std::mutex mutex_;
    std::shared_ptr<VkCommandPool_T> pool_;
    std::vector<semaphore> spares_;
};

/// Throws for a context that has been moved from.
const std::shared_ptr<context_state>& state_of(const context& shared);

} // namespace texspan::vulkan::detail
