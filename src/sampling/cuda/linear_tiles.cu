// The linear filter from shared memory. Read from global memory, a turned warp's eight loads each touch many cache
// lines, and the L1 cache takes them one line at a time.

#include "sampling/cuda/tiles.hpp"

#include <cuda_pipeline_primitives.h>

namespace texspan::volume::detail {
namespace {

constexpr int side = 16;
constexpr int threads = side * side;
/// A row of the box is eight copies of 16 bytes, and a thread copies a column of those.
constexpr int pitch = 32;
constexpr int most_rows = threads / (pitch / 4);

struct linear_job {
    linear_filter filter;
    lattice map;
    tile_reach reach;
    view<float> to;
    int slice;
    /// From a step in the input to the step in the output, with no zero in the last column.
    float inverse[3][3];
};

/// Half of a turned tile's box is never read, and copying it would bind the kernel to the L2 cache. This narrows the
/// slices from `begin` to `end` to those that the tile's faces enclose, for the four voxels around (x, y).
__device__ void cull(const linear_job& job, const float (&first)[3], float x, float y, int& begin, int& end) {
    float low = 0;
    auto high = static_cast<float>(end - 1);
    for (const auto& normal : job.inverse) {
        const float margin = 2.55F * fabsf(normal[0]) + 1.05F * (fabsf(normal[1]) + fabsf(normal[2]));
        const float at = normal[0] * (x - first[0]) + normal[1] * (y - first[1]) - normal[2] * first[2];
        const float one = __fdividef(-margin - at, normal[2]);
        const float other = __fdividef(side - 1 + margin - at, normal[2]);
        low = fmaxf(low, fminf(one, other));
        high = fminf(high, fmaxf(one, other));
    }
    begin = __float2int_ru(low);
    end = __float2int_rd(high) + 1;
}

__global__ void __launch_bounds__(threads, 3)
    linear_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT linear_job job) {
    extern __shared__ __align__(16) float tile[];
    const linear_filter& filter = job.filter;
    const window& input = filter.input;
    const index3 corner = tile_origin(part, side, side, side);
    const position first = job.map.at(corner);
    const tile_box touched = job.reach.box_from(first, 2);
    tile_box box = clamped_to(input, touched);
    bool within = true;
    // The upper corner of a clamped cell has no weight, and is read from a margin of zeros.
    int margin[3];
    for (int a = 0; a < 3; ++a) {
        margin[a] = box.extent[a] < touched.extent[a] ? 1 : 0;
        within = within && margin[a] == 0;
    }
    box.extent[0] += box.origin[0] % 4;
    box.origin[0] -= box.origin[0] % 4;

    const int x = static_cast<int>(threadIdx.x) % (pitch / 4) * 4;
    const int y = static_cast<int>(threadIdx.x) / (pitch / 4);
    int begin = 0;
    int end = x < box.extent[0] && y < box.extent[1] ? box.extent[2] : 0;
    // From here on, positions count from the box.
    position start = first;
    float in_box[3];
    for (int a = 0; a < 3; ++a) {
        start.on[a] -= (box.origin[a] + input.origin[a]) * one_voxel;
        in_box[a] = static_cast<float>(zone::coarse(start.on[a])) * 0x1p-8F;
    }
    if (within) {
        cull(job, in_box, static_cast<float>(x) + 1.5F, static_cast<float>(y), begin, end);
    }
    if (begin < end) {
        const float* from = filter.voxels.at(box.origin[0] + x, box.origin[1] + y, box.origin[2] + begin);
        float* to = tile + (begin * job.slice + y * pitch + x);
#pragma unroll 4
        for (int z = begin; z < end; ++z, from += filter.voxels.slice, to += job.slice) {
            __pipeline_memcpy_async(to, from, 16);
        }
    }
    __pipeline_commit();
    if (!within && x < box.extent[0] + margin[0] && y < box.extent[1] + margin[1]) {
        for (int z = end; z < box.extent[2] + margin[2]; ++z) {
            *reinterpret_cast<float4*>(tile + (z * job.slice + y * pitch + x)) = {};
        }
    }

    const int column = static_cast<int>(threadIdx.x) % side;
    const int row = static_cast<int>(threadIdx.x) / side;
    const extent3 size = job.to.extent();
    const bool exists = corner.x + column < size.width && corner.y + row < size.height;
    const int count = !exists ? 0 : static_cast<int>(min(size.depth - corner.z, std::int64_t{side}));
    auto* out = reinterpret_cast<std::byte*>(&job.to[corner + index3{column, row}]);
    const std::int64_t next_slice = job.to.strides().z.count();
    __pipeline_wait_prior(0);
    __syncthreads();

    const auto blend = [&](cell<float> on_x, cell<float> on_y, cell<float> on_z, int skipped) {
        const float* lowest = tile + (on_z.index * job.slice + on_y.index * pitch + on_x.index - skipped);
        return blended_within<filter_mode::linear>(
            on_x.fraction, on_y.fraction, on_z.fraction,
            [&](int i, int j, int layer) { return lowest[layer * job.slice + j * pitch + i]; });
    };
    bool numbers = true;
    if (within && count == side) {
        position p = start.moved(job.map.step[0], column).moved(job.map.step[1], row);
#pragma unroll
        for (int k = 0; k < side; ++k, p = p.moved(job.map.step[2], 1), out += next_slice) {
            const float value = blend(cell_of(p.on[0]), cell_of(p.on[1]), cell_of(p.on[2]), 0);
            numbers = numbers && !is_nan(value);
            __stcs(reinterpret_cast<float*>(out), value);
        }
    } else {
        const int skipped = box.origin[2] * job.slice + box.origin[1] * pitch + box.origin[0];
        const bool all_plain =
            filter.is_plain(first.moved(job.reach.low, 1)) && filter.is_plain(first.moved(job.reach.high, 1));
        position p = first.moved(job.map.step[0], column).moved(job.map.step[1], row);
        const auto clamped = [&] {
            return blend(input.clamped_cell(0, p), input.clamped_cell(1, p), input.clamped_cell(2, p), skipped);
        };
        const auto march = [&](const auto& value_here) {
#pragma unroll 4
            for (int k = 0; k < count; ++k, p = p.moved(job.map.step[2], 1), out += next_slice) {
                const float value = value_here();
                numbers = numbers && !is_nan(value);
                __stcs(reinterpret_cast<float*>(out), value);
            }
        };
        if (all_plain) {
            march(clamped);
        } else {
            march([&] { return filter.is_plain(p) ? clamped() : filter.is_filled(p) ? filter.fill : NAN; });
        }
    }
    if (__syncthreads_and(numbers) == 0) {
        redo_nans<side>(job, corner);
    }
}

/// The distance between the box's slices at which a few warps meet the fewest conflicts of banks. The worst takes twice
/// the time of the best.
int best_slice(const lattice& map, int rows) {
    constexpr int banks = 32;
    constexpr int step = 4;
    int conflicts[banks / step]{};
    for (int warp = 0; warp < 6; ++warp) {
        int in_slice[banks];
        int slices[banks];
        for (int lane = 0; lane < banks; ++lane) {
            const position p = map.at({lane % side, 2 * warp + lane / side, 3L * warp});
            const auto on = [&](int a) { return static_cast<int>((p.on[a] - map.origin.on[a]) >> fraction_bits); };
            in_slice[lane] = on(1) * pitch + on(0);
            slices[lane] = on(2);
        }
        for (int padding = 0; padding < banks; padding += step) {
            int last_in_bank[banks]{};
            int in_bank[banks]{};
            for (int lane = 0; lane < banks; ++lane) {
                const int word = slices[lane] * (rows * pitch + padding) + in_slice[lane];
                const int bank = word & (banks - 1);
                in_bank[bank] += static_cast<int>(in_bank[bank] == 0) | static_cast<int>(last_in_bank[bank] != word);
                last_in_bank[bank] = word;
            }
            conflicts[padding / step] += std::ranges::max(in_bank);
        }
    }
    return rows * pitch + step * static_cast<int>(std::ranges::min_element(conflicts) - conflicts);
}

/// False if the map is so flat that culling in floats would not be safe.
bool invert(const lattice& map, float (&inverse)[3][3]) {
    const auto entry = [&](int row, int column) {
        return static_cast<double>(map.step[column % 3].on[row % 3]) / one_voxel;
    };
    const auto cofactor = [&](int row, int column) {
        return entry(row + 1, column + 1) * entry(row + 2, column + 2) -
               entry(row + 1, column + 2) * entry(row + 2, column + 1);
    };
    const double determinant =
        entry(0, 0) * cofactor(0, 0) + entry(0, 1) * cofactor(0, 1) + entry(0, 2) * cofactor(0, 2);
    for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 3; ++column) {
            if (!(std::abs(cofactor(column, row)) < 1000 * std::abs(determinant))) {
                return false;
            }
            inverse[row][column] = static_cast<float>(cofactor(column, row) / determinant);
        }
        inverse[row][2] = std::abs(inverse[row][2]) < 1e-9F ? 1e-9F : inverse[row][2];
    }
    return true;
}

} // namespace

bool resample_in_tiles(const linear_filter& filter, const lattice& map, view<float> to, const stream& in) {
    constexpr extent3 tile{side, side, side};
    const memory_voxels<float>& voxels = filter.voxels;
    if (!is_worth_tiles(to.extent(), tile) || reinterpret_cast<std::uintptr_t>(voxels.first) % 16 != 0 ||
        (voxels.row | voxels.slice | filter.input.extent[0]) % 4 != 0) {
        return false;
    }
    linear_job job{filter, map, {map, tile}, to, 0, {}};
    // Offsets from the window's corner, in the box's strides, fit an int.
    if (job.reach.longest(0, 2) + 3 > pitch || job.reach.longest(1, 2) > most_rows || job.reach.longest(2, 2) > 64 ||
        filter.input.extent[2] > 1 << 20 || !invert(map, job.inverse)) {
        return false;
    }
    job.slice = best_slice(map, static_cast<int>(job.reach.longest(1, 2)));
    return launch_tiles(linear_kernel, job, to.extent(), tile, threads, job.reach.longest(2, 2) * job.slice * 4, in);
}

} // namespace texspan::volume::detail
