// The linear and cubic filters at listed points of float32. A thread loads all its points before it reads a voxel, so
// that it waits for memory twice in all.

#include "sampling/cuda/small_linear_filter.hpp"
#include "sampling/cuda/tiles.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int threads = 128;

template <class Filter>
constexpr int run_of = Filter::mode == filter_mode::linear ? 4 : 1;

template <class Filter>
struct points_job {
    Filter filter;
    /// The first coordinates. The others follow, each `apart` bytes on.
    view<const float> points;
    std::int64_t apart;
    matrix to_voxels;
    view<float> to;

    __device__ point point_of(index3 i) const {
        const auto* x = reinterpret_cast<const std::byte*>(&points[i]);
        const auto on = [&](int a) { return __ldcs(reinterpret_cast<const float*>(x + a * apart)); };
        return {{on(0), on(1), on(2)}};
    }
};

/// Out of line and last, so that it costs the common case no registers.
template <class Filter>
__device__ __noinline__ void sample_anywhere(const points_job<Filter>& job, index3 i) {
    for (const std::int64_t end = min(i.z + run_of<Filter>, job.to.extent().depth); i.z < end; ++i.z) {
        position p{};
        const bool is_finite = job.filter.input.locate(job.to_voxels(job.point_of(i)), p);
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
    position places[run];
    if (plain) {
#pragma unroll
        for (int k = 0; k < run; ++k) {
            const point p = job.to_voxels(job.point_of(i + index3{0, 0, k}));
            for (int a = 0; a < 3; ++a) {
                plain &= fabs(p.on[a]) < farthest;
                places[k].on[a] = fixed_point_of(plain ? p.on[a] : 0);
            }
            plain &= job.filter.is_plain(places[k]);
        }
    }
    if (plain) {
        float values[run];
#pragma unroll
        for (int k = 0; k < run; ++k) {
            values[k] = job.filter.plain(places[k]);
        }
#pragma unroll
        for (int k = 0; k < run; ++k) {
            plain &= !is_nan(values[k]);
            __stcs(&job.to[i + index3{0, 0, k}], values[k]);
        }
    }
    if (!plain) {
        sample_anywhere(job, i);
    }
}

template <class Filter>
bool launch(const Filter& filter, const chain& map, index3 origin, view<float> to, const stream& in) {
    const numbers& listed = map.points.values;
    if (!listed || listed.type != scalar::float32 || map.points.axes != 3 || map.displaces || map.field_count > 0) {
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
    cuda::launch(points_kernel<Filter>, {filter, points, listed.channel_stride, map.first, to},
                 {width, height, divide_up(depth, run)}, height < 4 ? dim3{threads} : dim3{threads / 4, 4},
                 in.native_handle());
    return true;
}

} // namespace

bool resample_at_points(const linear_filter& filter, const chain& map, index3 origin, view<float> to,
                        const stream& in) {
    return small_linear_filter::suits(filter) && launch(small_linear_filter{filter}, map, origin, to, in);
}

bool resample_at_points(const cubic_filter& filter, const chain& map, index3 origin, view<float> to, const stream& in) {
    return launch(filter, map, origin, to, in);
}

} // namespace texspan::volume::detail
