// Plain Vulkan is at one end of each trip, so that a mistake in our two directions cannot cancel.

#include "vulkan/kernels.hpp"
#include "vulkan/support.hpp"

#include <fmt/core.h>

namespace {

using enum ts::array_shape;

struct known_format {
    VkFormat native;
    ts::format texel;
    int block_side = 1;
};

/// From the order of VkFormat in Vulkan's specification.
std::vector<known_format> all_formats() {
    using enum ts::scalar;
    std::vector<known_format> all{
        {VK_FORMAT_B8G8R8A8_UNORM, {uint8, 4}},         {VK_FORMAT_B8G8R8A8_SRGB, {uint8, 4}},
        {VK_FORMAT_A2B10G10R10_UNORM_PACK32, {uint32}}, {VK_FORMAT_A2R10G10B10_UNORM_PACK32, {uint32}},
        {VK_FORMAT_B10G11R11_UFLOAT_PACK32, {uint32}},  {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, {uint32}}};
    const auto add = [&](std::array<int, 3> firsts, std::initializer_list<std::pair<int, ts::scalar>> kinds) {
        for (int i = 0; i < 3; ++i) {
            for (const auto& [step, type] : kinds) {
                all.push_back({static_cast<VkFormat>(firsts.at(i) + step), {type, 1 << i}});
            }
        }
    };
    add({VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8B8A8_UNORM},
        {{0, uint8}, {1, int8}, {4, uint8}, {5, int8}, {6, uint8}});
    add({VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM, VK_FORMAT_R16G16B16A16_UNORM},
        {{0, uint16}, {1, int16}, {4, uint16}, {5, int16}, {6, float16}});
    add({VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32A32_UINT},
        {{0, uint32}, {1, int32}, {2, float32}});
    for (int native = VK_FORMAT_BC1_RGB_UNORM_BLOCK; native <= VK_FORMAT_BC7_SRGB_BLOCK; ++native) {
        const bool small = native <= VK_FORMAT_BC1_RGBA_SRGB_BLOCK || native == VK_FORMAT_BC4_UNORM_BLOCK ||
                           native == VK_FORMAT_BC4_SNORM_BLOCK;
        all.push_back({static_cast<VkFormat>(native), {opaque, small ? 8 : 16}, 4});
    }
    return all;
}

struct image_kind {
    ts::array_shape shape;
    ts::extent3 extent;
    int levels;
};

// Each shape with one level and with several, and lone layers.
constexpr std::array<image_kind, 17> kinds{{{array1d, {301}, 1},
                                            {array1d, {37}, 6},
                                            {array2d, {301, 75}, 1},
                                            {array2d, {133, 71}, 8},
                                            {array3d, {37, 23, 19}, 1},
                                            {array3d, {19, 13, 35}, 6},
                                            {layered1d, {133, 1, 5}, 1},
                                            {layered1d, {37, 1, 3}, 6},
                                            {layered2d, {37, 23, 5}, 1},
                                            {layered2d, {71, 45, 3}, 4},
                                            {cubemap, {37, 37, 6}, 1},
                                            {cubemap, {21, 21, 6}, 5},
                                            {layered_cubemap, {21, 21, 18}, 1},
                                            {layered_cubemap, {13, 13, 12}, 4},
                                            {layered1d, {37}, 6},
                                            {layered2d, {71, 91}, 7},
                                            {layered_cubemap, {13, 13, 6}, 4}}};

/// Vulkan fills each level and texspan reads it; then the other way.
void expect_both_ways(with_vulkan& test, const known_format& format, const image_kind& kind,
                      VkImageUsageFlags usage = 0) {
    constexpr VkImageLayout layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    const ts::format texel = format.texel;
    const int side = format.block_side;
    SCOPED_TRACE(fmt::format("VkFormat {}, shape {}, {}, {} levels, usage {}", static_cast<int>(format.native),
                             static_cast<int>(kind.shape), testing::PrintToString(kind.extent), kind.levels, usage));
    const ts::vulkan::image image{
        *test.shared,
        {kind.shape, format.native, kind.extent, usage | VK_IMAGE_USAGE_SAMPLED_BIT, kind.levels},
        {.layout = layout}};
    ASSERT_EQ(std::tuple(image.shape(), image.format(), image.extent(), image.levels()),
              std::tuple(kind.shape, texel, kind.extent, kind.levels));
    const auto part = [&](int level) {
        return side == 4 ? image.compressed().blocks(level) : image.array(level).box({{}, image.array(level).extent()});
    };
    const auto region = [&](int level) { return with_vulkan::level_of(kind.shape, kind.extent, level); };
    // New bytes each time, since an image may get the memory of an earlier one.
    static std::uint32_t seed = 0;
    std::vector<bytes> sent;
    for (int level = 0; level < kind.levels; ++level) {
        const auto [width, height, depth] = region(level).imageExtent;
        sent.push_back(noise(texel.size_bytes() * ((width + side - 1) / side) * ((height + side - 1) / side) * depth *
                                 region(level).imageSubresource.layerCount,
                             ++seed));
        test.upload(sent.back(), image.native_handle(), region(level), layout);
    }
    {
        const ts::vulkan::mapping mapped{image};
        for (int level = 0; level < kind.levels; ++level) {
            EXPECT_EQ(ts::first_difference(part(level), ts::any_view{sent[level].data(), texel, part(level).extent()}),
                      std::nullopt)
                << "from Vulkan, level " << level;
            sent[level] = noise(std::ssize(sent[level]), ++seed);
            ts::copy(ts::any_view{sent[level].data(), texel, part(level).extent()}, part(level));
        }
    }
    for (int level = 0; level < kind.levels; ++level) {
        ASSERT_TRUE(test.download(sent[level].size(), image.native_handle(), region(level), layout) == sent[level])
            << "to Vulkan, level " << level;
    }
}

bool can_be(const known_format& format, ts::array_shape shape) {
    return format.block_side == 1 || (shape != array1d && shape != layered1d);
}

TEST_P(on_each_route, every_format_and_kind_of_image_goes_both_ways) {
    std::size_t number = 0;
    for (const known_format& format : all_formats()) {
        VkFormatProperties offered{};
        vkGetPhysicalDeviceFormatProperties(renderer->handles.physical_device, format.native, &offered);
        if ((offered.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) == 0) {
            EXPECT_THAT(format.native, testing::AnyOf(VK_FORMAT_R8_SRGB, VK_FORMAT_R8G8_SRGB));
            continue;
        }
        for (const image_kind& kind : kinds) {
            // Staging treats all formats of a size alike, so there each gets a part of the kinds.
            if ((++number % 5 == 0 || !shared->is_staged()) && can_be(format, kind.shape)) {
                expect_both_ways(*this, format, kind);
            }
        }
    }
}

// Each driver chooses a layout from an image's size and levels, and neither says which.
TEST_F(with_shared_memory, cuda_and_vulkan_agree_on_the_layout_of_random_images) {
    const std::vector<known_format> formats = all_formats();
    std::mt19937 random{1};
    const auto up_to = [&](std::int64_t most) { return 1 + static_cast<std::int64_t>(random() % most); };
    const auto side = [&](int bits) { return up_to(std::int64_t{1} << up_to(bits)); };
    for (int trial = 0; trial < 1000; ++trial) {
        const known_format& format = formats[up_to(std::ssize(formats)) - 1];
        const auto shape = static_cast<ts::array_shape>(trial % 7);
        const std::int64_t face = side(7);
        const std::array<ts::extent3, 7> extents{{{side(13)},
                                                  {side(10), side(9)},
                                                  {side(7), side(6), side(6)},
                                                  {side(11), 1, up_to(9)},
                                                  {side(8), side(8), up_to(5)},
                                                  {face, face, 6},
                                                  {face, face, 6 * up_to(3)}}};
        const ts::extent3 extent = extents.at(trial % 7);
        const auto longest =
            static_cast<std::uint64_t>(std::max({extent.width, extent.height, shape == array3d ? extent.depth : 1}));
        VkFormatProperties offered{};
        vkGetPhysicalDeviceFormatProperties(renderer->handles.physical_device, format.native, &offered);
        const VkFlags features = offered.optimalTilingFeatures & random();
        const VkFlags usage =
            ((features & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0 ? VK_IMAGE_USAGE_STORAGE_BIT : 0) |
            ((features & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT) != 0 ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : 0);
        if (offered.optimalTilingFeatures != 0 && can_be(format, shape)) {
            EXPECT_NO_THROW(expect_both_ways(
                *this, format, {shape, extent, static_cast<int>(up_to(static_cast<int>(std::bit_width(longest))))},
                usage))
                << "trial " << trial;
        }
    }
}

TEST_P(on_each_route, a_copy_needs_no_mapping_and_leaves_the_rest_of_the_image) {
    const ts::vulkan::image image{*shared, {layered2d, VK_FORMAT_R8_UINT, {37, 23, 3}, 0, 2}};
    bytes expected = noise(std::int64_t{37} * 23 * 3, 1);
    const bytes smaller = noise(std::int64_t{18} * 11 * 3, 2);
    ts::copy(expected, image);
    ts::copy(smaller, image.array(1));
    ts::fill(image.array().box({{3, 5, 1}, {7, 2, 1}}), std::uint8_t{9});
    ts::copy(image.array(1).layer(2), image.array().box({{19, 1, 0}, {18, 11, 1}}));
    const ts::view texels{expected.data(), image.extent()};
    ts::fill(texels.box({{3, 5, 1}, {7, 2, 1}}), 9);
    ts::copy(ts::view{smaller.data(), {18, 11, 3}}.layer(2), texels.box({{19, 1, 0}, {18, 11, 1}}));

    EXPECT_EQ(download(expected.size(), image.native_handle(), level_of(layered2d, image.extent())), expected);
    EXPECT_EQ(download(smaller.size(), image.native_handle(), level_of(layered2d, image.extent(), 1)), smaller);
    EXPECT_EQ(ts::first_difference(image, expected), std::nullopt);
    EXPECT_THAT(ts::explain(ts::converted(image, {.scale = 2}), expected), testing::HasSubstr("converting uint8"));
}

TEST_P(on_each_route, a_wrapped_image_has_the_shape_of_its_description_wherever_it_is_bound) {
    for (const auto& [layers, flags, shape] : {std::tuple{1, 0, array2d},
                                               {6, 0, layered2d},
                                               {6, VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT, cubemap},
                                               {7, VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT, layered2d},
                                               {12, VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT, layered_cubemap}}) {
        VkImageCreateInfo info = image_info(VK_FORMAT_R8_UNORM, 37, 37);
        info.arrayLayers = layers;
        info.flags = flags;
        info.mipLevels = 3;
        const plain_object own = plain_image(info, wrappable(memory_use::exported_at_an_offset));
        const ts::vulkan::image image{*shared, own.image, own.image_info, own.memory};
        ASSERT_EQ(std::tuple(image.shape(), image.extent(), image.levels()),
                  std::tuple(shape, ts::extent3{37, 37, layers}, 3));
        const bytes top = noise(image.extent().count(), 1);
        const bytes last = noise(std::int64_t{81} * layers, 2);
        upload(top, own.image, level_of(shape, image.extent()));
        ts::copy(last, image.array(2));
        EXPECT_EQ(downloaded<std::uint8_t>(image), top);
        EXPECT_EQ(download(last.size(), own.image, level_of(shape, image.extent(), 2)), last);
    }
}

TEST_F(with_shared_memory, an_image_of_several_queue_families_is_released_as_vulkan_asks) {
    const std::array<std::uint32_t, 2> families{0, 1};
    VkImageCreateInfo info = image_info(VK_FORMAT_R8_UNORM, 37, 23);
    info.sharingMode = VK_SHARING_MODE_CONCURRENT;
    info.queueFamilyIndexCount = families.size();
    info.pQueueFamilyIndices = families.data();
    const plain_object own = plain_image(info, memory_use::exported);
    const bytes texels = noise(std::int64_t{37} * 23, 1);
    ts::copy(texels, ts::vulkan::image{*shared, own.image, own.image_info, own.memory});
    EXPECT_EQ(download(texels.size(), own.image, level_of(array2d, {37, 23})), texels);
}

TEST_P(on_each_route, buffers_go_both_ways_whether_made_or_wrapped) {
    using triple_of_bytes = ts::vec<std::uint8_t, 3>;
    constexpr ts::extent3 extent{37, 5, 3};
    constexpr VkBufferCopy all{0, 0, 3 * extent.count()};
    const plain_object own = plain_buffer(all.size + 100, wrappable(memory_use::exported_at_an_offset));
    const plain_object host = plain_buffer(all.size, memory_use::host);
    const ts::view visible{static_cast<triple_of_bytes*>(host.host), extent};
    const ts::vulkan::buffer<triple_of_bytes> wrapped{*shared, extent, own.buffer, own.buffer_info, own.memory};
    const ts::vulkan::buffer<triple_of_bytes> made{*shared, extent, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT};
    const auto copy_in_vulkan = [&](VkBuffer from, VkBuffer to) {
        renderer->submit(renderer->record([&](VkCommandBuffer commands) {
            vkCmdCopyBuffer(commands, from, to, 1, &all);
            barrier(commands);
        }));
    };
    for (const auto& [first, second] : {std::pair{&made, &wrapped}, {&wrapped, &made}}) {
        bytes sent = noise(all.size, first == &made ? 1 : 2);
        std::ranges::copy(sent, static_cast<std::uint8_t*>(host.host));
        copy_in_vulkan(host.buffer, first->native_handle());
        ts::copy(*first, *second);
        renderer->finish();
        ts::fill(visible, {0, 0, 0});
        copy_in_vulkan(second->native_handle(), host.buffer);
        renderer->finish();
        EXPECT_TRUE(std::equal(sent.begin(), sent.end(), static_cast<std::uint8_t*>(host.host)));
    }
}

TEST_P(on_each_route, a_texture_made_once_samples_the_levels_that_vulkan_and_generate_levels_fill) {
    const ts::vulkan::image image{*shared,
                                  {array2d, VK_FORMAT_R32G32B32A32_SFLOAT, {37, 23}, VK_IMAGE_USAGE_STORAGE_BIT, 0}};
    const ts::texture2d<rgba> texture{image.mipmaps<ts::array2d<rgba>>(), {.coordinates = ts::coordinates::normalized}};
    for (const float gray : {0.25F, 3.F}) {
        const VkClearColorValue color{{gray, 2 * gray, 0, 1}};
        const VkImageSubresourceRange top{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
        renderer->submit(renderer->record([&](VkCommandBuffer commands) {
            vkCmdClearColorImage(commands, image.native_handle(), VK_IMAGE_LAYOUT_GENERAL, &color, 1, &top);
        }));
        const ts::vulkan::mapping mapped{image};
        image.mipmaps<ts::array2d<rgba>>().generate_levels();
        EXPECT_THAT(sample_centers(texture, {9, 5}, 2), testing::Each(rgba{gray, 2 * gray, 0, 1}));
    }
}

TEST_P(on_each_route, what_a_render_pass_left_in_a_color_attachment_arrives) {
    constexpr auto layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    constexpr auto format = VK_FORMAT_B8G8R8A8_UNORM;
    VkDevice device = renderer->handles.device;
    const ts::vulkan::image image{*shared,
                                  {array2d, format, {301, 187}, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT},
                                  {.layout = layout, .read_only = true}};
    const VkImageViewCreateInfo view_info{
        VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, image.native_handle(), VK_IMAGE_VIEW_TYPE_2D, format, {},
        {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    const VkAttachmentDescription target{0,
                                         format,
                                         VK_SAMPLE_COUNT_1_BIT,
                                         VK_ATTACHMENT_LOAD_OP_CLEAR,
                                         VK_ATTACHMENT_STORE_OP_STORE,
                                         VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                         VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                         layout,
                                         layout};
    const VkAttachmentReference color{0, layout};
    const VkSubpassDescription subpass{
        0, VK_PIPELINE_BIND_POINT_GRAPHICS, 0, nullptr, 1, &color, nullptr, nullptr, 0, nullptr};
    const VkRenderPassCreateInfo pass_info{
        VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &target, 1, &subpass, 0, nullptr};
    VkImageView view = nullptr;
    VkRenderPass pass = nullptr;
    VkFramebuffer frame = nullptr;
    check(vkCreateImageView(device, &view_info, nullptr, &view));
    check(vkCreateRenderPass(device, &pass_info, nullptr, &pass));
    const VkFramebufferCreateInfo frame_info{
        VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 1, &view, 301, 187, 1};
    check(vkCreateFramebuffer(device, &frame_info, nullptr, &frame));
    renderer->submit(renderer->record([&](VkCommandBuffer commands) {
        const VkClearValue red{{{1, 0, 0, 1}}};
        const VkClearAttachment blue{VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{0, 0, 1, 0.2F}}}};
        const VkClearRect patch{{{33, 17}, {101, 55}}, 0, 1};
        const VkRenderPassBeginInfo start{
            VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, frame, {{}, {301, 187}}, 1, &red};
        vkCmdBeginRenderPass(commands, &start, VK_SUBPASS_CONTENTS_INLINE);
        vkCmdClearAttachments(commands, 1, &blue, 1, &patch);
        vkCmdEndRenderPass(commands);
    }));
    ts::buffer<ts::vec<std::uint8_t, 4>> expected{ts::device::cpu(), image.extent()};
    ts::fill(expected, {0, 0, 255, 255});
    ts::fill(expected.view().box({{33, 17}, {101, 55}}), {255, 0, 0, 51});
    EXPECT_EQ(ts::first_difference(image, expected), std::nullopt);
    renderer->finish();
    vkDestroyFramebuffer(device, frame, nullptr);
    vkDestroyRenderPass(device, pass, nullptr);
    vkDestroyImageView(device, view, nullptr);
}

} // namespace
