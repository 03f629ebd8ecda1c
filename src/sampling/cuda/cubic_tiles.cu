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

struct queues {
    int lengths[banks];
    std::uint16_t voxels[queue_length][banks];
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

class cubic_tile {
public:
    __device__ cubic_tile(const cubic_job& job, index3 corner, const float* voxels)
        : job_(job), voxels_(voxels), first_(job.map.at(corner)), box_(job.reach.box_from(first_, 4)),
          out_(reinterpret_cast<std::byte*>(&job.to[corner])) {
        skipped_ = offset_at(box_.origin[0] + 1, box_.origin[1] + 1, box_.origin[2] + 1);
    }

    __device__ const tile_box& box() const { return box_; }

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

    __device__ __forceinline__ void sample(unsigned voxel) const {
        const position p = position_of(voxel);
        const float* first = voxels_ + first_tap(p);
        const float value = blended_within<filter_mode::cubic>(
            cell_of(p.on[0]).fraction, cell_of(p.on[1]).fraction, cell_of(p.on[2]).fraction,
            [&](int x, int y, int z) { return first[z * job_.slice + y * pitch + x]; });
        store(voxel, is_nan(value) ? from_global_memory(job_.filter, position_of(voxel)) : value);
    }

private:
    /// Unsigned, since only differences of these are small.
    __device__ unsigned offset_at(int x, int y, int z) const {
        return static_cast<unsigned>(z) * job_.slice + static_cast<unsigned>(y) * pitch + x;
    }

    const cubic_job& job_;
    const float* voxels_;
    position first_;
    tile_box box_;
    std::byte* out_;
    unsigned skipped_;
};

__global__ void __launch_bounds__(threads, 2) cubic_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT cubic_job job) {
    extern __shared__ __align__(16) std::byte memory[];
    auto& sorted = *reinterpret_cast<queues*>(memory);
    auto* voxels = reinterpret_cast<float*>(memory + sizeof(queues));
    const cubic_filter& filter = job.filter;
    const index3 corner = tile_origin(part, side, side, side);
    const cubic_tile tile{job, corner, voxels};
    const tile_box& box = tile.box();
    const int lane = static_cast<int>(threadIdx.x) % banks;
    const int warp = static_cast<int>(threadIdx.x) / banks;

    const auto folded = [&](int a, int k) {
        return filter.input.local(a, addressed(box.origin[a] + k, filter.input.size[a], job.beyond[a]));
    };
    if (threadIdx.x < longest) {
        sorted.row_offsets[threadIdx.x] = std::int64_t{folded(1, static_cast<int>(threadIdx.x))} * filter.voxels.row;
        sorted.slice_offsets[threadIdx.x] = folded(2, static_cast<int>(threadIdx.x)) * filter.voxels.slice;
        sorted.lengths[lane] = 0;
    }
    __syncthreads();
    bool is_read = lane < box.extent[0];
    for (int a = 0; a < 3; ++a) {
        is_read = is_read && box.origin[a] + box.extent[a] > job.folding.low[a] / 256 &&
                  box.origin[a] < job.folding.high[a] / 256;
    }
    if (is_read) {
        const float* column = filter.voxels.first + folded(0, lane);
        for (int z = warp; z < box.extent[2]; z += threads / banks) {
            const float* from = column + sorted.slice_offsets[z];
            float* to = voxels + z * job.slice + lane;
#pragma unroll 4
            for (int y = 0; y < box.extent[1]; ++y) {
                __pipeline_memcpy_async(to + y * pitch, from + sorted.row_offsets[y], sizeof(float));
            }
        }
    }
    __pipeline_commit();

    // A bit for each of this thread's voxels that found its queue full.
    unsigned unqueued = 0;
    const extent3 size = job.to.extent();
    position p = tile.position_of(threadIdx.x);
#pragma unroll 1
    for (unsigned voxel = threadIdx.x; voxel < side * side * side;
         voxel += threads, p = p.moved(job.map.step[2], threads / (side * side))) {
        if (!contains(size, corner + cubic_tile::index_of(voxel))) {
            continue;
        }
        if (!job.folding.holds(p)) {
            tile.store(voxel, filter.is_filled(p) ? filter.fill : from_global_memory(filter, p));
            continue;
        }
        const int bank = tile.first_tap(p) & (banks - 1);
        const int place = atomicAdd(&sorted.lengths[bank], 1);
        if (place < queue_length) {
            sorted.voxels[place][bank] = static_cast<std::uint16_t>(voxel);
        } else {
            unqueued |= 1U << (voxel / threads);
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
        tile.sample(voxel);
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
