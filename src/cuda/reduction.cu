#include "core/texture/reduction.hpp"
#include "cuda/kernels.hpp"

namespace texspan::cuda {
namespace {

__global__ void reduce_kernel(box3 part, const detail::reduction job) {
    if (contains(part.extent, thread_index())) {
        detail::reduce_texel(job, part.origin + thread_index());
    }
}

} // namespace

void reduce(const detail::reduction& job, cudaStream_t stream) {
    launch(reduce_kernel, job, job.to_extent, block_for(job.to_extent, 256, 32), stream);
}

} // namespace texspan::cuda
