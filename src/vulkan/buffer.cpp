#include "core/text.hpp"
#include "vulkan/description.hpp"
#include "vulkan/resource.hpp"

namespace texspan::vulkan::detail {
namespace {

constexpr const char* what = "vulkan::buffer";

VkDeviceSize checked_size(format texel, extent3 extent) {
    if (checked_extent(what, extent, texel.size_bytes()).empty()) {
        fail("{}: {} elements are none, and a VkBuffer cannot be empty.", what, text(extent));
    }
    return extent.count() * texel.size_bytes();
}

VkMemoryRequirements needs_of(const context_state& home, VkBuffer buffer) {
    VkMemoryRequirements needs{};
    home.vk.vkGetBufferMemoryRequirements(home.vulkan.device, buffer, &needs);
    return needs;
}

void add_elements(resource& shared, format texel, extent3 extent) {
    if (shared.staged) {
        shared.elements = allocate(shared.home->on, memory_kind::device, texel, extent);
    } else {
        const std::shared_ptr<void> first = import_bytes(shared.home->on, shared.export_memory());
        shared.elements = {first, {first.get(), texel, extent, memory_space::device}};
    }
    shared.start();
}

std::shared_ptr<resource> make_buffer(const context& within, format texel, extent3 extent, VkBufferUsageFlags usage,
                                      const options& how) {
    auto shared = std::make_shared<resource>(within, how);
    const context_state& home = *shared->home;
    const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr,
                                                    exported_memory};
    auto info = blank<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, shared->staged ? nullptr : &external);
    info.size = checked_size(texel, extent);
    info.usage = usage | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    shared->buffer = home.make(home.vk.vkCreateBuffer, home.vk.vkDestroyBuffer, info, "vkCreateBuffer");
    shared->allocate_memory(
        needs_of(home, shared->buffer.get()), true,
        (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0 ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0);
    check(home.vk.vkBindBufferMemory(home.vulkan.device, shared->buffer.get(), shared->memory.get(), 0),
          "vkBindBufferMemory");
    add_elements(*shared, texel, extent);
    return shared;
}

std::shared_ptr<resource> wrap_buffer(const context& within, format texel, extent3 extent, VkBuffer native,
                                      const VkBufferCreateInfo& made_with, const bound_memory& memory,
                                      const options& how) {
    auto shared = std::make_shared<resource>(within, how);
    if (native == VK_NULL_HANDLE) {
        fail("{}: the VkBuffer is null.", what);
    }
    const VkMemoryRequirements needs = needs_of(*shared->home, native);
    if (const VkDeviceSize held = std::min(made_with.size, needs.size); checked_size(texel, extent) > held) {
        fail("{}: {} elements of {} bytes take {} bytes, and the VkBuffer has {}.\nAn extent counts elements.", what,
             text(extent), texel.size_bytes(), checked_size(texel, extent), held);
    }
    shared->staged ? check_stageable(what, "BUFFER", made_with.usage, how.read_only)
                   : check_exportable(made_with, memory);
    shared->buffer = unowned(native);
    shared->concurrent = made_with.sharingMode == VK_SHARING_MODE_CONCURRENT;
    shared->borrow_memory(what, memory, needs);
    add_elements(*shared, texel, extent);
    return shared;
}

} // namespace

buffer_base::buffer_base(const context& shared, texspan::format texel, extent3 extent, VkBufferUsageFlags usage,
                         const options& how)
    : object(make_buffer(shared, texel, extent, usage, how)) {}

buffer_base::buffer_base(const context& shared, texspan::format texel, extent3 extent, VkBuffer native,
                         const VkBufferCreateInfo& made_with, const bound_memory& memory, const options& how)
    : object(wrap_buffer(shared, texel, extent, native, made_with, memory, how)) {}

VkBuffer buffer_base::native_handle() const {
    return present().buffer.get();
}

any_view buffer_base::mapped_view(bool writable) const {
    const resource& shared = present();
    if (shared.held_by() == nullptr) {
        fail("view: Vulkan has {} now.\nMake this call in a vulkan::mapping of it.", shared.name);
    }
    if (writable) {
        shared.check_writable("view");
    }
    return shared.elements.texels;
}

} // namespace texspan::vulkan::detail
