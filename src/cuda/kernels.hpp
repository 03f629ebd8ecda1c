#pragma once

// The back end's own work on the GPU. The stream's context is current.

#include "core/backend.hpp"
#include "cuda/context.hpp"

#include <algorithm>
#include <bit>

namespace texspan::cuda {

/// With no stream, by the blocking calls.
void copy_by_runtime(const detail::transfer& job, std::optional<cudaStream_t> stream);
void copy_by_kernel(detail::transfer job, cudaStream_t stream);
/// Moves 16 bytes a thread to or from an array, if the layouts allow it; else does nothing and returns false.
bool copy_wide(const detail::transfer& job, cudaStream_t stream);
void convolve(const detail::any_convolution& job, cudaStream_t stream);
void reduce(const detail::reduction& job, cudaStream_t stream);

/// A block of up to `threads` that is at most `widest` along x, unless the other axes are too short to fill it.
inline dim3 block_for(extent3 extent, unsigned threads, unsigned widest, unsigned tallest = 1024) {
    const auto fit = [](std::int64_t length, unsigned room) {
        return std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(length, room)));
    };
    dim3 block;
    block.x = fit(extent.width, widest);
    block.y = fit(extent.height, std::min(threads / block.x, tallest));
    block.z = fit(extent.depth, std::min(threads / (block.x * block.y), 64U));
    block.y = fit(extent.height, threads / (block.x * block.z));
    block.x = fit(extent.width, threads / (block.y * block.z));
    return block;
}

/// Launches `kernel(box3 part, Argument argument)` with a thread for each index, in as many grids as that takes.
void launch(const void* kernel, const void* argument, extent3 extent, dim3 block, cudaStream_t stream,
            std::size_t shared_bytes = 0);

#if defined(__CUDACC__)
// CUDA 12 compiles for GPUs that lack it, and CMake's default is one of them.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define TEXSPAN_GRID_CONSTANT
#else
#define TEXSPAN_GRID_CONSTANT __grid_constant__
#endif

/// This thread's index within its launch's part.
__device__ inline index3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
}

template <class Argument>
void launch(void (*kernel)(box3, Argument), const Argument& argument, extent3 extent, dim3 block, cudaStream_t stream) {
    launch(reinterpret_cast<const void*>(kernel), &argument, extent, block, stream);
}
#endif

} // namespace texspan::cuda
