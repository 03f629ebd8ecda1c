// Splines from shared memory. A voxel's loads would each meet the same conflicts of banks, so a tile's
// voxels are first sorted by the bank of their first tap, and each lane of a warp takes those of one bank.

#include "sampling/cuda/tiles.hpp"
#include "sampling/points/separable.hpp"

#include <cuda_pipeline_primitives.h>

namespace texspan::volume::detail {
namespace {

constexpr int side = 16;
constexpr int banks = 32;
/// A lane copies one voxel of each row.
constexpr int widest = 32;
constexpr int pitch = 35;
constexpr int longest = 64;
/// A bank's share of a tile is 128 voxels.
constexpr int queue_length = 160;

/// The voxels on one axis that the points of a cell may read.
template <filter_mode Spline>
constexpr int reach_of = (tap_count(Spline) + 1) / 2 * 2;

/// A wide spline's box leaves no room for a second block, so one block has all the threads.
template <filter_mode Spline>
constexpr int threads_of = reach_of<Spline> > 4 ? 1024 : 512;

/// What one warp works out for its block.
struct tile_plan {
    position first;
    tile_box box;
    std::byte* out;
    /// Whether all of the tile is in the output, and in the zone of folding.
    bool is_whole;
    bool is_read;
    /// Whether a mode may mirror some of its points. The box is then around their images.
    bool is_mirrored;
};

struct queues {
    tile_plan plan;
    int lengths[banks];
    std::uint16_t voxels[queue_length][banks];
    const float* columns[widest];
    std::int64_t row_offsets[longest];
    std::int64_t slice_offsets[longest];
};

template <filter_mode Spline>
struct spline_job {
    spline_filter<Spline> filter;
    lattice map;
    tile_reach reach;
    view<float> to;
    int slice;
    /// Where the taps are the endless ones, each folded into the window by itself.
    zone folding;
    address beyond[3];
    /// The axes on which the mode mirrors a point first, and a tile can hold only one of its turns.
    bool mirrors[3];
};

/// The first and the last cell of the mirror images of all points between two.
__device__ void mirror_range(cell<float> low, cell<float> high, int size, address mode, int& first, int& last) {
    const auto from = move_point(low, size, mode);
    const auto to = move_point(high, size, mode);
    const int lower_turn = mode == address::reflect ? -1 : 0;
    first = from.pace < 0 && to.pace > 0 ? lower_turn : min(from.at.index, to.at.index);
    last = from.pace > 0 && to.pace < 0 ? size - 1 : max(from.at.index, to.at.index);
}

template <bool MayMirror, filter_mode Spline>
__device__ tile_plan plan_tile(const spline_job<Spline>& job, index3 corner) {
    const window& input = job.filter.input;
    const position first = job.map.at(corner);
    const position low = first.moved(job.reach.low, 1);
    const position high = first.moved(job.reach.high, 1);
    tile_plan plan{first,
                   job.reach.box_from(first, reach_of<Spline>),
                   reinterpret_cast<std::byte*>(&job.to[corner]),
                   contains(job.to.extent(), corner + index3{side - 1, side - 1, side - 1}) && job.folding.holds(low) &&
                       job.folding.holds(high),
                   true,
                   false};
    for (int a = 0; a < 3; ++a) {
        int& origin = plan.box.origin[a];
        int& extent = plan.box.extent[a];
        plan.is_read = plan.is_read && origin + extent > job.folding.low[a] / 256 && origin < job.folding.high[a] / 256;
        if (MayMirror && job.mirrors[a] && (low.on[a] < 0 || cell_of(high.on[a]).index >= input.size[a] - 1)) {
            int last = 0;
            mirror_range(cell_of(low.on[a]), cell_of(high.on[a]), input.size[a], input.mode[a], origin, last);
            extent = last - origin + reach_of<Spline>;
            origin -= reach_of<Spline> / 2 - 1;
            plan.is_mirrored = true;
        }
    }
    return plan;
}

template <filter_mode Spline, bool MayMirror>
class spline_tile {
public:
    __device__ spline_tile(const spline_job<Spline>& job, const tile_plan& plan, const float* voxels)
        : job_(job), voxels_(voxels), first_(plan.first), out_(plan.out),
          skipped_(offset_at(plan.box.origin[0], plan.box.origin[1], plan.box.origin[2])),
          is_mirrored_(plan.is_mirrored) {}

    __device__ static index3 index_of(unsigned voxel) {
        return {voxel % side, voxel / side % side, voxel / (side * side)};
    }

    __device__ position position_of(unsigned voxel) const {
        return lattice{first_, {job_.map.step[0], job_.map.step[1], job_.map.step[2]}}.at(index_of(voxel));
    }

    __device__ int first_tap(const position& p) const { return first_tap(taps_at(p)); }

    __device__ void store(unsigned voxel, float value) const {
        *reinterpret_cast<float*>(out_ + offset_of(index_of(voxel), job_.to.strides())) = value;
    }

    /// Returns whether the value is a number.
    __device__ __forceinline__ bool sample(unsigned voxel) const {
        const three_axes near = taps_at(position_of(voxel));
        const float* first = voxels_ + first_tap(near);
        const float value = gather_taps(numbered(near.on[1]), numbered(near.on[2]), numbered(near.on[0]), false,
                                        [&](int y, int z, int x) { return first[z * job_.slice + y * pitch + x]; });
        store(voxel, value);
        return !is_nan(value);
    }

private:
    struct three_axes {
        taps<float, tap_count(Spline)> on[3];
    };

    __device__ __forceinline__ three_axes taps_at(const position& p) const {
        cell<float> at[3]{cell_of(p.on[0]), cell_of(p.on[1]), cell_of(p.on[2])};
        if (MayMirror && is_mirrored_) {
            const window& input = job_.filter.input;
#pragma unroll
            for (int a = 0; a < 3; ++a) {
                if (job_.mirrors[a] && static_cast<unsigned>(at[a].index) >= static_cast<unsigned>(input.size[a] - 1)) {
                    at[a] = move_point(at[a], input.size[a], input.mode[a]).at;
                }
            }
        }
        return {{endless_taps<Spline>(at[0]), endless_taps<Spline>(at[1]), endless_taps<Spline>(at[2])}};
    }

    __device__ int first_tap(const three_axes& near) const {
        return static_cast<int>(offset_at(near.on[0].index[0], near.on[1].index[0], near.on[2].index[0]) - skipped_);
    }

    /// Unsigned, since only differences of these are small.
    __device__ unsigned offset_at(int x, int y, int z) const {
        return static_cast<unsigned>(z) * job_.slice + static_cast<unsigned>(y) * pitch + x;
    }

    const spline_job<Spline>& job_;
    const float* voxels_;
    position first_;
    std::byte* out_;
    unsigned skipped_;
    bool is_mirrored_;
};

template <filter_mode Spline, bool MayMirror>
__global__ void __launch_bounds__(threads_of<Spline>, 1024 / threads_of<Spline>)
    spline_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT spline_job<Spline> job) {
    constexpr int threads = threads_of<Spline>;
    extern __shared__ __align__(16) std::byte memory[];
    auto& sorted = *reinterpret_cast<queues*>(memory);
    auto* voxels = reinterpret_cast<float*>(memory + sizeof(queues));
    const spline_filter<Spline>& filter = job.filter;
    const int lane = static_cast<int>(threadIdx.x) % banks;
    const int warp = static_cast<int>(threadIdx.x) / banks;

    if (threadIdx.x < longest) {
        const tile_plan plan = plan_tile<MayMirror>(job, tile_origin(part, side, side, side));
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

    const spline_tile<Spline, MayMirror> tile{job, sorted.plan, voxels};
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
            if (!contains(job.to.extent(), tile_origin(part, side, side, side) + tile.index_of(voxel))) {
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

template <filter_mode Spline>
bool launch_splines(const spline_filter<Spline>& filter, const lattice& map, view<float> to, const stream& in) {
    constexpr extent3 tile{side, side, side};
    constexpr int reach = reach_of<Spline>;
    if (!is_worth_tiles(to.extent(), tile)) {
        return false;
    }
    spline_job<Spline> job{filter, map, {map, tile}, to, 0, {}, {}, {}};
    const auto length = [&](int a) { return job.reach.longest(a, reach); };
    if (length(0) > widest || length(1) > longest || length(2) > longest) {
        return false;
    }
    const window& input = filter.input;
    for (int a = 0; a < 3; ++a) {
        const address mode = input.mode[a];
        const address beyond = continuation(mode, Spline);
        job.beyond[a] = beyond == address::border ? address::clamp : beyond;
        job.mirrors[a] = (mode == address::reflect || mode == address::center_mirror) && input.size[a] > length(a);
        if (mode == address::wrap || mode == address::mirror || mode == address::inside || job.mirrors[a]) {
            job.folding.low[a] = input.reached.low[a];
            job.folding.high[a] = input.reached.high[a];
        } else if (suits_textures(mode)) {
            job.folding.low[a] = 256 * (input.origin[a] + reach / 2 - 1);
            job.folding.high[a] = 256 * (input.origin[a] + input.extent[a] - reach / 2);
        } else {
            job.folding.high[a] = 256 * (input.size[a] - 1);
        }
    }
    job.slice = static_cast<int>(length(1)) * pitch;
    const std::int64_t shared_bytes = std::int64_t{sizeof(queues)} + length(2) * job.slice * 4;
    // Only with the cubic filter's few taps does the code for mirrors cost a noticeable share.
    const auto kernel = std::ranges::count(job.mirrors, true) > 0 ? spline_kernel<Spline, true>
                                                                  : spline_kernel<Spline, Spline != filter_mode::cubic>;
    return launch_tiles(kernel, job, to.extent(), tile, threads_of<Spline>, shared_bytes, in,
                        ample_shared_bytes * threads_of<Spline> / 512);
}

} // namespace

bool resample_in_tiles(const cubic_filter& filter, const lattice& map, view<float> to, const stream& in) {
    return launch_splines(filter, map, to, in);
}

bool resample_spline_on_gpu(filter_mode spline, const window& input, const memory_voxels<float>& coefficients,
                            float fill, const lattice& map, view<float> to, const stream& in) {
    using enum filter_mode;
    const cuda::context_scope scope{in.device().ordinal(), in.native_handle()};
    switch (spline) {
    case quadratic: return launch_splines<quadratic>({input, coefficients, fill}, map, to, in);
    case quartic: return launch_splines<quartic>({input, coefficients, fill}, map, to, in);
    default: return launch_splines<quintic>({input, coefficients, fill}, map, to, in);
    }
}

} // namespace texspan::volume::detail
