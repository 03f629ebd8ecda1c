#pragma once

// The linear filter on float32, for the address modes that do not repeat. A thread finds the cells of a few voxels, and
// then has all their loads in flight together. It calls no function meanwhile, which would spill its registers.

#include "cuda/kernels.hpp"
#include "sampling/general/job.hpp"
#include "sampling/points/separable.hpp"

#include <optional>

namespace texspan::volume::detail {

constexpr int cell_threads = 256;

/// A multiprocessor of Turing holds four blocks at most.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr int most_resident = 4;
#else
constexpr int most_resident = 6;
#endif

/// What an address mode that does not repeat comes to, for the linear filter.
struct axis_rule {
    int last;
    /// From the second voxel on, this many cells lie clear of both edges.
    unsigned interior;
    /// In floats, and in bytes. Zero on an axis of one voxel.
    int stride;
    std::int64_t stride_bytes;
    /// Whether a point beyond the outer centers has their value. Else the border blends in.
    bool clamps;
    /// Whether a point on the first center has no slope.
    bool rests_on_first;
    /// The points from `begin` up to `end` are not outside.
    std::int64_t begin;
    std::int64_t end;
    /// A listed coordinate x is at (x + lead) * scale + shift.
    float lead;
    float scale;
    float shift;
};

struct cell_job {
    general_job general;
    run_layout runs;
    dim3 block;
    /// The blocks along z for one plane. Planes are stacked along z.
    unsigned blocks_deep;
    /// This many bits of a thread's x count channels.
    int channel_bits;
    axis_rule axes[3];
    /// The bytes from one voxel of a run to the next.
    std::int64_t samples_apart;
    std::int64_t points_apart;
};

/// Nothing if the kernels do not suit the job. `widest` and `tallest` bound a block.
std::optional<cell_job> cell_job_of(const general_job& job, const run_layout& runs, std::int64_t planes,
                                    int channel_bits, unsigned widest, unsigned tallest);

template <class Job>
void launch_cells(void (*kernel)(box3, Job), const Job& job, std::int64_t planes, const stream& in) {
    const cuda::context_scope scope{in.device().ordinal(), in.native_handle()};
    const extent3 threads = job.runs.threads;
    cuda::launch(kernel, job,
                 {threads.width << job.channel_bits, threads.height, planes * job.blocks_deep * job.block.z}, job.block,
                 in.native_handle());
}

/// This thread's share of the output.
struct own_run {
    unsigned plane;
    unsigned first_channel;
    index3 thread;
    index3 first;
    int count;

    __device__ explicit own_run(const cell_job& job)
        : plane(blockIdx.z < job.blocks_deep ? 0 : blockIdx.z / job.blocks_deep) {
        const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
        first_channel = x & ((1U << job.channel_bits) - 1);
        const unsigned wanted[3]{x >> job.channel_bits, blockIdx.y * blockDim.y + threadIdx.y,
                                 (blockIdx.z - plane * job.blocks_deep) * blockDim.z + threadIdx.z};
        bool exists = true;
        for (int a = 0; a < 3; ++a) {
            const auto last = static_cast<unsigned>(job.runs.threads[a]) - 1;
            exists &= wanted[a] <= last;
            thread[a] = min(wanted[a], last);
        }
        count = exists ? job.runs.count<unsigned>(thread) : 0;
        first = job.runs.voxel<unsigned>(thread, 0);
    }
};

/// Whether a cell is clear of both edges.
__device__ inline bool is_interior(const axis_rule& rule, int index) {
    return static_cast<unsigned>(index) - 1 < rule.interior;
}

template <int Axes>
__device__ bool put_if_interior(const cell_job& job, const position& p, cell<float> (&cells)[Axes]) {
    bool interior = true;
    for (int a = 0; a < Axes; ++a) {
        cells[a] = cell_of(p.on[a]);
        interior &= is_interior(job.axes[a], cells[a].index);
    }
    return interior;
}

// The places of a run. at() returns false for one that is not finite, and within() for one that is not in the interior.

template <int Axes>
class listed_places {
public:
    using coordinates = vec<float, Axes>;

    __device__ listed_places(const cell_job& job, unsigned item, index3 first)
        : job_(job), points_(job.general.places.map.points.values.at(item, 0, first)), first_(first) {}

    __device__ coordinates load(int k) const {
        const std::byte* x = points_ + k * job_.points_apart;
        coordinates on;
        for (int a = 0; a < Axes; ++a, x += job_.general.places.map.points.values.channel_stride) {
            on[a] = __ldg(reinterpret_cast<const float*>(x));
        }
        return on;
    }

    __device__ bool at(const coordinates& on, int k, position& p) const {
        bool finite = true;
        const auto put = [&](int a, auto x) {
            finite &= fabs(x) < INFINITY;
            const auto limit = static_cast<decltype(x)>(farthest);
            p.on[a] = fixed_point_of(fmax(fmin(x, limit), -limit));
        };
        if (job_.general.places.map.displaces) {
            for (int a = 0; a < Axes; ++a) {
                put(a, on[a] + static_cast<double>(static_cast<int>(first_[a] + k * job_.runs.step[a])));
            }
        } else {
            for (int a = 0; a < Axes; ++a) {
                put(a, in_voxels(a, on[a]));
            }
        }
        return finite;
    }

    __device__ bool within(const coordinates& on, int k, cell<float> (&cells)[Axes]) const {
        if (job_.general.places.map.displaces) {
            position p{};
            const bool finite = at(on, k, p);
            return put_if_interior(job_, p, cells) && finite;
        }
        bool interior = true;
        for (int a = 0; a < Axes; ++a) {
            // From 1 on, a float has no more bits than a fraction. Past 2^23, a float's last bits are its whole part.
            const float x = in_voxels(a, on[a]);
            const float raised = __fadd_rd(x, 0x1p23F);
            cells[a] = {static_cast<int>(__float_as_uint(raised) - 0x4b000000U), x - (raised - 0x1p23F)};
            interior &= is_interior(job_.axes[a], cells[a].index);
        }
        return interior;
    }

private:
    __device__ float in_voxels(int a, float x) const {
        return (x + job_.axes[a].lead) * job_.axes[a].scale + job_.axes[a].shift;
    }

    const cell_job& job_;
    const std::byte* points_;
    index3 first_;
};

struct unlisted_places {
    struct coordinates {};

    __device__ static coordinates load(int /*k*/) { return {}; }
};

struct lattice_places : unlisted_places {
    const cell_job& job;
    position first;
    position step;

    __device__ bool at(coordinates /*none*/, int k, position& p) const {
        p = first.moved(step, k);
        return true;
    }

    template <int Axes>
    __device__ bool within(coordinates /*none*/, int k, cell<float> (&cells)[Axes]) const {
        return put_if_interior(job, first.moved(step, k), cells);
    }
};

/// For a matrix that no lattice can stand for.
struct far_places : unlisted_places {
    const cell_job& job;
    unsigned item;
    index3 thread;

    __device__ bool at(coordinates /*none*/, int k, position& p) const {
        const general_places& places = job.general.places;
        const matrix map = places.matrices.values ? places.matrices.of(item) : places.map.first;
        return job.general.input.locate(map(point_at(job.runs.voxel(thread, k))), p);
    }

    template <int Axes>
    __device__ static bool within(coordinates /*none*/, int /*k*/, cell<float> (& /*cells*/)[Axes]) {
        return false;
    }
};

template <class Work, class Job>
__device__ __noinline__ void run_far(const Job& job, unsigned item) {
    const own_run own{job};
    Work::run(job, own, item, far_places{{}, job, item, own.thread});
}

/// Calls Work::run(job, own run, item, places). A multiprocessor holds `Work::blocks` blocks. The planes are the items,
/// or with `Work::by_channel` their channels. `ListedAxes` is zero for an affine map.
template <class Work, int ListedAxes, class Job>
__global__ void __launch_bounds__(cell_threads, Work::blocks < most_resident ? Work::blocks : most_resident)
    cell_kernel(box3 /*all*/, const TEXSPAN_GRID_CONSTANT Job job) {
    const general_job& general = job.general;
    const own_run own{job};
    const unsigned item = static_cast<unsigned>(general.first_item) +
                          (Work::by_channel ? own.plane / static_cast<unsigned>(general.channels) : own.plane);
    if constexpr (ListedAxes > 0) {
        Work::run(job, own, item, listed_places<ListedAxes>{job, item, own.first});
    } else if (lattice steps = general.places.steps;
               general.places.matrices.values
                   ? make_lattice(general.places.matrices.of(item), general.box.extent, steps)
                   : general.places.on_lattice) {
        const position first = steps.at(own.first);
        steps.origin = {};
        Work::run(job, own, item, lattice_places{{}, job, first, steps.at(job.runs.step)});
    } else {
        run_far<Work>(job, item);
    }
}

template <int Axes>
class linear_cell {
public:
    struct corners {
        float values[1 << Axes];
    };

    linear_cell() = default;

    template <class Places>
    __device__ bool put_within(const Places& places, const typename Places::coordinates& on, int k) {
        return places.within(on, k, at_);
    }

    template <class Places>
    __device__ linear_cell(const cell_job& job, const Places& places, const typename Places::coordinates& on, int k) {
        position p{};
        const bool finite = places.at(on, k, p);
        if (put_if_interior(job, p, at_) && finite) {
            return;
        }
        bool reached = finite;
        for (int a = 0; a < Axes; ++a) {
            const axis_rule& rule = job.axes[a];
            auto& [index, fraction] = at_[a];
            reached &= p.on[a] >= rule.begin && p.on[a] < rule.end;
            if (rule.clamps && (static_cast<unsigned>(index) >= static_cast<unsigned>(rule.last) ||
                                (rule.rests_on_first && index == 0 && fraction == 0))) {
                at_[a] = {min(max(index, 0), rule.last), 0};
                flags_ |= resting(a);
            }
            flags_ |= (index < 0 ? absent(a, 0) : 0) | (index >= rule.last ? absent(a, 1) : 0);
        }
        flags_ = reached ? flags_ : outside;
    }

    __device__ bool is_outside() const { return flags_ == outside; }

    __device__ corners read(const cell_job& job, const std::byte* plane, float fill) const {
        // Unsigned, since the sum may overflow for corners that are not read.
        unsigned lowest = 0;
        for (int a = 0; a < Axes; ++a) {
            lowest += static_cast<unsigned>(at_[a].index) * job.axes[a].stride;
        }
        const float* first = reinterpret_cast<const float*>(plane) + static_cast<int>(lowest);
        corners held;
#pragma unroll
        for (int n = 0; n < 1 << Axes; ++n) {
            const float* corner = first;
            unsigned lacks = 0;
            for (int a = 0; a < Axes; ++a) {
                corner = (n >> a & 1) != 0 ? moved(corner, job.axes[a].stride_bytes) : corner;
                lacks |= absent(a, n >> a & 1);
            }
            held.values[n] = (flags_ & lacks) != 0 ? fill : __ldg(corner);
        }
        return held;
    }

    /// As the core gives them.
    __device__ taps<float, 2> taps_on(int a) const {
        if (a >= Axes) {
            return {{0, -1}, {1, 0}, false, false};
        }
        taps<float, 2> axis = endless_taps<filter_mode::linear>(at_[a]);
        axis.index[1] = (flags_ & absent(a, 1)) != 0 ? -1 : axis.index[1];
        return axis;
    }

    /// The value, or the slope along an axis if that is not -1.
    __device__ float blend(const corners& held, int slope_axis, bool careful) const {
        const auto along = [&](int a) {
            const float pace = (flags_ & resting(a)) != 0 ? 0 : 1;
            return a == slope_axis ? taps<float, 2>{{0, 1}, {-pace, pace}, false, false} : numbered(taps_on(a));
        };
        const auto corner = [&](int x, int y, int z) { return held.values[4 * z + 2 * y + x]; };
        if constexpr (Axes == 2) {
            return gather_taps(along(0), along(1), taps<float, 1>{{0}, {1}, false, false}, careful, corner);
        } else {
            return gather_taps(along(0), along(1), along(2), careful, corner);
        }
    }

private:
    __device__ static const float* moved(const float* voxel, std::int64_t bytes) {
        return reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(voxel) + bytes);
    }

    static constexpr unsigned outside = ~0U;
    __device__ static constexpr unsigned absent(int a, int tap) { return 1U << (2 * a + tap); }
    __device__ static constexpr unsigned resting(int a) { return 1U << (6 + a); }

    cell<float> at_[Axes];
    unsigned flags_ = 0;
};

/// Calls visit(k, cells) for the cells of the voxels from k on, in order: all `Together` at once if they are in the
/// interior, and else one by one.
template <int Axes, int Together, class Places, class Visit>
__device__ __forceinline__ void visit_group(const cell_job& job, const Places& places, int k, int end,
                                            const Visit& visit) {
    typename Places::coordinates listed[Together];
#pragma unroll
    for (int n = 0; n < Together; ++n) {
        listed[n] = places.load(k + n < end ? k + n : k);
    }
    linear_cell<Axes> cells[Together];
    bool interior = k + Together == end;
#pragma unroll
    for (int n = 0; n < Together; ++n) {
        interior &= cells[n].put_within(places, listed[n], k + n);
    }
    // The warp votes so that it never takes both paths.
    if (__all_sync(__activemask(), interior)) {
        visit(k, cells);
        return;
    }
#pragma unroll 1
    for (; k < end; ++k) {
        const linear_cell<Axes> alone[1]{{job, places, places.load(k), k}};
        visit(k, alone);
    }
}

/// A run of listed places is one group.
template <int Axes, int Together, class Places, class Visit>
__device__ __forceinline__ void for_each_cell(const cell_job& job, const Places& places, int count,
                                              const Visit& visit) {
#pragma unroll 1
    for (int k = 0; k < count && (k == 0 || std::is_base_of_v<unlisted_places, Places>); k += Together) {
        visit_group<Axes, Together>(job, places, k, min(k + Together, count), visit);
    }
}

} // namespace texspan::volume::detail
