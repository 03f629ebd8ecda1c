// Resizes labels. A thread takes a short column of voxels along z, which share their taps on x and y. nvcc compiles
// this file where there is one.

#include "sampling/general/launch.hpp"
#include "sampling/points/separable.hpp"
#include "sampling/resizing/job.hpp"

#include <bit>
#include <limits>

namespace texspan::volume::detail {
namespace {

constexpr int column_height = std::numeric_limits<unsigned>::digits;
/// Far more than the rounding of a sum of eight weights, here or in vote().
constexpr float clear_majority = 0.5001F;

TEXSPAN_INLINE taps<float, 2> heaviest_first(const taps<float, 2>& axis) {
    return axis.weight[1] > axis.weight[0]
               ? taps<float, 2>{{axis.index[1], axis.index[0]}, {axis.weight[1], axis.weight[0]}, false, false}
               : axis;
}

template <class Word>
struct vote_body {
    resizing_job job;
    label_order order;

    /// Items are stacked along z.
    TEXSPAN_INLINE void operator()(index3 i) const {
        const std::int64_t depth = job.box.extent.depth;
        const std::int64_t item = unstack(i, (depth + column_height - 1) / column_height);
        i.z *= column_height;
        const int height = static_cast<int>(depth - i.z < column_height ? depth - i.z : column_height);
        for (std::int64_t channel = 0; channel < job.channels; ++channel) {
            const std::byte* from = job.from.at(item, channel, {});
            std::byte* to = job.to.at(item, channel, i);
            // The few counts come last, so that the threads of a warp make theirs together.
            for (unsigned contested = write_nearest(from, to, i, height); contested != 0; contested &= contested - 1) {
                const int k = lowest_bit(contested);
                const auto label_at = [&](int x, int y, int z) {
                    return order.label_of(numbers::load<Word>(from + offset_of({x, y, z}, job.from.strides)));
                };
                numbers::put(to + k * job.to.strides.z.count(),
                             vote(job.taps_at(0, i.x), job.taps_at(1, i.y), job.taps_at(2, i.z + k), label_at, order));
            }
        }
    }

private:
    struct square {
        Word labels[4];
    };

    TEXSPAN_INLINE static int lowest_bit(unsigned bits) {
#if defined(__CUDA_ARCH__)
        return __ffs(static_cast<int>(bits)) - 1;
#else
        return std::countr_zero(bits);
#endif
    }

    /// Gives each voxel of a column the nearest label, and returns a bit for each where that may not have a majority.
    TEXSPAN_INLINE unsigned write_nearest(const std::byte* from, std::byte* to, index3 i, int height) const {
        const auto x = heaviest_first(job.taps_at(0, i.x));
        const auto y = heaviest_first(job.taps_at(1, i.y));
        const std::byte* corners[4];
        float weights[4];
        TEXSPAN_UNROLL
        for (int n = 0; n < 4; ++n) {
            corners[n] = from + offset_of({x.index[n % 2], y.index[n / 2], 0}, job.from.strides);
            weights[n] = x.weight[n % 2] * y.weight[n / 2];
        }
        shared_by_taps<square, 2> slices;
        unsigned contested = 0;
        TEXSPAN_ROLLED
        for (int k = 0; k < height; ++k, to += job.to.strides.z.count()) {
            const auto z = job.taps_at(2, i.z + k);
            slices.advance(z, [&](int slice, square& held) {
                TEXSPAN_UNROLL
                for (int n = 0; n < 4; ++n) {
                    held.labels[n] = numbers::load<Word>(corners[n] + slice * job.from.strides.z.count());
                }
            });
            const Word nearest = z.weight[1] > z.weight[0] ? slices[1].labels[0] : slices[0].labels[0];
            float shares[2]{};
            TEXSPAN_UNROLL
            for (int n = 0; n < 8; ++n) {
                if (slices[n / 4].labels[n % 4] == nearest) {
                    shares[n / 4] += weights[n % 4];
                }
            }
            contested |= (blend(z, shares[0], shares[1]) > clear_majority ? 0U : 1U) << k;
            numbers::put(to, order.label_of(nearest));
        }
        return contested;
    }
};

} // namespace

void vote_in_columns(const resizing_job& job, const stream& in) {
    const auto run = [&]<class Word>(Word /*any*/) {
        const auto [width, rows, depth] = job.box.extent;
        launch<4>(in, {width, rows, divide_up(depth, column_height) * job.items},
                  vote_body<Word>{job, label_order{job.from.type}});
    };
    switch (size_of(job.from.type)) {
    case 1: return run(std::uint8_t{});
    case 2: return run(std::uint16_t{});
    case 4: return run(std::uint32_t{});
    default: return run(std::uint64_t{});
    }
}

} // namespace texspan::volume::detail
