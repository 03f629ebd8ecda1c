#pragma once

// The taps around one output voxel's place, for a filter that is chosen at run time.

#include "sampling/general/job.hpp"
#include "sampling/points/labels.hpp"

namespace texspan::volume::detail {

template <class Real>
struct any_taps {
    int index[most_taps];
    Real weight[most_taps];
    int used;
    bool outside;
    bool from_border;

    TEXSPAN_INLINE int count() const { return used; }

    template <int Count>
    TEXSPAN_INLINE void take(const taps<Real, Count>& found) {
        TEXSPAN_UNROLL
        for (int k = 0; k < Count; ++k) {
            index[k] = found.index[k];
            weight[k] = found.weight[k];
        }
        used = Count;
        outside = found.outside;
        from_border = found.from_border;
    }
};

/// Out of line, so that all operations share one copy of the filters.
template <class Real>
[[gnu::noinline]] TEXSPAN_HOST_DEVICE void find_taps(const general_job& job, int a, cell<Real> at, int derivative,
                                                     any_taps<Real>& found) {
    with_fused_instructions([&] {
        using enum filter_mode;
        const window& input = job.input;
        switch (job.filter) {
        case nearest: return found.take(input.taps_at<nearest>(a, at, derivative));
        case nearest_even: return found.take(input.taps_at<nearest_even>(a, at, derivative));
        case label:
        case linear: return found.take(input.taps_at<linear>(a, at, derivative));
        case quadratic: return found.take(input.taps_at<quadratic>(a, at, derivative));
        case cubic: return found.take(input.taps_at<cubic>(a, at, derivative));
        case quartic: return found.take(input.taps_at<quartic>(a, at, derivative));
        case quintic: return found.take(input.taps_at<quintic>(a, at, derivative));
        default: return found.take(input.taps_at<keys>(a, at, derivative));
        }
    });
}

/// False for a place that is not finite.
template <class Real>
[[gnu::noinline]] TEXSPAN_HOST_DEVICE bool find_cells(const general_job& job, std::int64_t item, index3 i,
                                                      cell<Real> (&cells)[3]) {
    const general_places& places = job.places;
    position found{};
    bool is_found = places.on_lattice;
    point p{};
    if (places.on_lattice) {
        found = places.steps.at(i);
    } else if (places.matrices.values) {
        const matrix map = places.matrices.of(item);
        lattice steps{};
        is_found = places.in_fixed_point && make_lattice(map, job.box.extent, steps);
        found = is_found ? steps.at(i) : found;
        p = map(point_at(i));
    } else {
        p = places.map.place(item, i);
    }
    if (places.in_fixed_point && !is_found && !job.input.locate(p, found)) {
        return false;
    }
    TEXSPAN_UNROLL
    for (int a = 0; a < 3; ++a) {
        if (places.in_fixed_point) {
            cells[a] = {cell_of(found.on[a]).index, cell_of(found.on[a]).fraction};
        } else if (job.input.bring_within(0x1p30, a, p.on[a])) {
            cells[a] = {static_cast<int>(floor(p.on[a])), static_cast<Real>(p.on[a] - floor(p.on[a]))};
        } else {
            return false;
        }
    }
    return true;
}

/// Out of line, so that the other filters do not pay for its registers.
template <class Real>
[[gnu::noinline]] TEXSPAN_HOST_DEVICE std::uint64_t elected(const general_job& job, const std::byte* plane,
                                                            const any_taps<Real> (&axes)[3]) {
    const numbers voxels = job.voxels;
    const label_order order{voxels.type};
    const auto label_at = [&](int i, int j, int k) {
        return order.label_of((i | j | k) < 0 ? channel_bits(job.fill, voxels.type)
                                              : voxels.bits_at(plane + offset_of({i, j, k}, voxels.strides)));
    };
    return vote(axes[0], axes[1], axes[2], label_at, order);
}

/// What is linear in the input at one place is a sum of terms: the value alone, or with a direction one slope for each
/// axis.
template <class Real>
class stencil {
public:
    using real = Real;
    /// A thread makes a stencil for this many rows.
    static constexpr int rows = 1;
    /// Whether it serves every filter, and so needs many registers.
    static constexpr bool is_general = true;

    /// What the stencils of one item share.
    struct source {
        const general_job& job;
        std::int64_t item;
    };

    /// With `differentiated`, it can also give the slopes of that.
    TEXSPAN_INLINE stencil(const source& of, index3 i, bool differentiated) : job_(of.job) {
        const auto& [job, item] = of;
        cell<Real> cells[3];
        outside_ = !find_cells(job, item, job.box.origin + i, cells);
        const int orders = 1 + (job.places.has_direction ? 1 : 0) + (differentiated ? 1 : 0);
        TEXSPAN_ROLLED
        for (int a = 0; a < 3 && !outside_; ++a) {
            if (a >= job.axes) {
                taps_[0][a].take(taps<Real, 1>{{0}, {1}, false, false});
            }
            for (int order = 0; order < orders && a < job.axes; ++order) {
                find_taps(job, a, cells[a], order, taps_[order][a]);
            }
            outside_ = taps_[0][a].outside;
        }
        if (job.places.has_direction) {
            direction_ = job.places.direction(item, job.box.origin + i);
        }
    }

    template <class Visit>
    TEXSPAN_INLINE void for_each_axis(const Visit& visit) const {
        TEXSPAN_ROLLED
        for (int a = 0; a < job_.axes; ++a) {
            visit(a);
        }
    }

    /// Whether the place has the fill value, whatever the input.
    TEXSPAN_INLINE bool is_outside() const { return outside_; }

    /// The bits of the voxel that a nearest filter or a vote picks in one plane of the input.
    TEXSPAN_INLINE std::uint64_t picked(const std::byte* plane) const {
        const auto& [x, y, z] = taps_[0];
        return job_.filter == filter_mode::label
                   ? elected(job_, plane, taps_[0])
                   : job_.voxels.bits_at(plane + offset_of({x.index[0], y.index[0], z.index[0]}, job_.voxels.strides));
    }

    /// Calls visit(factor, x taps, y taps, z taps) for each term, or for its slope along an axis if that is not -1.
    template <class Visit>
    TEXSPAN_INLINE void for_each_term(int slope_axis, const Visit& visit) const {
        const bool directed = job_.places.has_direction;
        TEXSPAN_ROLLED
        for (int a = directed ? 0 : -1; a < (directed ? job_.axes : 0); ++a) {
            const auto along = [&](int b) { return &taps_[(a == b ? 1 : 0) + (slope_axis == b ? 1 : 0)][b]; };
            const auto factor = static_cast<Real>(directed ? direction_.on[a] : 1);
            if (factor != 0) {
                visit(factor, *along(0), *along(1), *along(2));
            }
        }
    }

    /// What gathered() needs of one plane of the input.
    TEXSPAN_INLINE static const std::byte* read(const std::byte* plane) { return plane; }

    /// The sum of the terms for that plane.
    TEXSPAN_INLINE Real gathered(const std::byte* plane, int slope_axis) const {
        const bool is_slope = job_.places.has_direction || slope_axis >= 0;
        const auto fill = static_cast<Real>(job_.fill);
        if (outside_) {
            return is_slope ? 0 : fill;
        }
        const numbers voxels = job_.voxels;
        Real sum = 0;
        for_each_term(slope_axis, [&](Real factor, const auto& x, const auto& y, const auto& z) {
            const Real term = blended(x, y, z, fill, is_slope, [&](int i, int j, int k) {
                return voxels.read<Real>(plane + offset_of({i, j, k}, voxels.strides));
            });
            sum = is_slope ? fused(factor, term, sum) : term;
        });
        return sum;
    }

private:
    const general_job& job_;
    /// By derivative, and by axis.
    any_taps<Real> taps_[3][3];
    point direction_{};
    bool outside_;
};

} // namespace texspan::volume::detail
