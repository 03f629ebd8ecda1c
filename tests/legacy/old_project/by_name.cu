// Sets variables by name and ignores the statuses, then reads them back as variables.
#include <stdio.h>

__constant__ float scale;
static __device__ float bias[2];
namespace solver {
__constant__ float step;
}

int main(int, char** names) {
    const float values[] = {2, 3, 5};
    cudaMemcpyToSymbol("scale", values, sizeof(float));
    cudaMemcpyToSymbol("bias", values + 1, sizeof(float), sizeof(float));
    cudaMemcpyToSymbol(names[1], values + 2, sizeof(float));
    float back[3] = {};
    cudaMemcpyFromSymbol(back, scale, sizeof(float));
    cudaMemcpyFromSymbol(back + 1, bias, sizeof(float), sizeof(float));
    cudaMemcpyFromSymbol(back + 2, solver::step, sizeof(float));
    printf("%g %g %g\n", back[0], back[1], back[2]);
}
