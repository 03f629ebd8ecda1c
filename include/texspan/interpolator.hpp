#pragma once

#include <texspan/detail/taps.hpp>
#include <texspan/sampler.hpp>

namespace texspan {

/// A sampler for what the texture unit lacks: float weights, the cubic B-spline, gradients, and wrap and mirror in
/// texel coordinates. It comes from `texture.sampler(filter, precision)`, reads level 0, and gives the same bits on
/// both back ends. Trivially copyable, and valid while the texture lives.
template <class T, array_shape Shape, read_mode Read, filter_mode Filter, precision_mode Precision>
class interpolator {
    static_assert(!detail::is_cubemap(Shape), "texspan: a cubemap has only the texture unit's own sampler().");
    static_assert(Filter == filter_mode::nearest || detail::reads_floats<T, Read>,
                  "texspan: plain integers cannot be filtered. Use read_mode::normalized, or convert them to float.");

    static constexpr int axes = detail::spatial_axes(Shape);
    static constexpr int channels = format_of<T>.channels;
    static constexpr int tap_count = Filter == filter_mode::cubic ? 4 : 2;
    using position = detail::position<Shape>;
    using layer_number = detail::layer_number<Shape>;

    struct floats {
        float of[channels];
    };

public:
    using value_type = detail::sample_t<T, Read>;

    interpolator() = default;
    /// `state.filtered` is linear, in texel coordinates, and clamps unless the mode is border.
    interpolator(const detail::sampler_state& state, value_type border) : state_(state), border_(border) {}

    TEXSPAN_HOST_DEVICE extent3 extent() const { return {state_.size.x, state_.size.y, state_.size.z}; }

    TEXSPAN_HOST_DEVICE value_type sample(position p, layer_number layer = {}) const {
        if constexpr (Filter == filter_mode::nearest) {
            index3 i{0, 0, layer.value};
            for (int a = 0; a < axes; ++a) {
                i[a] = static_cast<int>(floorf(detail::bounded(coordinate(p, a) * scale(a))));
            }
            return detail::fetch_texel<value_type, Shape>(state_, i);
        } else if constexpr (Precision == precision_mode::hardware) {
            return as<value_type>(blend_in_hardware(p, layer.value));
        } else {
            return as<value_type>(blend(p, layer.value, -1));
        }
    }

    /// The derivative of sample() along each coordinate, always from float weights: a value_type in 1D, else a vec
    /// of them.
    TEXSPAN_HOST_DEVICE auto gradient(position p, layer_number layer = {}) const {
        static_assert(Filter != filter_mode::nearest, "texspan: a gradient needs the linear or the cubic filter.");
        const auto along = [&](int a) {
            floats slope = blend(p, layer.value, a);
            for (float& channel : slope.of) {
                channel = fmaf(channel, scale(a), 0);
            }
            return as<value_type>(slope);
        };
        if constexpr (axes == 1) {
            return along(0);
        } else if constexpr (axes == 2) {
            return vec<value_type, 2>{along(0), along(1)};
        } else {
            return vec<value_type, 3>{along(0), along(1), along(2)};
        }
    }

private:
    template <class To, class From>
    TEXSPAN_HOST_DEVICE static To as(const From& from) {
        To to;
        std::memcpy(static_cast<void*>(&to), &from, sizeof to);
        return to;
    }

    TEXSPAN_HOST_DEVICE static float coordinate(position p, int a) {
        return a == 0 ? p.at.x : a == 1 ? p.at.y : p.at.z;
    }
    TEXSPAN_HOST_DEVICE float scale(int a) const { return state_.normalized ? static_cast<float>(state_.size[a]) : 1; }

    TEXSPAN_HOST_DEVICE floats read(const detail::texture_handle& texture, point3 at, int layer) const {
        return as<floats>(detail::texture_fetch<value_type, Shape, detail::fetch_kind::plain>(
            texture, detail::fetch_request{.at = at, .number = layer}));
    }

    /// The sum of weight(axis, tap) x value(taps) over `Count` taps an axis. A tap of weight zero adds nothing.
    template <int Count, int Axis, class Weight, class Value>
    TEXSPAN_HOST_DEVICE static floats weighted_sum(const Weight& weight, const Value& value,
                                                   vec<int, 3> taps = {0, 0, 0}) {
        if constexpr (Axis < 0) {
            return value(taps);
        } else {
            floats sum{};
#if defined(__CUDA_ARCH__)
#pragma unroll
#endif
            for (int tap = 0; tap < Count; ++tap) {
                taps[Axis] = tap;
                const float share = weight(Axis, tap);
                const floats term = weighted_sum<Count, Axis - 1>(weight, value, taps);
                for (int c = 0; c < channels; ++c) {
                    sum.of[c] = share == 0 ? sum.of[c] : fmaf(share, term.of[c], sum.of[c]);
                }
            }
            return sum;
        }
    }

    /// Float weights. With `slope_axis` not -1, the derivative along it, for each texel.
    TEXSPAN_HOST_DEVICE floats blend(position p, int layer, int slope_axis) const {
        detail::taps<tap_count> taps[3]{};
        floats base{};
        for (int a = 0; a < axes; ++a) {
            const detail::cell at = detail::cell_at(coordinate(p, a), scale(a));
            if constexpr (Filter == filter_mode::cubic) {
                taps[a] = detail::cubic_taps(at, state_.size[a], state_.modes[a], a == slope_axis);
                if (state_.modes[a] == address::border && (at.index < 1 || at.index + 2 >= state_.size[a])) {
                    base = as<floats>(border_);
                }
            } else {
                taps[a] = detail::linear_taps(at, state_.size[a], state_.modes[a], a == slope_axis);
            }
        }
        floats sum = weighted_sum<tap_count, axes - 1>(
            [&](int a, int tap) { return taps[a].weight[tap]; },
            [&](vec<int, 3> tap) {
                const index3 i{taps[0].index[tap.x], taps[1].index[tap.y], taps[2].index[tap.z]};
                floats texel =
                    i.x < 0 || i.y < 0 || i.z < 0 ? as<floats>(border_) : read(state_.unfiltered, center(i), layer);
                for (int c = 0; c < channels; ++c) {
                    texel.of[c] -= base.of[c];
                }
                return texel;
            });
        for (int c = 0; c < channels && slope_axis < 0; ++c) {
            sum.of[c] += base.of[c];
        }
        return sum;
    }

    /// One linear fetch blends each pair of neighbors. Where a pair is not side by side in the texture (the seam of
    /// wrap), or the spline has to be continued past an edge, the weights are floats.
    TEXSPAN_HOST_DEVICE floats blend_in_hardware(position p, int layer) const {
        constexpr int pairs = tap_count / 2;
        float at[3][pairs]{};
        float weight[3][pairs]{};
        bool possible = true;
        for (int a = 0; a < axes; ++a) {
            const detail::cell cell = detail::cell_at(coordinate(p, a), scale(a));
            if constexpr (Filter == filter_mode::cubic) {
                const detail::taps<4> taps = detail::spline_taps(cell, false);
                possible = possible && (state_.modes[a] == address::mirror || state_.modes[a] == address::wrap ||
                                        (cell.index >= 1 && cell.index + 2 < state_.size[a]));
                for (int pair = 0; pair < 2; ++pair) {
                    const int first = 2 * pair;
                    weight[a][pair] = taps.weight[first] + taps.weight[first + 1];
                    const float fraction = taps.weight[first + 1] * reciprocal(weight[a][pair]);
                    possible = place_pair({taps.index[first], fraction}, a, at[a][pair]) && possible;
                }
            } else {
                weight[a][0] = 1;
                possible = place_pair(cell, a, at[a][0]) && possible;
            }
        }
        if (!possible) {
            return blend(p, layer, -1);
        }
        return weighted_sum<pairs, axes - 1>([&](int a, int pair) { return weight[a][pair]; },
                                             [&](vec<int, 3> pair) {
                                                 return read(state_.filtered,
                                                             {at[0][pair.x], at[1][pair.y], at[2][pair.z]}, layer);
                                             });
    }

    TEXSPAN_HOST_DEVICE bool place_pair(detail::cell pair, int a, float& at) const {
        int first = pair.index;
        int second = first + 1;
        if (state_.modes[a] == address::wrap || state_.modes[a] == address::mirror) {
            first = detail::addressed(first, state_.size[a], state_.modes[a]);
            second = detail::addressed(second, state_.size[a], state_.modes[a]);
        }
        const int step = second - first;
        at = fmaf(pair.fraction, static_cast<float>(step), static_cast<float>(first) + 0.5F);
        return step >= -1;
    }

    /// Correctly rounded even under --use_fast_math.
    TEXSPAN_HOST_DEVICE static float reciprocal(float x) {
#if defined(__CUDA_ARCH__)
        return __frcp_rn(x);
#else
        return 1 / x;
#endif
    }

    detail::sampler_state state_;
    value_type border_{};
};

} // namespace texspan
