// The general kernels with a stencil that knows its filter and its number of axes, and so lives in registers. nvcc
// compiles this file where there is one.

#include "sampling/general/launch.hpp"
#include "sampling/points/separable.hpp"

namespace texspan::volume::detail {
namespace {

/// An item's affine map.
class map_source {
public:
    const general_job& job;

    TEXSPAN_INLINE map_source(const general_job& of, std::int64_t item)
        : job(of), item_(item), steps_(of.places.steps), on_lattice_(of.places.on_lattice) {
        if (job.places.matrices.values) {
            on_lattice_ = make_lattice(job.places.matrices.of(item), job.box.extent, steps_);
        }
    }

    TEXSPAN_INLINE bool locate(index3 i, position& found) const {
        if (on_lattice_) {
            found = steps_.at(i);
            return true;
        }
        const general_places& places = job.places;
        return job.input.locate((places.matrices.values ? places.matrices.of(item_) : places.map.first)(point_at(i)),
                                found);
    }

private:
    std::int64_t item_;
    lattice steps_;
    bool on_lattice_;
};

/// An item's points or displacements.
template <int Axes>
struct point_source {
    const general_job& job;
    std::int64_t item;

    TEXSPAN_INLINE bool locate(index3 i, position& found) const {
        const chain& map = job.places.map;
        if (const numbers& points = map.points.values; map.normalized && points.type == scalar::float32) {
            const std::byte* first = points.at(item, 0, i);
            bool is_near = true;
            TEXSPAN_UNROLL
            for (int a = 0; a < Axes; ++a) {
                const float x = from_normalized(map.first, a, numbers::load<float>(first + a * points.channel_stride));
                is_near = is_near && fabsf(x) < static_cast<float>(farthest);
                found.on[a] = fixed_point_of(is_near ? x : 0);
            }
            if (is_near) {
                return true;
            }
        }
        return job.input.locate(map.start(item, i), found);
    }
};

template <int Axes, class Source>
class linear_stencil {
public:
    using real = float;
    using source = Source;
    static constexpr int rows = std::is_same_v<Source, map_source> ? 8 : 1;
    static constexpr bool is_general = false;

    struct corners {
        float values[2][2][2];
    };

    TEXSPAN_INLINE linear_stencil(const source& places, index3 i, bool differentiated) : job_(places.job) {
        position p{};
        outside_ = !places.locate(job_.box.origin + i, p);
        find_taps<0>(p, differentiated);
        find_taps<1>(p, differentiated);
        if constexpr (Axes == 3) {
            find_taps<2>(p, differentiated);
        }
    }

    template <class Visit>
    TEXSPAN_INLINE static void for_each_axis(const Visit& visit) {
        visit(0);
        visit(1);
        if constexpr (Axes == 3) {
            visit(2);
        }
    }

    TEXSPAN_INLINE bool is_outside() const { return outside_; }

    template <class Visit>
    TEXSPAN_INLINE void for_each_term(int /*slope_axis*/, const Visit& visit) const {
        if constexpr (Axes == 2) {
            visit(1.0F, taps_[0], taps_[1], only_slice());
        } else {
            visit(1.0F, taps_[0], taps_[1], taps_[2]);
        }
    }

    TEXSPAN_INLINE corners read(const std::byte* plane) const {
        const numbers& voxels = job_.voxels;
        if (outside_) {
            return {};
        }
        if (voxels.type == scalar::float32) {
            return read_with(plane, [](const std::byte* voxel) { return numbers::load<float>(voxel); });
        }
        return read_with(plane, [&](const std::byte* voxel) { return voxels.read<float>(voxel); });
    }

    TEXSPAN_INLINE float gathered(const corners& held, int slope_axis) const {
        if (outside_) {
            return slope_axis >= 0 ? 0 : static_cast<float>(job_.fill);
        }
        const auto sum = [&](bool careful) {
            const auto along = [&](int a) { return numbered(a == slope_axis ? slopes_[a] : taps_[a]); };
            const auto corner = [&](int i, int j, int k) { return held.values[k][j][i]; };
            if constexpr (Axes == 2) {
                return gather_taps(along(0), along(1), only_slice(), careful, corner);
            } else {
                return gather_taps(along(0), along(1), along(2), careful, corner);
            }
        };
        const float quick = sum(false);
        return is_nan(quick) ? sum(true) : quick;
    }

private:
    template <int A>
    TEXSPAN_INLINE void find_taps(const position& p, bool differentiated) {
        const cell<float> at = cell_of(p.on[A]);
        // No mode changes the taps here. On the first center, some change the slope.
        if (at.index < job_.input.size[A] - 1 && (at.index > 0 || (at.index == 0 && at.fraction > 0))) {
            taps_[A] = endless_taps<filter_mode::linear>(at);
            slopes_[A] = endless_taps<filter_mode::linear>(at, 1);
            return;
        }
        taps_[A] = job_.input.taps_at<filter_mode::linear>(A, at);
        slopes_[A] = differentiated ? job_.input.taps_at<filter_mode::linear>(A, at, 1) : taps_[A];
        outside_ = outside_ || taps_[A].outside;
    }

    TEXSPAN_INLINE static taps<float, 1> only_slice() { return {{0}, {1}, false, false}; }

    template <class Read>
    TEXSPAN_INLINE corners read_with(const std::byte* plane, const Read& read_voxel) const {
        const auto fill = static_cast<float>(job_.fill);
        const auto corner = [&](int x, int y, int z) {
            const index3 i{taps_[0].index[x], taps_[1].index[y], Axes == 3 ? taps_[Axes - 1].index[z] : 0};
            return static_cast<int>(i.x | i.y | i.z) < 0 ? fill : read_voxel(plane + offset_of(i, job_.voxels.strides));
        };
        corners held{{{{corner(0, 0, 0), corner(1, 0, 0)}, {corner(0, 1, 0), corner(1, 1, 0)}}}};
        if constexpr (Axes == 3) {
            held.values[1][0][0] = corner(0, 0, 1);
            held.values[1][0][1] = corner(1, 0, 1);
            held.values[1][1][0] = corner(0, 1, 1);
            held.values[1][1][1] = corner(1, 1, 1);
        }
        return held;
    }

    const general_job& job_;
    taps<float, 2> taps_[Axes];
    taps<float, 2> slopes_[Axes];
    bool outside_;
};

template <int Axes>
using at_points = linear_stencil<Axes, point_source<Axes>>;

template <int Axes>
using by_map = linear_stencil<Axes, map_source>;

} // namespace

bool has_linear_kernels(const general_job& job) {
    const window& input = job.input;
    const bool is_whole = std::ranges::equal(input.size, input.extent);
    return job.filter == filter_mode::linear && job.axes > 1 && is_whole && job.places.in_fixed_point &&
           !job.places.has_direction && job.places.map.field_count == 0;
}

void gather_linearly(const general_job& job, const stream& in) {
    if (job.places.map.points.values) {
        (job.axes == 2 ? launch_gather<at_points<2>> : launch_gather<at_points<3>>)(job, in);
    } else {
        (job.axes == 2 ? launch_gather<by_map<2>> : launch_gather<by_map<3>>)(job, in);
    }
}

void scatter_linearly(const general_job& job, const scatter_sums& sums, const stream& in) {
    if (job.places.map.points.values) {
        (job.axes == 2 ? launch_scatter<at_points<2>> : launch_scatter<at_points<3>>)(job, sums, in);
    } else {
        (job.axes == 2 ? launch_scatter<by_map<2>> : launch_scatter<by_map<3>>)(job, sums, in);
    }
}

void linear_point_gradient(const general_job& job, bool shared, const numbers& to, const stream& in) {
    (job.axes == 2 ? launch_point_gradient<at_points<2>> : launch_point_gradient<at_points<3>>)(job, shared, to, in);
}

void linear_matrix_gradient(const general_job& job, bool shared, const matrix_sums& sums, const stream& in) {
    (job.axes == 2 ? launch_matrix_gradient<by_map<2>> : launch_matrix_gradient<by_map<3>>)(job, shared, sums, in);
}

} // namespace texspan::volume::detail
