// Each side's work depends on the other's last result, so a missing wait changes the answer.

#include "vulkan/kernels.hpp"
#include "vulkan/support.hpp"

#if TEXSPAN_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

using word = std::uint32_t;
constexpr ts::extent3 extent{301, 187};
constexpr ts::vulkan::image_description words{.format = VK_FORMAT_R32_UINT, .extent = extent};

/// What `triple` makes of ones, in that many turns.
std::vector<word> tripled(int turns) {
    std::vector<word> values(extent.count(), 1);
    for (std::size_t i = 0; i < values.size() * turns; ++i) {
        values[i % values.size()] = 3 * values[i % values.size()] + static_cast<word>(i % extent.width);
    }
    return values;
}

/// Vulkan's part of a frame: the image's texels go to the buffer.
void record_copy(VkCommandBuffer commands, const ts::vulkan::image& from, VkBuffer to) {
    const VkBufferImageCopy all{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {extent.width, extent.height, 1}};
    vkCmdCopyImageToBuffer(commands, from.native_handle(), VK_IMAGE_LAYOUT_GENERAL, to, 1, &all);
}

void paint(const ts::vulkan::image& picture, const ts::stream& in) {
    triple(picture.array<ts::array2d<word>>().surface(), in);
}

void run_frames(const headless_device& renderer, const ts::vulkan::context& shared, const ts::vulkan::image& picture,
                const ts::stream& in, const std::function<void(VkCommandBuffer)>& draw) {
    const ts::vulkan::timeline turns{shared};
    VkCommandBuffer first = renderer.record([&](VkCommandBuffer commands) { picture.record_release(commands); });
    VkCommandBuffer frame = renderer.record([&](VkCommandBuffer commands) {
        picture.record_acquire(commands);
        draw(commands);
        picture.record_release(commands);
    });
    renderer.submit(first, turns.native_handle(), /*wait=*/0, /*signal=*/1);
    for (std::uint64_t n = 1; n < 20; n += 2) {
        ts::vulkan::mapping mapped{in, {.wait = turns.at(n), .signal = turns.at(n + 1)}, picture};
        paint(picture, in);
        mapped.end();
        renderer.submit(frame, turns.native_handle(), /*wait=*/n + 1, /*signal=*/n + 2);
    }
}

TEST_P(on_each_route, a_mapping_stands_between_earlier_and_later_submissions) {
    // The image is shared where that can be, and the buffer staged in the second round.
    for (const bool through_host : {false, true}) {
        const ts::stream in = ts::stream::non_blocking(dev);
        const ts::vulkan::image picture{*shared, words};
        const ts::vulkan::buffer<word> elements{*shared, extent, 0, {.through_host = through_host}};
        EXPECT_EQ(elements.is_staged(), through_host || shared->is_staged());
        VkCommandBuffer frame = renderer->record(
            [&](VkCommandBuffer commands) { record_copy(commands, picture, elements.native_handle()); });
        ts::fill(elements, 1);
        for (int turn = 0; turn < 5; ++turn) {
            ts::vulkan::mapping mapped{in, picture, elements, picture};
            if (turn == 2) {
                dawdle(in);
            }
            triple(elements.view(), in);
            ts::copy_async(elements, picture, in);
            paint(picture, in);
            mapped.end();
            renderer->submit(frame);
        }
        EXPECT_TRUE(downloaded<word>(elements) == tripled(10));
    }
}

TEST_P(on_each_route, a_handover_orders_frames_by_the_callers_own_timeline) {
    for (const bool through_host : {false, true}) {
        const ts::vulkan::image picture{*shared, words, {.through_host = through_host}};
        const plain_object shown = plain_buffer(sizeof(word) * extent.count(), memory_use::host);
        const ts::stream in = ts::stream::non_blocking(dev);
        ts::fill(picture, word{1});
        dawdle(in);
        run_frames(*renderer, *shared, picture, in, [&](VkCommandBuffer commands) {
            record_copy(commands, picture, shown.buffer);
            barrier(commands);
        });
        renderer->finish();
        EXPECT_EQ(ts::first_difference(ts::view{static_cast<word*>(shown.host), extent}, tripled(10)), std::nullopt);
    }
}

TEST_P(on_each_route, a_handover_takes_two_timelines_one_of_them_wrapped_and_changes_the_layout) {
    const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, nullptr,
                                               VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
    const VkSemaphoreTypeCreateInfo kind{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         shared->is_staged() ? nullptr : &exported, VK_SEMAPHORE_TYPE_TIMELINE, 40};
    const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind, 0};
    VkSemaphore own = nullptr;
    check(vkCreateSemaphore(renderer->handles.device, &info, nullptr, &own));
    {
        const ts::vulkan::timeline drawn{*shared};
        const ts::vulkan::timeline painted{*shared, own, info};
        const ts::vulkan::image picture{*shared, words, {.layout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL}};
        const ts::stream in{dev};
        renderer->submit(renderer->record([&](VkCommandBuffer commands) {
            VkClearColorValue ones{};
            ones.uint32[0] = 1;
            const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
            vkCmdClearColorImage(commands, picture.native_handle(), VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, &ones, 1,
                                 &all);
            picture.record_release(commands);
        }),
                         drawn.native_handle(), 0, 100);
        EXPECT_REFUSED("signal 40 on a timeline that reaches 40",
                       ts::vulkan::mapping(in, {drawn.at(100), painted.at(40)}, picture));
        {
            const ts::vulkan::mapping mapped{in, {drawn.at(100), painted.at(41)}, picture};
            paint(picture, in);
        }
        constexpr auto layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
        renderer->submit(renderer->record([&](VkCommandBuffer commands) { picture.record_acquire(commands, layout); }),
                         own, 41, 42);
        const bytes texels =
            download(sizeof(word) * extent.count(), picture.native_handle(), level_of(picture.shape(), extent), layout);
        EXPECT_EQ(std::memcmp(texels.data(), tripled(1).data(), texels.size()), 0);
    }
    vkDestroySemaphore(renderer->handles.device, own, nullptr);
}

TEST_P(on_each_route, mappings_in_two_streams_overlap_and_a_blocking_copy_follows_its_mappings_stream) {
    const ts::stream slow = ts::stream::non_blocking(dev);
    const ts::stream quick = ts::stream::non_blocking(dev);
    const ts::vulkan::image first{*shared, words};
    const ts::vulkan::image second{*shared, words};
    ts::fill(first, word{1});
    ts::copy(first, second);
    {
        ts::vulkan::mapping earlier{slow, first};
        const ts::vulkan::mapping later{quick, second};
        dawdle(slow);
        paint(first, slow);
        earlier.end();
        dawdle(quick);
        paint(second, quick);
        EXPECT_TRUE(downloaded<word>(second) == tripled(1));
        paint(second, quick);
    }
    EXPECT_TRUE(downloaded<word>(first) == tripled(1));
    EXPECT_TRUE(downloaded<word>(second) == tripled(2));
}

TEST_F(with_shared_memory, the_host_waits_for_neither_side) {
    const ts::vulkan::image picture{*shared, words};
    const ts::vulkan::timeline gate{*shared};
    const ts::stream in = ts::stream::non_blocking(shared->device());
    ts::fill(picture, word{1});
    const auto frame = [&] {
        const ts::vulkan::mapping mapped{in, picture};
        paint(picture, in);
    };
    // Loading the kernel would wait for the device.
    frame();
    in.synchronize();
    // The queue stands still until the host opens the gate, so a mapping that waited would never return.
    renderer->submit(renderer->record([](VkCommandBuffer) {}), gate.native_handle(), 1, 2);
    frame();
    frame();
    EXPECT_FALSE(in.is_idle());
    const VkSemaphoreSignalInfo open{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, gate.native_handle(), 1};
    check(vkSignalSemaphore(renderer->handles.device, &open));
    EXPECT_TRUE(downloaded<word>(picture) == tripled(3));
}

#if TEXSPAN_WITH_CUDA
TEST_F(with_shared_memory, a_graph_that_was_captured_in_one_mapping_runs_in_others) {
    const ts::vulkan::image picture{*shared, words};
    const ts::stream in = ts::stream::non_blocking(shared->device());
    const ts::vulkan::image other{*shared, words};
    ts::fill(picture, word{1});
    cudaGraph_t graph = nullptr;
    {
        ts::vulkan::mapping mapped{in, picture};
        ASSERT_EQ(cudaStreamBeginCapture(in.native_handle(), cudaStreamCaptureModeGlobal), cudaSuccess);
        paint(picture, in);
        EXPECT_REFUSED("cannot be mapped during graph capture", ts::vulkan::mapping(in, other));
        EXPECT_REFUSED("cannot end during graph capture", mapped.end());
        ASSERT_EQ(cudaStreamEndCapture(in.native_handle(), &graph), cudaSuccess);
    }
    cudaGraphExec_t runnable = nullptr;
    ASSERT_EQ(cudaGraphInstantiate(&runnable, graph), cudaSuccess);
    for (int turn = 0; turn < 3; ++turn) {
        const ts::vulkan::mapping mapped{in, picture};
        ASSERT_EQ(cudaGraphLaunch(runnable, in.native_handle()), cudaSuccess);
    }
    EXPECT_TRUE(downloaded<word>(picture) == tripled(3));
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
}

TEST_F(with_shared_memory, a_mapping_that_could_not_end_is_reported_at_the_next_use) {
    const ts::vulkan::image picture{*shared, words};
    const ts::stream in = ts::stream::non_blocking(shared->device());
    {
        const ts::vulkan::mapping mapped{in, picture};
        ASSERT_EQ(cudaStreamBeginCapture(in.native_handle(), cudaStreamCaptureModeGlobal), cudaSuccess);
    }
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamEndCapture(in.native_handle(), &graph), cudaSuccess);
    cudaGraphDestroy(graph);
    EXPECT_REFUSED("could not end.*graph capture", ts::fill(picture, word{1}));
}
#endif

} // namespace
