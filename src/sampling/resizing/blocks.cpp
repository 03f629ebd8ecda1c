// The CPU's argmax. A task takes a block that stays in the cache, and all but the blend along x is a loop over a row,
// which the compiler vectorizes.

#include "core/copy/tiling.hpp"
#include "core/threads/parallel.hpp"
#include "sampling/resizing/job.hpp"

#include <array>
#include <utility>

namespace texspan::volume::detail {
namespace {

constexpr extent3 block{64, 8, 8};

template <class Real>
using row = std::array<Real, block.width>;

template <class Real>
using slice = std::array<row<Real>, block.height>;

/// What was computed for the last even index and the last odd one.
template <class Value>
class last_two {
public:
    template <class Compute>
    const Value& at(int index, const Compute& compute) {
        if (std::exchange(indices_[index % 2], index) != index) {
            compute(index, values_[index % 2]);
        }
        return values_[index % 2];
    }

    void forget() { indices_ = {-1, -1}; }

private:
    std::array<int, 2> indices_{-1, -1};
    std::array<Value, 2> values_{};
};

template <class Real>
void blend_rows(taps<float, 2> axis, const row<Real>& first, const row<Real>& second, row<Real>& to) {
    if (axis.weight[1] == 0) {
        to = first;
        return;
    }
    for (std::size_t i = 0; i < to.size(); ++i) {
        to[i] = blend(axis, first[i], second[i]);
    }
}

template <class Real>
class block_argmax {
public:
    block_argmax(const resizing_job& job, std::int64_t item, const box3& part) : job_(job), item_(item), part_(part) {
        for (int a = 0; a < 3; ++a) {
            for (std::int64_t i = 0; i < part.extent[a]; ++i) {
                taps_[a][i] = job.taps_at(a, part.origin[a] + i);
            }
        }
        for (slice<Real>& rows : best_) {
            for (row<Real>& each : rows) {
                each.fill(-INFINITY);
            }
        }
    }

    void compete(std::int64_t channel) {
        const auto resize_slice = [&](int z, slice<Real>& to) {
            const auto resize_row = [&](int y, row<Real>& result) {
                stretch(job_.from.at(item_, channel, {0, y, z}), result);
            };
            rows_.forget();
            for (std::int64_t j = 0; j < part_.extent.height; ++j) {
                const taps<float, 2>& y = taps_[1][j];
                blend_rows(y, rows_.at(y.index[0], resize_row), rows_.at(y.index[1], resize_row), to[j]);
            }
        };
        slices_.forget();
        for (std::int64_t k = 0; k < part_.extent.depth; ++k) {
            const taps<float, 2>& z = taps_[2][k];
            const slice<Real>& first = slices_.at(z.index[0], resize_slice);
            const slice<Real>& second = slices_.at(z.index[1], resize_slice);
            for (std::int64_t j = 0; j < part_.extent.height; ++j) {
                row<Real> scores;
                blend_rows(z, first[j], second[j], scores);
                keep_higher(scores, static_cast<Real>(channel), best_[k][j], winner_[k][j]);
            }
        }
    }

    void write() const {
        for (index3 i; i.z < part_.extent.depth; ++i.z) {
            for (i.y = 0; i.y < part_.extent.height; ++i.y) {
                for (i.x = 0; i.x < part_.extent.width; ++i.x) {
                    job_.to.store(job_.to.at(item_, 0, part_.origin + i), static_cast<int>(winner_[i.z][i.y][i.x]));
                }
            }
        }
    }

private:
    void stretch(const std::byte* first, row<Real>& to) const {
        const auto run = [&, step = job_.from.strides.x.count()](const auto& read) {
            for (std::int64_t i = 0; i < part_.extent.width; ++i) {
                const taps<float, 2>& x = taps_[0][i];
                to[i] = blend<Real>(x, read(first + x.index[0] * step), read(first + x.index[1] * step));
            }
        };
        if (job_.from.type == scalar::float32) {
            run([](const std::byte* number) { return numbers::load<float>(number); });
        } else {
            run([&](const std::byte* number) { return job_.from.read<Real>(number); });
        }
    }

    static void keep_higher(const row<Real>& scores, Real channel, row<Real>& best, row<Real>& winner) {
        row<Real> higher;
        for (std::size_t i = 0; i < scores.size(); ++i) {
            const bool wins = beats(scores[i], best[i]);
            higher[i] = wins ? scores[i] : best[i];
            // Channels only rise, and a maximum needs no branch.
            winner[i] = std::max<Real>(winner[i], wins ? channel : 0);
        }
        best = higher;
    }

    const resizing_job& job_;
    std::int64_t item_;
    box3 part_;
    std::array<std::array<taps<float, 2>, block.width>, 3> taps_{};
    last_two<row<Real>> rows_;
    last_two<slice<Real>> slices_;
    std::array<slice<Real>, block.depth> best_{};
    /// As floats, so that one vector's mask serves both.
    std::array<slice<Real>, block.depth> winner_{};
};

template <class Real>
void run_blocks(const resizing_job& job) {
    const extent3 size = job.box.extent;
    const extent3 blocks{divide_up(size.width, block.width), divide_up(size.height, block.height),
                         divide_up(size.depth, block.depth)};
    parallel_for(blocks.count() * job.items, [&](std::int64_t n) {
        box3 part;
        for (int a = 0; a < 3; ++a) {
            part.origin[a] = n % blocks[a] * block[a];
            part.extent[a] = std::min(block[a], size[a] - part.origin[a]);
            n /= blocks[a];
        }
        with_fused_instructions([&] {
            block_argmax<Real> task{job, n, part};
            for (std::int64_t channel = 0; channel < job.channels; ++channel) {
                task.compete(channel);
            }
            task.write();
        });
    });
}

} // namespace

void argmax_in_blocks(const resizing_job& job, bool in_float64) {
    in_float64 ? run_blocks<double>(job) : run_blocks<float>(job);
}

} // namespace texspan::volume::detail
