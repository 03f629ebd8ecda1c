// The sampling calls in a CUDA program's own streams and graphs, and on a very large volume.

#include "sampling/batches.hpp"
#include "support/busy_stream.hpp"

#include <texspan/volume/resampler.hpp>

#include <cuda_runtime_api.h>

namespace texspan::volume::test {
namespace {

class own_stream : public on_gpu {
protected:
    void SetUp() override {
        on_gpu::SetUp();
        if (!IsSkipped()) {
            ASSERT_EQ(cudaStreamCreateWithFlags(&native, cudaStreamNonBlocking), cudaSuccess);
        }
    }

    void TearDown() override {
        if (native != nullptr) {
            cudaGraphExecDestroy(replayable_);
            cudaStreamDestroy(native);
        }
    }

    template <class Queue>
    void capture(const Queue& queue) {
        cudaGraph_t graph = nullptr;
        ASSERT_EQ(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal), cudaSuccess);
        queue(stream{native});
        ASSERT_EQ(cudaStreamEndCapture(native, &graph), cudaSuccess);
        ASSERT_EQ(cudaGraphInstantiate(&replayable_, graph), cudaSuccess);
        cudaGraphDestroy(graph);
    }

    void replay() const {
        ASSERT_EQ(cudaGraphLaunch(replayable_, native), cudaSuccess);
        ASSERT_EQ(cudaStreamSynchronize(native), cudaSuccess);
    }

    cudaStream_t native = nullptr;

private:
    cudaGraphExec_t replayable_ = nullptr;
};

TEST_F(own_stream, every_call_replays_from_a_graph_with_the_values_of_that_time) {
    const shape volume{{44, 37, 33}, 2, 1, scalar::float32};
    const shape narrow{volume.extent, 2, 1, scalar::float16};
    const shape own{{4, 3}};
    const batch x{dev, volume};
    const batch matrix{dev, own};
    const places at = places::matrices(matrix.plane_of(0));
    const sampling_options cubic{.filter = filter::cubic};
    const auto results = [&] {
        std::vector<batch> made;
        for (const shape& each : {volume, volume, narrow, volume, narrow, own, narrow, volume}) {
            made.emplace_back(dev, each);
        }
        return made;
    };
    buffer<std::byte> memory{dev,
                             {scatter_workspace(x, x, cubic).count() + gradient_workspace(x, at, x, cubic).count()}};
    const auto queue = [&](const std::vector<batch>& to, const stream& in) {
        gather_async(x, oblique, to[0], {}, {}, in);
        gather_async(x, oblique, to[1], cubic, memory.view(), in);
        gather_async(x, at, to[2], cubic, memory.view(), in);
        scatter_async(x, oblique, to[3], {}, memory.view(), in);
        scatter_async(x, at, to[4], cubic, memory.view(), in);
        gradient_async(x, at, to[0], to[5], cubic, memory.view(), in);
        prefilter_async(x, to[6], cubic, memory.view(), in);
        prefilter_adjoint_async(to[6], to[7], cubic, memory.view(), in);
    };
    const std::vector<batch> replayed = results();
    capture([&](const stream& in) { queue(replayed, in); });
    for (const batch& each : replayed) {
        ASSERT_THAT(each.values(), testing::Each(77));
    }
    for (const unsigned seed : {1U, 2U}) {
        copy(batch{dev, volume, noise(volume.count(), seed)}.plane_of(0), x.plane_of(0));
        copy(batch{dev, own, noise(12, seed, -0.2, 0.8)}.plane_of(0), matrix.plane_of(0));
        replay();
        for (const stream& in : {stream{native}, stream::default_of(dev)}) {
            const std::vector<batch> direct = results();
            queue(direct, in);
            in.synchronize();
            for (std::size_t n = 0; n < direct.size(); ++n) {
                EXPECT_TRUE(direct[n].bits() == replayed[n].bits()) << n;
            }
        }
    }
}

TEST_F(own_stream, a_workspace_may_be_allocated_by_the_graph) {
    const shape volume{{9, 7, 5}, 1, 1, scalar::float32};
    const batch x{dev, volume, noise(volume.count(), 1)};
    const batch replayed{dev, volume};
    const batch direct{dev, volume};
    capture([&](const stream& in) {
        const std::int64_t size = scatter_workspace(x, replayed, {}).count();
        std::byte* memory = nullptr;
        ASSERT_EQ(cudaMallocAsync(reinterpret_cast<void**>(&memory), static_cast<std::size_t>(size), native),
                  cudaSuccess);
        scatter_async(x, oblique, replayed, {}, {memory, {size}}, in);
        cudaFreeAsync(memory, native);
    });
    replay();
    scatter(dev, x, oblique, direct);
    EXPECT_TRUE(direct.bits() == replayed.bits());
}

TEST_F(own_stream, a_call_without_a_stream_does_not_wait_for_a_non_blocking_one) {
    const batch x{dev, {{9, 7, 5}}};
    const batch y{dev, {{9, 7, 5}}};
    EXPECT_TRUE(ends_beside(stream{native}, [&] { scatter(dev, x, oblique, y); }));
}

__device__ float variable[2]{4, 8};

TEST_F(own_stream, a_device_variable_is_copied_by_a_resampler_and_refused_by_gather) {
    const view<float> named{variable, {2}};
    buffer<float> sample{dev, {1}};
    EXPECT_REFUSED("__device__ variable", gather(dev, named, affine{}, sample.view()));
    float value = 0;
    const vector3 middle{0.5, 0, 0};
    resampler{dev, named}.sample({&middle, {1}}, view{&value, {1}});
    EXPECT_EQ(value, 6);
}

TEST_F(own_stream, a_resampler_is_captured_or_says_why_not) {
    const shape volume{{23, 19, 17}};
    const interpolation cubic{.filter = filter::cubic};
    const batch x{dev, volume};
    const batch turned{dev, volume};
    const batch narrow{dev, {volume.extent, 1, 1, scalar::uint8}};
    const batch coordinates{dev, {{5}, 3, 1, scalar::float64, true}, noise(15, 1, 0, 16)};
    const view<const vector3> points{static_cast<const vector3*>(coordinates.plane_of(0).data()), {5}};
    const batch values{dev, {{5}}};
    const std::vector<vector3> on_host(5);
    const std::vector<vec<float, 3>> offsets(8);
    resampler plan{stream{native}, x.plane_of(0), cubic};
    capture([&](const stream& in) {
        plan.load_async(x.plane_of(0), in);
        EXPECT_REFUSED("captured.*float32", plan.resample_async(oblique, narrow.plane_of(0), in));
        EXPECT_REFUSED("captured.*points", plan.sample_async(view{on_host, {5}}, values.plane_of(0), in));
        const transform warp = transform{}.then(displacement_field{{}, view{offsets, {2, 2, 2}}});
        EXPECT_REFUSED("captured.*fields", plan.resample_async(warp, turned.plane_of(0), in));
        plan.resample_async(oblique, turned.plane_of(0), in);
        plan.sample_async(points, values.plane_of(0), in);
    });
    copy(batch{dev, volume, noise(volume.count(), 1)}.plane_of(0), x.plane_of(0));
    replay();
    const batch expected{dev, volume};
    gather(dev, x, oblique, expected, {.filter = filter::cubic});
    EXPECT_TRUE(turned.bits() == expected.bits());
    const batch listed{dev, {{5}}};
    gather(dev, x, places::points(coordinates), listed, {.filter = filter::cubic});
    EXPECT_EQ(values.values(), listed.values());
}

using huge_batch = on_gpu;

TEST_F(huge_batch, the_far_corner_of_more_than_2_to_the_32_values_is_reached) {
    const extent3 size{1704, 1603, 1579};
    if (dev.free_memory().count() < 14 * size.count()) {
        GTEST_SKIP() << "needs a GPU with 57 GiB free";
    }
    const shape corner{{40, 36, 24}};
    const box3 part{{size.width - 40, size.height - 36, size.depth - 24}, corner.extent};
    // Its numbers are exact in binary, so the shift to the corner changes no weight.
    const affine near{{{{0.75, 0.125, 0, 3.25}, {-0.125, 0.75, 0, 8.5}, {0, 0.0625, 0.75, 3.25}}}};
    affine far = near;
    for (int a = 0; a < 3; ++a) {
        far.rows[a][3] += static_cast<double>(part.origin[a]);
    }
    const batch small{dev, corner, noise(corner.count(), 1)};
    const batch weights{dev, corner, noise(corner.count(), 2)};
    buffer<float> large{dev, size};
    for (const filter_mode filter : {filter_mode::linear, filter_mode::cubic, filter_mode::quadratic}) {
        const sampling_options how{.filter = filter, .prefilter = false};
        copy(small.plane_of(0), large.box(part));
        const batch results[2][2]{{{dev, corner}, {dev, {{4, 3}}}}, {{dev, corner}, {dev, {{4, 3}}}}};
        gather(dev, small, near, results[0][0], how);
        gather(dev, large.view(), far, results[1][0], how);
        gradient(dev, small, near, weights, results[0][1], how);
        gradient(dev, large.view(), far, weights, results[1][1], how);
        EXPECT_TRUE(results[0][0].bits() == results[1][0].bits());
        EXPECT_EQ(results[0][1].values(), results[1][1].values());
        scatter(dev, weights, near, results[0][0], how);
        scatter(dev, weights, far, large.view(), how);
        EXPECT_FALSE(first_difference(results[0][0].plane_of(0), large.box(part)));
    }
    // As the output, and through the prefilter: a constant stays what it is.
    gather(dev, batch{dev, {{2, 2, 2}}}, oblique, large.view(), {.filter = filter::nearest, .address = address::clamp});
    prefilter(dev, large.view(), large.view(), {.filter = filter::cubic});
    copy(large.box(part), small.plane_of(0));
    EXPECT_THAT(small.values(), testing::Each(testing::DoubleNear(77, 1e-3)));
}

} // namespace
} // namespace texspan::volume::test
