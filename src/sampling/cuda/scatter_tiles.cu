// The adjoint of the linear filter. A tile's terms are summed in shared memory, which leaves a fifth of the atomic
// additions to global memory. There a 64-bit addition would be a loop of compare-and-swap, so each sum is two words.

#include "sampling/cuda/tiles.hpp"
#include "sampling/general/scatter.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int width = 16;
constexpr int height = 8;
constexpr int depth = 8;
constexpr int threads = 256;

struct scatter_job {
    window input;
    lattice map;
    tile_reach reach;
    view<const float> samples;
    scatter_sums sums;
    std::int64_t plane;
};

__device__ __noinline__ void spread_to_global_memory(const scatter_job& job, position p, float value) {
    const auto along = [&](int a) { return job.input.taps_at<filter_mode::linear>(a, cell_of(p.on[a])); };
    if (!along(0).outside && !along(1).outside && !along(2).outside) {
        spread(job.sums, job.input, job.plane, value, along(0), along(1), along(2));
    }
}

__global__ void __launch_bounds__(threads)
    scatter_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT scatter_job job) {
    extern __shared__ unsigned lower_words[];
    const window& input = job.input;
    const index3 corner = tile_origin(part, width, height, depth);
    const tile_box box = clamped_to(input, job.reach.box_from(job.map.at(corner), 2));
    const int row = box.extent[0];
    const int slice = row * box.extent[1];
    const int cells = slice * box.extent[2];
    unsigned* upper_words = lower_words + cells;

    constexpr int run = width * height * depth / threads;
    const index3 first = corner + index3{threadIdx.x % width, threadIdx.x / width % height,
                                         std::int64_t{threadIdx.x / (width * height)} * run};
    float values[run];
    for (int k = 0; k < run; ++k) {
        const index3 i = first + index3{0, 0, k};
        values[k] = contains(job.samples.extent(), i) ? __ldcs(&job.samples[i]) : 0;
    }
    const power_of_two<float> scale{job.sums.exponent(job.plane)};
    for (int n = static_cast<int>(threadIdx.x); n < 2 * cells; n += threads) {
        lower_words[n] = 0;
    }
    __syncthreads();

    position p = job.map.at(first);
#pragma unroll
    for (int k = 0; k < run; ++k, p = p.moved(job.map.step[2], 1)) {
        if (values[k] == 0 || !input.reached.holds(p)) {
            continue;
        }
        if (!input.clamping.holds(p) || !is_finite(values[k])) {
            spread_to_global_memory(job, p, values[k]);
            continue;
        }
        const auto along = [&](int a) {
            const cell<float> at = input.clamped_cell(a, p);
            return endless_taps<filter_mode::linear, float>({at.index - box.origin[a], at.fraction});
        };
        const float scaled = scale.times(values[k]);
        for_each_tap(along(0), along(1), along(2), [&](int x, int y, int z, float weight) {
            if (const auto term = static_cast<std::uint64_t>(to_integer(weight * scaled)); term != 0) {
                const int n = z * slice + y * row + x;
                const auto lower = static_cast<unsigned>(term);
                const unsigned carry = atomicAdd(lower_words + n, lower) > ~lower ? 1 : 0;
                atomicAdd(upper_words + n, static_cast<unsigned>(term >> 32) + carry);
            }
        });
    }
    __syncthreads();

    std::int64_t* sums = job.sums.sums +
                         ((job.plane * input.size[2] + box.origin[2]) * input.size[1] + box.origin[1]) * input.size[0] +
                         box.origin[0];
    const std::int64_t next_slice = std::int64_t{input.size[0]} * input.size[1];
    for (int n = static_cast<int>(threadIdx.x); n < slice; n += threads) {
        std::int64_t* to = sums + std::int64_t{n / row} * input.size[0] + n % row;
        for (int z = n; z < cells; z += slice, to += next_slice) {
            if (const std::uint64_t sum = std::uint64_t{upper_words[z]} << 32 | lower_words[z]; sum != 0) {
                add_atomically(to, static_cast<std::int64_t>(sum));
            }
        }
    }
}

} // namespace

bool scatter_on_gpu(const window& input, const lattice& map, view<const float> samples, const scatter_sums& sums,
                    std::int64_t plane, const stream& in) {
    constexpr extent3 tile{width, height, depth};
    if (!is_worth_tiles(samples.extent(), tile)) {
        return false;
    }
    const scatter_job job{input, map, {map, tile}, samples, sums, plane};
    std::int64_t shared_bytes = sizeof(std::int64_t);
    for (int a = 0; a < 3; ++a) {
        shared_bytes *= std::min<std::int64_t>(job.reach.longest(a, 2), 1 << 16);
    }
    const cuda::context_scope scope{in.device().ordinal(), in.native_handle()};
    return launch_tiles(scatter_kernel, job, samples.extent(), tile, threads, shared_bytes, in);
}

} // namespace texspan::volume::detail
