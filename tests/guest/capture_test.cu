// What a graph can capture, and what it keeps alive.

#include "support/devices.hpp"

#include <thread>

namespace {

constexpr ts::extent3 size{131, 67, 1};

class capture : public on_gpu {
protected:
    template <class Queue>
    void record(const Queue& queue) {
        ASSERT_EQ(cudaStreamBeginCapture(in.native_handle(), cudaStreamCaptureModeGlobal), cudaSuccess);
        EXPECT_NO_THROW(queue());
        cudaGraph_t graph = nullptr;
        ASSERT_EQ(cudaStreamEndCapture(in.native_handle(), &graph), cudaSuccess);
        cudaGraphExec_t made = nullptr;
        ASSERT_EQ(cudaGraphInstantiate(&made, graph, 0), cudaSuccess);
        recorded = {made, cudaGraphExecDestroy};
        cudaGraphDestroy(graph);
    }

    void replay() {
        ASSERT_EQ(cudaGraphLaunch(recorded.get(), in.native_handle()), cudaSuccess);
        in.synchronize();
    }

    const ts::stream in = ts::stream::non_blocking(dev);
    std::shared_ptr<CUgraphExec_st> recorded;
};

TEST_F(capture, each_replay_makes_the_levels_of_that_frame) {
    ts::mipmapped<ts::array2d<std::uint8_t>> levels{dev, size};
    ts::mipmapped<ts::array2d<std::uint8_t>> expected{ts::device::cpu(), size};
    record([&] { levels.generate_levels_async(in, ts::read_mode::srgb); });
    for (const double scale : {1.0, 0.5}) {
        ts::copy(ts::converted(numbered<std::uint8_t>(size), {.scale = scale}), levels.level(0));
        ts::copy(levels.level(0), expected.level(0));
        expected.generate_levels(ts::read_mode::srgb);
        replay();
        for (int number = 1; number < levels.levels(); ++number) {
            EXPECT_EQ(ts::first_difference(levels.level(number), expected.level(number)), std::nullopt);
        }
    }
}

TEST_F(capture, each_replay_prefilters_that_frame) {
    ts::buffer<float> frame{dev, size};
    ts::array2d<float> array{dev, size};
    ts::array2d<float> expected{ts::device::cpu(), size};
    ts::texture2d<float> texture{array, {.address = ts::address::mirror}};
    record([&] { ts::prefilter_async(frame, texture, in); });
    for (const double scale : {1.0, 0.5}) {
        ts::copy(ts::converted(numbered<float>(size), {.scale = scale}), frame);
        ts::prefilter(downloaded<float>(frame), expected, ts::address::mirror);
        replay();
        EXPECT_EQ(ts::first_difference(array, expected), std::nullopt);
    }
}

TEST_F(capture, blocking_calls_that_would_spoil_it_are_refused) {
    const ts::stream blocking{dev};
    ts::mipmapped<ts::array2d<float>> levels{dev, size};
    ASSERT_EQ(cudaStreamBeginCapture(blocking.native_handle(), cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_REFUSED("being captured.*_async", levels.generate_levels());
    EXPECT_REFUSED("being captured.*_async", ts::prefilter(levels.level(0), levels.level(0), {}));
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(blocking.native_handle(), &graph), cudaSuccess);
    cudaGraphDestroy(graph);
}

TEST_F(capture, memory_from_cuda_malloc_async_is_a_side_of_a_copy) {
    ts::array2d<float> array{dev, size};
    ts::buffer<float> out{dev, size};
    ts::copy(numbered<float>(size), array);
    record([&] {
        float* first = nullptr;
        ASSERT_EQ(cudaMallocAsync(&first, 4 * size.count(), in.native_handle()), cudaSuccess);
        const ts::view memory{first, size};
        ts::copy_async(array, memory, in);
        ts::fill_async(memory.box({}), -1, in);
        ts::copy_async(ts::view{first, size, ts::memory_space::device}, out, in);
        EXPECT_REFUSED("past the end of its allocation", ts::fill_async(ts::view{first + 1, size}, 0, in));
        cudaFreeAsync(first, in.native_handle());
    });
    replay();
    std::vector<float> expected = numbered<float>(size);
    expected.front() = -1;
    EXPECT_TRUE(downloaded<float>(out) == expected);
}

void queue_through_a_new_texture(const ts::buffer<float>& from, ts::view<float> out, const ts::stream& in) {
    ts::buffer<float> rows{in, size, ts::memory_kind::pitched};
    ts::copy_async(from, rows, in);
    const ts::texture2d<float> texture{rows};
    const auto texels = texture.sampler();
    ts::for_each_async(in, size, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { out[i] = texels.fetch(i); });
}

TEST_F(capture, what_is_dropped_during_it_lives_as_long_as_the_graph) {
    ts::buffer<float> frame{dev, size};
    ts::buffer<float> out{dev, size};
    const auto held = std::make_shared<std::atomic<int>>(0);
    ts::set_allocator(dev, {[held](std::size_t count, cudaStream_t stream) {
                                void* memory = nullptr;
                                cudaMallocAsync(&memory, count, stream);
                                ++*held;
                                return memory;
                            },
                            [held](void* memory, std::size_t, cudaStream_t stream) {
                                cudaFreeAsync(memory, stream);
                                --*held;
                            }});
    record([&] { queue_through_a_new_texture(frame, out.view(), in); });
    ts::set_allocator(dev, {});
    for (const float value : {1.F, 2.F}) {
        ts::release_resources();
        // This would take the first one's handle.
        const ts::array2d<float> other{dev, size};
        const ts::texture2d<float> texture{other};
        ts::fill(frame, value);
        replay();
        EXPECT_THAT(downloaded<float>(out), testing::Each(value));
    }
    EXPECT_EQ(*held, 1);
    recorded.reset();
    // The driver tells of a graph's end on a thread of its own.
    for (int tries = 0; tries < 5000 && *held != 0; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
        ts::release_resources();
    }
    EXPECT_EQ(*held, 0);
}

} // namespace
