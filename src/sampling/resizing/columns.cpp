// A thread takes a short column of voxels along z, which share their taps on x and y. nvcc compiles this file where
// there is one.

#include "core/copy/tiling.hpp"
#include "sampling/points/labels.hpp"
#include "sampling/points/separable.hpp"
#include "sampling/resizing/job.hpp"

#include <texspan/for_each.hpp>

namespace texspan::volume::detail {
namespace {

constexpr int column_height = 8;

/// Items are stacked along z.
struct column {
    std::int64_t item;
    index3 first;
    int height;

    TEXSPAN_INLINE column(const resizing_job& job, index3 thread) {
        const std::int64_t depth = job.box.extent.depth;
        const std::int64_t columns = (depth + column_height - 1) / column_height;
        item = thread.z < columns ? 0 : thread.z / columns;
        first = {thread.x, thread.y, (thread.z - item * columns) * column_height};
        height = static_cast<int>(depth - first.z < column_height ? depth - first.z : column_height);
    }

    static extent3 threads_for(const resizing_job& job) {
        const auto [width, rows, depth] = job.box.extent;
        return {width, rows, divide_up(depth, column_height) * job.items};
    }
};

template <class Word>
struct vote_body {
    resizing_job job;
    label_order order;

    TEXSPAN_INLINE void operator()(index3 thread) const {
        const column own{job, thread};
        const auto x = job.taps_at(0, thread.x);
        const auto y = job.taps_at(1, thread.y);
        for (std::int64_t channel = 0; channel < job.channels; ++channel) {
            const auto label_at = [&](int i, int j, int k) {
                return order.label_of(numbers::load<Word>(job.from.at(own.item, channel, {i, j, k})));
            };
            for (index3 i = own.first; i.z < own.first.z + own.height; ++i.z) {
                numbers::put(job.to.at(own.item, channel, i), vote(x, y, job.taps_at(2, i.z), label_at, order));
            }
        }
    }
};

/// `Plain` is for float32, which needs no look at the type.
template <class Real, bool Plain>
struct argmax_body {
    resizing_job job;

    TEXSPAN_INLINE void operator()(index3 thread) const {
        const column own{job, thread};
        const auto x = job.taps_at(0, thread.x);
        const auto y = job.taps_at(1, thread.y);
        taps<float, 2> z[column_height];
        Real best[column_height];
        int winner[column_height]{};
        TEXSPAN_UNROLL
        for (int k = 0; k < column_height; ++k) {
            z[k] = job.taps_at(2, own.first.z + (k < own.height ? k : own.height - 1));
            best[k] = -INFINITY;
        }
        for (int channel = 0; channel < job.channels; ++channel) {
            const auto score_at = [&](int i, int j, int slice) -> Real {
                const std::byte* number = job.from.at(own.item, channel, {x.index[i], y.index[j], slice});
                return Plain ? numbers::load<float>(number) : job.from.read<Real>(number);
            };
            shared_by_taps<Real, 2> slices;
            TEXSPAN_UNROLL
            for (int k = 0; k < column_height; ++k) {
                slices.advance(z[k], [&](int slice, Real& value) {
                    value = blend(y, blend(x, score_at(0, 0, slice), score_at(1, 0, slice)),
                                  blend(x, score_at(0, 1, slice), score_at(1, 1, slice)));
                });
                if (const Real score = blend(z[k], slices[0], slices[1]); beats(score, best[k])) {
                    best[k] = score;
                    winner[k] = channel;
                }
            }
        }
        TEXSPAN_UNROLL
        for (int k = 0; k < column_height; ++k) {
            if (k < own.height) {
                job.to.store(job.to.at(own.item, 0, own.first + index3{0, 0, k}), winner[k]);
            }
        }
    }
};

} // namespace

void vote_in_columns(const resizing_job& job, const stream& in) {
    const extent3 threads = column::threads_for(job);
    const label_order order{job.from.type};
    switch (size_of(job.from.type)) {
    case 1: return for_each_async(in, threads, vote_body<std::uint8_t>{job, order});
    case 2: return for_each_async(in, threads, vote_body<std::uint16_t>{job, order});
    case 4: return for_each_async(in, threads, vote_body<std::uint32_t>{job, order});
    default: return for_each_async(in, threads, vote_body<std::uint64_t>{job, order});
    }
}

void argmax_in_columns(const resizing_job& job, bool in_float64, const stream& in) {
    const extent3 threads = column::threads_for(job);
    if (job.from.type == scalar::float32) {
        for_each_async(in, threads, argmax_body<float, true>{job});
    } else if (in_float64) {
        for_each_async(in, threads, argmax_body<double, false>{job});
    } else {
        for_each_async(in, threads, argmax_body<float, false>{job});
    }
}

} // namespace texspan::volume::detail
