// The cubic filter at listed points of float32.

#include "sampling/cuda/tiles.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int threads = 128;

struct points_job {
    cubic_filter filter;
    /// The first coordinates. The others follow, each `apart` bytes on.
    view<const float> points;
    std::int64_t apart;
    matrix to_voxels;
    /// Whether the next three stand for it: it is the identity, or takes normalized points.
    bool is_diagonal;
    float lead;
    float scale[3];
    float shift[3];
    view<float> to;

    __device__ point place_of(index3 i) const {
        float on[3];
        for (int a = 0; a < 3; ++a) {
            on[a] = __ldcs(reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(&points[i]) + a * apart));
            on[a] = is_diagonal ? (on[a] + lead) * scale[a] + shift[a] : on[a];
        }
        const point p{{on[0], on[1], on[2]}};
        return is_diagonal ? p : to_voxels(p);
    }
};

/// Out of line, so that it costs the common case no registers.
__device__ __noinline__ float sample_anywhere(const points_job& job, index3 i) {
    position p{};
    return job.filter.input.locate(job.place_of(i), p) ? job.filter.anywhere(p) : job.filter.fill;
}

/// Where the window surrounds `p`.
__device__ __forceinline__ float blended_inside(const cubic_filter& filter, const position& p) {
    const cell<float> at[3]{cell_of(p.on[0]), cell_of(p.on[1]), cell_of(p.on[2])};
    const auto first = [&](int a) { return at[a].index - 1 - filter.input.origin[a]; };
    const auto row = static_cast<std::uint32_t>(filter.voxels.row);
    const auto slice = static_cast<std::uint32_t>(filter.voxels.slice);
    const std::uint32_t corner = first(2) * slice + first(1) * row + first(0);
    return blended_within<filter_mode::cubic>(at[0].fraction, at[1].fraction, at[2].fraction, [&](int x, int y, int z) {
        return __ldg(filter.voxels.first + (corner + z * slice + y * row) + x);
    });
}

/// NaN where a border has a share.
TEXSPAN_INLINE float blended_near_edge(const cubic_filter& filter, const position& p) {
    const auto along = [&](int a) { return filter.input.taps_at<filter_mode::cubic>(a, cell_of(p.on[a])); };
    const auto x = along(0);
    const auto y = along(1);
    const auto z = along(2);
    if (x.outside || y.outside || z.outside) {
        return filter.fill;
    }
    if (x.from_border || y.from_border || z.from_border) {
        return NAN;
    }
    const auto row = static_cast<std::uint32_t>(filter.voxels.row);
    const auto slice = static_cast<std::uint32_t>(filter.voxels.slice);
    return gather_taps(y, z, x, false, [&](int j, int k, int i) {
        return filter.voxels.read(filter.voxels.first + (k * slice + j * row + i));
    });
}

__global__ void __launch_bounds__(threads, 8)
    points_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT points_job job) {
    if (!contains(part.extent, cuda::thread_index())) {
        return;
    }
    const index3 i = part.origin + cuda::thread_index();
    const point place = job.place_of(i);
    position p;
    bool is_near = true;
    for (int a = 0; a < 3; ++a) {
        is_near = is_near && fabs(place.on[a]) < farthest;
        p.on[a] = fixed_point_of(is_near ? place.on[a] : -1);
    }
    // The warp votes so that it never takes both paths.
    const float value = __all_sync(__activemask(), job.filter.is_plain(p)) ? blended_inside(job.filter, p)
                                                                           : blended_near_edge(job.filter, p);
    __stcs(&job.to[i], is_near && !is_nan(value) ? value : sample_anywhere(job, i));
}

} // namespace

bool resample_at_points(const cubic_filter& filter, const chain& map, index3 origin, view<float> to, const stream& in) {
    const numbers& listed = map.points.values;
    if (!listed || listed.type != scalar::float32 || map.points.axes != 3 || map.displaces || map.field_count > 0 ||
        !has_small_offsets(filter.input, filter.voxels)) {
        return false;
    }
    bool is_identity = true;
    for (int entry = 0; entry < 12; ++entry) {
        is_identity = is_identity && map.first.rows[entry / 4][entry % 4] == (entry % 5 == 0 ? 1 : 0);
    }
    points_job job{filter,
                   {reinterpret_cast<const float*>(listed.at(0, 0, origin)), to.extent(), listed.strides},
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
    cuda::launch(points_kernel, job, to.extent(), cuda::block_for(to.extent(), threads, 32, 2), in.native_handle());
    return true;
}

} // namespace texspan::volume::detail
