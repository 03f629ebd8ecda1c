// The argmax of resized scores. A thread takes a short column of voxels along z. For each class it first blends the
// slices that the column lies between, and keeps those in shared memory.

#include "cuda/kernels.hpp"
#include "sampling/resizing/job.hpp"

#include <cuda_fp16.h>

namespace texspan::volume::detail {
namespace {

constexpr int height = 8;
constexpr int threads = 256;
/// Two for each voxel, rounded up to those that are loaded at once.
constexpr int most_slices = 18;

// Scores of the common types are read with no look at the type, and with offsets of 32 bits within a slice.

template <class Stored>
struct known_type {
    using real = float;
    using offset = int;
    /// The slices that are loaded at once: those of a column that doubles the depth.
    static constexpr int together = 6;

    __device__ static float read(const numbers& /*scores*/, const std::byte* score) {
        const Stored stored = __ldg(reinterpret_cast<const Stored*>(score));
        if constexpr (std::is_same_v<Stored, std::uint16_t>) {
            return __uint_as_float(unsigned{stored} << 16);
        } else {
            return stored;
        }
    }
};

template <class Real>
struct any_type {
    using real = Real;
    using offset = std::int64_t;
    static constexpr int together = 1;

    __device__ static Real read(const numbers& scores, const std::byte* score) { return scores.read<Real>(score); }
};

/// For a column in which a score came out NaN, which may be from a tap of weight zero.
template <class Real>
__device__ __noinline__ void redo_with_care(const resizing_job& job, std::int64_t item, index3 i, int count) {
    const auto x = job.taps_at(0, i.x);
    const auto y = job.taps_at(1, i.y);
    for (; count > 0; --count, ++i.z) {
        const auto z = job.taps_at(2, i.z);
        Real best = -INFINITY;
        int winner = 0;
        for (int channel = 0; channel < job.channels; ++channel) {
            const auto in_slice = [&](int slice) {
                const auto at = [&](int column, int row) {
                    return job.from.read<Real>(job.from.at(item, channel, {x.index[column], y.index[row], slice}));
                };
                return blend(y, blend(x, at(0, 0), at(1, 0)), blend(x, at(0, 1), at(1, 1)));
            };
            const Real score = blend(z, in_slice(z.index[0]), in_slice(z.index[1]));
            if (beats(score, best)) {
                best = score;
                winner = channel;
            }
        }
        job.to.store(job.to.at(item, 0, i), winner);
    }
}

/// A block is one column deep, and items are stacked along z.
template <class Type>
__global__ void __launch_bounds__(threads, Type::together > 1 ? 3 : 2)
    argmax_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT resizing_job job) {
    using real = typename Type::real;
    __shared__ real blends[most_slices * threads];
    __shared__ std::int64_t slice_offsets[most_slices];
    __shared__ cell<float> cells[height];
    const auto columns = static_cast<unsigned>((job.box.extent.depth + height - 1) / height);
    const std::int64_t item = (part.origin.z + blockIdx.z) / columns;
    index3 i = part.origin + cuda::thread_index();
    i.z = (i.z - item * columns) * height;
    const int count = static_cast<int>(min(job.box.extent.depth - i.z, std::int64_t{height}));
    const auto taps_of_voxel = [&](int k) { return job.taps_at(2, i.z + min(k, count - 1)); };

    // Where the column skips slices, each voxel has two of its own.
    const int first_slice = taps_of_voxel(0).index[0];
    const int between = taps_of_voxel(height).index[1] - first_slice + 1;
    const bool skips = between > 2 * height;
    const int slices = skips ? 2 * height : between;
    const int own = static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x);
    for (int n = own; n < most_slices; n += static_cast<int>(blockDim.x * blockDim.y)) {
        const auto z = taps_of_voxel(n / 2);
        const int slice = !skips ? first_slice + min(n, between - 1) : n % 2 == 0 ? z.index[0] : z.index[1];
        slice_offsets[n] = slice * job.from.strides.z.count();
        if (n % 2 == 0 && n / 2 < height) {
            cells[n / 2] = {skips ? n : z.index[0] - first_slice, z.weight[1]};
        }
    }
    blends[slices * threads + own] = 0;
    __syncthreads();
    if (!contains(part.extent, cuda::thread_index())) {
        return;
    }

    int lower[height];
    float fraction[height];
    real best[height];
    int winner[height]{};
#pragma unroll
    for (int k = 0; k < height; ++k) {
        lower[k] = cells[k].index * threads + own;
        fraction[k] = cells[k].fraction;
        best[k] = -INFINITY;
    }
    const auto x = job.taps_at(0, i.x);
    const auto y = job.taps_at(1, i.y);
    const auto to_column = static_cast<typename Type::offset>((x.index[1] - x.index[0]) * job.from.strides.x.count());
    const auto to_row = static_cast<typename Type::offset>((y.index[1] - y.index[0]) * job.from.strides.y.count());
    const auto mix = [](float share, real first, real second) {
        return fused<real>(share, second, (1 - share) * first);
    };
    const std::byte* plane = job.from.at(item, 0, {x.index[0], y.index[0], 0});
    bool numbers = true;
#pragma unroll 1
    for (int channel = 0; channel < static_cast<int>(job.channels); ++channel, plane += job.from.channel_stride) {
#pragma unroll 1
        for (int n = 0; n < slices; n += Type::together) {
            // A store to shared memory between them would make each slice wait for the one before.
            real corners[Type::together][4];
#pragma unroll
            for (int k = 0; k < Type::together; ++k) {
                const std::byte* first = plane + slice_offsets[n + k];
                for (int corner = 0; corner < 4; ++corner) {
                    corners[k][corner] = Type::read(job.from, first + (corner / 2 * to_row + corner % 2 * to_column));
                }
            }
#pragma unroll
            for (int k = 0; k < Type::together; ++k) {
                const real(&at)[4] = corners[k];
                blends[(n + k) * threads + own] =
                    mix(y.weight[1], mix(x.weight[1], at[0], at[1]), mix(x.weight[1], at[2], at[3]));
            }
        }
#pragma unroll
        for (int k = 0; k < height; ++k) {
            const real score = mix(fraction[k], blends[lower[k]], blends[lower[k] + threads]);
            numbers &= !is_nan(score);
            winner[k] = score > best[k] ? channel : winner[k];
            best[k] = fmax(score, best[k]);
        }
    }
    if (!numbers) {
        redo_with_care<real>(job, item, i, count);
        return;
    }
#pragma unroll
    for (int k = 0; k < height; ++k) {
        if (k < count) {
            job.to.store(job.to.at(item, 0, i + index3{0, 0, k}), winner[k]);
        }
    }
}

} // namespace

void argmax_on_gpu(const resizing_job& job, bool in_float64, const stream& in) {
    const cuda::context_scope scope{in.device().ordinal(), in.native_handle()};
    const auto [width, rows, depth] = job.box.extent;
    const strides3 strides = job.from.strides;
    const bool is_small = std::abs(strides.x.count()) + std::abs(strides.y.count()) <= INT32_MAX;
    const auto is = [&](scalar type) { return is_small && job.from.type == type; };
    const auto kernel = in_float64             ? argmax_kernel<any_type<double>>
                        : is(scalar::float32)  ? argmax_kernel<known_type<float>>
                        : is(scalar::float16)  ? argmax_kernel<known_type<__half>>
                        : is(scalar::bfloat16) ? argmax_kernel<known_type<std::uint16_t>>
                                               : argmax_kernel<any_type<float>>;
    cuda::launch(kernel, job, {width, rows, divide_up(depth, height) * job.items},
                 cuda::block_for({width, rows, 1}, threads, 32), in.native_handle());
}

} // namespace texspan::volume::detail
