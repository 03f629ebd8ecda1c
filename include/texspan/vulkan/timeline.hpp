#pragma once

#include <texspan/vulkan/context.hpp>

namespace texspan::vulkan {

namespace detail {
struct timeline_state;
}

/// A value of a timeline, from timeline::at().
class timeline_point {
private:
    friend class timeline;
    friend struct texspan::detail::access;

    struct state {
        std::shared_ptr<detail::timeline_state> timeline;
        std::uint64_t value;
    };

    explicit timeline_point(state at) : state_(std::move(at)) {}

    state state_;
};

/// A timeline semaphore that a mapping can wait for and signal. The destructor waits for the device and the queue.
class timeline {
public:
    /// A new one, whose value is 0.
    explicit timeline(const context& shared);
    /// Wraps yours without owning it. `made_with` is what vkCreateSemaphore was given, with its pNext chain.
    timeline(const context& shared, VkSemaphore semaphore, const VkSemaphoreCreateInfo& made_with);

    timeline(timeline&&) = default;
    timeline& operator=(timeline&&) = default;

    VkSemaphore native_handle() const;
    timeline_point at(std::uint64_t value) const;

private:
    std::shared_ptr<detail::timeline_state> state_;
};

/// Where a mapping stands among your own submissions.
struct handover {
    /// Signaled by the submission that holds the objects' record_release(). Submit it before the mapping starts.
    timeline_point wait;
    /// Signaled after the mapping's work. Once the mapping has ended, submit what waits for it and holds
    /// record_acquire().
    timeline_point signal;
};

} // namespace texspan::vulkan
