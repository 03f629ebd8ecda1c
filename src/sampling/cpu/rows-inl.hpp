// A run of output voxels from their positions. Highway includes this once for each instruction set.

#ifndef TEXSPAN_SAMPLING_ROW_POSITIONS
#define TEXSPAN_SAMPLING_ROW_POSITIONS

#include "sampling/kernels.hpp"

namespace texspan::volume::detail {

struct row_positions {
    static constexpr int most = 64;

    std::int64_t on[3][most];
    int count;
    /// A bit for each position that is not a number.
    std::uint64_t lost;

    position operator[](int x) const { return {{on[0][x], on[1][x], on[2][x]}}; }
};

} // namespace texspan::volume::detail

#endif

#if defined(TEXSPAN_SAMPLING_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXSPAN_SAMPLING_ROWS_INL
#undef TEXSPAN_SAMPLING_ROWS_INL
#else
#define TEXSPAN_SAMPLING_ROWS_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texspan::volume::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Flattened, so that the shared code's fmaf becomes this target's instruction.
template <class Filter>
[[gnu::flatten]] HWY_NOINLINE auto value_at(const Filter& filter, const position& p) {
    return filter.anywhere(p);
}

template <class Filter>
void filter_one_by_one(const Filter& filter, const row_positions& row, typename Filter::value_type* values) {
    for (int x = 0; x < row.count; ++x) {
        values[x] = (row.lost >> x & 1) != 0 ? filter.fill : value_at(filter, row[x]);
    }
}

template <class Filter>
void filter_row(const Filter& filter, const row_positions& row, typename Filter::value_type* values) {
    filter_one_by_one(filter, row, values);
}

#if TEXSPAN_FUSED_VECTORS

/// Gives the portable code's value to each voxel from `x` on whose lane of the mask is set.
template <class Filter, class Mask>
HWY_INLINE void redo(const Filter& filter, const row_positions& row, int x, float* values, Mask again) {
    const hn::CappedTag<std::int32_t, 16> ints;
    if (hn::AllFalse(ints, again)) {
        return;
    }
    std::int32_t flags[16];
    hn::StoreU(hn::VecFromMask(ints, again), ints, flags);
    for (int lane = 0; lane < std::min(static_cast<int>(hn::Lanes(ints)), row.count - x); ++lane) {
        if (flags[lane] != 0) {
            values[x + lane] = value_at(filter, row[x + lane]);
        }
    }
}

/// cell_of for a whole row. Entries past the row's count mean nothing.
struct row_cells {
    std::int32_t coarse[3][row_positions::most];
    std::int32_t index[3][row_positions::most];
    float fraction[3][row_positions::most];

    explicit row_cells(const row_positions& row) {
        for (int a = 0; a < 3; ++a) {
            for (int x = 0; x < row_positions::most; ++x) {
                const auto bits = static_cast<std::uint64_t>(row.on[a][x]);
                coarse[a][x] = static_cast<std::int32_t>(bits >> 32);
                index[a][x] = coarse[a][x] >> (fraction_bits - 32);
                fraction[a][x] =
                    static_cast<float>(static_cast<std::int32_t>(bits >> (fraction_bits - 24)) & 0xffffff) * 0x1p-24F;
            }
        }
    }
};

/// What the blend of a row needs. Neighbors along x are fetched as pairs by plain loads, which are several times as
/// fast as a vector gather on many CPUs.
struct row_corners {
    /// For each of the four rows of the input around a voxel.
    float pairs[4][2 * row_positions::most];
    float fraction[3][row_positions::most];
    /// Masks: the lower or the upper tap is its pair's second; the voxel is outside; clamped taps are wrong for it.
    std::int32_t lower_is_second[row_positions::most];
    std::int32_t upper_is_second[row_positions::most];
    std::int32_t outside[row_positions::most];
    std::int32_t unusual[row_positions::most];
};

/// A voxel in each lane, with clamped taps. The lanes for which that is wrong are done again one by one.
[[gnu::flatten]] inline void filter_row(const linear_filter& filter, const row_positions& row, float* values) {
    const window& input = filter.input;
    // Offsets have 32 bits, so they count from the lowest slice that the row reads.
    const row_cells cells{row};
    const auto slice_of = [&](int z) { return std::clamp(z - input.origin[2], 0, input.extent[2] - 1); };
    int low_z = INT32_MAX;
    int high_z = INT32_MIN;
    for (int x = 0; x < row.count; ++x) {
        low_z = std::min(low_z, cells.index[2][x]);
        high_z = std::max(high_z, cells.index[2][x]);
    }
    const int first_slice = slice_of(low_z);
    const int last_slice = slice_of(high_z + 1);
    if (input.extent[0] < 2 ||
        (last_slice - first_slice) * filter.voxels.slice + std::int64_t{input.extent[1]} * filter.voxels.row >
            INT32_MAX) {
        filter_one_by_one(filter, row, values);
        return;
    }
    const float* base = filter.voxels.at(0, 0, first_slice);
    const hn::CappedTag<float, 16> floats;
    const hn::RebindToSigned<decltype(floats)> ints;
    const auto zero = hn::Zero(floats);
    const int lanes = static_cast<int>(hn::Lanes(floats));
    row_corners corners;
    for (int x = 0; x < row.count; x += lanes) {
        auto outside = hn::MaskFromVec(hn::Zero(ints));
        auto unusual = outside;
        const auto axis = [&](int a, int lowest, int highest, std::int64_t stride, auto& lower, auto& upper) HWY_ATTR {
            const auto index = hn::LoadU(ints, cells.index[a] + x);
            const auto t = hn::LoadU(floats, cells.fraction[a] + x);
            const auto one = hn::Set(ints, 1);
            const auto next = hn::Add(index, hn::IfThenElseZero(hn::RebindMask(ints, hn::Gt(t, zero)), one));
            const auto coarse = hn::LoadU(ints, cells.coarse[a] + x);
            const auto leaves = [&](const zone& box) HWY_ATTR {
                return hn::Or(hn::Lt(coarse, hn::Set(ints, box.low[a])),
                              hn::Gt(coarse, hn::Set(ints, box.high[a] - 1)));
            };
            outside = hn::Or(outside, leaves(input.reached));
            unusual = hn::Or(unusual, leaves(input.clamping));
            const auto start = hn::Set(ints, input.origin[a] + lowest);
            const auto end = hn::Set(ints, input.origin[a] + highest);
            const auto first = hn::Sub(hn::Min(hn::Max(index, start), end), start);
            const auto second = hn::Sub(hn::Min(hn::Max(next, start), end), start);
            lower = hn::Mul(first, hn::Set(ints, static_cast<std::int32_t>(stride)));
            upper = hn::Mul(second, hn::Set(ints, static_cast<std::int32_t>(stride)));
            return hn::IfThenZeroElse(hn::RebindMask(floats, hn::Eq(first, second)), t);
        };
        hn::Vec<decltype(ints)> x0, x1, y0, y1, z0, z1;
        const auto tx = axis(0, 0, input.extent[0] - 1, 1, x0, x1);
        const auto ty = axis(1, 0, input.extent[1] - 1, filter.voxels.row, y0, y1);
        const auto tz = axis(2, first_slice, last_slice, filter.voxels.slice, z0, z1);
        const auto keep = [&](auto mask, std::int32_t* to)
                              HWY_ATTR { hn::StoreU(hn::VecFromMask(ints, mask), ints, to + x); };
        keep(outside, corners.outside);
        if (hn::AllTrue(ints, outside)) {
            continue;
        }
        const auto pair = hn::Min(x0, hn::Set(ints, input.extent[0] - 2));
        keep(unusual, corners.unusual);
        keep(hn::Gt(x0, pair), corners.lower_is_second);
        keep(hn::Gt(x1, pair), corners.upper_is_second);
        hn::StoreU(tx, floats, corners.fraction[0] + x);
        hn::StoreU(ty, floats, corners.fraction[1] + x);
        hn::StoreU(tz, floats, corners.fraction[2] + x);
        std::uint32_t offsets[4][16];
        for (int k = 0; k < 4; ++k) {
            hn::StoreU(hn::Add(pair, hn::Add(k % 2 == 0 ? y0 : y1, k < 2 ? z0 : z1)), ints,
                       reinterpret_cast<std::int32_t*>(offsets[k]));
            for (std::ptrdiff_t lane = 0; lane < lanes; ++lane) {
                std::memcpy(corners.pairs[k] + 2 * (x + lane), base + offsets[k][lane], 2 * sizeof(float));
            }
        }
    }
    for (int x = 0; x < row.count; x += lanes) {
        const auto kept = [&](const std::int32_t* from) HWY_ATTR { return hn::MaskFromVec(hn::LoadU(ints, from + x)); };
        const auto outside = kept(corners.outside);
        if (hn::AllTrue(ints, outside)) {
            hn::StoreU(hn::Set(floats, filter.fill), floats, values + x);
            continue;
        }
        const auto mix = [&](auto a, auto b, int along) HWY_ATTR {
            const auto t = hn::LoadU(floats, corners.fraction[along] + x);
            return hn::MulAdd(t, b, hn::MulAdd(hn::Sub(hn::Set(floats, 1), t), a, zero));
        };
        const auto along_x = [&](int k) HWY_ATTR {
            auto first = zero;
            auto second = zero;
            hn::LoadInterleaved2(floats, corners.pairs[k] + std::ptrdiff_t{2} * x, first, second);
            return mix(hn::IfThenElse(hn::RebindMask(floats, kept(corners.lower_is_second)), second, first),
                       hn::IfThenElse(hn::RebindMask(floats, kept(corners.upper_is_second)), second, first), 0);
        };
        const auto blend = mix(mix(along_x(0), along_x(1), 1), mix(along_x(2), along_x(3), 1), 2);
        hn::StoreU(hn::IfThenElse(hn::RebindMask(floats, outside), hn::Set(floats, filter.fill), blend), floats,
                   values + x);
        redo(filter, row, x, values,
             hn::AndNot(outside, hn::Or(kept(corners.unusual), hn::RebindMask(ints, hn::IsNaN(blend)))));
    }
}

/// The weights with a voxel in each lane; then for each voxel, its rows of four coefficients as vectors; then the sums
/// along x with a voxel in each lane again.
[[gnu::flatten]] inline void filter_row(const cubic_filter& filter, const row_positions& row, float* values) {
    constexpr int most = row_positions::most;
    const window& input = filter.input;
    const row_cells cells{row};
    const bool cuts = std::ranges::count(input.mode, address::border) == 0;
    const hn::CappedTag<float, 16> floats;
    const hn::RebindToSigned<decltype(floats)> ints;
    const int lanes = static_cast<int>(hn::Lanes(floats));
    std::int32_t near_edge[most];
    std::int32_t outside[most];
    bool any_inside = false;
    for (int x = 0; x < row.count; x += lanes) {
        const auto beyond = [&](const std::int32_t* numbers, int first, int last) HWY_ATTR {
            const auto loaded = hn::LoadU(ints, numbers + x);
            return hn::Or(hn::Lt(loaded, hn::Set(ints, first)), hn::Gt(loaded, hn::Set(ints, last)));
        };
        auto near = hn::MaskFromVec(hn::Zero(ints));
        auto cut = near;
        for (int a = 0; a < 3; ++a) {
            near = hn::Or(near, beyond(cells.index[a], input.origin[a] + 1, input.origin[a] + input.extent[a] - 3));
            cut = cuts ? hn::Or(cut, beyond(cells.coarse[a], input.reached.low[a], input.reached.high[a] - 1)) : cut;
        }
        hn::StoreU(hn::VecFromMask(ints, near), ints, near_edge + x);
        hn::StoreU(hn::VecFromMask(ints, cut), ints, outside + x);
        any_inside = any_inside || !hn::AllTrue(ints, cut);
    }
    if (!any_inside) {
        std::fill_n(values, row.count, filter.fill);
        return;
    }
    float weights[3][4][most];
    for (int a = 0; a < 3; ++a) {
        for (int x = 0; x < most; ++x) {
            const auto spline = endless_taps<filter_mode::cubic, float>({0, cells.fraction[a][x]});
            for (int tap = 0; tap < 4; ++tap) {
                weights[a][tap][x] = spline.weight[tap];
            }
        }
    }
    const hn::Full128<float> four;
    const std::int64_t to_row = filter.voxels.row;
    const std::int64_t to_slice = filter.voxels.slice;
    const std::int64_t before =
        (input.origin[0] + 1) + (input.origin[1] + 1) * to_row + (input.origin[2] + 1) * to_slice;
    const float* const rows[4]{filter.voxels.first, filter.voxels.first + to_row, filter.voxels.first + 2 * to_row,
                               filter.voxels.first + 3 * to_row};
    float columns[4 * most];
    for (std::ptrdiff_t x = 0; x < divide_up(row.count, lanes) * lanes; ++x) {
        auto column = hn::Zero(four);
        if (near_edge[x] == 0) {
            std::int64_t at = cells.index[0][x] + cells.index[1][x] * to_row + cells.index[2][x] * to_slice - before;
            TEXSPAN_UNROLL
            for (int z = 0; z < 4; ++z, at += to_slice) {
                auto plane = hn::Zero(four);
                TEXSPAN_UNROLL
                for (int y = 0; y < 4; ++y) {
                    plane = hn::MulAdd(hn::Set(four, weights[1][y][x]), hn::LoadU(four, rows[y] + at), plane);
                }
                column = hn::MulAdd(hn::Set(four, weights[2][z][x]), plane, column);
            }
        }
        hn::StoreU(column, four, columns + 4 * x);
    }
    for (int x = 0; x < row.count; x += lanes) {
        auto sum = hn::Zero(floats);
        decltype(sum) along_x[4];
        hn::LoadInterleaved4(floats, columns + std::ptrdiff_t{4} * x, along_x[0], along_x[1], along_x[2], along_x[3]);
        for (int tap = 0; tap < 4; ++tap) {
            sum = hn::MulAdd(hn::LoadU(floats, weights[0][tap] + x), along_x[tap], sum);
        }
        const auto cut = hn::MaskFromVec(hn::LoadU(ints, outside + x));
        hn::StoreU(hn::IfThenElse(hn::RebindMask(floats, cut), hn::Set(floats, filter.fill), sum), floats, values + x);
        redo(filter, row, x, values,
             hn::AndNot(cut,
                        hn::Or(hn::MaskFromVec(hn::LoadU(ints, near_edge + x)), hn::RebindMask(ints, hn::IsNaN(sum)))));
    }
}

#endif

} // namespace texspan::volume::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
