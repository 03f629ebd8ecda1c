#pragma once

// A block takes a tile of the output, and keeps the box of the input that it touches in shared memory.

#include "cuda/kernels.hpp"
#include "sampling/kernels.hpp"

namespace texspan::volume::detail {

/// A box of voxels of the endless input.
struct tile_box {
    int origin[3];
    int extent[3];
};

/// The positions of a tile's voxels, from that of its first.
struct tile_reach {
    position low{};
    position high{};

    tile_reach(const lattice& map, extent3 tile) {
        for (int a = 0; a < 3; ++a) {
            for (int b = 0; b < 3; ++b) {
                const std::int64_t across = map.step[b].on[a] * (tile[b] - 1);
                (across < 0 ? low : high).on[a] += across;
            }
        }
    }

    /// The most voxels on one axis that a filter touches for any tile.
    std::int64_t longest(int a, int taps) const { return ((high.on[a] - low.on[a]) >> fraction_bits) + 1 + taps; }

    __device__ tile_box box_from(const position& first, int taps) const {
        tile_box box;
        for (int a = 0; a < 3; ++a) {
            const auto lowest = static_cast<int>((first.on[a] + low.on[a]) >> fraction_bits);
            box.origin[a] = lowest - (taps - 1) / 2;
            box.extent[a] = static_cast<int>((first.on[a] + high.on[a]) >> fraction_bits) - lowest + taps;
        }
        return box;
    }
};

/// The part of the window that clamping takes the box to.
__device__ inline tile_box clamped_to(const window& input, tile_box box) {
    for (int a = 0; a < 3; ++a) {
        const int last = input.clamped(a, box.origin[a] + box.extent[a] - 1);
        box.origin[a] = input.clamped(a, box.origin[a]);
        box.extent[a] = last - box.origin[a] + 1;
    }
    return box;
}

/// The first output voxel of this block's tile.
__device__ inline index3 tile_origin(const box3& part, int width, int height, int depth) {
    return {(part.origin.x / blockDim.x + blockIdx.x) * width, (part.origin.y + blockIdx.y) * height,
            (part.origin.z + blockIdx.z) * depth};
}

/// Whether the window's offsets fit 32 bits, and so take half the instructions.
inline bool has_small_offsets(const window& input, const memory_voxels<float>& voxels) {
    return input.extent[2] * voxels.slice + std::int64_t{input.extent[1]} * voxels.row + input.extent[0] < UINT32_MAX;
}

/// Whether tiles fill an output well enough to pay for their boxes.
inline bool is_worth_tiles(extent3 output, extent3 tile) {
    return output.count() >= 1 << 15 && output.width >= tile.width && output.height >= tile.height &&
           output.depth >= tile.depth;
}

/// More would leave a multiprocessor of an H100 only one block.
constexpr std::int64_t ample_shared_bytes = 112 << 10;

/// Launches a block for each tile. Returns false, having done nothing, if the GPU has too little shared memory.
template <class Job>
bool launch_tiles(void (*kernel)(box3, Job), const Job& job, extent3 output, extent3 tile, unsigned threads,
                  std::int64_t shared_bytes, const stream& in, std::int64_t limit = ample_shared_bytes) {
    // The most that any of the kernels declares for itself.
    constexpr int static_bytes = 12 << 10;
    int most = 0;
    cuda::check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, in.device().ordinal()),
                "cudaDeviceGetAttribute");
    most = static_cast<int>(std::min<std::int64_t>(most - static_bytes, limit));
    if (shared_bytes > most) {
        return false;
    }
    cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
                "cudaFuncSetAttribute");
    const extent3 work{divide_up(output.width, tile.width) * threads, divide_up(output.height, tile.height),
                       divide_up(output.depth, tile.depth)};
    cuda::launch(reinterpret_cast<const void*>(kernel), &job, work, dim3{threads}, in.native_handle(),
                 static_cast<std::size_t>(shared_bytes));
    return true;
}

/// A tile leaves NaN where it cannot serve, or a tap of weight zero may have brought one, and then its whole block
/// calls this. It is out of line and comes last, since a call inside the loops would spill their registers.
template <int Side, class Job>
__device__ __noinline__ void redo_nans(const Job& job, index3 corner) {
    for (unsigned voxel = threadIdx.x; voxel < Side * Side * Side; voxel += blockDim.x) {
        const index3 i = corner + index3{voxel % Side, voxel / Side % Side, voxel / (Side * Side)};
        if (contains(job.to.extent(), i) && is_nan(job.to[i])) {
            job.to[i] = job.filter.anywhere(job.map.at(i));
        }
    }
}

// Each of these returns false, having done nothing, if it does not suit the map or the memory.

bool resample_in_tiles(const linear_filter& filter, const lattice& map, view<float> to, const stream& in);
bool resample_in_tiles(const cubic_filter& filter, const lattice& map, view<float> to, const stream& in);
template <class Filter>
bool resample_in_columns(const Filter& filter, const lattice& map, view<float> to, const stream& in);
bool resample_at_points(const cubic_filter& filter, const chain& map, index3 origin, view<float> to, const stream& in);

} // namespace texspan::volume::detail
