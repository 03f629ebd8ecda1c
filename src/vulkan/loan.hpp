#pragma once

#include "vulkan/resource.hpp"

#include <texspan/vulkan/timeline.hpp>

namespace texspan::vulkan::detail {

/// Objects that Vulkan has lent to their device, for a mapping or for one copy.
class loan {
public:
    /// Each object appears once. With no stream, the device's default stream; with no order, that of the queue.
    loan(const char* what, std::vector<std::shared_ptr<resource>> objects, const stream* in, const handover* order);
    /// Settles it. If that fails, each later use of the objects throws.
    ~loan();

    loan(const loan&) = delete;
    loan& operator=(const loan&) = delete;

    /// Hands the objects back with what was written. If it throws, it can be called again.
    void settle();
    /// Makes the work in its stream precede a copy in the default stream.
    void finish_queued_work() const;

private:
    void check_objects() const;
    void check_order() const;
    bool is_capturing() const;
    /// The release or the acquire of each object.
    std::vector<VkCommandBuffer> barriers(std::shared_ptr<VkCommandBuffer_T> resource::* kind) const;
    void wait_for_vulkan();
    void signal_vulkan();

    const char* what_;
    std::vector<std::shared_ptr<resource>> objects_;
    std::shared_ptr<context_state> home_;
    /// The stream's; null for the CPU's.
    gpu_backend* gpu_ = nullptr;
    native_stream stream_ = nullptr;
    std::optional<handover> order_;
    /// Without an order, what joins the stream to the queue, if any object is not staged.
    std::optional<semaphore> link_;
    bool any_staged_ = false;
};

} // namespace texspan::vulkan::detail
