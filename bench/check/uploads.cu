// 1,000 times: uploads 1 MiB of pageable memory to a texture, and samples it in a kernel. With the argument `small`,
// 10,000 times and 1 KiB, so that the time is that of the calls themselves.

#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <string_view>
#include <vector>

namespace {

__global__ void accumulate(cudaTextureObject_t texture, float* sums) {
    sums[blockIdx.x * blockDim.x + threadIdx.x] +=
        tex2D<float>(texture, static_cast<float>(threadIdx.x), static_cast<float>(blockIdx.x));
}

} // namespace

int main(int argc, char** argv) {
    if (int count = 0; cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
        std::fputs("needs a GPU\n", stderr);
        return 77;
    }
    const bool small = argc > 1 && std::string_view{argv[1]} == "small";
    const int rounds = small ? 10000 : 1000;
    const size_t side = small ? 16 : 512;
    std::vector<float> host(side * side, 1);
    const size_t row = side * sizeof(float);
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc source{};
    const cudaTextureDesc settings{};
    cudaTextureObject_t texture = 0;
    float* sums = nullptr;
    cudaMallocArray(&source.res.array.array, &format, side, side);
    cudaCreateTextureObject(&texture, &source, &settings, nullptr);
    cudaMalloc(&sums, row * side);
    cudaMemset(sums, 0, row * side);

    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round) {
        cudaMemcpy2DToArray(source.res.array.array, 0, 0, host.data(), row, row, side, cudaMemcpyHostToDevice);
        accumulate<<<side, side>>>(texture, sums);
    }
    cudaMemcpy(host.data(), sums, row * side, cudaMemcpyDeviceToHost);
    const std::chrono::duration<double> loop = std::chrono::steady_clock::now() - start;

    cudaDestroyTextureObject(texture);
    cudaFreeArray(source.res.array.array);
    if (cudaGetLastError() != cudaSuccess || host != std::vector<float>(side * side, static_cast<float>(rounds))) {
        std::fputs("the sums are wrong\n", stderr);
        return 1;
    }
    std::printf("{\"seconds_per_call\": %g}\n", loop.count() / (2 * rounds));
}
