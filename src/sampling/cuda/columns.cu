// Separable maps. A warp takes 32 voxels along x and 32 along z. It first makes the sums within each slice that those
// read, and keeps them in shared memory.

#include "sampling/cuda/tiles.hpp"
#include "sampling/points/separable.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int lanes = 32;
constexpr int rows = 8;
/// The slices that are loaded at once.
constexpr int together = 6;

template <class Filter>
struct column_job {
    Filter filter;
    lattice map;
    view<float> to;
    /// The room for one warp's sums.
    int columns;
    int slices;
};

/// The voxels on one axis that a warp's taps read, which may wrap around the window.
struct read_range {
    int first;
    int count;
    int held;

    /// Makes the taps' indices count from `first`.
    template <int Count>
    __device__ read_range(taps<float, Count>& axis, int window_length) : held(window_length) {
        const int known = __shfl_sync(~0U, axis.index[0], 0);
        int least = INT_MAX;
        int most = INT_MIN;
        for (int& i : axis.index) {
            i += i - known > held / 2 ? -held : known - i > held / 2 ? held : 0;
            least = min(least, i);
            most = max(most, i);
        }
        for (int apart = lanes / 2; apart > 0; apart /= 2) {
            least = min(least, __shfl_xor_sync(~0U, least, apart));
            most = max(most, __shfl_xor_sync(~0U, most, apart));
        }
        for (int& i : axis.index) {
            i -= least;
        }
        first = least;
        count = most - least + 1;
    }

    __device__ int operator[](int k) const {
        return first + k + (first + k < 0 ? held : first + k >= held ? -held : 0);
    }
};

/// The indices count bytes of a warp's sums.
template <int Count>
struct alignas(16) slice_taps {
    int index[Count];
    float weight[Count];

    __device__ static constexpr int count() { return Count; }
};

/// For a column in which a value came out NaN, or with `all` for one that has none yet. Out of line and last, so that
/// it costs the others no registers.
template <class Filter>
__device__ __noinline__ void redo_column(const column_job<Filter>& job, index3 i, int length, bool all) {
    for (; length > 0; --length, ++i.z) {
        if (all || is_nan(job.to[i])) {
            job.to[i] = job.filter.anywhere(job.map.at(i));
        }
    }
}

template <class Filter>
__global__ void __launch_bounds__(lanes* rows, 4)
    column_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT column_job<Filter> job) {
    constexpr int count = tap_count(Filter::mode);
    // The linear filter sums along x and y within a slice. The cubic one takes x last, and so keeps the input's
    // columns.
    constexpr bool x_first = count == 2;
    extern __shared__ __align__(16) float all_sums[];
    __shared__ slice_taps<count> all_taps[rows][lanes];
    static_assert((lanes + 4) % together == 0 && count <= 4);
    __shared__ const float* slice_starts[rows][lanes + 4];
    const Filter& filter = job.filter;
    const int lane = static_cast<int>(threadIdx.x) % lanes;
    const int row = static_cast<int>(threadIdx.x) / lanes;
    const extent3 size = job.to.extent();
    const index3 i = tile_origin(part, lanes, rows, lanes) + index3{lane, row};
    if (i.y >= size.height) {
        return;
    }
    auto x = separable_taps(filter, job.map, 0, min(i.x, size.width - 1));
    const auto y = separable_taps(filter, job.map, 1, i.y);
    auto z = separable_taps(filter, job.map, 2, min(i.z + lane, size.depth - 1));
    const unsigned filled = __ballot_sync(~0U, z.outside) | (x.outside || y.outside ? ~0U : 0);
    const read_range slices{z, filter.input.held[2]};
    const int pitch = x_first ? lanes : job.columns;
    float* sums = all_sums + row * job.slices * pitch;
    each_tap(z, [&](int tap) {
        all_taps[row][lane].index[tap] = z.index[tap] * pitch * int{sizeof(float)};
        all_taps[row][lane].weight[tap] = z.weight[tap];
    });

    bool fits = slices.count <= job.slices;
    for (int k = lane; fits && k < slices.count; k += lanes) {
        slice_starts[row][k] = filter.voxels.at(0, 0, slices[k]);
    }
    __syncwarp();
    const auto sum_slices = [&](int column, const auto& sum_within) {
#pragma unroll 1
        for (int first = 0; first < slices.count; first += together) {
            // A store to shared memory between them would make each slice wait for the one before.
            float held[together];
#pragma unroll
            for (int k = 0; k < together; ++k) {
                held[k] = sum_within(slice_starts[row][min(first + k, slices.count - 1)]);
            }
#pragma unroll
            for (int k = 0; k < together; ++k) {
                sums[(first + k) * pitch + column] = held[k];
            }
        }
    };
    if constexpr (x_first) {
        if (fits) {
            sum_slices(lane, [&](const float* slice) {
                return weighted_sum(y, false, [&](int j) {
                    return weighted_sum(x, false,
                                        [&](int column) { return __ldg(slice + (j * filter.voxels.row + column)); });
                });
            });
        }
    } else {
        const read_range columns{x, filter.input.held[0]};
        fits = fits && columns.count <= job.columns;
        for (int k = lane; fits && k < columns.count; k += lanes) {
            sum_slices(k, [&, column = columns[k]](const float* slice) {
                return weighted_sum(y, false, [&](int j) { return __ldg(slice + (j * filter.voxels.row + column)); });
            });
        }
    }
    __syncwarp();
    if (i.x >= size.width) {
        return;
    }

    const int length = static_cast<int>(min(size.depth - i.z, std::int64_t{lanes}));
    bool numbers = true;
    auto* const first = reinterpret_cast<std::byte*>(&job.to[i]);
    std::byte* out = first;
    const auto value_at = [&](int k) {
        const slice_taps<count> along_z = all_taps[row][k];
        const auto in_column = [&](int column) {
            return weighted_sum(along_z, false, [&](int offset) {
                return *reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(sums + column) + offset);
            });
        };
        return x_first ? in_column(lane) : weighted_sum(x, false, in_column);
    };
    constexpr int group = x_first ? 8 : 2;
#pragma unroll 1
    for (int k = 0; k < (fits ? length : 0); k += group) {
        float values[group];
#pragma unroll
        for (int n = 0; n < group; ++n) {
            values[n] = value_at(k + n);
            numbers &= !is_nan(values[n]);
        }
#pragma unroll
        for (int n = 0; n < group; ++n, out += job.to.strides().z.count()) {
            if (k + n < length) {
                __stcs(reinterpret_cast<float*>(out), values[n]);
            }
        }
    }
    for (unsigned left = filled & ~0U >> (lanes - length); left != 0; left &= left - 1) {
        *reinterpret_cast<float*>(first + (__ffs(static_cast<int>(left)) - 1) * job.to.strides().z.count()) =
            filter.fill;
    }
    if (!numbers || !fits) {
        redo_column(job, i, length, !fits);
    }
}

} // namespace

template <class Filter>
bool resample_in_columns(const Filter& filter, const lattice& map, view<float> to, const stream& in) {
    constexpr extent3 tile{lanes, rows, lanes};
    constexpr int count = tap_count(Filter::mode);
    // Only a column that advances by a slice or less shares any.
    if (!is_separable(map, filter.input) || std::abs(map.step[2].on[2]) > one_voxel ||
        !is_worth_tiles(to.extent(), {lanes, rows, rows}) ||
        std::int64_t{filter.input.held[1]} * filter.voxels.row + filter.input.held[0] > INT32_MAX) {
        return false;
    }
    const tile_reach reach{map, tile};
    const std::int64_t columns = count == 2 ? lanes : reach.longest(0, count);
    const std::int64_t slices = round_up(reach.longest(2, count), together);
    return launch_tiles(column_kernel<Filter>, {filter, map, to, static_cast<int>(columns), static_cast<int>(slices)},
                        to.extent(), tile, lanes * rows, rows * slices * columns * std::int64_t{sizeof(float)}, in);
}

template bool resample_in_columns(const linear_filter&, const lattice&, view<float>, const stream&);
template bool resample_in_columns(const cubic_filter&, const lattice&, view<float>, const stream&);

} // namespace texspan::volume::detail
