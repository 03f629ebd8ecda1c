#include "vulkan/context.hpp"

#include "core/text.hpp"
#include "core/texture/array.hpp"

#include <algorithm>

namespace texspan::vulkan {
namespace detail {

context_state::context_state(const handles& given, std::optional<device> wanted) : vulkan(given), vk(given) {
    auto identity = blank<VkPhysicalDeviceIDProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
    auto about = blank<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &identity);
    vk.vkGetPhysicalDeviceProperties2(vulkan.physical_device, &about);
    const std::string_view name = about.properties.deviceName;
    const auto is_vulkans = [&](device gpu) {
        return gpu.is_cuda() && std::ranges::equal(uuid_of(gpu), identity.deviceUUID);
    };
    if (wanted) {
        on = *wanted;
    } else {
        const std::vector<device> all = device::all();
        const auto same = std::ranges::find_if(all, is_vulkans);
        on = same != all.end() ? *same : device::best();
    }

    if (!is_vulkans(on)) {
        why_staged =
            fmt::format("Vulkan runs on {}, which shares no memory with {} ({})", name, on.name(), on.description());
    } else if (device_extensions(vulkan).size() < 2) {
        why_staged = fmt::format("Vulkan's driver for {} cannot export both memory and semaphores", name);
    } else if (vk.vkGetMemoryFdKHR == nullptr || vk.vkGetSemaphoreFdKHR == nullptr) {
        fail("vulkan::context: the VkDevice was made without {}, which sharing with {} needs.\nAdd "
             "vulkan::device_extensions() to VkDeviceCreateInfo::ppEnabledExtensionNames.",
             vk.vkGetMemoryFdKHR == nullptr ? VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME
                                            : VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME,
             on.name());
    }
    auto pool = blank<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    pool.queueFamilyIndex = vulkan.queue_family;
    pool_ = make(vk.vkCreateCommandPool, vk.vkDestroyCommandPool, pool, "vkCreateCommandPool");
}

context_state::~context_state() {
    drain();
}

std::uint32_t context_state::memory_type(std::uint32_t allowed, VkMemoryPropertyFlags needed,
                                         VkMemoryPropertyFlags preferred) const {
    VkPhysicalDeviceMemoryProperties memory{};
    vk.vkGetPhysicalDeviceMemoryProperties(vulkan.physical_device, &memory);
    for (const VkMemoryPropertyFlags flags : {needed | preferred, needed}) {
        for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
            if ((allowed >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & flags) == flags) {
                return type;
            }
        }
    }
    fail<device_error>("Vulkan has no memory with the properties {:#x} among the types {:#x}.", needed, allowed);
}

std::shared_ptr<VkCommandBuffer_T> context_state::record(const recording& commands) {
    auto wanted = blank<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    wanted.commandPool = pool_.get();
    wanted.commandBufferCount = 1;
    VkCommandBuffer made = nullptr;
    {
        const std::scoped_lock lock{mutex_};
        check(vk.vkAllocateCommandBuffers(vulkan.device, &wanted, &made), "vkAllocateCommandBuffers");
    }
    std::shared_ptr<VkCommandBuffer_T> held{made, [this](VkCommandBuffer ending) {
                                                const std::scoped_lock lock{mutex_};
                                                vk.vkFreeCommandBuffers(vulkan.device, pool_.get(), 1, &ending);
                                            }};
    auto start = blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    start.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    const std::scoped_lock lock{mutex_};
    check(vk.vkBeginCommandBuffer(made, &start), "vkBeginCommandBuffer");
    commands(made);
    check(vk.vkEndCommandBuffer(made), "vkEndCommandBuffer");
    return held;
}

void context_state::submit(const submission& batch) const {
    constexpr VkPipelineStageFlags all_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    auto values = blank<VkTimelineSemaphoreSubmitInfo>(VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    auto info = blank<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO, &values);
    info.waitSemaphoreCount = values.waitSemaphoreValueCount = batch.wait != 0 ? 1 : 0;
    info.signalSemaphoreCount = values.signalSemaphoreValueCount = batch.signal != 0 ? 1 : 0;
    info.pWaitSemaphores = info.pSignalSemaphores = &batch.timeline;
    values.pWaitSemaphoreValues = &batch.wait;
    values.pSignalSemaphoreValues = &batch.signal;
    info.pWaitDstStageMask = &all_stages;
    info.commandBufferCount = static_cast<std::uint32_t>(batch.commands.size());
    info.pCommandBuffers = batch.commands.data();
    const std::scoped_lock lock{vulkan.queue_mutex != nullptr ? *vulkan.queue_mutex : own_queue_mutex_};
    check(vk.vkQueueSubmit(vulkan.queue, 1, &info, batch.fence), "vkQueueSubmit");
}

void context_state::submit_and_wait(std::span<const VkCommandBuffer> commands) const {
    const auto fence = make(vk.vkCreateFence, vk.vkDestroyFence,
                            blank<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO), "vkCreateFence");
    const submission batch{.commands = commands, .fence = fence.get()};
    submit(batch);
    check(vk.vkWaitForFences(vulkan.device, 1, &batch.fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
}

void context_state::run(const recording& commands) {
    const auto recorded = record(commands);
    submit_and_wait(std::array{recorded.get()});
}

void context_state::drain() const noexcept {
    try {
        submit_and_wait({});
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): a lost device runs nothing
    }
}

semaphore context_state::make_semaphore() const {
    auto exported = blank<VkExportSemaphoreCreateInfo>(VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO);
    exported.handleTypes = exported_semaphore;
    auto kind = blank<VkSemaphoreTypeCreateInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                                 shares_memory() ? &exported : nullptr);
    kind.semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE;
    return share(make(vk.vkCreateSemaphore, vk.vkDestroySemaphore,
                      blank<VkSemaphoreCreateInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind),
                      "vkCreateSemaphore"));
}

semaphore context_state::share(std::shared_ptr<VkSemaphore_T> native) const {
    if (!shares_memory()) {
        return {std::move(native), nullptr};
    }
    const VkSemaphoreGetFdInfoKHR wanted{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, native.get(),
                                         exported_semaphore};
    int descriptor = -1;
    check(vk.vkGetSemaphoreFdKHR(vulkan.device, &wanted, &descriptor), "vkGetSemaphoreFdKHR");
    return {std::move(native), import_timeline(on, descriptor)};
}

semaphore context_state::take_semaphore() {
    const std::scoped_lock lock{mutex_};
    if (spares_.empty()) {
        return make_semaphore();
    }
    semaphore spare = std::move(spares_.back());
    spares_.pop_back();
    return spare;
}

void context_state::return_semaphore(semaphore spare) {
    const std::scoped_lock lock{mutex_};
    spares_.push_back(std::move(spare));
}

const std::shared_ptr<context_state>& state_of(const context& shared) {
    present(access::state(shared));
    return access::state(shared);
}

} // namespace detail

context::context(const handles& vulkan) : state_(std::make_shared<detail::context_state>(vulkan, std::nullopt)) {}

context::context(const handles& vulkan, texspan::device on)
    : state_(std::make_shared<detail::context_state>(vulkan, on)) {}

device context::device() const {
    return detail::state_of(*this)->on;
}

const std::string& context::why_staged() const {
    return detail::state_of(*this)->why_staged;
}

} // namespace texspan::vulkan
