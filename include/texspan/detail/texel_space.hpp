#pragma once

// Filtering at a kernel's float coordinates: all that a texture's interpolator, a view's sampler and an accumulator
// have in common.

#include <texspan/detail/tap_sums.hpp>
#include <texspan/sampler.hpp>

namespace texspan::detail {

/// Brings NaN to 0, and infinities to numbers that an int holds.
TEXSPAN_INLINE float bounded(float x) {
    constexpr float limit = 0x1p30F;
    return x >= -limit ? (x <= limit ? x : limit) : (x < -limit ? -limit : 0);
}

/// The bits of `from` as another type of its size.
template <class To, class From>
TEXSPAN_INLINE To recast(const From& from) {
    To to;
    std::memcpy(static_cast<void*>(&to), &from, sizeof to);
    return to;
}

template <int Count>
struct channel_values {
    float of[Count];

    TEXSPAN_INLINE friend channel_values fused(float weight, const channel_values& term, channel_values sum) {
        TEXSPAN_UNROLL
        for (int c = 0; c < Count; ++c) {
            sum.of[c] = fmaf(weight, term.of[c], sum.of[c]);
        }
        return sum;
    }
};

template <array_shape Shape, filter_mode Filter>
struct texel_space {
    static_assert(!is_cubemap(Shape), "texspan: a cubemap has only the texture unit's own sampler().");
    static constexpr int axes = spatial_axes(Shape);

    vec<int, 3> size{};
    address_modes modes{};
    bool normalized = false;

    /// What takes a coordinate to texels.
    TEXSPAN_INLINE float scale(int a) const { return normalized ? static_cast<float>(size[a]) : 1; }

    TEXSPAN_INLINE cell<float> cell_at(point3 p, int a) const {
        const float coordinate = a == 0 ? p.x : a == 1 ? p.y : p.z;
        if (Filter == filter_mode::nearest && suits_textures(modes[a])) {
            // Taking a half away would round a point just below zero up to it.
            return {static_cast<int>(floorf(bounded(coordinate * scale(a)))), 0};
        }
        const float x = bounded(fmaf(coordinate, scale(a), -0.5F));
        const float whole = floorf(x);
        return {static_cast<int>(whole), x - whole};
    }

    /// An axis that the shape lacks has one tap: on z the layer, or the last for one that does not exist.
    template <int Axis>
    TEXSPAN_INLINE auto taps_at(point3 p, int layer, int slope_axis = -1) const {
        if constexpr (Axis < axes) {
            return taps_of<Filter>(cell_at(p, Axis), size[Axis], modes[Axis], Axis == slope_axis ? 1 : 0);
        } else {
            return taps<float, 1>{{Axis < 2                       ? 0
                                   : layer >= 0 && layer < size.z ? layer
                                                                  : size.z - 1},
                                  {1},
                                  false,
                                  false};
        }
    }

    /// The texel that a nearest filter or a vote picks, or the border.
    template <class Value, class Read>
    TEXSPAN_INLINE Value pick(point3 p, int layer, const Value& border, const Read& read) const {
        const auto x = taps_at<0>(p, layer);
        const auto y = taps_at<1>(p, layer);
        const auto z = taps_at<2>(p, layer);
        const auto texel = [&](int i, int j, int k) { return (i | j | k) < 0 ? border : read(index3{i, j, k}); };
        if (x.outside || y.outside || z.outside) {
            return border;
        }
        if constexpr (Filter == filter_mode::label) {
            static_assert(format_of<Value>.channels == 1, "texspan: a label is one number. Take one channel.");
            return vote(x, y, z, texel, [](Value a, Value b) { return a < b; });
        } else {
            return texel(x.index[0], y.index[0], z.index[0]);
        }
    }

    /// The filtered value, or with `slope_axis` not -1 its derivative for each texel along that axis. `Value` is a
    /// float or a vec of them, and read(index3) gives one. A texel of weight zero adds nothing.
    template <class Value, class Read>
    TEXSPAN_INLINE Value blend(point3 p, int layer, int slope_axis, const Value& border, const Read& read) const {
#if !defined(__CUDA_ARCH__)
        bool is_plain = false;
        const Value plain =
            with_fused_instructions([&] { return blend_within<Value>(p, layer, slope_axis, read, is_plain); });
        if (is_plain) {
            return plain;
        }
#endif
        return with_fused_instructions([&] { return blend_anywhere(p, layer, slope_axis, border, read); });
    }

    /// The derivative along each coordinate: a Value in 1D, else a vec of them.
    template <class Value, class Read>
    TEXSPAN_INLINE auto gradient(point3 p, int layer, const Value& border, const Read& read) const {
        static_assert(!picks_a_texel(Filter),
                      "texspan: a gradient needs the linear or the cubic filter, or a wider one.");
        const auto along = [&](int a) {
            return recast<Value>(fused(scale(a), recast<floats<Value>>(blend(p, layer, a, border, read)), {}));
        };
        if constexpr (axes == 1) {
            return along(0);
        } else if constexpr (axes == 2) {
            return vec<Value, 2>{along(0), along(1)};
        } else {
            return vec<Value, 3>{along(0), along(1), along(2)};
        }
    }

private:
    template <class Value>
    using floats = channel_values<sizeof(Value) / sizeof(float)>;

    template <class Value, class Read>
    TEXSPAN_INLINE Value blend_anywhere(point3 p, int layer, int slope_axis, const Value& border,
                                        const Read& read) const {
        const auto x = taps_at<0>(p, layer, slope_axis);
        const auto y = taps_at<1>(p, layer, slope_axis);
        const auto z = taps_at<2>(p, layer, slope_axis);
        if (x.outside || y.outside || z.outside) {
            return slope_axis < 0 ? border : recast<Value>(floats<Value>{});
        }
        const auto base =
            x.from_border || y.from_border || z.from_border ? recast<floats<Value>>(border) : floats<Value>{};
        const floats<Value> sum = gather_taps(x, y, z, true, [&](int i, int j, int k) {
            const auto texel = recast<floats<Value>>((i | j | k) < 0 ? border : read(index3{i, j, k}));
            return is_spline(Filter) ? fused(-1.0F, base, texel) : texel;
        });
        return recast<Value>(fused(1.0F, slope_axis < 0 ? base : floats<Value>{}, sum));
    }

    /// The same bits with no branch for each tap, for the many points that no edge and no NaN comes near.
    template <class Value, class Read>
    TEXSPAN_INLINE Value blend_within(point3 p, int layer, int slope_axis, const Read& read, bool& is_plain) const {
        constexpr int margin = (tap_count(Filter) + 1) / 2;
        cell<float> cells[3]{};
        TEXSPAN_UNROLL
        for (int a = 0; a < axes; ++a) {
            const float x = fmaf(a == 0 ? p.x : a == 1 ? p.y : p.z, scale(a), -0.5F);
            // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
            if (!(x > margin - 1 && x < static_cast<float>(size[a] - margin))) {
                return {};
            }
            cells[a] = {static_cast<int>(x), x - floorf(x)};
        }
        const auto along = [&]<int Axis>(std::integral_constant<int, Axis>) {
            if constexpr (Axis < axes) {
                return endless_taps<Filter>(cells[Axis], Axis == slope_axis ? 1 : 0);
            } else {
                return taps_at<Axis>(p, layer);
            }
        };
        floats<Value> sum =
            gather_taps(along(std::integral_constant<int, 0>{}), along(std::integral_constant<int, 1>{}),
                        along(std::integral_constant<int, 2>{}), false,
                        [&](int i, int j, int k) { return recast<floats<Value>>(read(index3{i, j, k})); });
        is_plain = true;
        for (float& channel : sum.of) {
            channel += 0.0F;
            is_plain = is_plain && !is_nan(channel);
        }
        return recast<Value>(sum);
    }
};

#if !defined(__CUDACC_RTC__)
/// Returns `extent` as a texel_space's size, or throws if it is empty, too long, or has an axis that the shape lacks.
vec<int, 3> checked_sampling_size(const char* what, extent3 extent, array_shape shape);
#endif

} // namespace texspan::detail
