// What first_texture.cpp does, without texspan. It ignores errors until the end, and needs a GPU.

#include <cstdio>
#include <numeric>
#include <vector>

__global__ void twice(cudaTextureObject_t in, float* out) {
    const unsigned x = threadIdx.x;
    const unsigned y = blockIdx.x;
    const unsigned z = blockIdx.y;
    out[(z * gridDim.x + y) * blockDim.x + x] =
        2 * tex3D<float>(in, static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F, static_cast<float>(z) + 0.5F);
}

int main() {
    if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
        std::puts("needs a GPU");
        return 77;
    }
    std::vector<float> voxels(std::size_t{51} * 3 * 3);
    std::iota(voxels.begin(), voxels.end(), 0.0F);
    cudaArray_t volume = nullptr;
    cudaTextureObject_t in = 0;
    float* out = nullptr;
    const std::size_t bytes = voxels.size() * sizeof(float);

    // clang-format off
    cudaExtent size{51, 3, 3};          // texels
    auto texel = cudaCreateChannelDesc<float>();
    cudaMalloc3DArray(&volume, &texel, size);
    cudaMemcpy3DParms p{};
    p.srcPtr = {voxels.data(),          // bytes
                51 * sizeof(float), 51, 3};
    p.dstArray = volume;
    p.extent = size;     // texels, with an array
    p.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&p);
    cudaResourceDesc what{};
    what.resType = cudaResourceTypeArray;
    what.res.array.array = volume;
    cudaTextureDesc how{};
    how.filterMode = cudaFilterModeLinear;
    cudaCreateTextureObject(&in, &what, &how, {});
    cudaMalloc(&out, bytes);
    twice<<<dim3(3, 3), 51>>>(in, out); // not shown
    cudaMemcpy(voxels.data(), out, bytes,
               cudaMemcpyDeviceToHost);
    // Then free three things, and check each call.
    // clang-format on
    cudaDestroyTextureObject(in);
    cudaFreeArray(volume);
    cudaFree(out);

    std::size_t wrong = 0;
    for (std::size_t i = 0; i < voxels.size(); ++i) {
        wrong += voxels[i] == 2.0F * static_cast<float>(i) ? 0 : 1;
    }
    std::printf("doubled %zu voxels, %zu wrongly\n", voxels.size(), wrong);
    return wrong == 0 && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
