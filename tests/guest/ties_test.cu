// Owners that are tied to a stream wait for nothing, and what they own outlives that stream's work.

#include "support/busy_stream.hpp"
#include "support/devices.hpp"

#include <thread>

namespace {

constexpr ts::extent3 size{131, 67, 1};

class ties : public on_gpu {
protected:
    void TearDown() override { ts::set_resource_limits({}); }

    const ts::stream in = ts::stream::non_blocking(dev);
    const ts::stream busy = ts::stream::non_blocking(dev);
};

void read_into(ts::view<float> out, ts::sampler2d<float> texels, const ts::stream& in) {
    ts::for_each_async(in, out.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { out[i] = texels.fetch(i); });
}

/// A frame's array, surface, texture and buffer are made, used and dropped with their work still queued.
void queue_frame(float value, ts::view<float> out, const ts::stream& in) {
    ts::buffer<float> source{in, size};
    ts::array2d<float> array{in.device(), size};
    array.tie_to(in);
    ts::fill_async(source, value, in);
    ts::copy_async(ts::converted(source, {.offset = 1}), array, in);
    const ts::texture2d<float> texture{array, {.filter = ts::filter::linear}};
    read_into(out, texture.sampler(), in);
}

TEST_F(ties, a_frame_does_not_wait_for_another_stream) {
    ts::buffer<float> out{dev, size};
    float value = 0;
    EXPECT_TRUE(ends_beside(busy, [&] {
        queue_frame(++value, out.view(), in);
        in.synchronize();
    }));
    EXPECT_THAT(downloaded<float>(out), testing::Each(3));
}

TEST_F(ties, each_kind_of_owner_is_dropped_without_waiting) {
    const auto drop = [&](auto owner) { owner.tie_to(in); };
    for (const auto kind :
         {ts::memory_kind::device, ts::memory_kind::pitched, ts::memory_kind::managed, ts::memory_kind::pinned}) {
        EXPECT_TRUE(ends_beside(busy, [&] { drop(ts::buffer<float>{dev, size, kind}); })) << static_cast<int>(kind);
    }
    EXPECT_TRUE(ends_beside(busy, [&] { drop(ts::any_buffer{dev, {}, size}); }));
    EXPECT_TRUE(ends_beside(busy, [&] { ts::texel_sums{in, size, 1}; }));
    EXPECT_TRUE(ends_beside(busy, [&] {
        ts::mipmapped<ts::array2d<float>> levels{dev, size};
        levels.tie_to(in);
        levels.level(2).surface();
        levels.generate_levels_async(in);
    }));
    const ts::buffer<float> rows{dev, size, ts::memory_kind::pitched};
    EXPECT_TRUE(ends_beside(busy, [&] {
        ts::texture2d<float> texture{rows.view()};
        texture.tie_to(in);
        texture.sampler();
    }));
}

TEST_F(ties, an_owner_that_is_not_tied_still_waits) {
    const ts::buffer<float> rows{dev, size, ts::memory_kind::pitched};
    EXPECT_FALSE(ends_beside(busy, [&] {
        const ts::texture2d<float> texture{rows.view()};
        texture.sampler();
    }));
}

TEST_F(ties, nothing_is_released_or_reused_before_its_stream_has_used_it) {
    ts::buffer<float> out{dev, {size.width, size.height, 6}};
    queue_frame(0, out.layer(0), in);
    {
        const spinning_kernel ahead{in};
        for (int frame = 0; frame < 3; ++frame) {
            queue_frame(static_cast<float>(frame), out.layer(frame), in);
            queue_frame(static_cast<float>(frame + 3), out.layer(frame + 3), busy);
        }
        busy.synchronize();
        EXPECT_TRUE(ahead.still_runs());
    }
    for (int frame = 0; frame < 6; ++frame) {
        EXPECT_THAT(downloaded<float>(out.layer(frame)), testing::Each(frame + 1));
    }
}

TEST_F(ties, an_array_serves_the_next_of_its_kind_only_once_its_stream_has_passed_it) {
    const auto tied_array = [&](ts::extent3 extent) {
        ts::array2d<float> array{dev, extent};
        array.tie_to(in);
        return array;
    };
    std::optional<spinning_kernel> ahead{std::in_place, in};
    cudaArray_t first = tied_array(size).native_handle();
    const auto meanwhile = tied_array(size);
    EXPECT_NE(meanwhile.native_handle(), first);
    ahead.reset();
    EXPECT_NE(tied_array({67, 131}).native_handle(), first);
    EXPECT_EQ(tied_array(size).native_handle(), first);
}

TEST_F(ties, spare_memory_keeps_to_its_limit_and_release_resources_frees_it) {
    constexpr std::int64_t mib = 1 << 20;
    ts::set_resource_limits({.spare = ts::bytes{100 * mib}});
    const std::int64_t before = dev.free_memory().count();
    for (int height = 4096; height < 4096 + 30; ++height) {
        ts::array2d<float>{dev, {2048, height}}.tie_to(in);
        ts::buffer<float>{dev, {2048, height}}.tie_to(in);
        in.synchronize();
    }
    EXPECT_THAT(before - dev.free_memory().count(), testing::AllOf(testing::Gt(30 * mib), testing::Lt(180 * mib)));
    ts::release_resources();
    EXPECT_LT(before - dev.free_memory().count(), 30 * mib);
}

TEST_F(ties, spares_give_way_when_memory_runs_out) {
    ts::set_resource_limits({.spare = dev.total_memory()});
    const std::int64_t slices = dev.free_memory().count() * 3 / 5 / (16 << 20);
    ts::array3d<float>{dev, {2048, 2048, slices}}.tie_to(in);
    EXPECT_NO_THROW(ts::buffer<float>(dev, {2048, 2048, slices}));
}

TEST_F(ties, a_cuda_stream_may_be_destroyed_right_after_what_was_tied_to_it) {
    ts::buffer<float> out{dev, size};
    queue_frame(0, out.view(), in);
    cudaStream_t foreign = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&foreign, cudaStreamNonBlocking), cudaSuccess);
    {
        const spinning_kernel ahead{busy};
        ts::event passed{dev};
        passed.record(busy);
        ts::stream{foreign}.wait(passed);
        queue_frame(4, out.view(), foreign);
        cudaStreamDestroy(foreign);
    }
    ts::release_resources();
    EXPECT_THAT(downloaded<float>(out), testing::Each(5));
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(ties, a_stream_of_another_device_is_refused) {
    ts::array2d<float> array{dev, size};
    EXPECT_REFUSED("the stream is cpu's.*on cuda:0", array.tie_to(ts::stream{ts::device::cpu()}));
}

TEST_F(ties, buffers_and_scratch_come_from_the_programs_pool) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, dev.ordinal()};
    cudaMemPool_t pool = nullptr;
    ASSERT_EQ(cudaMemPoolCreate(&pool, &properties), cudaSuccess);
    const auto used = [&](cudaMemPoolAttr when) {
        std::uint64_t count = 0;
        cudaMemPoolGetAttribute(pool, when, &count);
        return count;
    };

    const auto allocate = [pool](std::size_t count, cudaStream_t stream) {
        void* memory = nullptr;
        return cudaMallocFromPoolAsync(&memory, count, pool, stream) == cudaSuccess ? memory : nullptr;
    };
    const auto deallocate = [](void* memory, std::size_t, cudaStream_t stream) { cudaFreeAsync(memory, stream); };
    ts::set_allocator(dev, {allocate, deallocate});

    {
        ts::buffer<float> out{dev, size};
        EXPECT_GE(used(cudaMemPoolAttrUsedMemCurrent), 4 * size.count());
        EXPECT_TRUE(ends_beside(busy, [&] {
            queue_frame(6, out.view(), in);
            ts::prefilter_async(out, out, ts::address::mirror, 0, in);
            in.synchronize();
        }));
        EXPECT_THAT(downloaded<float>(out), testing::Each(testing::FloatNear(7, 1e-5F)));
        EXPECT_GE(used(cudaMemPoolAttrUsedMemHigh), 3 * (4 * size.count()));
        ts::set_allocator(dev, {});
    }
    EXPECT_EQ(used(cudaMemPoolAttrUsedMemCurrent), 0U);
    cudaMemPoolDestroy(pool);
}

} // namespace
