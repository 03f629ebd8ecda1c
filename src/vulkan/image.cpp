#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "vulkan/description.hpp"
#include "vulkan/formats.hpp"
#include "vulkan/resource.hpp"

namespace texspan::vulkan {
namespace {

using namespace detail;

constexpr const char* what = "vulkan::image";

std::vector<array_layout> layouts_of(const resource& shared, const image_description& image) {
    check_layout(what, shared.how.layout);
    return level_layouts(shared.home->on, layout_of(image.format, image.shape, image.extent), image.levels);
}

/// Vulkan's behavior is undefined for an image that it does not offer.
void check_offered(const resource& shared, const image_description& wanted, const VkImageCreateInfo& info) {
    const VkPhysicalDeviceExternalImageFormatInfo external{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO,
                                                           nullptr, exported_memory};
    const VkPhysicalDeviceImageFormatInfo2 asked{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
                                                 shared.staged ? nullptr : &external,
                                                 info.format,
                                                 info.imageType,
                                                 info.tiling,
                                                 info.usage,
                                                 info.flags};
    auto answer = blank<VkImageFormatProperties2>(VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2);
    const VkResult result =
        shared.home->vk.vkGetPhysicalDeviceImageFormatProperties2(shared.home->vulkan.physical_device, &asked, &answer);
    if (result == VK_ERROR_FORMAT_NOT_SUPPORTED) {
        fail("{}: this Vulkan device does not offer {} as {} with the usage {:#x} and the flags {:#x}.\nDrop a usage, "
             "such as storage for an sRGB or compressed format, or choose another format.",
             what, name_of(info.format), shape_name(wanted.shape), info.usage, info.flags);
    }
    check(result, "vkGetPhysicalDeviceImageFormatProperties2");
    const VkImageFormatProperties& most = answer.imageFormatProperties;
    if (info.extent.width > most.maxExtent.width || info.extent.height > most.maxExtent.height ||
        info.extent.depth > most.maxExtent.depth || info.arrayLayers > most.maxArrayLayers ||
        info.mipLevels > most.maxMipLevels) {
        fail("{}: {} texels in {} levels pass this Vulkan device's limit for {} of {}: {} texels, {} layers and {} "
             "levels.\nSplit the data into parts, or keep it in a buffer.",
             what, text(wanted.extent), info.mipLevels, shape_name(wanted.shape), name_of(info.format),
             text(extent3{most.maxExtent.width, most.maxExtent.height, most.maxExtent.depth}), most.maxArrayLayers,
             most.maxMipLevels);
    }
}

std::shared_ptr<VkImage_T> create(const context_state& home, const VkImageCreateInfo& info) {
    return home.make(home.vk.vkCreateImage, home.vk.vkDestroyImage, info, "vkCreateImage");
}

VkMemoryRequirements needs_of(const context_state& home, VkImage image) {
    VkMemoryRequirements needs{};
    home.vk.vkGetImageMemoryRequirements(home.vulkan.device, image, &needs);
    return needs;
}

/// How many levels the memory is laid out for, which sets the distance between layers. NVIDIA's Vulkan leaves room for
/// a whole chain if there is more than one level, and CUDA only for those that it is told of.
int levels_in_memory(const resource& shared, VkImageCreateInfo info, const array_layout& top) {
    const auto levels = static_cast<int>(std::exchange(info.mipLevels, full_level_count(top)));
    const bool may_differ = info.arrayLayers > 1 && levels > 1 && levels < full_level_count(top);
    return may_differ && needs_of(*shared.home, create(*shared.home, info).get()).size ==
                             needs_of(*shared.home, shared.image.get()).size
               ? full_level_count(top)
               : levels;
}

void add_levels(resource& shared, const std::vector<array_layout>& layouts, const VkImageCreateInfo& info) {
    const device on = shared.home->on;
    if (shared.staged) {
        shared.levels = backend::of(on).make_mipmap(layouts);
    } else {
        const auto laid_out = level_layouts(on, layouts.front(), levels_in_memory(shared, info, layouts.front()));
        shared.levels = import_levels(on, shared.export_memory(), laid_out,
                                      (info.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) != 0);
        shared.levels->levels.resize(layouts.size());
    }
    shared.start();
}

std::shared_ptr<resource> make_image(const context& within, const image_description& wanted, const options& how) {
    auto shared = std::make_shared<resource>(within, how);
    context_state& home = *shared->home;
    const std::vector<array_layout> layouts = layouts_of(*shared, wanted);
    VkImageCreateInfo info = create_info(wanted, static_cast<int>(layouts.size()));
    describe_image(info);
    check_offered(*shared, wanted, info);
    const VkExternalMemoryImageCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr,
                                                   exported_memory};
    info.pNext = shared->staged ? nullptr : &external;
    shared->image = create(home, info);

    // CUDA pads even a lone layer out to where the next would start, and dedicated memory has no room for that.
    VkMemoryRequirements needs = needs_of(home, shared->image.get());
    const bool lone_layer = is_layered(wanted.shape) && info.arrayLayers == 1;
    needs.size += lone_layer ? 64 * 1024 : 0;
    shared->allocate_memory(needs, !lone_layer);
    check(home.vk.vkBindImageMemory(home.vulkan.device, shared->image.get(), shared->memory.get(), 0),
          "vkBindImageMemory");
    add_levels(*shared, layouts, info);
    home.run(
        [&](VkCommandBuffer commands) { shared->record_transition(commands, VK_IMAGE_LAYOUT_UNDEFINED, how.layout); });
    return shared;
}

std::shared_ptr<resource> wrap_image(const context& within, VkImage native, const VkImageCreateInfo& made_with,
                                     const bound_memory& memory, const options& how) {
    auto shared = std::make_shared<resource>(within, how);
    if (native == VK_NULL_HANDLE) {
        fail("{}: the VkImage is null.", what);
    }
    const image_description described = describe_image(made_with);
    const std::vector<array_layout> layouts = layouts_of(*shared, described);
    shared->staged ? check_stageable(what, "IMAGE", made_with.usage, how.read_only)
                   : check_exportable(made_with, memory);

    // An image cannot be asked for its description, but another that is made from it needs the same memory.
    check_offered(*shared, described, made_with);
    const VkMemoryRequirements needs = needs_of(*shared->home, native);
    if (const VkDeviceSize stated = needs_of(*shared->home, create(*shared->home, made_with).get()).size;
        stated != needs.size) {
        fail("{}: it takes {} bytes, and the one that is described, {} texels of {} in {} levels, would take {}.\nPass "
             "the VkImageCreateInfo that it was made with.",
             what, needs.size, text(described.extent), name_of(made_with.format), made_with.mipLevels, stated);
    }
    shared->image = unowned(native);
    shared->concurrent = made_with.sharingMode == VK_SHARING_MODE_CONCURRENT;
    shared->borrow_memory(what, memory, needs);
    add_levels(*shared, layouts, made_with);
    return shared;
}

} // namespace

image::image(const context& shared, const image_description& wanted, const options& how)
    : object(make_image(shared, wanted, how)) {}

image::image(const context& shared, VkImage native, const VkImageCreateInfo& made_with, const bound_memory& memory,
             const options& how)
    : object(wrap_image(shared, native, made_with, memory, how)) {}

VkImage image::native_handle() const {
    return present().image.get();
}

array_shape image::shape() const {
    return storage(false)->levels.front()->shape;
}

const std::shared_ptr<mipmap_storage>& image::storage(bool needs_plain_texels) const {
    const resource& shared = present();
    if (needs_plain_texels && shared.levels->levels.front()->compressed) {
        fail("{}: {} is block-compressed.\nUse compressed(): its blocks() can be copied, and a texture reads it.", what,
             shared.name);
    }
    return shared.levels;
}

} // namespace texspan::vulkan
