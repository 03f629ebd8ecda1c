#pragma once

// The gradient, with respect to the places, of the sum of the samples times their weights.

#include "sampling/general/gather.hpp"

namespace texspan::volume::detail {

/// Along the input's axes, for one output voxel of `count` items that share a place.
template <class Stencil>
TEXSPAN_INLINE point weighted_slopes(const general_job& job, std::int64_t first_item, std::int64_t count, index3 i,
                                     const Stencil& near) {
    using real = typename Stencil::real;
    real sums[3]{};
    for (std::int64_t item = first_item; item < first_item + count && !near.is_outside(); ++item) {
        for (std::int64_t channel = 0; channel < job.channels; ++channel) {
            const real weight = job.samples.read<real>(job.samples.at(item, channel, i));
            const auto voxels = near.read(job.voxels.at(item, channel, {}));
            near.for_each_axis(
                [&](int a) { sums[a] = weight == 0 ? sums[a] : fused(weight, near.gathered(voxels, a), sums[a]); });
        }
    }
    return {{sums[0], sums[1], sums[2]}};
}

template <class Stencil>
struct point_gradient_body {
    general_job job;
    bool shared;
    numbers to;

    TEXSPAN_INLINE void operator()(index3 thread, std::int64_t count = 1) const {
        for_each_stencil<Stencil>(job, thread, count, true, [&](std::int64_t item, index3 i, const Stencil& near) {
            const point slopes = weighted_slopes(job, item, shared ? job.items : 1, i, near);
            near.for_each_axis([&](int b) {
                double sum = 0;
                TEXSPAN_UNROLL
                for (int a = 0; a < 3; ++a) {
                    const double share = job.places.map.first.rows[a][b];
                    sum += share == 0 ? 0 : share * slopes.on[a];
                }
                to.write(to.at(item, b, i), sum);
            });
        });
    }
};

/// One thread's share of a matrix's gradient.
class run_total {
public:
    /// For voxel `k` of the run.
    TEXSPAN_INLINE void add(int k, const point& slopes) {
        TEXSPAN_UNROLL
        for (int a = 0; a < 3; ++a) {
            sums_[a] += slopes.on[a];
            moments_[a] += slopes.on[a] * k;
        }
    }

    TEXSPAN_INLINE void store(const matrix_sums& to, std::int64_t item, index3 thread) const {
        const point first = point_at(to.runs.voxel(thread, 0));
        const point step = point_at(to.runs.step);
        const extent3 all = to.runs.threads;
        double* own = to.partial + item * matrix_sums::entries * to.threads +
                      ((thread.z * all.height + thread.y) * all.width + thread.x);
        TEXSPAN_UNROLL
        for (int entry = 0; entry < matrix_sums::entries; ++entry) {
            const int a = entry / 4;
            const int b = entry % 4;
            own[entry * to.threads] = b < 3 ? sums_[a] * first.on[b] + moments_[a] * step.on[b] : sums_[a];
        }
    }

private:
    double sums_[3]{};
    double moments_[3]{};
};

/// Matrices are stacked along z.
template <class Stencil>
struct matrix_gradient_body {
    general_job job;
    bool shared;
    matrix_sums sums;

    TEXSPAN_INLINE void operator()(index3 thread) const {
        const std::int64_t item = job.first_item + unstack(thread, sums.runs.threads.depth);
        const typename Stencil::source places{job, item};
        run_total total;
        for (int k = 0; k < sums.runs.count(thread); ++k) {
            const index3 i = sums.runs.voxel(thread, k);
            total.add(k, weighted_slopes(job, item, shared ? job.items : 1, i, Stencil{places, i, true}));
        }
        total.store(sums, item, thread);
    }
};

/// Adds the first `count` sums of each entry into the first `left`. x counts those, y entries, and z matrices.
struct matrix_total_body {
    matrix_sums sums;
    std::int64_t first_item;
    std::int64_t count;
    std::int64_t left;
    matrix_list to;

    TEXSPAN_INLINE void operator()(index3 i) const {
        const std::int64_t item = first_item + i.z;
        double* partial = sums.partial + (item * matrix_sums::entries + i.y) * sums.threads;
        double sum = 0;
        for (std::int64_t k = i.x; k < count; k += left) {
            sum += partial[k];
        }
        partial[i.x] = sum;
        const auto entry = static_cast<int>(i.y);
        if (left == 1 && to.has(entry / 4, entry % 4)) {
            to.values.write(to.entry(item, entry / 4, entry % 4), sum);
        }
    }
};

} // namespace texspan::volume::detail
