#define TEXSPAN_PER_THREAD_STREAM

#include "support/busy_stream.hpp"
#include "support/devices.hpp"

#include <future>

namespace {

using per_thread = on_gpu;

void double_each(ts::buffer<float>& values) {
    const auto texels = values.view();
    ts::for_each(values.device(), values.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { texels[i] *= 2; });
}

__global__ void slow_write(float* to, float value) {
    for (const long long start = clock64(); clock64() - start < 100'000'000;) {
    }
    *to = value;
}

TEST_F(per_thread, blocking_calls_do_not_wait_for_another_threads_kernel) {
    const ts::stream own{cudaStreamPerThread};
    for (const ts::extent3 size : {ts::extent3{5, 3, 7}, ts::extent3{131, 127, 61}}) {
        const std::vector<float> values = numbered<float>(size);
        ts::buffer<float> memory{dev, size};
        ts::mipmapped<ts::array3d<float>> levels{dev, size};
        const auto work = [&] {
            ts::copy(values, memory);
            double_each(memory);
            ts::prefilter(memory, levels.level(0), ts::address::mirror);
            ts::copy(memory, levels.level(0));
            levels.generate_levels();
            EXPECT_EQ(downloaded<float>(levels.level(0)).back(), 2 * values.back());
        };
        EXPECT_TRUE(ends_beside(own, [&] { std::async(std::launch::async, work).get(); }));
    }
}

TEST_F(per_thread, blocking_calls_follow_the_threads_own_kernel) {
    for (const ts::extent3 size : {ts::extent3{5}, ts::extent3{131, 127, 61}}) {
        ts::buffer<float> memory{dev, size};
        ts::fill(memory, 0);
        slow_write<<<1, 1, 0, cudaStreamPerThread>>>(memory.data(), 3);
        EXPECT_EQ(downloaded<float>(memory).front(), 3);
    }
}

TEST_F(per_thread, an_owner_that_another_thread_drops_waits_for_the_stream_that_it_was_tied_to) {
    std::optional<ts::buffer<float>> memory{std::in_place, ts::stream::default_of(dev), ts::extent3{1}};
    slow_write<<<1, 1, 0, cudaStreamPerThread>>>(memory->data(), 3);
    std::async(std::launch::async, [&] { memory.reset(); }).get();
    EXPECT_EQ(cudaStreamQuery(cudaStreamPerThread), cudaSuccess);
}

} // namespace
