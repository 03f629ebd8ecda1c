// The argmax of resized scores. A thread takes a few of the input's cells along z, and two output voxels in each, so
// that it knows where in its registers each voxel's slices are.

#include "cuda/kernels.hpp"
#include "sampling/resizing/job.hpp"

#include <cuda_fp16.h>

namespace texspan::volume::detail {
namespace {

constexpr int cells = 4;
constexpr int in_a_cell = 2;
constexpr int slots = cells * in_a_cell;
constexpr int threads = 256;

struct argmax_job : resizing_job {
    int first_cell;
    /// The blocks along z that share the same cells, and those of one item.
    unsigned turns;
    unsigned blocks_deep;
};

// Scores of the common types are read with no look at the type, and with offsets of 32 bits within a slice.

template <class Stored>
struct known_type {
    using real = float;
    using offset = int;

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

    __device__ static Real read(const numbers& scores, const std::byte* score) { return scores.read<Real>(score); }
};

/// For a voxel whose thread met a NaN, which may be from a tap of weight zero.
template <class Real>
__device__ __noinline__ int winner_with_care(const resizing_job& job, std::int64_t item, index3 i) {
    const auto x = job.taps_at(0, i.x);
    const auto y = job.taps_at(1, i.y);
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
        if (const Real score = blend(z, in_slice(z.index[0]), in_slice(z.index[1])); beats(score, best)) {
            best = score;
            winner = channel;
        }
    }
    return winner;
}

/// The position along z of a slice of the box.
__host__ __device__ std::int64_t position_of(const resizing_job& job, std::int64_t slice) {
    return job.map.origin.on[2] + (job.box.origin.z + slice) * job.map.step[2].on[2];
}

/// The slice of the box that is number `n` in a cell, or -1 if there is none.
__device__ int slice_in_cell(const resizing_job& job, int cell, int n) {
    const std::int64_t ahead = cell * one_voxel - position_of(job, 0);
    const std::int64_t step = max(job.map.step[2].on[2], std::int64_t{1});
    const std::int64_t slice = (ahead > 0 ? (ahead + step - 1) / step : 0) + n;
    return slice < job.box.extent.depth && cell_of(position_of(job, slice)).index == cell ? static_cast<int>(slice)
                                                                                          : -1;
}

/// With fewer registers, the loads of one slice would wait for those of the one before.
template <class Type>
__global__ void __launch_bounds__(threads, 2)
    argmax_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT argmax_job job) {
    using real = typename Type::real;
    __shared__ int slice_of_slot[slots];
    __shared__ float fractions[slots];
    __shared__ std::int64_t slice_offsets[cells + 1];
    const index3 i = part.origin + cuda::thread_index();
    const std::int64_t item = i.z / job.blocks_deep;
    const auto block = static_cast<unsigned>(i.z - item * job.blocks_deep);
    const int first_cell = job.first_cell + static_cast<int>(block / job.turns) * cells;
    bool has_voxels = false;
    for (unsigned slot = threadIdx.y * blockDim.x + threadIdx.x; slot < slots; slot += blockDim.x * blockDim.y) {
        const int slice = slice_in_cell(job, first_cell + static_cast<int>(slot / in_a_cell),
                                        static_cast<int>(block % job.turns * in_a_cell + slot % in_a_cell));
        slice_of_slot[slot] = slice;
        fractions[slot] = slice >= 0 ? job.taps_at(2, slice).weight[1] : 0;
        has_voxels = has_voxels || slice >= 0;
        if (slot <= cells) {
            slice_offsets[slot] =
                job.input.clamped(2, first_cell + static_cast<int>(slot)) * job.from.strides.z.count();
        }
    }
    if (__syncthreads_or(has_voxels) == 0 || !contains(part.extent, cuda::thread_index())) {
        return;
    }

    real best[slots];
    int winner[slots]{};
    for (real& score : best) {
        score = -INFINITY;
    }
    const auto x = job.taps_at(0, i.x);
    const auto y = job.taps_at(1, i.y);
    const auto to_column = static_cast<typename Type::offset>((x.index[1] - x.index[0]) * job.from.strides.x.count());
    const auto to_row = static_cast<typename Type::offset>((y.index[1] - y.index[0]) * job.from.strides.y.count());
    const auto mix = [](float share, real first, real second) {
        return fused<real>(share, second, (1 - share) * first);
    };
    const std::byte* plane = job.from.at(item, 0, {x.index[0], y.index[0], 0});
    // The lanes of a warp share out the rows and slices of a later class, which would each come from the device's
    // memory.
    constexpr int classes_ahead = 3;
    const std::int64_t ahead = classes_ahead * job.from.channel_stride + slice_offsets[threadIdx.x % (cells + 1)] +
                               (threadIdx.x % 2 == 0 ? 0 : to_row);
    bool numbers = true;
#pragma unroll 1
    for (int channel = 0; channel < static_cast<int>(job.channels); ++channel, plane += job.from.channel_stride) {
        if (channel + classes_ahead < job.channels) {
            asm volatile("prefetch.global.L2 [%0];" : : "l"(plane + ahead));
        }
        real corners[cells + 1][4];
#pragma unroll
        for (int n = 0; n <= cells; ++n) {
            for (int k = 0; k < 4; ++k) {
                corners[n][k] = Type::read(job.from, plane + slice_offsets[n] + (k / 2 * to_row + k % 2 * to_column));
            }
        }
        real blends[cells + 1];
#pragma unroll
        for (int n = 0; n <= cells; ++n) {
            const real(&at)[4] = corners[n];
            blends[n] = mix(y.weight[1], mix(x.weight[1], at[0], at[1]), mix(x.weight[1], at[2], at[3]));
        }
#pragma unroll
        for (int slot = 0; slot < slots; ++slot) {
            const real score = mix(fractions[slot], blends[slot / in_a_cell], blends[slot / in_a_cell + 1]);
            numbers &= !is_nan(score);
            winner[slot] = score > best[slot] ? channel : winner[slot];
            best[slot] = fmax(score, best[slot]);
        }
    }
    const auto write = [&](int slot, const auto& label_of) {
        if (const index3 voxel{i.x, i.y, slice_of_slot[slot]}; voxel.z >= 0) {
            job.to.store(job.to.at(item, 0, voxel), label_of(voxel));
        }
    };
    if (numbers) {
#pragma unroll
        for (int slot = 0; slot < slots; ++slot) {
            write(slot, [&](index3 /*voxel*/) { return winner[slot]; });
        }
        return;
    }
#pragma unroll 1
    for (int slot = 0; slot < slots; ++slot) {
        write(slot, [&](index3 voxel) { return winner_with_care<real>(job, item, voxel); });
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
    const int first_cell = cell_of(position_of(job, 0)).index;
    const int count = cell_of(position_of(job, depth - 1)).index - first_cell + 1;
    const std::int64_t fullest =
        std::min(depth, divide_up(one_voxel, std::max<std::int64_t>(job.map.step[2].on[2], 1)));
    const auto turns = static_cast<unsigned>(divide_up(fullest, in_a_cell));
    const auto blocks_deep = static_cast<unsigned>(divide_up(count, cells)) * turns;
    cuda::launch(kernel, {job, first_cell, turns, blocks_deep}, {width, rows, blocks_deep * job.items},
                 cuda::block_for({width, rows, 1}, threads, 32), in.native_handle());
}

} // namespace texspan::volume::detail
