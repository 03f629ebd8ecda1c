// What texspan promises to the CUDA program around it.

#include "cuda/backend.hpp"
#include "cuda/context.hpp"
#include "support/devices.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>

namespace {

using cuda_embedding = on_gpu;
using ts::cuda::current_context;

constexpr ts::extent3 large{131, 127, 61};

__device__ void stall() {
    for (const long long start = clock64(); clock64() - start < 100'000'000;) {
    }
}

__global__ void slow_write(float* to, float value) {
    stall();
    *to = value;
}

__global__ void slow_sample(ts::sampler3d<float> in, float* to) {
    stall();
    *to = in.sample({0.5F, 0.5F, 0.5F + static_cast<float>(clock64() < 0)});
}

/// Calls a driver function that texspan itself has no use for.
template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
    const auto call = reinterpret_cast<CUresult (*)(Arguments...)>(::dlsym(::dlopen("libcuda.so.1", RTLD_LAZY), name));
    ASSERT_EQ(call(arguments...), CUDA_SUCCESS) << name;
}

void expect_round_trip(ts::device dev) {
    const auto values = numbered<float>(large);
    ts::array3d<float> array{dev, large};
    ts::copy(values, array);
    EXPECT_TRUE(downloaded<float>(array) == values);
}

/// Captures what `queue` queues, and runs it.
template <class Queue>
void run_as_graph(cudaStream_t stream, const Queue& queue) {
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    queue();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
    ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
    ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
}

TEST_F(cuda_embedding, copy_follows_a_slow_kernel_in_either_default_stream) {
    ts::buffer<float> memory{dev, large};
    ts::fill(memory, 0);
    float value = 0;
    for (const cudaStream_t stream : {cudaStreamLegacy, cudaStreamPerThread}) {
        slow_write<<<1, 1, 0, stream>>>(memory.data(), ++value);
        EXPECT_EQ(downloaded<float>(memory).front(), value);
    }
}

TEST_F(cuda_embedding, stream_0_is_the_legacy_stream) {
    EXPECT_EQ(ts::stream{nullptr}.native_handle(), cudaStreamLegacy);
}

TEST_F(cuda_embedding, copy_async_waits_for_a_foreign_stream_only_with_a_pageable_side) {
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    ts::buffer<float> memory{dev, large};
    ts::array3d<float> array{dev, large};
    std::vector<float> pageable(large.count());
    ts::fill(memory, 0);
    ts::copy(memory, array);
    slow_write<<<1, 1, 0, stream>>>(memory.data(), 3);
    ts::copy_async(memory, array, stream);
    EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
    ts::copy_async(array, pageable, stream);
    EXPECT_EQ(pageable.front(), 3);
    cudaStreamDestroy(stream);
}

TEST_F(cuda_embedding, events_order_streams_and_measure_time) {
    ts::buffer<float> memory{dev, {1}};
    const ts::stream first{dev};
    const ts::stream second{dev};
    ts::event start{dev};
    ts::event written{dev};
    start.record(first);
    slow_write<<<1, 1, 0, first.native_handle()>>>(memory.data(), 4);
    written.record(first);
    EXPECT_FALSE(written.is_reached());
    second.wait(written.native_handle());
    float result[1]{};
    ts::copy_async(memory, result, second);
    EXPECT_EQ(result[0], 4);
    EXPECT_GT(written.seconds_since(start), 0);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(cuda_embedding, a_graph_captures_queued_routes_and_survives_the_refusal_of_others) {
    ts::buffer<float> pinned{dev, large, ts::memory_kind::pinned};
    ts::buffer<double> wide{dev, large};
    ts::array3d<float> array{dev, large};
    std::vector<float> pageable = numbered<float>(large);
    ts::copy(pageable, pinned);
    const ts::stream in{dev};
    run_as_graph(in.native_handle(), [&] {
        ts::copy_async(pinned, array, in);
        ts::fill_async(array.box({}), -1, in);
        EXPECT_REFUSED("cannot capture.*upload.*pinned", ts::copy_async(pageable, array, in));
        EXPECT_REFUSED("cannot capture", ts::copy_async(ts::view{pageable, large}.box({}), array.box({}), in));
        EXPECT_REFUSED("cannot capture.*bounce", ts::copy_async(ts::converted(array.native_handle()), wide, in));
        EXPECT_REFUSED("being captured.*_async", ts::copy(pinned, array));
        ts::copy_async(ts::converted(array, {.scale = 2}), wide, in.native_handle());
    });
    const std::vector<double> result = downloaded<double>(wide);
    EXPECT_EQ(result.front(), -2);
    EXPECT_EQ(result.back(), 2 * pageable.back());
}

TEST_F(cuda_embedding, a_graph_survives_the_refusal_of_a_copy_between_two_gpus) {
    static ts::detail::gpu_backend* const second = ts::cuda::make_backend(0).release();
    const ts::array3d<float> there{second->as_device(), large};
    ts::array3d<float> here{dev, large};
    const ts::stream in{dev};
    run_as_graph(in.native_handle(), [&] {
        EXPECT_REFUSED("between two GPUs", ts::copy_async(there, here, in));
        ts::fill_async(here, 7, in);
    });
    EXPECT_EQ(downloaded<float>(here).back(), 7);
}

TEST_F(cuda_embedding, calls_in_another_thread_do_not_spoil_a_capture) {
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    ts::buffer<float> memory{dev, {1}};
    ts::release_resources();
    run_as_graph(stream, [&] {
        ts::fill_async(memory, 6, stream);
        std::jthread{[&] {
            expect_round_trip(dev);
            const ts::array3d<float> array{dev, large};
            const ts::texture3d<float> texture{array};
            texture.sampler();
        }}.join();
    });
    EXPECT_EQ(downloaded<float>(memory).front(), 6);
    cudaStreamDestroy(stream);
}

TEST_F(cuda_embedding, no_call_changes_the_callers_context) {
    std::jthread{[&] {
        expect_round_trip(dev);
        EXPECT_EQ(current_context(), nullptr);
    }}.join();

    CUcontext own = nullptr;
    call_driver("cuCtxCreate_v2", &own, 0U, 0);
    expect_round_trip(dev);
    EXPECT_EQ(current_context(), own);
    call_driver("cuCtxDestroy_v2", own);
    expect_round_trip(dev);
}

TEST_F(cuda_embedding, an_array_of_another_context_is_refused_where_a_kernel_would_miss_it) {
    ts::array3d<float> array{dev, large};
    ts::fill(array, 1);
    CUcontext own = nullptr;
    call_driver("cuCtxCreate_v2", &own, 0U, 0);
    EXPECT_REFUSED("another CUDA context", ts::fill(array, 2));
    EXPECT_REFUSED("another CUDA context", ts::copy(numbered<float>(large), array));
    EXPECT_REFUSED("another CUDA context", ts::texture3d<float>{array});
    call_driver("cuCtxDestroy_v2", own);
    EXPECT_TRUE(downloaded<float>(array) == std::vector<float>(large.count(), 1));
}

#if CUDA_VERSION >= 12040
CUgreenCtx make_green_context() {
    CUdevResource multiprocessors{};
    CUdevResourceDesc described = nullptr;
    CUgreenCtx green = nullptr;
    call_driver("cuDeviceGetDevResource", 0, &multiprocessors, CU_DEV_RESOURCE_TYPE_SM);
    call_driver("cuDevResourceGenerateDesc", &described, &multiprocessors, 1U);
    call_driver("cuGreenCtxCreate", &green, described, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    return green;
}

TEST_F(cuda_embedding, a_stream_of_a_green_context_reaches_the_primarys_arrays) {
    ts::array3d<float> array{dev, large};
    CUgreenCtx green = make_green_context();
    CUcontext context = nullptr;
    call_driver("cuCtxFromGreenCtx", &context, green);
    {
        const ts::cuda::context_scope scope{context};
        const ts::stream in{dev};
        ts::fill_async(array, 3, in);
        in.synchronize();
    }
    call_driver("cuGreenCtxDestroy", green);
    EXPECT_TRUE(downloaded<float>(array) == std::vector<float>(large.count(), 3));
}

TEST_F(cuda_embedding, a_stream_that_a_green_context_made_itself_fills_uploads_and_downloads) {
    int version = 0;
    cudaDriverGetVersion(&version);
    if (version < 13000) {
        GTEST_SKIP() << "needs driver 580";
    }
    ts::array3d<float> array{dev, large};
    CUgreenCtx green = make_green_context();
    cudaStream_t stream = nullptr;
    call_driver("cuGreenCtxStreamCreate", &stream, green, CU_STREAM_NON_BLOCKING, 0);
    const auto values = numbered<float>(large);
    std::vector<float> back(values.size());
    ts::fill_async(array, 3, stream);
    ts::copy_async(array, back, stream);
    EXPECT_TRUE(back == std::vector<float>(values.size(), 3));
    ts::copy_async(values, array, stream);
    ts::copy_async(array, back, stream);
    EXPECT_TRUE(back == values);
    call_driver("cuStreamDestroy_v2", stream);
    call_driver("cuGreenCtxDestroy", green);
}
#endif

TEST_F(cuda_embedding, a_view_past_the_mapped_part_of_a_reservation_is_refused) {
    constexpr std::size_t mapped = 2 << 20;
    CUmemAllocationProp kind{};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    std::uint8_t* first = nullptr;
    call_driver("cuMemAddressReserve", &first, 4 * mapped, 0UL, 0UL, 0UL);
    for (std::uint8_t* part : {first, first + mapped}) {
        CUmemGenericAllocationHandle memory = 0;
        call_driver("cuMemCreate", &memory, mapped, &kind, 0UL);
        call_driver("cuMemMap", part, mapped, 0UL, memory, 0UL);
        call_driver("cuMemRelease", memory);
    }
    call_driver("cuMemSetAccess", first, 2 * mapped, &access, 1UL);
    const ts::view both{first, {2 * mapped}};
    ts::fill(both, 5);
    EXPECT_EQ(downloaded<std::uint8_t>(both).back(), 5);
    EXPECT_REFUSED("past the end of its allocation of 2097152", ts::fill(ts::view{first + mapped, {mapped + 1}}, 0));
    call_driver("cuMemUnmap", first, 2 * mapped);
    call_driver("cuMemAddressFree", first, 4 * mapped);
}

TEST_F(cuda_embedding, a_device_reset_is_survived_also_by_objects_from_before_it) {
    std::optional<ts::array3d<float>> stale{std::in_place, dev, large};
    ts::fill(*stale, 1);
    for (int round = 0; round < 2; ++round) {
        expect_round_trip(dev);
        ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
    }
    ts::array3d<float> fresh{dev, large};
    ts::fill(fresh, 2);
    stale.reset();
    EXPECT_EQ(downloaded<float>(fresh).back(), 2);
}

TEST_F(cuda_embedding, a_forked_child_throws_on_the_gpu_and_works_on_the_cpu) {
    ts::array3d<float> array{dev, large};
    ts::copy(numbered<float>(large), array);
    const pid_t child = ::fork();
    if (child == 0) {
        ::alarm(60);
        EXPECT_THAT(message_of<ts::device_error>([&] { ts::fill(array, 1); }), testing::HasSubstr("forked"));
        expect_round_trip(ts::device::cpu());
        ::_exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

TEST_F(cuda_embedding, the_process_exits_cleanly_with_staging_held_and_a_static_array) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto leave = [&] {
        static std::optional<ts::array3d<float>> array;
        ts::copy(numbered<float>(large), array.emplace(dev, large));
        std::exit(ts::staging_in_use().count() > 0 ? 0 : 1);
    };
    EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "^$");
}

TEST_F(cuda_embedding, a_texture_outlives_its_array_and_waits_for_its_kernel) {
    ts::buffer<float> result{dev, {1}};
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    std::optional<ts::array3d<float>> array{std::in_place, dev, large};
    for (const bool keep_array : {true, false}) {
        ts::fill(*array, keep_array ? 8 : 9);
        {
            const ts::texture3d<float> texture{*array};
            if (!keep_array) {
                array.reset();
            }
            slow_sample<<<1, 1, 0, stream>>>(texture.sampler(), result.data());
        }
        EXPECT_EQ(cudaStreamQuery(stream), cudaSuccess);
        EXPECT_EQ(downloaded<float>(result).front(), keep_array ? 8 : 9);
    }
    cudaStreamDestroy(stream);
}

TEST_F(cuda_embedding, a_pending_error_of_the_caller_is_left_for_it) {
    ASSERT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
    expect_round_trip(dev);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
}

TEST_F(cuda_embedding, memory_stays_flat_over_100000_cycles_of_create_copy_and_destroy) {
    constexpr ts::extent3 extent{51, 7, 3};
    std::vector<float> values = numbered<float>(extent);
    const auto cycle = [&](int times) {
        for (int i = 0; i < times; ++i) {
            ts::array3d<float> array{dev, extent};
            const ts::texture3d<float> texture{array};
            ts::copy(values, array);
        }
    };
    const auto resident_pages = [] {
        std::int64_t size = 0;
        std::ifstream{"/proc/self/statm"} >> size >> size;
        return size;
    };
    // The driver keeps a block mapped while anything lives in it, which makes each cycle far quicker.
    const ts::array3d<float> anchor{dev, extent};
    cycle(1000);
    const std::int64_t free_before = dev.free_memory().count();
    const std::int64_t pages_before = resident_pages();
    cycle(100'000);
    EXPECT_LT(free_before - dev.free_memory().count(), 8 << 20);
    EXPECT_LT(resident_pages() - pages_before, 1000);
}

} // namespace
