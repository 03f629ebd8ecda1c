// Separable maps: a tile marches along z, and keeps the sums of the slices that it is between. The compiler vectorizes
// the loops along x.

#include "sampling/cpu/separable.hpp"

#include "core/copy/tiling.hpp"
#include "core/threads/parallel.hpp"
#include "sampling/points/separable.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int tile_width = 256;
constexpr int tile_height = 8;
constexpr int tile_depth = 64;

template <class Filter>
class separable_tile {
    static constexpr int count = tap_count(Filter::mode);
    using axis_taps = taps<float, count>;

public:
    separable_tile(const Filter& filter, const lattice& map, view<float> to)
        : filter_(filter), map_(map), to_(to), width_(static_cast<int>(to.extent().width)) {
        for (int x = 0; x < width_; ++x) {
            const axis_taps along = separable_taps(filter, map, 0, x);
            outside_[x] = along.outside;
            any_outside_ = any_outside_ || along.outside;
            for (int k = 0; k < count; ++k) {
                weights_[k][x] = along.weight[k];
                places_[k][x] = along.index[k];
                columns_.push_back(along.index[k]);
            }
        }
        if constexpr (count > 2) {
            keep_columns();
        }
        line_ = count == 2 ? width_ : std::ssize(columns_);
    }

    void run() const {
        std::vector<axis_taps> along_y;
        for (std::int64_t y = 0; y < to_.extent().height; ++y) {
            along_y.push_back(separable_taps(filter_, map_, 1, y));
        }
        shared_by_taps<std::vector<float>, count> slices;
        std::vector<float> blend(static_cast<std::size_t>(line_));
        for (index3 i; i.z < to_.extent().depth; ++i.z) {
            const axis_taps z = separable_taps(filter_, map_, 2, i.z);
            slices.advance(z, [&](int slice, std::vector<float>& sums) {
                sums.resize(along_y.size() * blend.size());
                for (std::size_t y = 0; y < along_y.size(); ++y) {
                    sum_rows(along_y[y], slice, sums.data() + y * blend.size());
                }
            });
            for (i.y = 0; i.y < to_.extent().height; ++i.y) {
                const float* rows[count];
                each_tap(z, [&](int k) { rows[k] = slices[k].data() + i.y * line_; });
                sum_lines(z, rows, line_, blend.data());
                finish_row(blend.data(), z.outside || along_y[i.y].outside, i);
            }
        }
    }

private:
    /// The cubic filter sums along x last, so it carries each column of the input that a tap reads.
    void keep_columns() {
        std::ranges::sort(columns_);
        columns_.erase(std::ranges::unique(columns_).begin(), columns_.end());
        for (auto& tap : places_) {
            for (int x = 0; x < width_; ++x) {
                tap[x] = static_cast<int>(std::ranges::lower_bound(columns_, tap[x]) - columns_.begin());
            }
        }
    }

    static void sum_lines(const axis_taps& axis, const float* const (&lines)[count], std::int64_t length,
                          float* __restrict sums) {
        const axis_taps weights = numbered(axis);
        for (std::int64_t n = 0; n < length; ++n) {
            sums[n] = weighted_sum(weights, false, [&](int k) { return lines[k][n]; });
        }
    }

    void sum_along_x(const float* line, float* __restrict sums) const {
        for (int x = 0; x < width_; ++x) {
            float sum = 0;
            for (int k = 0; k < count; ++k) {
                sum = fused(weights_[k][x], line[places_[k][x]], sum);
            }
            sums[x] = sum;
        }
    }

    void sum_rows(const axis_taps& y, int slice, float* sums) const {
        float picked[count][tile_width * count];
        const float* lines[count];
        for (int k = 0; k < count; ++k) {
            const float* row = filter_.voxels.at(0, y.index[k], slice);
            lines[k] = picked[k];
            if (count == 2) {
                sum_along_x(row, picked[k]);
            } else if (columns_.back() - columns_.front() + 1 == line_) {
                lines[k] = row + columns_.front();
            } else {
                std::ranges::transform(columns_, picked[k], [row](int x) { return row[x]; });
            }
        }
        sum_lines(y, lines, line_, sums);
    }

    void finish_row(const float* blend, bool outside, index3 i) const {
        float across[tile_width];
        const float* values = count == 2 ? blend : across;
        if (count > 2) {
            sum_along_x(blend, across);
        }
        int nans = 0;
        for (int x = 0; x < width_; ++x) {
            nans |= is_nan(values[x]) ? 1 : 0;
        }
        if (nans == 0 && !outside && !any_outside_ && to_.strides().x == bytes{sizeof(float)}) {
            std::copy_n(values, width_, &to_[i]);
            return;
        }
        for (; i.x < width_; ++i.x) {
            to_[i] = outside || outside_[i.x] ? filter_.fill
                     : is_nan(values[i.x])    ? filter_.anywhere(map_.at(i))
                                              : values[i.x];
        }
    }

    const Filter& filter_;
    lattice map_;
    view<float> to_;
    int width_;
    /// The taps along x, as places in a line.
    int places_[count][tile_width]{};
    float weights_[count][tile_width]{};
    bool outside_[tile_width]{};
    bool any_outside_ = false;
    std::vector<int> columns_;
    /// The length of a line of sums.
    std::int64_t line_ = 0;
};

template <class Filter>
bool resample_tiles(const Filter* filter, const lattice& map, index3 origin, const any_view& to) {
    if (filter == nullptr || !is_separable(map, filter->input)) {
        return false;
    }
    const extent3 tile{tile_width, to.extent().depth > 1 ? tile_height : 8 * tile_height, tile_depth};
    const std::vector<box3> tiles = tiles_of({{}, to.extent()}, tile);
    parallel_for(std::ssize(tiles), [&](std::int64_t number) {
        const box3& part = tiles[static_cast<std::size_t>(number)];
        lattice from_corner = map;
        from_corner.origin = map.at(origin + part.origin);
        with_fused_instructions([&] { separable_tile{*filter, from_corner, output_of<Filter>(to.box(part))}.run(); });
    });
    return true;
}

} // namespace

bool resample_separably(const any_filter& filter, const any_mapping& mapping, index3 origin, const any_view& to) {
    const auto* map = std::get_if<lattice>(&mapping);
    return map != nullptr && (resample_tiles(std::get_if<linear_filter>(&filter), *map, origin, to) ||
                              resample_tiles(std::get_if<cubic_filter>(&filter), *map, origin, to));
}

} // namespace texspan::volume::detail
