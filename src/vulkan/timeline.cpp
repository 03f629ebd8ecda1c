#include <texspan/vulkan/timeline.hpp>

#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "vulkan/timeline.hpp"

namespace texspan::vulkan {

using namespace detail;

timeline::timeline(const context& shared)
    : state_(std::make_shared<timeline_state>(state_of(shared), state_of(shared)->make_semaphore())) {}

timeline::timeline(const context& shared, VkSemaphore semaphore, const VkSemaphoreCreateInfo& made_with) {
    const std::shared_ptr<context_state>& home = state_of(shared);
    const auto* kind =
        find_in_chain<VkSemaphoreTypeCreateInfo>(made_with.pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    const auto* exported =
        find_in_chain<VkExportSemaphoreCreateInfo>(made_with.pNext, VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO);
    if (semaphore == VK_NULL_HANDLE) {
        fail("vulkan::timeline: the VkSemaphore is null.");
    }
    if (kind == nullptr || kind->semaphoreType != VK_SEMAPHORE_TYPE_TIMELINE) {
        fail("vulkan::timeline: the semaphore is binary.\nMake it with a VkSemaphoreTypeCreateInfo of "
             "VK_SEMAPHORE_TYPE_TIMELINE.");
    }
    if (home->shares_memory() && (exported == nullptr || (exported->handleTypes & exported_semaphore) == 0)) {
        fail("vulkan::timeline: the semaphore was not made exportable.\nMake it with a VkExportSemaphoreCreateInfo of "
             "VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT.");
    }
    state_ = std::make_shared<timeline_state>(home, home->share(unowned(semaphore)));
    state_->shared.promised = kind->initialValue;
}

VkSemaphore timeline::native_handle() const {
    return present(state_).shared.native.get();
}

timeline_point timeline::at(std::uint64_t value) const {
    present(state_);
    return timeline_point{{state_, value}};
}

} // namespace texspan::vulkan
