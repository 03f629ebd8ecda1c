#include "vulkan/support.hpp"

#include <cstring>

namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";
constexpr auto opaque_descriptor = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr std::uint32_t nvidia = 0x10DE;
constexpr VkDeviceSize staging_size = 16 << 20;

constexpr VkExternalMemoryImageCreateInfo external_image{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr,
                                                         opaque_descriptor};
constexpr VkExternalMemoryBufferCreateInfo external_buffer{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                           nullptr, opaque_descriptor};
constexpr VkExportMemoryAllocateInfo exportable{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr,
                                                opaque_descriptor};

bool has_validation_layer() {
    std::array<VkLayerProperties, 64> layers{};
    std::uint32_t count = layers.size();
    vkEnumerateInstanceLayerProperties(&count, layers.data());
    return std::ranges::find(layers, std::string_view{validation_layer}, &VkLayerProperties::layerName) != layers.end();
}

VkBool32 note_complaint(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                        const VkDebugUtilsMessengerCallbackDataEXT* message, void* complaints) {
    static std::mutex mutex;
    const std::scoped_lock lock{mutex};
    static_cast<std::vector<std::string>*>(complaints)->emplace_back(message->pMessage);
    return VK_FALSE;
}

void properties_of_another_gpu(VkPhysicalDevice device, VkPhysicalDeviceProperties2* about) {
    vkGetPhysicalDeviceProperties2(device, about);
    static_cast<VkPhysicalDeviceIDProperties*>(about->pNext)->deviceUUID[15] ^= 1;
}

PFN_vkVoidFunction loader_of_another_gpu(VkInstance instance, const char* name) {
    return std::string_view{name} == "vkGetPhysicalDeviceProperties2"
               ? reinterpret_cast<PFN_vkVoidFunction>(properties_of_another_gpu)
               : vkGetInstanceProcAddr(instance, name);
}

} // namespace

bytes noise(std::int64_t size, std::uint32_t seed) {
    bytes made(static_cast<std::size_t>(size));
    std::ranges::generate(made, [random = std::mt19937{seed}]() mutable { return random() & 255; });
    return made;
}

void with_vulkan::SetUp() {
    const VkValidationFeatureEnableEXT hazards = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT features{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1, &hazards, 0, nullptr};
    const VkDebugUtilsMessengerCreateInfoEXT listener{VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                      nullptr,
                                                      0,
                                                      VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                          VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                      VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                      note_complaint,
                                                      &complaints};
    const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    validates = has_validation_layer();
    try {
        renderer.emplace(
            validates ? VkInstanceCreateInfo{{}, &features, 0, nullptr, 1, &validation_layer, 2, extensions.data()}
                      : VkInstanceCreateInfo{});
    } catch (const ts::device_error& absent) {
        GTEST_SKIP() << absent.what();
    }
    vkGetPhysicalDeviceProperties(renderer->handles.physical_device, &about);
    if (VkInstance instance = renderer->handles.instance; validates) {
        check(reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
            instance, "vkCreateDebugUtilsMessengerEXT"))(instance, &listener, nullptr, &messenger_));
    }
}

void with_vulkan::TearDown() {
    if (!renderer) {
        return;
    }
    shared.reset();
    renderer->finish();
    for (const plain_object& made : made_) {
        vkDestroyImage(renderer->handles.device, made.image, nullptr);
        vkDestroyBuffer(renderer->handles.device, made.buffer, nullptr);
        vkFreeMemory(renderer->handles.device, made.memory.memory, nullptr);
    }
    // The layer names what has leaked when the device ends.
    renderer->destroy_device();
    if (VkInstance instance = renderer->handles.instance; validates) {
        reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
            vkGetInstanceProcAddr(instance, "vkDestroyDebugUtilsMessengerEXT"))(instance, messenger_, nullptr);
    }
    complaints.resize(std::min<std::size_t>(complaints.size(), 3));
    EXPECT_THAT(complaints, testing::IsEmpty());
}

void with_vulkan::allocate(plain_object& made, const VkMemoryRequirements& needs, memory_use use) {
    VkPhysicalDeviceMemoryProperties memory{};
    vkGetPhysicalDeviceMemoryProperties(renderer->handles.physical_device, &memory);
    const VkFlags wanted = use == memory_use::host
                               ? VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                               : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    std::uint32_t type = 0;
    while ((needs.memoryTypeBits >> type & 1) == 0 || (memory.memoryTypes[type].propertyFlags & wanted) != wanted) {
        ++type;
    }
    made.memory.offset = use == memory_use::exported_at_an_offset ? 3 * needs.alignment : 0;
    made.memory.allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                              use >= memory_use::exported ? &exportable : nullptr, made.memory.offset + needs.size,
                              type};
    check(vkAllocateMemory(renderer->handles.device, &made.memory.allocation, nullptr, &made.memory.memory));
    made_.push_back(made);
}

plain_object with_vulkan::plain_image(VkImageCreateInfo info, memory_use use) {
    VkDevice device = renderer->handles.device;
    info.pNext = use >= memory_use::exported ? &external_image : nullptr;
    plain_object made{.image_info = info};
    check(vkCreateImage(device, &info, nullptr, &made.image));
    VkMemoryRequirements needs{};
    vkGetImageMemoryRequirements(device, made.image, &needs);
    allocate(made, needs, use);
    check(vkBindImageMemory(device, made.image, made.memory.memory, made.memory.offset));
    renderer->submit(
        renderer->record([&](VkCommandBuffer commands) { barrier(commands, made.image, VK_IMAGE_LAYOUT_UNDEFINED); }));
    return made;
}

plain_object with_vulkan::plain_buffer(VkDeviceSize size, memory_use use, VkBufferUsageFlags usage) {
    VkDevice device = renderer->handles.device;
    plain_object made{.buffer_info =
                          structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                                        use >= memory_use::exported ? &external_buffer : nullptr)};
    made.buffer_info.size = size;
    made.buffer_info.usage = usage;
    check(vkCreateBuffer(device, &made.buffer_info, nullptr, &made.buffer));
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device, made.buffer, &needs);
    allocate(made, needs, use);
    check(vkBindBufferMemory(device, made.buffer, made.memory.memory, made.memory.offset));
    if (use == memory_use::host) {
        check(vkMapMemory(device, made.memory.memory, 0, size, 0, &made.host));
    }
    return made;
}

VkImageCreateInfo with_vulkan::image_info(VkFormat format, std::uint32_t width, std::uint32_t height) {
    auto info = structure<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
    info.imageType = VK_IMAGE_TYPE_2D;
    info.format = format;
    info.extent = {width, height, 1};
    info.mipLevels = info.arrayLayers = 1;
    info.samples = VK_SAMPLE_COUNT_1_BIT;
    info.usage = both_transfers;
    return info;
}

void with_vulkan::barrier(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
    constexpr VkFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, any, any | VK_ACCESS_HOST_READ_BIT};
    const VkImageMemoryBarrier change{
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        nullptr,
        any,
        any,
        from,
        to,
        VK_QUEUE_FAMILY_IGNORED,
        VK_QUEUE_FAMILY_IGNORED,
        image,
        {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr,
                         image != nullptr ? 1 : 0, &change);
}

VkBufferImageCopy with_vulkan::level_of(ts::array_shape shape, ts::extent3 extent, int level) {
    const auto halved = [&](std::int64_t side) { return std::max(static_cast<std::uint32_t>(side >> level), 1U); };
    const bool is_3d = shape == ts::array_shape::array3d;
    return {0,
            0,
            0,
            {VK_IMAGE_ASPECT_COLOR_BIT, static_cast<std::uint32_t>(level), 0,
             is_3d ? 1 : static_cast<std::uint32_t>(extent.depth)},
            {},
            {halved(extent.width), halved(extent.height), is_3d ? halved(extent.depth) : 1}};
}

void with_vulkan::upload(const bytes& texels, VkImage image, const VkBufferImageCopy& level, VkImageLayout layout) {
    const VkBufferImageCopy region = staged(level, texels.size());
    std::memcpy(static_cast<char*>(staging_.host) + region.bufferOffset, texels.data(), texels.size());
    renderer->submit(renderer->record([&](VkCommandBuffer commands) {
        barrier(commands, image, layout);
        vkCmdCopyBufferToImage(commands, staging_.buffer, image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
        barrier(commands, image, VK_IMAGE_LAYOUT_GENERAL, layout);
    }));
}

bytes with_vulkan::download(std::size_t size, VkImage image, const VkBufferImageCopy& level, VkImageLayout layout) {
    const VkBufferImageCopy region = staged(level, size);
    renderer->submit(renderer->record([&](VkCommandBuffer commands) {
        barrier(commands, image, layout);
        vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, staging_.buffer, 1, &region);
        barrier(commands, image, VK_IMAGE_LAYOUT_GENERAL, layout);
    }));
    renderer->finish();
    staged_ = 0;
    const std::uint8_t* first = static_cast<std::uint8_t*>(staging_.host) + region.bufferOffset;
    return {first, first + size};
}

VkBufferImageCopy with_vulkan::staged(VkBufferImageCopy level, std::size_t size) {
    if (staging_.host == nullptr) {
        staging_ = plain_buffer(staging_size, memory_use::host);
    }
    level.bufferOffset = std::exchange(staged_, (staged_ + size + 15) / 16 * 16);
    check(staged_ <= staging_size ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY);
    return level;
}

void on_each_route::SetUp() {
    if (GetParam() != "cpu" && !ts::device::best().is_cuda()) {
        GTEST_SKIP() << "needs a GPU";
    }
    with_vulkan::SetUp();
    if (IsSkipped()) {
        return;
    }
    ts::vulkan::handles handles = renderer->handles;
    handles.loader = GetParam() == "other_gpu" ? loader_of_another_gpu : vkGetInstanceProcAddr;
    GetParam() == "cpu" ? shared.emplace(handles, dev) : shared.emplace(handles);
    dev = shared->device();
    if (GetParam() == "shared" && about.vendorID != nvidia) {
        GTEST_SKIP() << "needs NVIDIA's Vulkan driver";
    }
    ASSERT_EQ(dev.is_cuda(), GetParam() != "cpu");
    ASSERT_EQ(shared->is_staged(), GetParam() != "shared") << shared->why_staged();
}

INSTANTIATE_TEST_SUITE_P(, on_each_route, testing::Values("cpu", "shared", "other_gpu"),
                         [](const auto& named) { return named.param; });

void with_shared_memory::SetUp() {
    if (ts::device::best().is_cuda()) {
        with_vulkan::SetUp();
    }
    if (about.vendorID != nvidia) {
        GTEST_SKIP() << "needs a GPU, with NVIDIA's Vulkan driver";
    }
    shared.emplace(renderer->handles);
}
