#include "core/texture/convolution.hpp"
#include "cuda/kernels.hpp"

namespace texspan::cuda {
namespace {

using detail::cubic_radius;

/// A block of the spline's kernel writes this many texels along x, and along the filter's axis.
constexpr int tile_width = 128;
constexpr int tile_length = 32;
/// With the columns that a pass along x reads on each side, and in whole warps.
constexpr int wide_tile = tile_width + 2 * cubic_radius;
constexpr int wide_block = 160;

/// The filter runs along y of these views.
struct spline_job {
    view<const float> from;
    view<float> to;
    address beyond;
    float border;
    cudaSurfaceObject_t surface;
    float weights[cubic_radius + 1];
};

template <class Real>
__global__ void any_radius_kernel(box3 part, const TEXSPAN_GRID_CONSTANT detail::convolution<Real> job) {
    if (contains(part.extent, thread_index())) {
        job.to[part.origin + thread_index()] = job.at(part.origin + thread_index());
    }
}

__device__ __forceinline__ float spline_sum(const spline_job& job, const float* center) {
    float sum = 0;
#pragma unroll
    for (int distance = cubic_radius; distance > 0; --distance) {
        sum = fmaf(job.weights[distance], center[-distance] + center[distance], sum);
    }
    return fmaf(job.weights[0], center[0], sum);
}

/// Each thread holds a column of the tile in registers, so memory is read about once. `part` counts threads along x,
/// and tiles along y.
template <bool ThenAlongX, bool ToArray>
__global__ void __launch_bounds__(ThenAlongX ? wide_block : tile_width) spline_kernel(box3 part, const spline_job job) {
    // An array's sectors span two rows, so there a warp takes 16 texels of each of two.
    constexpr int fold = ToArray ? 2 : 1;
    constexpr int rows = tile_length + 2 * cubic_radius;
    __shared__ std::int64_t row_offset[rows];
    const extent3 size = job.from.extent();
    const index3 corner{(part.origin.x / blockDim.x + blockIdx.x) * (tile_width / fold),
                        (part.origin.y + blockIdx.y) * tile_length,
                        (part.origin.z + blockIdx.z) * fold + threadIdx.x / 16 % fold};
    const int lane = static_cast<int>(threadIdx.x);
    if (lane < rows) {
        row_offset[lane] =
            detail::addressed(corner.y + lane - cubic_radius, size.height, job.beyond) * job.from.strides().y.count();
    }
    __syncthreads();

    const std::int64_t x = ThenAlongX ? detail::addressed(corner.x + lane - cubic_radius, size.width, job.beyond)
                                      : corner.x + static_cast<std::int64_t>(lane / (16 * fold) * 16) + lane % 16;
    const bool has_column = x >= 0 && x < size.width && lane < wide_tile && corner.z < size.depth;
    float column[rows];
    const auto* first = reinterpret_cast<const std::byte*>(&job.from[has_column ? index3{x, 0, corner.z} : index3{}]);
    if (has_column && job.beyond != address::border) {
        // Without a test on each, the loads are all in flight together.
#pragma unroll
        for (int k = 0; k < rows; ++k) {
            column[k] = __ldg(reinterpret_cast<const float*>(first + row_offset[k]));
        }
    } else {
#pragma unroll
        for (int k = 0; k < rows; ++k) {
            const bool exists = has_column && corner.y + k >= cubic_radius && corner.y + k - cubic_radius < size.height;
            column[k] = exists ? __ldg(reinterpret_cast<const float*>(first + row_offset[k])) : job.border;
        }
    }
    const int length = static_cast<int>(min(std::int64_t{tile_length}, size.height - corner.y));
    if constexpr (!ThenAlongX) {
        if (!has_column) {
            return;
        }
        auto* to = reinterpret_cast<std::byte*>(&job.to[{x, corner.y, corner.z}]);
        const auto probe =
            static_cast<int>(detail::addressed<std::int64_t>(detail::first_probe(size.height, cubic_radius) - corner.y,
                                                             detail::probe_spacing(cubic_radius), address::wrap));
#pragma unroll
        for (int k = 0; k < tile_length; ++k, to += job.to.strides().y.count()) {
            const float sum = spline_sum(job, column + k + cubic_radius);
            if (ToArray && k < length) {
                surf3Dwrite(sum, job.surface, static_cast<int>(x * sizeof(float)), static_cast<int>(corner.z),
                            static_cast<int>(corner.y) + k);
            }
            if (k < length && (!ToArray || k % detail::probe_spacing(cubic_radius) == probe)) {
                *reinterpret_cast<float*>(to) = sum;
            }
        }
    } else {
        __shared__ __align__(16) float tile[tile_length][wide_block];
#pragma unroll
        for (int k = 0; k < tile_length; ++k) {
            const float sum = spline_sum(job, column + k + cubic_radius);
            tile[k][lane] = has_column ? sum : job.border;
        }
        __syncthreads();
        // A warp takes a row, and each of its threads four texels.
        const int start = lane % warpSize * 4;
        for (int k = lane / warpSize; k < length; k += wide_block / warpSize) {
            float row[4 + 2 * cubic_radius];
#pragma unroll
            for (int i = 0; i < 4 + 2 * cubic_radius; i += 4) {
                const float4 four = *reinterpret_cast<const float4*>(&tile[k][start + i]);
                row[i] = four.x;
                row[i + 1] = four.y;
                row[i + 2] = four.z;
                row[i + 3] = four.w;
            }
            const float* center = row + cubic_radius;
            const float sums[4]{spline_sum(job, center), spline_sum(job, center + 1), spline_sum(job, center + 2),
                                spline_sum(job, center + 3)};
            const index3 at{corner.x + start, corner.y + k, corner.z};
            if (at.x + 4 <= size.width && job.to.strides().x.count() == sizeof(float) &&
                reinterpret_cast<std::uintptr_t>(&job.to[at]) % sizeof(float4) == 0) {
                *reinterpret_cast<float4*>(&job.to[at]) = {sums[0], sums[1], sums[2], sums[3]};
                continue;
            }
#pragma unroll
            for (int i = 0; i < 4; ++i) {
                if (at.x + i < size.width) {
                    job.to[{at.x + i, at.y, at.z}] = sums[i];
                }
            }
        }
    }
}

void launch_tiles(const detail::convolution<float>& job, cudaStream_t stream) {
    const auto along = static_cast<axis>(job.axis);
    spline_job tiled{job.from.transposed(axis::y, along),
                     job.to.transposed(axis::y, along),
                     job.beyond,
                     job.border,
                     job.surface,
                     {}};
    std::copy_n(job.weights, cubic_radius + 1, tiled.weights);
    const extent3 size = tiled.to.extent();
    const unsigned threads = job.then_along_x ? wide_block : tile_width;
    const int fold = job.surface != 0 ? 2 : 1;
    const extent3 work{detail::divide_up(size.width, tile_width / fold) * threads,
                       detail::divide_up(size.height, tile_length), detail::divide_up(size.depth, fold)};
    const auto kernel = job.then_along_x   ? spline_kernel<true, false>
                        : job.surface != 0 ? spline_kernel<false, true>
                                           : spline_kernel<false, false>;
    launch(kernel, tiled, work, dim3{threads}, stream);
}

} // namespace

void convolve(const detail::any_convolution& any, cudaStream_t stream) {
    std::visit(
        [stream]<class Real>(const detail::convolution<Real>* job) {
            if constexpr (std::is_same_v<Real, float>) {
                if (job->radius == cubic_radius && job->axis != 0 && !job->is_lopsided()) {
                    launch_tiles(*job, stream);
                    return;
                }
            }
            launch(any_radius_kernel<Real>, *job, job->to.extent(), block_for(job->to.extent(), 256, 32), stream);
        },
        any.job);
}

} // namespace texspan::cuda
