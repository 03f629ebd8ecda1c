#pragma once

// The adjoint in three steps: find each plane's scale, add integers, and turn them into numbers.

#include "sampling/general/gather.hpp"

namespace texspan::volume::detail {

/// A thread takes a run of this many voxels, so that its loads are in flight together.
constexpr int scan_length = 8;

/// Only the magnitude's exponent counts, and whether it is zero, so most lanes of a warp agree and one acts for them.
// NOLINTNEXTLINE(readability-non-const-parameter)
TEXSPAN_INLINE void raise_atomically(std::int64_t* most, double magnitude) {
    const std::int64_t value = same_bits<std::int64_t>(magnitude) >> 52 << 52 | (magnitude != 0 ? 1 : 0);
#if defined(__CUDA_ARCH__)
    const unsigned active = __activemask();
    const unsigned alike =
        __match_any_sync(active, value) & __match_any_sync(active, reinterpret_cast<std::int64_t>(most));
    const unsigned lane = (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
    if (alike >> lane == 1 && value > __ldcg(reinterpret_cast<const long long*>(most))) {
        atomicMax(reinterpret_cast<long long*>(most), static_cast<long long>(value));
    }
#else
    std::int64_t seen = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
}

/// Past the run's end it is the last voxel again, so that no load waits for a test.
TEXSPAN_INLINE int within_run(int k, int count) {
    return k < count ? k : count - 1;
}

/// `Plain` is for float32 with no direction, which needs few registers.
template <bool Plain>
struct largest_body {
    general_job job;
    scatter_sums sums;
    run_layout runs;

    TEXSPAN_INLINE void operator()(index3 thread) const {
        const std::int64_t item = job.first_item + unstack(thread, runs.threads.depth);
        const int count = runs.count(thread);
        for (std::int64_t channel = 0; channel < job.channels; ++channel) {
            const std::byte* first = job.samples.at(item, channel, runs.voxel(thread, 0));
            double most = 0;
            for (int n = 0; n < scan_length; ++n) {
                const int k = within_run(n, count);
                const std::byte* number = first + k * offset_of(runs.step, job.samples.strides);
                most = fmax(most, finite_size(value_at(number, item, runs.voxel(thread, k))));
            }
            raise_atomically(sums.largest + item * job.channels + channel, most);
        }
    }

    TEXSPAN_INLINE double value_at(const std::byte* number, [[maybe_unused]] std::int64_t item,
                                   [[maybe_unused]] index3 i) const {
        if constexpr (Plain) {
            return *reinterpret_cast<const float*>(number);
        } else {
            const point moving = job.places.has_direction ? job.places.direction(item, i) : point{{1, 1, 1}};
            return job.samples.read<double>(number) *
                   fmax(fmax(finite_size(moving.on[0]), finite_size(moving.on[1])), finite_size(moving.on[2]));
        }
    }

    TEXSPAN_INLINE static double finite_size(double value) { return is_finite(value) ? fabs(value) : 0; }
};

/// Adds one value of one plane through the taps of three axes. The tuned kernel makes the same integers.
template <class Real, class Axis, class Z>
TEXSPAN_INLINE void spread(const scatter_sums& sums, const window& input, std::int64_t plane, Real value, const Axis& x,
                           const Axis& y, const Z& z) {
    const Real scaled = power_of_two<Real>{sums.exponent(plane)}.times(value);
    const power_of_two<Real> magnified{sums.remainder_bits()};
    for_each_tap(x, y, z, [&](int i, int j, int k, Real weight) {
        if ((i | j | k) < 0 || weight == 0 || value == 0) {
            return;
        }
        const std::int64_t n = ((plane * input.size[2] + k) * input.size[1] + j) * input.size[0] + i;
        if (!is_finite(value)) {
            sums.marks.add(n, weight * value);
            return;
        }
        const Real term = weight * scaled;
        const std::int64_t whole = to_integer(term);
        add_atomically(sums.sums + n, whole);
        if (sums.remainders != nullptr) {
            add_atomically(sums.remainders + n, to_integer(magnified.times(term - static_cast<Real>(whole))));
        }
    });
}

template <class Stencil>
struct scatter_body {
    using real = typename Stencil::real;

    general_job job;
    scatter_sums sums;

    TEXSPAN_INLINE void operator()(index3 thread, std::int64_t count = 1) const {
        for_each_stencil<Stencil>(job, thread, count, false, [&](std::int64_t item, index3 i, const Stencil& near) {
            for (std::int64_t channel = 0; channel < job.channels && !near.is_outside(); ++channel) {
                const real value = job.samples.read<real>(job.samples.at(item, channel, i));
                if (value != 0) {
                    near.for_each_term(-1, [&](real factor, const auto& x, const auto& y, const auto& z) {
                        spread(sums, job.input, item * job.channels + channel, factor * value, x, y, z);
                    });
                }
            }
        });
    }
};

struct finish_body {
    static constexpr int length = 4;

    scatter_sums sums;
    numbers to;
    extent3 extent;
    std::int64_t channels;
    run_layout runs;

    TEXSPAN_INLINE void operator()(index3 thread) const {
        const std::int64_t item = unstack(thread, runs.threads.depth);
        const int count = runs.count(thread);
        const index3 first = runs.voxel(thread, 0);
        const auto number_of = [&](index3 i) { return (i.z * extent.height + i.y) * extent.width + i.x; };
        const power_of_two<double> shrunk{-sums.remainder_bits()};
        for (std::int64_t channel = 0; channel < channels; ++channel) {
            const std::int64_t plane = item * channels + channel;
            const power_of_two<double> unit{-sums.exponent(plane)};
            const auto number = [&](int k) {
                return plane * extent.count() + number_of(first) + within_run(k, count) * number_of(runs.step);
            };
            double totals[length];
            TEXSPAN_UNROLL
            for (int k = 0; k < length; ++k) {
                totals[k] = static_cast<double>(sums.sums[number(k)]);
            }
            if (sums.remainders != nullptr) {
                TEXSPAN_UNROLL
                for (int k = 0; k < length; ++k) {
                    totals[k] += shrunk.times(static_cast<double>(sums.remainders[number(k)]));
                }
            }
            TEXSPAN_UNROLL
            for (int k = 0; k < length; ++k) {
                totals[k] = sums.marks.with(number(k), unit.times(totals[k]));
            }
            TEXSPAN_UNROLL
            for (int k = 0; k < length; ++k) {
                to.write(to.at(item, channel, first) + within_run(k, count) * offset_of(runs.step, to.strides),
                         totals[k]);
            }
        }
    }
};

} // namespace texspan::volume::detail
