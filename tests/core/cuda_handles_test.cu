// CUDA's own handles and containers as sides of a copy.

// What nvcc defines for --default-stream per-thread.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include "support/devices.hpp"
#undef CUDA_API_PER_THREAD_DEFAULT_STREAM

#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#if CUDART_VERSION >= 12040
#include <cuda/std/mdspan>
#endif

namespace {

using cuda_handles = on_gpu;

static_assert(ts::format_of<float4> == ts::format{ts::scalar::float32, 4});
static_assert(ts::format_of<uchar3> == ts::format{ts::scalar::uint8, 3});
static_assert(ts::format_of<__half> == ts::format_of<ts::float16>);
static_assert(ts::format_of<__half2> == ts::format{ts::scalar::float16, 2});

constexpr ts::extent3 odd{51, 37, 13};
constexpr cudaExtent odd_texels{51, 37, 13};

__global__ void mirror(ts::sampler2d<uchar4, ts::read_mode::normalized> in, ts::surface2d<float4> out) {
    const ts::index3 i{threadIdx.x, threadIdx.y};
    out.write({in.extent().width - 1 - i.x, i.y}, in.fetch(i));
}

TEST_F(cuda_handles, a_foreign_array_is_asked_for_its_layout_and_copies_without_a_surface) {
    const cudaChannelFormatDesc channels = cudaCreateChannelDesc<ushort2>();
    cudaArray_t native = nullptr;
    ASSERT_EQ(cudaMalloc3DArray(&native, &channels, odd_texels, cudaArrayLayered), cudaSuccess);
    ts::layered_array2d<ushort2> wrapped{native};
    EXPECT_EQ(wrapped.extent(), odd);
    EXPECT_EQ(wrapped.native_handle(), native);
    EXPECT_REFUSED("cudaArraySurfaceLoadStore", wrapped.surface());
    EXPECT_REFUSED("layered 2D array.*not a 3D", ts::array3d<ushort2>{native});
    EXPECT_REFUSED("2 x uint16", ts::copy(numbered<float>(odd), native));

    ts::fill(native, ushort2{3, 4});
    ts::fill(wrapped.layer(12), {5, 6});
    std::vector<float2> values(odd.count());
    ts::copy(ts::converted(native), values);
    EXPECT_EQ(values.front().y, 4);
    EXPECT_EQ(values.back().x, 5);
    EXPECT_EQ(cudaFreeArray(native), cudaSuccess);
}

TEST_F(cuda_handles, a_foreign_mipmapped_array_is_asked_for_its_levels) {
    const cudaChannelFormatDesc channels = cudaCreateChannelDesc<float>();
    cudaMipmappedArray_t native = nullptr;
    ASSERT_EQ(cudaMallocMipmappedArray(&native, &channels, odd_texels, 3), cudaSuccess);
    ts::mipmapped<ts::array3d<float>> wrapped{native};
    EXPECT_EQ(wrapped.levels(), 3);
    EXPECT_EQ(wrapped.level(2).extent(), (ts::extent3{12, 9, 3}));
    ts::fill(native, 2.0F);
    wrapped.generate_levels();
    EXPECT_THAT(downloaded<float>(wrapped.level(2)), testing::Each(2));
    EXPECT_EQ(cudaFreeMipmappedArray(native), cudaSuccess);
}

TEST_F(cuda_handles, pitched_pointers_go_in_and_come_out) {
    cudaPitchedPtr memory{};
    ASSERT_EQ(cudaMalloc3D(&memory, {51 * sizeof(float), 37, 13}), cudaSuccess);
    const ts::view<float> view{memory, odd};
    const auto values = numbered<float>(odd);
    ts::copy(values, view);
    std::vector<float> back(values.size());
    cudaMemcpy3DParms copy{};
    copy.srcPtr = view.pitched_ptr();
    copy.dstPtr = ts::view{back, odd}.pitched_ptr();
    copy.extent = {51 * sizeof(float), 37, 13};
    copy.kind = cudaMemcpyDeviceToHost;
    ASSERT_EQ(cudaMemcpy3D(&copy), cudaSuccess);
    EXPECT_EQ(back, values);

    EXPECT_REFUSED("pitch is 512 bytes, and a row of 204 texels takes 816", ts::view<float>(memory, {204, 37, 13}));
    EXPECT_REFUSED("ysize is 37 rows, and the height 38", ts::view<float>(memory, {51, 38, 2}));
    EXPECT_REFUSED("no cudaPitchedPtr", view.flipped(ts::axis::y).pitched_ptr());
    EXPECT_REFUSED("past the end of its allocation of 246272 bytes",
                   ts::fill(ts::view<float>(memory, {51, 37, 14}), 0));
    cudaFree(memory.ptr);
}

TEST_F(cuda_handles, memory_from_a_pool_and_partly_registered_memory_copy) {
    const auto values = numbered<float>(odd);
    float* pooled = nullptr;
    ASSERT_EQ(cudaMallocAsync(&pooled, values.size() * sizeof(float), nullptr), cudaSuccess);
    std::vector<float> host = values;
    ASSERT_EQ(cudaHostRegister(host.data(), 8192, cudaHostRegisterDefault), cudaSuccess);
    ts::copy(host, ts::view{pooled, odd});
    ts::fill(host, 0);
    ts::copy(ts::view{pooled, odd}, host);
    EXPECT_EQ(host, values);
    cudaHostUnregister(host.data());
    cudaFreeAsync(pooled, nullptr);
}

TEST_F(cuda_handles, kernels_reach_write_combined_and_registered_memory) {
    std::vector<float> registered(odd.count());
    const std::size_t size = registered.size() * sizeof(float);
    float* combined = nullptr;
    ASSERT_EQ(cudaHostAlloc(&combined, size, cudaHostAllocWriteCombined), cudaSuccess);
    ASSERT_EQ(cudaHostRegister(registered.data(), size, cudaHostRegisterDefault), cudaSuccess);
    ts::array3d<float> array{dev, odd};
    ts::fill(ts::view{combined, odd}, 3);
    ts::copy(ts::converted(ts::view{combined, odd}, {.scale = 2}), array);
    ts::copy(ts::converted(array, {.offset = 1}), registered);
    EXPECT_THAT(registered, testing::Each(7));
    cudaHostUnregister(registered.data());
    cudaFreeHost(combined);
}

TEST_F(cuda_handles, stream_0_is_the_threads_own_in_a_file_that_is_compiled_so) {
    EXPECT_EQ(ts::stream{nullptr}.native_handle(), cudaStreamPerThread);
}

TEST_F(cuda_handles, textures_over_memory_reach_the_limits_that_texspan_sets) {
    const ts::buffer<float> rows{dev, {2'097'120 / 4, 2}};
    const ts::buffer<float4> texels{dev, dev.limits().linear_memory_texture};
    EXPECT_NO_THROW(ts::texture2d<float>{rows.view().box({{}, {7, 2}})});
    EXPECT_NO_THROW(ts::linear_memory_texture<float4>{texels});
}

TEST_F(cuda_handles, thrust_vectors_and_mdspans_copy) {
    const std::vector values{1, 2, 3, 4, 5, 6};
    thrust::device_vector<int> on_device(values.begin(), values.end());
    ts::array2d<int> array{dev, {3, 2}};
    ts::copy(on_device, array);
    thrust::host_vector<int> on_host(6);
    ts::copy(array, on_host);
    EXPECT_THAT(on_host, testing::ElementsAreArray(values));

#if CUDART_VERSION >= 12040
    using shape = cuda::std::dextents<int, 2>;
    ts::copy(cuda::std::mdspan<const int, shape, cuda::std::layout_left>{on_device.data().get(), 2, 3}, array);
    ts::copy(array, cuda::std::mdspan<int, shape>{on_host.data(), 2, 3});
    EXPECT_THAT(on_host, testing::ElementsAre(1, 3, 5, 2, 4, 6));
#endif
}

TEST_F(cuda_handles, samplers_and_surfaces_work_in_a_users_own_kernel) {
    ts::array2d<uchar4> pixels{dev, {3, 1}};
    ts::copy(std::vector<uchar4>{{255, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 51}}, pixels);
    const ts::texture2d<uchar4, ts::read_mode::normalized> texture{pixels};
    ts::array2d<float4> mirrored{dev, {3, 1}};
    mirror<<<1, 3>>>(texture.sampler(), mirrored.surface());
    const std::vector<float4> result = downloaded<float4>(mirrored);
    EXPECT_EQ(result[0].w, 0.2F);
    EXPECT_EQ(result[2].x, 1);
    EXPECT_REFUSED("used on the host", texture.sampler().fetch({}));
}

TEST_F(cuda_handles, arrays_too_long_for_a_surface_copy) {
    const ts::extent3 extent = dev.limits().array1d;
    const auto values = numbered<float>(extent);
    ts::array1d<float> array{dev, extent};
    ts::copy(values, array);
    EXPECT_TRUE(downloaded<float>(array) == values);
}

TEST_F(cuda_handles, the_cpus_limits_are_a_hoppers) {
    if (dev.description().find("NVIDIA H") == std::string::npos) {
        GTEST_SKIP() << "needs an H100 or H200";
    }
    using words = std::array<std::int64_t, sizeof(ts::device_limits) / 8>;
    EXPECT_EQ(std::bit_cast<words>(ts::device::cpu().limits()), std::bit_cast<words>(dev.limits()));
}

} // namespace
