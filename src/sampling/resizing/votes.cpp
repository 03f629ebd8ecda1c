// Resizes labels. A thread takes a short column of voxels along z, which share their taps on x and y. nvcc compiles
// this file where there is one.

#include "sampling/general/launch.hpp"
#include "sampling/points/separable.hpp"
#include "sampling/resizing/job.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int column_height = 8;

template <class Word>
struct vote_body {
    resizing_job job;
    label_order order;

    struct square {
        Word labels[2][2];
    };

    /// Items are stacked along z.
    TEXSPAN_INLINE void operator()(index3 i) const {
        const std::int64_t depth = job.box.extent.depth;
        const std::int64_t item = unstack(i, (depth + column_height - 1) / column_height);
        i.z *= column_height;
        const int height = static_cast<int>(depth - i.z < column_height ? depth - i.z : column_height);
        const auto x = job.taps_at(0, i.x);
        const auto y = job.taps_at(1, i.y);
        for (std::int64_t channel = 0; channel < job.channels; ++channel) {
            const std::byte* first = job.from.at(item, channel, {x.index[0], y.index[0], 0});
            const std::int64_t to_column = (x.index[1] - x.index[0]) * job.from.strides.x.count();
            const std::int64_t to_row = (y.index[1] - y.index[0]) * job.from.strides.y.count();
            std::byte* to = job.to.at(item, channel, i);
            shared_by_taps<square, 2> slices;
            TEXSPAN_ROLLED
            for (int k = 0; k < height; ++k, to += job.to.strides.z.count()) {
                const auto z = job.taps_at(2, i.z + k);
                slices.advance(z, [&](int slice, square& held) {
                    const auto at = [&](std::int64_t offset) {
                        return order.label_of(numbers::load<Word>(first + slice * job.from.strides.z.count() + offset));
                    };
                    held = {{{at(0), at(to_column)}, {at(to_row), at(to_row + to_column)}}};
                });
                const auto label_at = [&](int column, int row, int slice) { return slices[slice].labels[row][column]; };
                numbers::put(to, vote(numbered(x), numbered(y), numbered(z), label_at, order));
            }
        }
    }
};

} // namespace

void vote_in_columns(const resizing_job& job, const stream& in) {
    const auto run = [&]<class Word>(Word /*any*/) {
        const auto [width, rows, depth] = job.box.extent;
        // A compact warp is the likeliest to lie within one label.
        launch<3>(in, {width, rows, divide_up(depth, column_height) * job.items},
                  vote_body<Word>{job, label_order{job.from.type}}, 8);
    };
    switch (size_of(job.from.type)) {
    case 1: return run(std::uint8_t{});
    case 2: return run(std::uint16_t{});
    case 4: return run(std::uint32_t{});
    default: return run(std::uint64_t{});
    }
}

} // namespace texspan::volume::detail
