// The cubic filter from shared memory. A voxel's 64 loads would each meet the same conflicts of banks, so a tile's
// voxels are first sorted by the bank of their first tap, and each lane of a warp takes those of one bank.

#include "sampling/cuda/tiles.hpp"

#include <cuda_pipeline_primitives.h>

namespace texspan::volume::detail {
namespace {

constexpr int side = 16;
constexpr int threads = 512;
constexpr int banks = 32;
/// A lane copies one voxel of each row.
constexpr int widest = 32;
constexpr int pitch = 35;
constexpr int longest = 64;
/// A bank's share of a tile is 128 voxels.
constexpr int queue_length = 160;

/// What one warp works out for its block.
struct tile_plan {
    position first;
    tile_box box;
    std::byte* out;
    /// Whether all of the tile is in the output, and in the zone of folding.
    bool is_whole;
    bool is_read;
};

struct queues {
    tile_plan plan;
    int lengths[banks];
    std::uint16_t voxels[queue_length][banks];
    const float* columns[widest];
    std::int64_t row_offsets[longest];
    std::int64_t slice_offsets[longest];
};

struct cubic_job {
    cubic_filter filter;
    lattice map;
    tile_reach reach;
    view<float> to;
    int slice;
    /// Where the taps are the endless ones, each folded into the window by itself.
    zone folding;
    address beyond[3];
};

__device__ tile_plan plan_tile(const cubic_job& job, index3 corner) {
    const position first = job.map.at(corner);
    const tile_box box = job.reach.box_from(first, 4);
    bool is_read = true;
    for (int a = 0; a < 3; ++a) {
        is_read = is_read && box.origin[a] + box.extent[a] > job.folding.low[a] / 256 &&
                  box.origin[a] < job.folding.high[a] / 256;
    }
    return {first, box, reinterpret_cast<std::byte*>(&job.to[corner]),
            contains(job.to.extent(), corner + index3{side - 1, side - 1, side - 1}) &&
                job.folding.holds(first.moved(job.reach.low, 1)) && job.folding.holds(first.moved(job.reach.high, 1)),
            is_read};
}

class cubic_tile {
public:
    __device__ cubic_tile(const cubic_job& job, const tile_plan& plan, const float* voxels)
        : job_(job), voxels_(voxels), first_(plan.first), out_(plan.out),
          skipped_(offset_at(plan.box.origin[0] + 1, plan.box.origin[1] + 1, plan.box.origin[2] + 1)) {}

    __device__ static index3 index_of(unsigned voxel) {
        return {voxel % side, voxel / side % side, voxel / (side * side)};
    }

    __device__ position position_of(unsigned voxel) const {
        return lattice{first_, {job_.map.step[0], job_.map.step[1], job_.map.step[2]}}.at(index_of(voxel));
    }

    __device__ int first_tap(const position& p) const {
        return static_cast<int>(offset_at(cell_of(p.on[0]).index, cell_of(p.on[1]).index, cell_of(p.on[2]).index) -
                                skipped_);
    }

    __device__ void store(unsigned voxel, float value) const {
        *reinterpret_cast<float*>(out_ + offset_of(index_of(voxel), job_.to.strides())) = value;
    }

    /// Returns whether the value is a number.
    __device__ __forceinline__ bool sample(unsigned voxel) const {
        const position p = position_of(voxel);
        const float* first = voxels_ + first_tap(p);
        const float value = blended_within<filter_mode::cubic>(
            cell_of(p.on[0]).fraction, cell_of(p.on[1]).fraction, cell_of(p.on[2]).fraction,
            [&](int x, int y, int z) { return first[z * job_.slice + y * pitch + x]; });
        store(voxel, value);
        return !is_nan(value);
    }

private:
    /// Unsigned, since only differences of these are small.
    __device__ unsigned offset_at(int x, int y, int z) const {
        return static_cast<unsigned>(z) * job_.slice + static_cast<unsigned>(y) * pitch + x;
    }

    const cubic_job& job_;
    const float* voxels_;
    position first_;
    std::byte* out_;
    unsigned skipped_;
};

__global__ void __launch_bounds__(threads, 2) cubic_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT cubic_job job) {
    extern __shared__ __align__(16) std::byte memory[];
    auto& sorted = *reinterpret_cast<queues*>(memory);
    auto* voxels = reinterpret_cast<float*>(memory + sizeof(queues));
    const cubic_filter& filter = job.filter;
    const int lane = static_cast<int>(threadIdx.x) % banks;
    const int warp = static_cast<int>(threadIdx.x) / banks;

    if (threadIdx.x < longest) {
        const tile_plan plan = plan_tile(job, tile_origin(part, side, side, side));
        const auto folded = [&](int a) {
            const int i = plan.box.origin[a] + static_cast<int>(threadIdx.x);
            return filter.input.local(a, addressed(i, filter.input.size[a], job.beyond[a]));
        };
        sorted.row_offsets[threadIdx.x] = std::int64_t{folded(1)} * filter.voxels.row;
        sorted.slice_offsets[threadIdx.x] = folded(2) * filter.voxels.slice;
        if (warp == 0) {
            sorted.columns[lane] = filter.voxels.first + folded(0);
            sorted.lengths[lane] = 0;
        }
        if (threadIdx.x == 0) {
            sorted.plan = plan;
        }
    }
    __syncthreads();
    const tile_box box = sorted.plan.box;
    if (sorted.plan.is_read && lane < box.extent[0]) {
        for (int z = warp; z < box.extent[2]; z += threads / banks) {
            const float* from = sorted.columns[lane] + sorted.slice_offsets[z];
            const int to = z * job.slice + lane;
#pragma unroll 4
            for (int y = 0; y < box.extent[1]; ++y) {
                __pipeline_memcpy_async(voxels + (to + y * pitch), from + sorted.row_offsets[y], sizeof(float));
            }
        }
    }
    __pipeline_commit();

    const cubic_tile tile{job, sorted.plan, voxels};
    // A bit for each of this thread's voxels that found its queue full.
    unsigned unqueued = 0;
    const auto enqueue = [&](unsigned k, const position& p) {
        const int bank = tile.first_tap(p) & (banks - 1);
        const int place = atomicAdd(&sorted.lengths[bank], 1);
        if (place < queue_length) {
            sorted.voxels[place][bank] = static_cast<std::uint16_t>(k * threads + threadIdx.x);
        } else {
            unqueued |= 1U << k;
        }
    };
    constexpr unsigned share = side * side * side / threads;
    bool numbers = true;
    position p = tile.position_of(threadIdx.x);
    if (sorted.plan.is_whole) {
#pragma unroll
        for (unsigned k = 0; k < share; ++k, p = p.moved(job.map.step[2], side / share)) {
            enqueue(k, p);
        }
    } else {
#pragma unroll 1
        for (unsigned k = 0; k < share; ++k, p = p.moved(job.map.step[2], side / share)) {
            const unsigned voxel = k * threads + threadIdx.x;
            if (!contains(job.to.extent(), tile_origin(part, side, side, side) + cubic_tile::index_of(voxel))) {
                continue;
            }
            if (job.folding.holds(p)) {
                enqueue(k, p);
            } else {
                const bool is_filled = filter.is_filled(p);
                tile.store(voxel, is_filled ? filter.fill : NAN);
                numbers = numbers && is_filled;
            }
        }
    }
    __pipeline_wait_prior(0);
    __syncthreads();

    const int queued = min(sorted.lengths[lane], queue_length);
#pragma unroll 1
    for (int place = warp; place < queued || unqueued != 0; place += threads / banks) {
        unsigned voxel = 0;
        if (place < queued) {
            voxel = sorted.voxels[place][lane];
        } else {
            voxel = (__ffs(static_cast<int>(unqueued)) - 1) * threads + threadIdx.x;
            unqueued &= unqueued - 1;
        }
        numbers = tile.sample(voxel) && numbers;
    }
    if (__syncthreads_and(numbers) == 0) {
        redo_nans<side>(job, tile_origin(part, side, side, side));
    }
}

} // namespace

bool resample_in_tiles(const cubic_filter& filter, const lattice& map, view<float> to, const stream& in) {
    constexpr extent3 tile{side, side, side};
    if (!is_worth_tiles(to.extent(), tile)) {
        return false;
    }
    cubic_job job{filter, map, {map, tile}, to, 0, {}, {}};
    if (job.reach.longest(0, 4) > widest || job.reach.longest(1, 4) > longest || job.reach.longest(2, 4) > longest) {
        return false;
    }
    const window& input = filter.input;
    for (int a = 0; a < 3; ++a) {
        const address mode = input.mode[a];
        const bool folds = mode == address::wrap || mode == address::mirror || mode == address::inside;
        job.beyond[a] = folds ? continuation(mode, filter_mode::cubic) : address::clamp;
        job.folding.low[a] = folds ? input.reached.low[a] : 256 * (input.origin[a] + 1);
        job.folding.high[a] = folds ? input.reached.high[a] : 256 * (input.origin[a] + input.extent[a] - 2);
    }
    job.slice = static_cast<int>(job.reach.longest(1, 4)) * pitch;
    const std::int64_t shared_bytes = std::int64_t{sizeof(queues)} + job.reach.longest(2, 4) * job.slice * 4;
    return launch_tiles(cubic_kernel, job, to.extent(), tile, threads, shared_bytes, in);
}

} // namespace texspan::volume::detail
