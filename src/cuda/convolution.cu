#include "core/texture/convolution.hpp"
#include "cuda/kernels.hpp"

namespace texspan::cuda {
namespace {

constexpr int radius_of(filter_mode spline) {
    return detail::prefilter_radius(spline, false);
}

/// A block of the spline's kernel writes this many texels along x, and along the filter's axis.
constexpr int tile_width = 128;
constexpr int tile_length = 32;
/// With the columns that a pass along x reads on each side, in whole warps.
__host__ __device__ constexpr int wide_block(int radius) {
    return (tile_width + 2 * radius + 31) / 32 * 32;
}

/// The filter runs along y of these views.
struct spline_job {
    view<const float> from;
    view<float> to;
    address beyond;
    float border;
    cudaSurfaceObject_t surface;
    float weights[radius_of(filter_mode::quintic) + 1];
};

template <class Real>
__global__ void any_radius_kernel(box3 part, const TEXSPAN_GRID_CONSTANT detail::convolution<Real> job) {
    if (contains(part.extent, thread_index())) {
        job.to[part.origin + thread_index()] = job.at(part.origin + thread_index());
    }
}

template <int Radius>
__device__ __forceinline__ float spline_sum(const spline_job& job, const float* center) {
    float sum = 0;
#pragma unroll
    for (int distance = Radius; distance > 0; --distance) {
        sum = fmaf(job.weights[distance], center[-distance] + center[distance], sum);
    }
    return fmaf(job.weights[0], center[0], sum);
}

/// Each thread holds a column of the tile in registers, so memory is read about once. `part` counts threads along x,
/// and tiles along y.
template <int Radius, bool ThenAlongX, bool ToArray>
__global__ void __launch_bounds__(ThenAlongX ? wide_block(Radius) : tile_width)
    spline_kernel(box3 part, const spline_job job) {
    // An array's sectors span two rows, so there a warp takes 16 texels of each of two.
    constexpr int fold = ToArray ? 2 : 1;
    constexpr int rows = tile_length + 2 * Radius;
    __shared__ std::int64_t row_offset[rows];
    const extent3 size = job.from.extent();
    const index3 corner{(part.origin.x / blockDim.x + blockIdx.x) * (tile_width / fold),
                        (part.origin.y + blockIdx.y) * tile_length,
                        (part.origin.z + blockIdx.z) * fold + threadIdx.x / 16 % fold};
    const int lane = static_cast<int>(threadIdx.x);
    if (lane < rows) {
        row_offset[lane] =
            detail::addressed(corner.y + lane - Radius, size.height, job.beyond) * job.from.strides().y.count();
    }
    __syncthreads();

    const std::int64_t x = ThenAlongX ? detail::addressed(corner.x + lane - Radius, size.width, job.beyond)
                                      : corner.x + static_cast<std::int64_t>(lane / (16 * fold) * 16) + lane % 16;
    const bool has_column = x >= 0 && x < size.width && lane < tile_width + 2 * Radius && corner.z < size.depth;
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
            const bool exists = has_column && corner.y + k >= Radius && corner.y + k - Radius < size.height;
            column[k] = exists ? __ldg(reinterpret_cast<const float*>(first + row_offset[k])) : job.border;
        }
    }
    const int length = static_cast<int>(min(std::int64_t{tile_length}, size.height - corner.y));
    if constexpr (!ThenAlongX) {
        if (!has_column) {
            return;
        }
        auto* to = reinterpret_cast<std::byte*>(&job.to[{x, corner.y, corner.z}]);
        const auto probe = static_cast<int>(detail::addressed<std::int64_t>(
            detail::first_probe(size.height, Radius) - corner.y, detail::probe_spacing(Radius), address::wrap));
#pragma unroll
        for (int k = 0; k < tile_length; ++k, to += job.to.strides().y.count()) {
            const float sum = spline_sum<Radius>(job, column + k + Radius);
            if (ToArray && k < length) {
                surf3Dwrite(sum, job.surface, static_cast<int>(x * sizeof(float)), static_cast<int>(corner.z),
                            static_cast<int>(corner.y) + k);
            }
            if (k < length && (!ToArray || k % detail::probe_spacing(Radius) == probe)) {
                *reinterpret_cast<float*>(to) = sum;
            }
        }
    } else {
        __shared__ __align__(16) float tile[tile_length][wide_block(Radius)];
#pragma unroll
        for (int k = 0; k < tile_length; ++k) {
            const float sum = spline_sum<Radius>(job, column + k + Radius);
            tile[k][lane] = has_column ? sum : job.border;
        }
        __syncthreads();
        // A warp takes a row, and each of its threads four texels.
        const int start = lane % warpSize * 4;
        for (int k = lane / warpSize; k < length; k += wide_block(Radius) / warpSize) {
            float row[(4 + 2 * Radius + 3) / 4 * 4];
#pragma unroll
            for (int i = 0; i < 4 + 2 * Radius; i += 4) {
                const float4 four = *reinterpret_cast<const float4*>(&tile[k][start + i]);
                row[i] = four.x;
                row[i + 1] = four.y;
                row[i + 2] = four.z;
                row[i + 3] = four.w;
            }
            const float* center = row + Radius;
            const float sums[4]{spline_sum<Radius>(job, center), spline_sum<Radius>(job, center + 1),
                                spline_sum<Radius>(job, center + 2), spline_sum<Radius>(job, center + 3)};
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

template <int Radius>
void launch_tiles(const detail::convolution<float>& job, cudaStream_t stream) {
    const auto along = static_cast<axis>(job.axis);
    spline_job tiled{job.from.transposed(axis::y, along),
                     job.to.transposed(axis::y, along),
                     job.beyond,
                     job.border,
                     job.surface,
                     {}};
    std::copy_n(job.weights, Radius + 1, tiled.weights);
    const extent3 size = tiled.to.extent();
    const unsigned threads = job.then_along_x ? wide_block(Radius) : tile_width;
    const int fold = job.surface != 0 ? 2 : 1;
    const extent3 work{detail::divide_up(size.width, tile_width / fold) * threads,
                       detail::divide_up(size.height, tile_length), detail::divide_up(size.depth, fold)};
    const auto kernel = job.then_along_x   ? spline_kernel<Radius, true, false>
                        : job.surface != 0 ? spline_kernel<Radius, false, Radius == detail::cubic_radius>
                                           : spline_kernel<Radius, false, false>;
    launch(kernel, tiled, work, dim3{threads}, stream);
}

} // namespace

void convolve(const detail::any_convolution& any, cudaStream_t stream) {
    std::visit(
        [stream]<class Real>(const detail::convolution<Real>* job) {
            if constexpr (std::is_same_v<Real, float>) {
                if (job->is_spline_sized() && job->axis != 0) {
                    using enum filter_mode;
                    (job->radius == radius_of(quadratic) ? launch_tiles<radius_of(quadratic)>
                     : job->radius == radius_of(cubic)   ? launch_tiles<radius_of(cubic)>
                     : job->radius == radius_of(quartic) ? launch_tiles<radius_of(quartic)>
                                                         : launch_tiles<radius_of(quintic)>)(*job, stream);
                    return;
                }
            }
            launch(any_radius_kernel<Real>, *job, job->to.extent(), block_for(job->to.extent(), 256, 32), stream);
        },
        any.job);
}

} // namespace texspan::cuda
