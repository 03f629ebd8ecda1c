// Linear filtering of runs whose taps all lie in the window, as most do, and so need no address mode. Highway includes
// this once for each instruction set.

#include "sampling/points/filters.hpp"

#include <algorithm>
#include <cstring>

#if defined(TEXSPAN_SAMPLING_INTERIOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXSPAN_SAMPLING_INTERIOR_INL
#undef TEXSPAN_SAMPLING_INTERIOR_INL
#else
#define TEXSPAN_SAMPLING_INTERIOR_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texspan::volume::detail::HWY_NAMESPACE {

#if TEXSPAN_FUSED_VECTORS

class interior_runs {
public:
    static constexpr int longest = 64;

    interior_runs(const linear_filter& filter, const lattice& map) : filter_(filter), step_(map.step[0]) {
        const std::int64_t strides[3]{1, filter.voxels.row, filter.voxels.slice};
        double reach = 0;
        for (int a = 0; a < 3; ++a) {
            const double voxels_a_step = std::abs(static_cast<double>(step_.on[a])) / one_voxel;
            reach += (longest * voxels_a_step + 2) * static_cast<double>(strides[a]);
        }
        usable_ = reach < INT32_MAX && std::ranges::min(filter.input.extent) > 1;
        const bool is_image = std::ranges::count(map.step[2].on, 0) == 3;
        for (int a = 0; a < 3 && usable_; ++a) {
            const std::int64_t later = is_image ? 8 * map.step[1].on[a] : 4 * map.step[2].on[a];
            ahead_ += static_cast<std::uint64_t>((later + one_voxel / 2) >> fraction_bits) * strides[a] * sizeof(float);
            for (int x = 0; x < longest; ++x) {
                const std::int64_t moved = x * step_.on[a];
                whole_[x] += static_cast<std::int32_t>((moved >> fraction_bits) * strides[a]);
                weight_[a][x] = weight_bits_of(moved);
                rest_[a][x] = rest_of(moved);
            }
        }
    }

    /// The whole groups, in the run of `count` voxels from `first`, that blend() can take.
    std::pair<int, int> part_of(const position& first, int count) const {
        int begin = 0;
        int end = usable_ ? count / group * group : 0;
        while (begin < end && !filter_.input.surrounds(first.moved(step_, begin), 0)) {
            begin += group;
        }
        while (begin < end && !filter_.input.surrounds(first.moved(step_, end - 1), 0)) {
            end -= group;
        }
        return {begin, end};
    }

    /// Returns false if a value is a NaN, which may have come from a tap of weight zero.
    bool blend(const position& first, int count, int phase, float* values) const {
        const bool is_within_a_slice = step_.on[2] == 0 && weight_bits_of(first.on[2]) == 0;
        return is_within_a_slice ? blend_over<2>(first, count, phase, values)
                                 : blend_over<3>(first, count, phase, values);
    }

private:
    template <int Axes>
    [[gnu::flatten]] bool blend_over(const position& first, int count, int phase, float* __restrict values) const {
        constexpr int corner_rows = Axes == 3 ? 4 : 2;
        const window& input = filter_.input;
        const auto index = [&](int a) { return static_cast<int>(first.on[a] >> fraction_bits) - input.origin[a]; };
        const float* const base = filter_.voxels.at(index(0), index(1), index(2));
        const std::int32_t strides[3]{1, filter_.voxels.row, static_cast<std::int32_t>(filter_.voxels.slice)};

        std::int32_t offset[longest];
        float t[Axes][longest];
        namespace hn = hwy::HWY_NAMESPACE;
        const hn::CappedTag<std::int32_t, 16> ints;
        const hn::RebindToFloat<decltype(ints)> shares;
        for (int x = 0; x < count; x += static_cast<int>(hn::Lanes(ints))) {
            auto at = hn::LoadU(ints, whole_ + x);
            for (int a = 0; a < Axes; ++a) {
                const auto rest = hn::Add(hn::Set(ints, rest_of(first.on[a])), hn::LoadU(ints, rest_[a] + x));
                const auto weight =
                    hn::Add(hn::Set(ints, weight_bits_of(first.on[a])), hn::LoadU(ints, weight_[a] + x));
                const auto sum = hn::Add(weight, hn::ShiftRight<rest_bits>(rest));
                const auto fullest = hn::Set(ints, 0xffffff);
                at = hn::Add(at, hn::IfThenElseZero(hn::Gt(sum, fullest), hn::Set(ints, strides[a])));
                hn::StoreU(hn::Mul(hn::ConvertTo(shares, hn::And(sum, fullest)), hn::Set(shares, 0x1p-24F)), shares,
                           t[a] + x);
            }
            hn::StoreU(at, ints, offset + x);
        }

        // A turned run crosses cache lines in a pattern that no CPU foresees. A line serves many voxels, so a few find
        // it.
        for (int x = phase % 4; x < count; x += 4) {
            __builtin_prefetch(
                reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base + offset[x]) + ahead_), 0, 2);
        }
        // Neighbors along x are fetched as pairs by plain loads, which on many CPUs are far faster than a vector
        // gather. Each four voxels' pairs go half to one array and half to the other, so that no shuffle crosses 16
        // bytes.
        float pairs[corner_rows][2][longest];
        const float* const rows[4]{base, base + strides[1], base + strides[2], base + strides[1] + strides[2]};
        for (std::ptrdiff_t x = 0; x < count; x += 4) {
            for (std::ptrdiff_t n = 0; n < 4; ++n) {
                const std::ptrdiff_t at = offset[x + n];
                for (int k = 0; k < corner_rows; ++k) {
                    std::memcpy(pairs[k][n / 2] + x + n % 2 * 2, rows[k] + at, 2 * sizeof(float));
                }
            }
        }

        const hn::CappedTag<float, group> floats;
        auto nans = hn::MaskFromVec(hn::Zero(floats));
        for (int x = 0; x < count; x += static_cast<int>(hn::Lanes(floats))) {
            const auto mix = [&](auto a, auto b, int along) HWY_ATTR {
                const auto share = hn::LoadU(floats, t[along] + x);
                return hn::MulAdd(share, b, hn::MulAdd(hn::Sub(hn::Set(floats, 1), share), a, hn::Zero(floats)));
            };
            const auto along_x = [&](int k) HWY_ATTR {
                const auto early = hn::LoadU(floats, pairs[k][0] + x);
                const auto late = hn::LoadU(floats, pairs[k][1] + x);
                const auto even = hn::InterleaveLower(floats, early, late);
                const auto odd = hn::InterleaveUpper(floats, early, late);
                return mix(hn::InterleaveLower(floats, even, odd), hn::InterleaveUpper(floats, even, odd), 0);
            };
            auto value = mix(along_x(0), along_x(1), 1);
            if constexpr (Axes == 3) {
                value = mix(value, mix(along_x(2), along_x(3), 1), 2);
            } else {
                // The sum along z turns a negative zero positive.
                value = hn::Add(value, hn::Zero(floats));
            }
            hn::StoreU(value, floats, values + x);
            nans = hn::Or(nans, hn::IsNaN(value));
        }
        return hn::AllFalse(floats, nans);
    }

    static constexpr int group = 8;
    /// A position's fraction is 24 bits of weight and the rest, so that sums of them fit 32-bit lanes.
    static constexpr int rest_bits = fraction_bits - 24;
    static std::int32_t weight_bits_of(std::int64_t at) {
        return static_cast<std::int32_t>(at >> rest_bits & 0xffffff);
    }
    static std::int32_t rest_of(std::int64_t at) { return static_cast<std::int32_t>(at & ((1 << rest_bits) - 1)); }

    const linear_filter& filter_;
    position step_;
    bool usable_;
    /// The bytes from a voxel's taps to those of the voxel four slices on, or in an image eight rows on.
    std::uintptr_t ahead_ = 0;
    /// From a run's first voxel to each: the offset in memory of the whole voxels, and the fractions.
    std::int32_t whole_[longest]{};
    std::int32_t weight_[3][longest]{};
    std::int32_t rest_[3][longest]{};
};

#endif

} // namespace texspan::volume::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
