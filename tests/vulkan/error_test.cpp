#include "vulkan/description.hpp"
#include "vulkan/support.hpp"

namespace {

using enum ts::array_shape;
using ts::vulkan::image;
using ts::vulkan::mapping;

constexpr ts::vulkan::image_description gray{.format = VK_FORMAT_R8_UNORM, .extent = {37, 23}};

TEST_F(with_vulkan, the_validation_layer_is_listening) {
    if (!validates) {
        GTEST_SKIP() << "needs Khronos's validation layer";
    }
    const plain_object own = plain_image(image_info(gray.format, 37, 23), memory_use::local);
    const ts::vulkan::context on_cpu{renderer->handles, ts::device::cpu()};
    ts::fill(image{on_cpu, own.image, own.image_info, own.memory, {.layout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL}},
             std::uint8_t{1});
    EXPECT_THAT(std::exchange(complaints, {}),
                testing::Contains(testing::HasSubstr("VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL")));
}

TEST_F(with_vulkan, a_context_names_a_missing_handle_or_version_and_says_why_it_stages) {
    ts::vulkan::handles handles = renderer->handles;
    EXPECT_THAT(ts::vulkan::context(handles, ts::device::cpu()).why_staged(),
                testing::AllOf(testing::HasSubstr(about.deviceName), testing::HasSubstr("no memory with cpu")));
    handles.loader = [](VkInstance instance, const char* name) {
        return std::string_view{name}.ends_with('2') ? nullptr : vkGetInstanceProcAddr(instance, name);
    };
    EXPECT_REFUSED("has no vkGet.*VK_API_VERSION_1_2", ts::vulkan::context{handles});
    handles.queue = nullptr;
    EXPECT_REFUSED("`queue` is null", ts::vulkan::context{handles});
    EXPECT_REFUSED("`loader` is null", ts::vulkan::device_extensions({}));
}

TEST_F(with_vulkan, submissions_hold_the_callers_mutex) {
    static std::mutex mutex;
    static std::array<int, 2> submissions{};
    static const PFN_vkGetDeviceProcAddr device_loader = [](VkDevice device, const char* name) {
        const PFN_vkQueueSubmit counting = [](VkQueue queue, std::uint32_t count, const VkSubmitInfo* batches,
                                              VkFence fence) {
            std::thread{[] { ++submissions.at(std::unique_lock{mutex, std::try_to_lock} ? 0 : 1); }}.join();
            return vkQueueSubmit(queue, count, batches, fence);
        };
        return std::string_view{name} == "vkQueueSubmit" ? reinterpret_cast<PFN_vkVoidFunction>(counting)
                                                         : vkGetDeviceProcAddr(device, name);
    };
    ts::vulkan::handles handles = renderer->handles;
    handles.queue_mutex = &mutex;
    handles.loader = [](VkInstance instance, const char* name) {
        return std::string_view{name} == "vkGetDeviceProcAddr" ? reinterpret_cast<PFN_vkVoidFunction>(device_loader)
                                                               : vkGetInstanceProcAddr(instance, name);
    };
    ts::fill(image{ts::vulkan::context{handles}, gray}, std::uint8_t{1});
    EXPECT_THAT(submissions, testing::ElementsAre(0, testing::Ge(3)));
}

TEST_F(with_shared_memory, a_missing_extension_is_named) {
    const headless_device plain{{}, false};
    EXPECT_REFUSED("without VK_KHR_external_memory_fd.*device_extensions", ts::vulkan::context{plain.handles});
    EXPECT_TRUE(ts::vulkan::context(plain.handles, ts::device::cpu()).is_staged());
}

TEST_F(with_shared_memory, what_is_not_exportable_is_refused_and_can_be_staged) {
    const plain_object own = plain_image(image_info(gray.format, 37, 23), memory_use::local);
    const plain_object row = plain_buffer(100, memory_use::local);
    EXPECT_REFUSED("VkExternalMemoryImageCreateInfo.*through_host",
                   image(*shared, own.image, own.image_info, own.memory));
    EXPECT_REFUSED("VkExternalMemoryBufferCreateInfo",
                   ts::vulkan::buffer<float>(*shared, {25}, row.buffer, row.buffer_info, row.memory));
    const bytes texels = noise(gray.extent.count(), 1);
    ts::copy(texels, image{*shared, own.image, own.image_info, own.memory, {.through_host = true}});
    EXPECT_EQ(download(texels.size(), own.image, level_of(array2d, gray.extent)), texels);

    const ts::vulkan::timeline some{*shared};
    const VkSemaphoreTypeCreateInfo kind{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE, 0};
    EXPECT_REFUSED("VkExportSemaphoreCreateInfo", ts::vulkan::timeline(*shared, some.native_handle(), {{}, &kind, 0}));
    EXPECT_REFUSED("stream is cpu's", mapping(ts::stream{ts::device::cpu()}, image{*shared, gray}));
}

TEST(exporting, each_thing_that_is_missing_is_named) {
    using ts::vulkan::detail::check_exportable;
    VkExternalMemoryImageCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr,
                                             VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT};
    const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr,
                                              VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    const VkMemoryAllocateFlagsInfo before_it{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, &exported, 0, 0};
    auto info = structure<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, &external);
    ts::vulkan::bound_memory memory;
    info.tiling = VK_IMAGE_TILING_LINEAR;
    EXPECT_REFUSED("VK_IMAGE_TILING_OPTIMAL", check_exportable(info, memory));
    info.tiling = VK_IMAGE_TILING_OPTIMAL;
    EXPECT_REFUSED("VkExternalMemoryImageCreateInfo of .*OPAQUE_FD", check_exportable(info, memory));
    external.handleTypes |= VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
    EXPECT_REFUSED("not made exportable.*VkExportMemoryAllocateInfo", check_exportable(info, memory));
    memory.allocation.pNext = &before_it;
    EXPECT_NO_THROW(check_exportable(info, memory));
}

TEST_P(on_each_route, an_image_that_cannot_be_made_is_refused_with_advice_that_fits) {
    EXPECT_REFUSED("three channels.*with alpha", image(*shared, {array2d, VK_FORMAT_R32G32B32_SFLOAT, {5, 3}}));
    EXPECT_REFUSED("holds depth.*shared buffer", image(*shared, {array2d, VK_FORMAT_D32_SFLOAT, {5, 3}}));
    EXPECT_REFUSED("VkFormat 4 is none", image(*shared, {array2d, VK_FORMAT_R5G6B5_UNORM_PACK16, {5, 3}}));
    EXPECT_REFUSED("side x side x 6 texels, not 5 x 3 x 6", image(*shared, {cubemap, gray.format, {5, 3, 6}}));
    EXPECT_REFUSED("1 to 3 levels, not 4", image(*shared, {array2d, gray.format, {5, 3}, 0, 4}));
    EXPECT_REFUSED("does not offer VK_FORMAT_BC7_SRGB_BLOCK",
                   image(*shared, {array2d, VK_FORMAT_BC7_SRGB_BLOCK, {5, 3}, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT}));
    EXPECT_REFUSED("limit", image(*shared, {array2d, gray.format, {about.limits.maxImageDimension2D + 1, 3}}));
    EXPECT_REFUSED("sparse", image(*shared, {array2d, gray.format, {5, 3}, 0, 1, VK_IMAGE_CREATE_SPARSE_BINDING_BIT}));
    EXPECT_REFUSED("LAYOUT_UNDEFINED", image(*shared, gray, {.layout = VK_IMAGE_LAYOUT_UNDEFINED}));
    EXPECT_REFUSED("cannot be empty", ts::vulkan::buffer<float>(*shared, {0}, 0));
}

TEST_P(on_each_route, a_description_that_does_not_match_what_is_wrapped_is_refused) {
    const plain_object own = plain_image(image_info(VK_FORMAT_R32_SFLOAT, 301, 187), wrappable());
    const auto wrap_with = [&](const auto& change) {
        plain_object told = own;
        change(told);
        image{*shared, told.image, told.image_info, told.memory};
    };
    EXPECT_REFUSED("of VK_FORMAT_R8_UNORM in 1 levels, would take",
                   wrap_with([](auto& o) { o.image_info.format = VK_FORMAT_R8_UNORM; }));
    EXPECT_REFUSED("101 x 187 x 1 texels.*would take", wrap_with([](auto& o) { o.image_info.extent.width = 101; }));
    EXPECT_REFUSED("in 3 levels, would take", wrap_with([](auto& o) { o.image_info.mipLevels = 3; }));
    EXPECT_REFUSED("4 samples.*vkCmdResolveImage",
                   wrap_with([](auto& o) { o.image_info.samples = VK_SAMPLE_COUNT_4_BIT; }));
    EXPECT_REFUSED("not filled in", wrap_with([](auto& o) { o.image_info.mipLevels = 0; }));
    EXPECT_REFUSED("VkImage is null", wrap_with([](auto& o) { o.image = nullptr; }));
    EXPECT_REFUSED("byte 0 of an allocation of 225148",
                   wrap_with([](auto& o) { o.memory.allocation.allocationSize = 301 * 187 * 4; }));
    EXPECT_REFUSED("byte 65536 of an allocation", wrap_with([](auto& o) { o.memory.offset = 65536; }));

    const plain_object row = plain_buffer(100, wrappable(), VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    EXPECT_REFUSED("take 400 bytes, and the VkBuffer has 100",
                   ts::vulkan::buffer<float>(*shared, {100}, row.buffer, row.buffer_info, row.memory));
    EXPECT_REFUSED(
        "VK_BUFFER_USAGE_TRANSFER_DST_BIT",
        ts::vulkan::buffer<float>(*shared, {25}, row.buffer, row.buffer_info, row.memory, {.through_host = true}));
    EXPECT_NO_THROW(ts::vulkan::buffer<const float>(*shared, {25}, row.buffer, row.buffer_info, row.memory));
    const ts::vulkan::timeline some{*shared};
    EXPECT_REFUSED("is binary", ts::vulkan::timeline(*shared, some.native_handle(), {}));
}

TEST_P(on_each_route, kernels_get_nothing_outside_a_mapping_and_a_refused_copy_writes_nothing) {
    std::optional<image> picture{std::in_place, *shared,
                                 ts::vulkan::image_description{array2d, gray.format, gray.extent, 0, 2}};
    const ts::vulkan::buffer<float> elements{*shared, {7}, 0};
    auto array = picture->array<ts::array2d<std::uint8_t>>();
    const ts::texture2d<std::uint8_t> levels{picture->mipmaps<ts::array2d<std::uint8_t>>(),
                                             {.coordinates = ts::coordinates::normalized}};
    bytes texels = noise(gray.extent.count(), 1);
    ts::copy(texels, *picture);
    EXPECT_REFUSED("holds 3 texels", ts::explain(bytes(3), *picture));
    EXPECT_REFUSED("holds 3 texels", ts::copy(bytes(3), *picture));
    EXPECT_REFUSED("Vulkan has it now.*vulkan::mapping", array.surface());
    EXPECT_REFUSED("Vulkan has it now", levels.sampler());
    EXPECT_REFUSED("Vulkan has the 7 x 1 x 1 buffer", elements.view());
    EXPECT_REFUSED("float32", picture->array<ts::array2d<float>>());
    EXPECT_REFUSED("not compressed", picture->compressed());
    EXPECT_REFUSED("block-compressed.*compressed",
                   image(*shared, {array2d, VK_FORMAT_BC1_RGB_UNORM_BLOCK, {5, 3}}).array());
    {
        const mapping mapped{*picture};
        EXPECT_NO_THROW(array.surface());
        EXPECT_REFUSED("37 x 23 x 1 image is already mapped", mapping(elements, *picture));
    }
    EXPECT_REFUSED("Vulkan has it now", array.surface());
    EXPECT_EQ(download(texels.size(), picture->native_handle(), level_of(array2d, gray.extent)), texels);
    picture.reset();
    EXPECT_REFUSED("has been destroyed", ts::copy(array, texels));
}

TEST_P(on_each_route, a_read_only_object_is_not_written) {
    const image picture{*shared, gray, {.read_only = true}};
    const ts::vulkan::buffer<float> elements{*shared, {7}, 0, {.read_only = true}};
    EXPECT_REFUSED("image is read-only", ts::fill(picture, std::uint8_t{1}));
    EXPECT_REFUSED("buffer is read-only", ts::fill(elements, 1));
    const mapping mapped{picture, elements};
    EXPECT_REFUSED("read-only", picture.array<ts::array2d<std::uint8_t>>().surface());
    EXPECT_REFUSED("element type const", elements.view());
}

TEST_P(on_each_route, a_handover_that_could_not_order_the_two_sides_is_refused) {
    const image picture{*shared, gray};
    const ts::vulkan::timeline turns{*shared};
    const ts::vulkan::context another{renderer->handles, dev};
    const ts::stream in{dev};
    EXPECT_REFUSED("different contexts", mapping(picture, image{another, gray}));
    EXPECT_REFUSED("empty", mapping(in, mapping::object_list{}));
    EXPECT_REFUSED("no command buffer releases", mapping(in, {turns.at(1), turns.at(2)}, picture));
    renderer->submit(renderer->record([&](VkCommandBuffer commands) { picture.record_release(commands); }),
                     turns.native_handle(), 0, 1);
    EXPECT_REFUSED("with a handover", ts::fill(picture, std::uint8_t{1}));
    EXPECT_REFUSED("not of the context", mapping(in, {turns.at(1), ts::vulkan::timeline{another}.at(2)}, picture));
    EXPECT_REFUSED("signal 1 on a timeline that reaches 1", mapping(in, {turns.at(1), turns.at(1)}, picture));
    mapping(in, {turns.at(1), turns.at(5)}, picture).end();
    EXPECT_REFUSED("signal 5 on a timeline that reaches 5", mapping(in, {turns.at(1), turns.at(5)}, picture));
}

} // namespace
