// Only compiled: the names and headers that must still get along with the restored ones.
#include <GL/gl.h>
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_gl_interop.h>
#include <cufft.h>
#include <thrust/device_vector.h>

#include <any>
#include <bitset>

texture<float, 2> image;

struct material {
    GLuint texture;
    int surface;
    int clockRate; // NOLINT(readability-identifier-naming)
};

namespace scene {
class texture {};
} // namespace scene

// Programs brought their own when CUDA dropped these.
__device__ float saturate(float x) {
    return fminf(fmaxf(x, 0), 1);
}

__host__ __device__ int float2int(double x) {
    return static_cast<int>(x);
}

template <class T>
__device__ char mulhi(T, T) {
    return 0;
}

__device__ void syncthreads() {}

cufftResult cufftSetCompatibilityMode(cufftHandle, cufftCompatibility) {
    return CUFFT_SUCCESS;
}

int on_the_host() {
    return float2int(1.0f) + cufftSetCompatibilityMode(0, CUFFT_COMPATIBILITY_DEFAULT);
}

void select(GLuint texture, const material& with) {
    const int surface = with.surface;
    glBindTexture(GL_TEXTURE_2D, surface ? texture : with.texture);
}

__global__ void shade(float* out, __half2* pairs) {
    const auto warp = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
    const float texture = saturate(tex2D(image, 0, 0));
    *out = warp.any(texture > 0) ? texture : 0;
    *pairs = __shfl_xor(*pairs, 1);
    static_assert(sizeof mulhi(3, 4) == 1);
    syncthreads();
}

bool draw(thrust::device_vector<float>& out, std::bitset<3> flags) {
    shade<<<1, 32>>>(thrust::raw_pointer_cast(out.data()), nullptr);
    return flags.any() && std::any(scene::texture{}).has_value();
}
