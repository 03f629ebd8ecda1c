#include "core/texture/reduction.hpp"
#include "cuda/kernels.hpp"

namespace texspan::cuda {
namespace {

/// The table travels with the launch, so that a graph can capture it.
struct reduction_with_table {
    detail::reduction job;
    double light[detail::srgb_codes];
};

__global__ void reduce_kernel(box3 part, const TEXSPAN_GRID_CONSTANT reduction_with_table given) {
    __shared__ double light[detail::srgb_codes];
    detail::reduction job = given.job;
    if (job.light != nullptr) {
        for (unsigned code = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
             code < detail::srgb_codes; code += blockDim.x * blockDim.y * blockDim.z) {
            light[code] = given.light[code];
        }
        __syncthreads();
        job.light = light;
    }
    if (contains(part.extent, thread_index())) {
        detail::reduce_texel(job, part.origin + thread_index());
    }
}

} // namespace

void reduce(const detail::reduction& job, cudaStream_t stream) {
    reduction_with_table given{job, {}};
    if (job.light != nullptr) {
        std::copy_n(job.light, detail::srgb_codes, given.light);
    }
    launch(reduce_kernel, given, job.to_extent, block_for(job.to_extent, 256, 32), stream);
}

} // namespace texspan::cuda
