// Separable maps: a thread marches along z, and keeps the sums of the slices that it is between.

#include "sampling/cuda/tiles.hpp"
#include "sampling/points/separable.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int run = 32;

template <class Filter>
struct column_job {
    Filter filter;
    lattice map;
    view<float> to;
};

/// For the few voxels that a column cannot serve. Out of line, so that it costs the others no registers.
template <class Filter>
__device__ __noinline__ float from_global_memory(const Filter& filter, position p) {
    return filter.anywhere(p);
}

/// `part` counts runs along z, and a block is one run deep.
template <class Filter>
__global__ void __launch_bounds__(256)
    column_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT column_job<Filter> job) {
    constexpr int count = tap_count(Filter::mode);
    const Filter& filter = job.filter;
    index3 i = part.origin + cuda::thread_index();
    i.z *= run;
    __shared__ taps<float, count> along_z[run];
    if (threadIdx.y == 0) {
        along_z[threadIdx.x] = separable_taps(filter, job.map, 2, min(i.z + threadIdx.x, job.to.extent().depth - 1));
    }
    __syncthreads();
    if (!contains(part.extent, cuda::thread_index())) {
        return;
    }
    const auto x = separable_taps(filter, job.map, 0, i.x);
    const auto y = separable_taps(filter, job.map, 1, i.y);
    using sums = std::conditional_t<count == 2, float, channel_values<count>>;
    shared_by_taps<sums, count> slices;
    for (int k = 0; k < run && i.z < job.to.extent().depth; ++k, ++i.z) {
        const taps<float, count> z = along_z[k];
        float value = filter.fill;
        if (!x.outside && !y.outside && !z.outside) {
            slices.advance(z, [&](int slice, sums& sum) {
                sum = weighted_sum(y, false, [&](int row) {
                    if constexpr (count == 2) {
                        return weighted_sum(x, false, [&](int column) { return filter.voxels(column, row, slice); });
                    } else {
                        sums values;
                        each_tap(x, [&](int tap) { values.of[tap] = filter.voxels(x.index[tap], row, slice); });
                        return values;
                    }
                });
            });
            const sums blend = weighted_sum(numbered(z), false, [&](int tap) { return slices[tap]; });
            if constexpr (count == 2) {
                value = blend;
            } else {
                value = weighted_sum(numbered(x), false, [&](int tap) { return blend.of[tap]; });
            }
            value = is_nan(value) ? from_global_memory(filter, job.map.at(i)) : value;
        }
        __stcs(&job.to[i], value);
    }
}

} // namespace

template <class Filter>
bool resample_in_columns(const Filter& filter, const lattice& map, view<float> to, const stream& in) {
    // Only a column that advances by a slice or less can keep any.
    const extent3 size = to.extent();
    if (!is_separable(map, filter.input) || map.step[2].on[2] < 0 || map.step[2].on[2] > one_voxel ||
        !is_worth_tiles(size, {run, 8, 8})) {
        return false;
    }
    cuda::launch(column_kernel<Filter>, {filter, map, to}, {size.width, size.height, divide_up(size.depth, run)},
                 dim3{run, 8}, in.native_handle());
    return true;
}

template bool resample_in_columns(const linear_filter&, const lattice&, view<float>, const stream&);
template bool resample_in_columns(const cubic_filter&, const lattice&, view<float>, const stream&);

} // namespace texspan::volume::detail
