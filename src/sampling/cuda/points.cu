// The linear and cubic filters at listed points of float32. A thread loads all its points before it reads a voxel, so
// that it waits for memory twice in all.

#include "sampling/cuda/tiles.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int threads = 128;

template <class Filter>
constexpr int run_of = Filter::mode == filter_mode::linear ? 4 : 1;

template <class Filter>
constexpr int margin_of = tap_count(Filter::mode) / 2 - 1;

/// Where the window surrounds `p` by the filter's margin.
template <class Filter>
__device__ __forceinline__ float blended_inside(const Filter& filter, const position& p) {
    const cell<float> at[3]{cell_of(p.on[0]), cell_of(p.on[1]), cell_of(p.on[2])};
    const auto first = [&](int a) { return at[a].index - margin_of<Filter> - filter.input.origin[a]; };
    const auto slice = static_cast<std::uint32_t>(filter.voxels.slice);
    const std::uint32_t corner = first(2) * slice + first(1) * static_cast<std::uint32_t>(filter.voxels.row) + first(0);
    return blended_within<Filter::mode>(at[0].fraction, at[1].fraction, at[2].fraction, [&](int x, int y, int z) {
        return __ldg(filter.voxels.first + (corner + z * slice + y * static_cast<std::uint32_t>(filter.voxels.row)) +
                     x);
    });
}

template <class Filter>
struct points_job {
    Filter filter;
    /// The first coordinates. The others follow, each `apart` bytes on.
    view<const float> points;
    std::int64_t apart;
    matrix to_voxels;
    /// Whether in_floats() stands for it: it is the identity, or takes normalized points.
    bool is_diagonal;
    float lead;
    float scale[3];
    float shift[3];
    view<float> to;

    __device__ float coordinate(const float* first, int a) const {
        return __ldcs(reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(first) + a * apart));
    }

    __device__ float in_floats(const float* first, int a) const {
        return (coordinate(first, a) + lead) * scale[a] + shift[a];
    }

    __device__ point place_of(const float* first) const {
        if (is_diagonal) {
            return {{in_floats(first, 0), in_floats(first, 1), in_floats(first, 2)}};
        }
        return to_voxels({{coordinate(first, 0), coordinate(first, 1), coordinate(first, 2)}});
    }
};

/// Out of line and last, so that it costs the common case no registers.
template <class Filter>
__device__ __noinline__ void sample_anywhere(const points_job<Filter>& job, index3 i) {
    for (const std::int64_t end = min(i.z + run_of<Filter>, job.to.extent().depth); i.z < end; ++i.z) {
        position p{};
        const bool is_finite = job.filter.input.locate(job.place_of(&job.points[i]), p);
        job.to[i] = is_finite ? job.filter.anywhere(p) : job.filter.fill;
    }
}

/// `part` counts runs along z.
template <class Filter>
__global__ void __launch_bounds__(threads, 8)
    points_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT points_job<Filter> job) {
    if (!contains(part.extent, cuda::thread_index())) {
        return;
    }
    constexpr int run = run_of<Filter>;
    index3 i = part.origin + cuda::thread_index();
    i.z *= run;
    bool plain = i.z + run <= job.to.extent().depth;
    const window& input = job.filter.input;
    position places[run];
    const auto locate = [&](const auto& coordinates_at) {
        const auto* first = reinterpret_cast<const std::byte*>(&job.points[i]);
#pragma unroll
        for (int k = 0; k < run; ++k, first += job.points.strides().z.count()) {
            const auto on = coordinates_at(reinterpret_cast<const float*>(first));
            for (int a = 0; a < 3; ++a) {
                const bool is_near = fabs(on[a]) < static_cast<float>(farthest);
                places[k].on[a] = fixed_point_of(is_near ? on[a] : -1);
            }
            plain &= input.surrounds(places[k], margin_of<Filter>);
        }
    };
    if (plain && job.is_diagonal) {
        locate([&](const float* first) {
            return vec<float, 3>{job.in_floats(first, 0), job.in_floats(first, 1), job.in_floats(first, 2)};
        });
    } else if (plain) {
        locate([&](const float* first) {
            const point p = job.place_of(first);
            return vec<double, 3>{p.on[0], p.on[1], p.on[2]};
        });
    }
    if (plain) {
        float values[run];
#pragma unroll
        for (int k = 0; k < run; ++k) {
            values[k] = blended_inside(job.filter, places[k]);
        }
        auto* out = reinterpret_cast<std::byte*>(&job.to[i]);
#pragma unroll
        for (int k = 0; k < run; ++k, out += job.to.strides().z.count()) {
            plain &= !is_nan(values[k]);
            __stcs(reinterpret_cast<float*>(out), values[k]);
        }
    }
    if (!plain) {
        sample_anywhere(job, i);
    }
}

} // namespace

template <class Filter>
bool resample_at_points(const Filter& filter, const chain& map, index3 origin, view<float> to, const stream& in) {
    const numbers& listed = map.points.values;
    if (!listed || listed.type != scalar::float32 || map.points.axes != 3 || map.displaces || map.field_count > 0 ||
        !has_small_offsets(filter.input, filter.voxels)) {
        return false;
    }
    view<const float> points{reinterpret_cast<const float*>(listed.at(0, 0, origin)), to.extent(), listed.strides};
    constexpr int run = run_of<Filter>;
    if (to.extent().depth < run) {
        points = points.transposed(axis::y, axis::z);
        to = to.transposed(axis::y, axis::z);
    }
    const auto [width, height, depth] = to.extent();
    if (depth < run) {
        return false;
    }
    bool is_identity = true;
    for (int entry = 0; entry < 12; ++entry) {
        is_identity = is_identity && map.first.rows[entry / 4][entry % 4] == (entry % 5 == 0 ? 1 : 0);
    }
    points_job<Filter> job{filter,
                           points,
                           listed.channel_stride,
                           map.first,
                           is_identity || map.normalized,
                           map.normalized ? 1.0F : 0.0F,
                           {},
                           {},
                           to};
    for (int a = 0; a < 3; ++a) {
        job.scale[a] = static_cast<float>(map.first.rows[a][a]);
        job.shift[a] = static_cast<float>(map.first.rows[a][3]);
    }
    cuda::launch(points_kernel<Filter>, job, {width, height, divide_up(depth, run)},
                 height < 4 ? dim3{threads} : dim3{threads / 4, 4}, in.native_handle());
    return true;
}

template bool resample_at_points(const linear_filter&, const chain&, index3, view<float>, const stream&);
template bool resample_at_points(const cubic_filter&, const chain&, index3, view<float>, const stream&);

} // namespace texspan::volume::detail
