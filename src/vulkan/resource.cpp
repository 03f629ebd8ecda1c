#include "vulkan/resource.hpp"

#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "vulkan/description.hpp"
#include "vulkan/loan.hpp"

#include <algorithm>

namespace texspan::vulkan {
namespace detail {

resource::resource(const context& shared, const options& wanted)
    : home(state_of(shared)), how(wanted), staged(wanted.through_host || !home->shares_memory()) {}

resource::~resource() {
    if (levels) {
        for (const auto& level : levels->levels) {
            level->why_gone = "the array is a Vulkan image whose vulkan::image has been destroyed.\nKeep that alive.";
            level->lent_by = nullptr;
        }
    }
    if (release) {
        home->drain();
    }
}

void resource::allocate_memory(const VkMemoryRequirements& needs, bool dedicated, VkMemoryAllocateFlags flags) {
    const VkMemoryDedicatedAllocateInfo sole{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, nullptr, image.get(),
                                             buffer.get()};
    const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                              dedicated ? &sole : nullptr, exported_memory};
    const VkMemoryAllocateFlagsInfo more{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, staged ? nullptr : &exported,
                                         flags, 0};
    const VkMemoryAllocateInfo wanted{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &more, needs.size,
                                      home->memory_type(needs.memoryTypeBits, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)};
    memory = home->make(home->vk.vkAllocateMemory, home->vk.vkFreeMemory, wanted, "vkAllocateMemory");
    place = {.size = needs.size, .dedicated = dedicated};
}

void resource::borrow_memory(const char* what, const bound_memory& given, const VkMemoryRequirements& needs) {
    check_binding(what, given, needs);
    memory = unowned(given.memory);
    place = {.size = given.allocation.allocationSize, .offset = given.offset, .dedicated = is_dedicated(given)};
}

exported_allocation resource::export_memory() const {
    const VkMemoryGetFdInfoKHR wanted{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, memory.get(), exported_memory};
    exported_allocation exported = place;
    check(home->vk.vkGetMemoryFdKHR(home->vulkan.device, &wanted, &exported.descriptor), "vkGetMemoryFdKHR");
    return exported;
}

void resource::start() {
    copies_.resize(levels ? levels->levels.size() : 1);
    name = fmt::format("the {} {}", text(levels ? levels->levels.front()->sampled_extent() : elements.texels.extent()),
                       levels ? "image" : "buffer");
    mark_arrays(true);
    release = home->record([&](VkCommandBuffer commands) { record_release(commands, how.layout); });
    acquire = home->record([&](VkCommandBuffer commands) { record_acquire(commands, how.layout); });
}

void resource::record_barrier(VkCommandBuffer commands, VkImageLayout from, VkImageLayout to, owner change) const {
    const bool releases = change == owner::becomes_cuda;
    const bool acquires = change == owner::becomes_vulkan;
    const std::uint32_t ours =
        concurrent || change == owner::stays ? VK_QUEUE_FAMILY_IGNORED : home->vulkan.queue_family;
    const auto fill = [&](auto barrier) {
        barrier.srcAccessMask = acquires ? 0 : VK_ACCESS_MEMORY_WRITE_BIT;
        barrier.dstAccessMask = releases ? 0 : VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
        barrier.srcQueueFamilyIndex = acquires ? VK_QUEUE_FAMILY_EXTERNAL : ours;
        barrier.dstQueueFamilyIndex = releases ? VK_QUEUE_FAMILY_EXTERNAL : ours;
        return barrier;
    };
    auto of_buffer = fill(blank<VkBufferMemoryBarrier>(VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER));
    of_buffer.buffer = buffer.get();
    of_buffer.size = VK_WHOLE_SIZE;
    auto of_image = fill(blank<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER));
    of_image.oldLayout = from;
    of_image.newLayout = to;
    of_image.image = image.get();
    of_image.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS};
    home->vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                                  0, nullptr, buffer ? 1 : 0, &of_buffer, image ? 1 : 0, &of_image);
}

// A transfer of ownership that changed the layout would have to be matched on CUDA's side, so they are two barriers.
void resource::record_release(VkCommandBuffer commands, VkImageLayout from) const {
    if (staged || (image && from != shared_layout)) {
        record_transition(commands, from, shared_layout);
    }
    if (!staged) {
        record_barrier(commands, shared_layout, shared_layout, owner::becomes_cuda);
    }
}

void resource::record_acquire(VkCommandBuffer commands, VkImageLayout to) const {
    if (!staged) {
        record_barrier(commands, shared_layout, shared_layout, owner::becomes_vulkan);
    }
    if (staged || (image && to != shared_layout)) {
        record_transition(commands, shared_layout, to);
    }
}

operand resource::texels(int level) const {
    return levels ? operand_of(levels->levels[level], {{}, levels->levels[level]->extent})
                  : operand_of(elements.texels);
}

void resource::check_writable(const char* what) const {
    if (how.read_only) {
        fail("{}: {} is read-only.\nTo write, share it without that option; to read a buffer through a view, make its "
             "element type const.",
             what, name);
    }
}

void resource::mark_arrays(bool guarded) {
    for (int level = 0; levels && level < level_count(); ++level) {
        array_storage& array = *levels->levels[level];
        array.lent_by = guarded ? this : nullptr;
        array.why_read_only = guarded && how.read_only
                                  ? "the array is a read-only Vulkan image.\nTo write, share it without that option."
                                  : nullptr;
        array.why_away = guarded && held_by_ == nullptr ? "the array is a Vulkan image, and Vulkan has it now.\nMake "
                                                          "this call in a vulkan::mapping of the image."
                                                        : nullptr;
    }
}

void resource::unguarded(const std::function<void()>& work) {
    mark_arrays(false);
    try {
        work();
    } catch (...) {
        mark_arrays(true);
        throw;
    }
    mark_arrays(true);
}

void resource::set_loan(const loan* holder) {
    held_by_ = holder;
    mark_arrays(true);
    std::ranges::fill(copies_, staged_copy::absent);
}

void resource::lend(const char* what, const operand& part, use wanted, const stream* in,
                    const std::function<void()>& work) {
    if (wanted == use::none) {
        return unguarded(work);
    }
    if (wanted == use::write) {
        check_writable(what);
    }
    std::optional<loan> own;
    if (held_by_ == nullptr) {
        own.emplace(what, std::vector{shared_from_this()}, in, nullptr);
    } else if (in == nullptr) {
        held_by_->finish_queued_work();
    }
    const int level =
        levels ? static_cast<int>(std::ranges::find(levels->levels, part.array) - levels->levels.begin()) : 0;
    if (wanted == use::read || part.extent != texels(level).extent) {
        fetch(level);
    }
    work();
    if (wanted == use::write) {
        mark_written(level);
    }
    if (own) {
        own->settle();
    }
}

const std::shared_ptr<resource>& resource_of(const object& shared) {
    present(access::storage(shared));
    return access::storage(shared);
}

} // namespace detail

detail::resource& object::present() const {
    return detail::present(storage_);
}

detail::operand object::as_operand() const {
    detail::operand side = present().texels(0);
    side.lent_by = &present();
    return side;
}

device object::device() const {
    return present().home->on;
}

format object::format() const {
    return as_operand().texel;
}

extent3 object::extent() const {
    const detail::operand top = as_operand();
    return top.array ? top.array->sampled_extent() : top.extent;
}

bool object::is_staged() const {
    return present().staged;
}

void object::record_release(VkCommandBuffer commands, std::optional<VkImageLayout> from) const {
    present().record_release(commands, from.value_or(present().how.layout));
    present().has_own_barriers = true;
}

void object::record_acquire(VkCommandBuffer commands, std::optional<VkImageLayout> to) const {
    const VkImageLayout layout = to.value_or(present().how.layout);
    detail::check_layout("record_acquire", layout);
    present().record_acquire(commands, layout);
}

} // namespace texspan::vulkan
