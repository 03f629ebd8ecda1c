// A program from before CUDA 12.

#include <stdio.h>

texture<float, 1, cudaReadModeElementType> values;

__global__ void fetch_second(float* out) {
    *out = tex1Dfetch(values, 1);
}

int main() {
    float* memory = nullptr;
    if (cudaMallocManaged(&memory, 3 * sizeof(float)) != cudaSuccess) {
        return 77;
    }
    memory[1] = 5;
    cudaBindTexture(nullptr, values, memory, 2 * sizeof(float));
    fetch_second<<<1, 1>>>(memory + 2);
    cudaThreadSynchronize();
    printf("%g\n", memory[2]);
    return memory[2] == 5 ? 0 : 1;
}
