#pragma once

#include <texspan/detail/texel_space.hpp>

namespace texspan {

/// A sampler for what the texture unit lacks: float weights, wider filters, gradients, and wrap and mirror in texel
/// coordinates. It comes from `texture.sampler(filter, precision)`, reads level 0, and gives the same bits on both back
/// ends. Trivially copyable, and valid while the texture lives.
template <class T, array_shape Shape, read_mode Read, filter_mode Filter, precision_mode Precision>
class interpolator {
    static_assert(detail::picks_a_texel(Filter) || detail::reads_floats<T, Read>,
                  "texspan: plain integers cannot be filtered. Use read_mode::normalized, or convert them to float.");
    static_assert(Precision == precision_mode::exact || detail::tap_count(Filter) <= 2 || Filter == filter_mode::cubic,
                  "texspan: only the linear and cubic filters have hardware weights. Use precision::exact.");

    using position = detail::position<Shape>;
    using layer_number = detail::layer_number<Shape>;

public:
    using value_type = detail::sample_t<T, Read>;

    interpolator() = default;
    /// `state.filtered` is linear, in texel coordinates, and clamps unless the mode is border.
    TEXSPAN_HOST_DEVICE interpolator(const detail::sampler_state& state, value_type border)
        : space_{state.size, state.modes, state.normalized}, filtered_(state.filtered), texels_{state.unfiltered},
          border_(border) {}

    TEXSPAN_HOST_DEVICE extent3 extent() const { return {space_.size.x, space_.size.y, space_.size.z}; }

    TEXSPAN_HOST_DEVICE value_type sample(position p, layer_number layer = {}) const {
        if constexpr (detail::is_nearest(Filter)) {
            // The texture gives its own border, which is rounded to the texels' format.
            return fetch(
                texels_.texture,
                center({space_.template taps_at<0>(p.at, 0).index[0], space_.template taps_at<1>(p.at, 0).index[0],
                        space_.template taps_at<2>(p.at, 0).index[0]}),
                layer.value);
        } else if constexpr (Filter == filter_mode::label) {
            return space_.pick(p.at, layer.value, border_, texels_);
        } else if constexpr (Precision == precision_mode::hardware) {
            return blend_in_hardware(p.at, layer.value);
        } else {
            return space_.blend(p.at, layer.value, -1, border_, texels_);
        }
    }

    /// The derivative of sample() along each coordinate, always from float weights: a value_type in 1D, else a vec
    /// of them.
    TEXSPAN_HOST_DEVICE auto gradient(position p, layer_number layer = {}) const {
        return space_.gradient(p.at, layer.value, border_, texels_);
    }

private:
    TEXSPAN_HOST_DEVICE static value_type fetch(const detail::texture_handle& texture, point3 at, int layer) {
        return detail::texture_fetch<value_type, Shape, detail::fetch_kind::plain>(
            texture, detail::fetch_request{.at = at, .number = layer});
    }

    struct texel_reader {
        detail::texture_handle texture;

        TEXSPAN_INLINE value_type operator()(index3 i) const {
#if !defined(__CUDA_ARCH__)
            if constexpr (std::is_same_v<T, value_type>) {
                if (texture.host == nullptr) {
                    detail::throw_fetch_on_host();
                }
                return *reinterpret_cast<const T*>(texture.host->top_texels + i.x * std::int64_t{sizeof(T)} +
                                                   i.y * texture.host->top_strides.y.count() +
                                                   i.z * texture.host->top_strides.z.count());
            }
#endif
            return fetch(texture, center(i), static_cast<int>(i.z));
        }
    };

    template <int Axis, class Along>
    TEXSPAN_INLINE static auto along_or_lacking(const Along& along) {
        if constexpr (Axis < detail::spatial_axes(Shape)) {
            return along(Axis);
        } else {
            return detail::paired_taps<1>{{0}, {1}};
        }
    }

    /// One linear fetch blends each pair of neighbors. Where a pair is not side by side in the texture (the seam of
    /// wrap), or the spline has to be continued past an edge, the weights are floats.
    TEXSPAN_HOST_DEVICE value_type blend_in_hardware(point3 p, int layer) const {
        constexpr int pairs = detail::tap_count(Filter) / 2;
        bool possible = true;
        const auto along = [&](int a) {
            const detail::cell<float> cell = space_.cell_at(p, a);
            const auto taps = detail::endless_taps<Filter>(cell);
            const bool repeats = detail::period_of(space_.modes[a], 1) != 0;
            possible = possible && (pairs == 1 || repeats || (cell.index >= 1 && cell.index + 2 < space_.size[a]));
            detail::paired_taps<pairs> result{};
            TEXSPAN_UNROLL
            for (int pair = 0; pair < pairs; ++pair) {
                const auto place = [&](int tap) {
                    const int index = taps.index[2 * pair + tap];
                    return repeats ? detail::addressed(index, space_.size[a], space_.modes[a]) : index;
                };
                const float upper = taps.weight[2 * pair + 1];
                result.weight[pair] = pairs == 1 ? 1 : taps.weight[std::ptrdiff_t{2} * pair] + upper;
                result.place(pair, place(0), place(1), pairs == 1 ? upper : upper * reciprocal(result.weight[pair]));
                possible = possible && place(1) - place(0) >= -1;
            }
            return result;
        };
        const auto x = along(0);
        const auto y = along_or_lacking<1>(along);
        const auto z = along_or_lacking<2>(along);
        if (!possible) {
            return space_.blend(p, layer, -1, border_, texels_);
        }
        return detail::recast<value_type>(detail::gather_taps(x, y, z, true, [&](float i, float j, float k) {
            return detail::recast<detail::channel_values<format_of<T>.channels>>(fetch(filtered_, {i, j, k}, layer));
        }));
    }

    /// Correctly rounded even under --use_fast_math.
    TEXSPAN_HOST_DEVICE static float reciprocal(float x) {
#if defined(__CUDA_ARCH__)
        return __frcp_rn(x);
#else
        return 1 / x;
#endif
    }

    detail::texel_space<Shape, Filter> space_;
    detail::texture_handle filtered_;
    texel_reader texels_;
    value_type border_{};
};

} // namespace texspan
