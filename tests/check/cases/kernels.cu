#include "cases.hpp"

namespace {

__constant__ float weights[7];

__global__ void fetch(cudaTextureObject_t texture, float* out) {
    const unsigned index = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    out[index] = tex3D<float>(texture, threadIdx.x, blockIdx.x, blockIdx.y);
}

struct field {
    float scale;
    cudaTextureObject_t texture;
};

template <class T>
__global__ void fetch_member(field in, T* out) {
    *out = in.scale * tex3D<T>(in.texture, 0, 0, 0);
}

/// Stands in for a fetch where a real one would fault.
__global__ void take(cudaTextureObject_t) {}

__global__ void store(cudaSurfaceObject_t surface) {
    surf3Dwrite(1.F, surface, static_cast<int>(threadIdx.x * sizeof(float)), blockIdx.x, blockIdx.y);
}

__global__ void count_to(size_t count, float* out) {
    *out = static_cast<float>(count) + weights[0];
}

__global__ void fetch_each(cudaTextureObject_t texture, float* out) {
    out[threadIdx.x] = tex1Dfetch<float>(texture, static_cast<int>(threadIdx.x));
}

__global__ void count_up(float* out) {
    out[threadIdx.x] = static_cast<float>(threadIdx.x + 1);
}

float* output(size_t count = 105) {
    return static_cast<float*>(zeroed_memory(count * sizeof(float)));
}

void finish(cudaTextureObject_t texture, cudaArray_t array) {
    ok(cudaDeviceSynchronize());
    ok(cudaDestroyTextureObject(texture));
    ok(cudaFreeArray(array));
}

const dim3 rows{5, 3};

} // namespace

const void* weights_symbol() {
    return weights;
}

void fetch_linear(cudaTextureObject_t texture, float* out, unsigned count, cudaStream_t stream) {
    fetch_each<<<1, count, 0, stream>>>(texture, out);
}

void write_ramp(float* out, unsigned count, cudaStream_t stream) {
    count_up<<<1, count, 0, stream>>>(out);
}

std::vector<float> read_texels(cudaTextureObject_t texture, cudaExtent extent) {
    std::vector<float> texels(extent.width * extent.height * extent.depth);
    float* out = output(texels.size());
    fetch<<<dim3(extent.height, extent.depth), extent.width>>>(texture, out);
    ok(cudaMemcpy(texels.data(), out, texels.size() * sizeof(float), down));
    return texels;
}

CASE(sampled_before_any_write) {
    cudaArray_t array = new_array({7, 5, 3}, cudaArraySurfaceLoadStore);
    const cudaTextureObject_t texture = new_texture(array);
    if (!faulty) {
        const cudaResourceDesc target = source_of(array);
        cudaSurfaceObject_t surface = 0;
        ok(cudaCreateSurfaceObject(&surface, &target));
        store<<<rows, 7>>>(surface);
        ok(cudaDeviceSynchronize());
        ok(cudaDestroySurfaceObject(surface));
    }
    fetch<<<rows, 7>>>(texture, output()); // warning: unwritten
    finish(texture, array);
}

CASE(sampled_through_a_member_when_partly_written) {
    std::vector<float> host = ramp(105);
    cudaArray_t array = new_array({7, 5, 3});
    const auto copy = copy_of({host.data(), 28, 7, 5}, array, {7, faulty ? 3U : 5U, 3});
    ok(cudaMemcpy3D(&copy)); // warning: unwritten
    const cudaTextureObject_t texture = new_texture(array);
    fetch_member<<<1, 1>>>({2, texture}, output());
    finish(texture, array);
}

CASE(sampled_when_partly_written) {
    std::vector<float> host = ramp(105);
    cudaArray_t array = new_array({7, 5, 3});
    const auto copy = copy_of({host.data(), 28, 7, 5}, array, {7, faulty ? 3U : 5U, 3});
    ok(cudaMemcpy3D(&copy)); // warning: unwritten
    const cudaTextureObject_t texture = new_texture(array);
    take<<<1, 1>>>(texture);
    finish(texture, array);
}

CASE(sampled_with_a_quarter_of_each_row) {
    cudaArray_t array = new_array({8, 5, 0}, 0, cudaCreateChannelDesc<float4>());
    const size_t row = 8 * (faulty ? sizeof(float) : sizeof(float4));
    ok(cudaMemcpy2DToArray(array, 0, 0, ramp(160).data(), row, row, 5, up)); // warning: width_unit
    const cudaTextureObject_t texture = new_texture(array);
    take<<<1, 1>>>(texture);
    finish(texture, array);
}

CASE(sampled_after_rows_that_count_texels) {
    cudaArray_t array = new_array({12, 5, 0});
    ok(cudaMemcpy2DToArray(array, 0, 0, ramp(60).data(), 48, faulty ? 12 : 48, 5, up)); // warning: width_unit
    const cudaTextureObject_t texture = new_texture(array);
    take<<<1, 1>>>(texture);
    finish(texture, array);
}

CASE(sampled_after_a_flat_copy_that_counts_texels) {
    cudaArray_t array = new_array({12, 5, 0});
    ok(cudaMemcpyToArray(array, 0, 0, ramp(60).data(), faulty ? 60 : 240, up)); // warning: width_unit
    const cudaTextureObject_t texture = new_texture(array);
    take<<<1, 1>>>(texture);
    finish(texture, array);
}

CASE(fetched_after_an_upload_that_counts_elements) {
    void* memory = nullptr;
    ok(cudaMalloc(&memory, 140));
    ok(cudaMemcpy(memory, ramp(35).data(), faulty ? 35 : 140, up)); // warning: width_unit
    const cudaTextureObject_t texture = new_texture(linear_source(memory, 140));
    take<<<1, 1>>>(texture);
    finish(texture, nullptr);
}

CASE(grid_and_block_swapped) {
    const dim3 grid{45, 37};
    const dim3 block{7, 5};
    take<<<faulty ? block : grid, faulty ? grid : block>>>(0); // error: limit
    ok(cudaGetLastError());
}

CASE(grid_too_tall) {
    take<<<faulty ? dim3{1, 70001} : dim3{70001}, 1>>>(0); // error: limit
    ok(cudaGetLastError());
}

CASE(grid_rounded_down_to_nothing) {
    take<<<(faulty ? 35 : 35 + 255) / 256, 256>>>(0); // warning: limit
    ok(cudaGetLastError());
}

CASE(shared_memory_past_the_default) {
    ok(cudaFuncSetAttribute(count_up, cudaFuncAttributeMaxDynamicSharedMemorySize, faulty ? 49152 : 60000));
    cudaLaunchConfig_t shape{1, 1, 60000, nullptr, nullptr, 0};
    ok(cudaLaunchKernelEx(&shape, count_up, output())); // error: limit
}

CASE(cooperative_launch_of_too_many_blocks) {
    cudaTextureObject_t none = 0;
    void* arguments[]{&none};
    const auto* kernel = reinterpret_cast<const void*>(take);
    const unsigned blocks = faulty ? 1000003 : 3;
    ok(cudaLaunchCooperativeKernel(kernel, blocks, 32, arguments, 0, nullptr)); // error: failed_call
}

CASE_ALONE(launch_of_a_host_function) {
    cudaTextureObject_t none = 0;
    void* arguments[]{&none};
    const void* kernel = faulty ? reinterpret_cast<const void*>(finish) : reinterpret_cast<const void*>(take);
    ok(cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr)); // error: wrong_handle
}

CASE(count_that_equals_a_handle) {
    cudaArray_t array = new_array({7, 5, 3});
    const cudaTextureObject_t texture = new_texture(array);
    if (faulty) {
        fetch<<<rows, 7>>>(texture, output()); // warning: unwritten
    } else {
        count_to<<<1, 1>>>(texture, output());
    }
    finish(texture, array);
}

CASE(array_freed_under_its_texture) {
    cudaArray_t array = filled_array({7, 5, 3});
    const cudaTextureObject_t texture = new_texture(array);
    ok(cudaFreeArray(faulty ? array : nullptr));
    take<<<1, 1>>>(texture); // warning: use_after_free
    ok(cudaFreeArray(faulty ? nullptr : array));
    ok(cudaDestroyTextureObject(texture));
}

CASE(texture_destroyed_before_its_launch) {
    cudaArray_t array = filled_array({7, 5, 3});
    const cudaTextureObject_t texture = new_texture(array);
    if (faulty) {
        ok(cudaDestroyTextureObject(texture));
    }
    take<<<1, 1>>>(texture); // warning: use_after_free
    ok(cudaFreeArray(array));
    if (!faulty) {
        ok(cudaDestroyTextureObject(texture));
    }
}

CASE(texture_destroyed_while_queued) {
    cudaArray_t array = filled_array({7, 5, 3});
    const cudaTextureObject_t texture = new_texture(array);
    take<<<1, 1>>>(texture);
    if (!faulty) {
        ok(cudaStreamSynchronize(nullptr));
    }
    ok(cudaDestroyTextureObject(texture)); // warning: destroyed_in_use
    ok(cudaFreeArray(array));
}

CASE(flat_upload_to_a_volume) {
    std::vector<float> host = ramp(459);
    cudaArray_t array = new_array({51, 3, 3});
    if (faulty) {
        ok(cudaMemcpyToArray(array, 0, 0, host.data(), 459 * sizeof(float), up)); // error: one_layer
    } else {
        const auto copy = copy_of({host.data(), 51 * sizeof(float), 51, 3}, array, {51, 3, 3});
        ok(cudaMemcpy3D(&copy));
    }
    const cudaTextureObject_t texture = new_texture(array);
    expect(read_texels(texture, {51, 3, 3}) == host);
    finish(texture, array);
}

CASE(pitch_from_the_wrong_axis) {
    std::vector<float> host = ramp(45);
    cudaArray_t array = new_array({5, 3, 3});
    const auto copy = copy_of({host.data(), (faulty ? 3 : 5) * sizeof(float), 5, 3}, array, {5, 3, 3});
    ok(cudaMemcpy3D(&copy)); // error: pitch
    const cudaTextureObject_t texture = new_texture(array);
    expect(read_texels(texture, {5, 3, 3}) == host);
    finish(texture, array);
}

CASE(staging_sized_in_elements_and_never_filled) {
    std::vector<float> host = ramp(27);
    const cudaPitchedPtr staging = zeroed_volume({faulty ? 3 : 3 * sizeof(float), 3, 3});
    if (!faulty) {
        const auto upload = copy_of({host.data(), 12, 3, 3}, staging, {12, 3, 3});
        ok(cudaMemcpy3D(&upload));
    }
    cudaArray_t array = new_array({3, 3, 3});
    const auto copy = copy_of(staging, array, {3, 3, 3});
    ok(cudaMemcpy3D(&copy)); // error: row_width
    const cudaTextureObject_t texture = new_texture(array);
    expect(read_texels(texture, {3, 3, 3}) == host);
    finish(texture, array);
}

CASE(one_host_row_for_many) {
    const size_t width = 13;
    const size_t height = 8;
    const std::vector<unsigned> host(faulty ? width : width * height, 7);
    cudaArray_t array = new_array({width, height, 0}, 0, cudaCreateChannelDesc<unsigned>());
    const size_t row = width * sizeof(unsigned);
    ok(cudaMemcpy2DToArray(array, 0, 0, host.data(), row, row, height, up)); // error: host_overrun
    std::vector<unsigned> back(width * height);
    ok(cudaMemcpy2DFromArray(back.data(), row, array, 0, 0, row, height, down));
    expect(back == host);
    ok(cudaFreeArray(array));
}
