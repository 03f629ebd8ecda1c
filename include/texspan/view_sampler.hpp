#pragma once

#include <texspan/detail/texel_space.hpp>
#include <texspan/view.hpp>

namespace texspan {

/// Filters the texels of a view in a kernel, with the bits of a texture's `sampler(filter, precision::exact)`. It comes
/// from sampler_of(). Coordinates count texels, with centers at halves. Trivially copyable.
template <class T, array_shape Shape, filter_mode Filter>
class view_sampler {
    static constexpr int channels = format_of<T>.channels;
    static_assert(
        format_of<T>.type != scalar::opaque && channels <= 4,
        "texspan: a sampler reads one to four numbers in a texel. Take a member() or a channel() of the view.");

    using position = detail::position<Shape>;
    using layer_number = detail::layer_number<Shape>;

public:
    /// The texel itself for a nearest filter or for labels; else a float, or a vec of them.
    using value_type = std::conditional_t<detail::picks_a_texel(Filter), T, typename detail::floats_of<channels>::type>;

    view_sampler() = default;
#if !defined(__CUDACC_RTC__)
    /// Throws if the view is empty, or has an axis that the shape lacks.
    view_sampler(view<const T> texels, address_modes modes, value_type border)
        : space_{detail::checked_sampling_size("sampler_of", texels.extent(), Shape), modes}, texels_{texels},
          border_(border) {}
#endif

    TEXSPAN_HOST_DEVICE extent3 extent() const { return texels_.memory.extent(); }

    TEXSPAN_HOST_DEVICE value_type sample(position p, layer_number layer = {}) const {
        if constexpr (detail::picks_a_texel(Filter)) {
            return space_.pick(p.at, layer.value, border_, texels_);
        } else {
            return space_.blend(p.at, layer.value, -1, border_, texels_);
        }
    }

    /// The derivative of sample() along each coordinate: a value_type in 1D, else a vec of them.
    TEXSPAN_HOST_DEVICE auto gradient(position p, layer_number layer = {}) const {
        return space_.gradient(p.at, layer.value, border_, texels_);
    }

private:
    struct texel_reader {
        view<const T> memory;

        TEXSPAN_INLINE value_type operator()(index3 i) const {
            if constexpr (std::is_same_v<T, value_type>) {
                return memory[i];
            } else {
                const auto* stored = reinterpret_cast<const detail::channel_t<T>*>(&memory[i]);
                detail::channel_values<channels> floats{};
                for (int c = 0; c < channels; ++c) {
                    floats.of[c] = static_cast<float>(stored[c]);
                }
                return detail::recast<value_type>(floats);
            }
        }
    };

    detail::texel_space<Shape, Filter> space_;
    texel_reader texels_;
    value_type border_{};
};

#if !defined(__CUDACC_RTC__)
/// A sampler of a view, as in `sampler_of(voxels, filter::linear, address::border)`. Name a shape for other than three
/// axes: `sampler_of<array_shape::array2d>(...)`. A spline of order 2 or more reads the coefficients of a prefilter.
template <array_shape Shape = array_shape::array3d, class T, filter_mode Filter>
view_sampler<std::remove_const_t<T>, Shape, Filter>
sampler_of(view<T> texels, std::integral_constant<filter_mode, Filter>, address_modes modes,
           typename view_sampler<std::remove_const_t<T>, Shape, Filter>::value_type border = {}) {
    return {texels, modes, border};
}
#endif

} // namespace texspan
