// The adjoint of the linear filter. A block's terms are summed in shared memory, which leaves a fifth of the atomic
// additions to global memory. There a 64-bit addition would be a loop of compare-and-swap, so each sum is two words.

#include "sampling/cuda/cells.hpp"
#include "sampling/general/scatter.hpp"
#include "sampling/kernels.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int run_length = 4;
/// With two words each, four blocks fit on a multiprocessor.
constexpr int most_sums = 6000;

struct scatter_job : cell_job {
    scatter_sums sums;
};

template <int Axes>
__device__ __forceinline__ void add_run(const scatter_job& job, const own_run& own, unsigned item,
                                        const linear_cell<Axes> (&cells)[run_length]) {
    __shared__ unsigned lower_words[most_sums];
    __shared__ unsigned upper_words[most_sums];
    __shared__ int low[3];
    __shared__ int high[3];
    const general_job& general = job.general;
    const int thread = static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
    const int threads = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
    if (thread == 0) {
        for (int a = 0; a < 3; ++a) {
            low[a] = a < Axes ? INT_MAX : 0;
            high[a] = 0;
        }
    }
    __syncthreads();

    const auto channels = static_cast<unsigned>(general.channels);
    const std::int64_t plane = general.first_item * channels + own.plane;
    float values[run_length];
    for (int k = 0; k < run_length; ++k) {
        const std::byte* sample = general.samples.at(item, own.plane % channels, own.first) + k * job.samples_apart;
        values[k] = k < own.count ? __ldcs(reinterpret_cast<const float*>(sample)) : 0;
    }
    const power_of_two<float> scale{job.sums.exponent(plane)};
    for (int k = 0; k < run_length; ++k) {
        values[k] = cells[k].is_outside() ? 0 : values[k];
    }
#pragma unroll
    for (int a = 0; a < Axes; ++a) {
        unsigned least = INT_MAX;
        int most = 0;
#pragma unroll
        for (int k = 0; k < run_length; ++k) {
            for (const int index : cells[k].taps_on(a).index) {
                least = values[k] == 0 ? least : min(least, static_cast<unsigned>(index));
                most = values[k] == 0 ? most : max(most, index);
            }
        }
        atomicMin(low + a, static_cast<int>(least));
        atomicMax(high + a, most);
    }
    __syncthreads();
    if (low[0] > high[0]) {
        return;
    }

    const auto length = [&](int a) { return high[a] - low[a] + 1; };
    const bool fits = std::int64_t{length(0)} * length(1) * length(2) <= most_sums;
    const int row = length(0);
    const int slice = fits ? row * length(1) : 0;
    const int count = slice * length(2);
    for (int n = thread; n < count; n += threads) {
        lower_words[n] = 0;
        upper_words[n] = 0;
    }
    __syncthreads();

#pragma unroll
    for (int k = 0; k < run_length; ++k) {
        const linear_cell<Axes>& near = cells[k];
        if (values[k] == 0) {
            continue;
        }
        if (!is_finite(values[k]) || !fits) {
            spread(job.sums, general.input, plane, values[k], near.taps_on(0), near.taps_on(1), near.taps_on(2));
            continue;
        }
        const auto along = [&](int a) {
            taps<float, 2> axis = near.taps_on(a);
            for (int tap = 0; tap < 2; ++tap) {
                axis.weight[tap] = axis.index[tap] < 0 ? 0 : axis.weight[tap];
                axis.index[tap] = (axis.index[tap] - low[a]) * (a == 0 ? 1 : a == 1 ? row : slice);
            }
            return axis;
        };
        const float scaled = scale.times(values[k]);
        for_each_tap(along(0), along(1), along(2), [&](int x, int y, int z, float weight) {
            if (const auto term = static_cast<std::uint64_t>(to_integer(weight * scaled)); term != 0) {
                const auto lower = static_cast<unsigned>(term);
                const unsigned carry = atomicAdd(lower_words + (x + y + z), lower) > ~lower ? 1 : 0;
                atomicAdd(upper_words + (x + y + z), static_cast<unsigned>(term >> 32) + carry);
            }
        });
    }
    __syncthreads();

    const int (&size)[3] = general.input.size;
    std::int64_t* sums = job.sums.sums + ((plane * size[2] + low[2]) * size[1] + low[1]) * size[0] + low[0];
    const std::int64_t next_slice = std::int64_t{size[0]} * size[1];
    for (int n = thread; n < slice; n += threads) {
        std::int64_t* to = sums + std::int64_t{n / row} * size[0] + n % row;
        for (int z = n; z < count; z += slice, to += next_slice) {
            if (const std::uint64_t sum = std::uint64_t{upper_words[z]} << 32 | lower_words[z]; sum != 0) {
                add_atomically(to, static_cast<std::int64_t>(sum));
            }
        }
    }
}

/// Channels follow one another, so that scattered points find their sums in the L2 cache.
template <int Axes>
struct scattering {
    static constexpr int blocks = 4;
    static constexpr bool by_channel = true;

    template <class Places>
    __device__ __forceinline__ static void run(const scatter_job& job, const own_run& own, unsigned item,
                                               const Places& places) {
        typename Places::coordinates listed[run_length];
        for (int k = 0; k < run_length; ++k) {
            listed[k] = places.load(k < own.count ? k : 0);
        }
        linear_cell<Axes> cells[run_length];
#pragma unroll
        for (int k = 0; k < run_length; ++k) {
            cells[k] = {job, places, listed[k], k < own.count ? k : 0};
        }
        add_run(job, own, item, cells);
    }
};

template <int Axes, bool Listed>
constexpr auto scatter_kernel = cell_kernel < scattering<Axes>,
               Listed ? Axes : 0, scatter_job > ;

} // namespace

bool scatter_on_gpu(const general_job& job, const scatter_sums& sums, const stream& in) {
    const std::int64_t planes = job.items * job.channels;
    // A block takes 16 x 8 x 8 voxels of a volume, or 32 x 32 of an image.
    const auto made = cell_job_of(job, {job.box.extent, run_length}, planes, 0, job.box.extent.depth > 1 ? 16 : 32, 8);
    if (!made || job.samples.type != scalar::float32) {
        return false;
    }
    const bool is_listed = static_cast<bool>(job.places.map.points.values);
    launch_cells(job.axes == 2 ? (is_listed ? scatter_kernel<2, true> : scatter_kernel<2, false>)
                               : (is_listed ? scatter_kernel<3, true> : scatter_kernel<3, false>),
                 scatter_job{*made, sums}, planes, in);
    return true;
}

} // namespace texspan::volume::detail
