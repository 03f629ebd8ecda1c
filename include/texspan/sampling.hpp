#pragma once

#include <texspan/detail/standard.hpp>

namespace texspan {

/// A filter, as a run-time value.
enum class filter_mode {
    nearest,      ///< halves go up
    linear,       ///< the B-spline of order 1
    cubic,        ///< the B-spline of order 3
    nearest_even, ///< halves go to the even texel, as in PyTorch
    quadratic,    ///< the B-spline of order 2
    quartic,      ///< the B-spline of order 4
    quintic,      ///< the B-spline of order 5
    keys,         ///< Keys' cubic with a = -0.75, PyTorch's and OpenCV's bicubic; it needs no prefilter
    label         ///< the value with the most linear weight, and the smallest on a tie
};

/// Whether weights are the texture unit's 8 bits or float32, as a run-time value.
enum class precision_mode { hardware, exact };

/// The filters as constants whose types carry the choice, so that a wrong one stops the compiler.
namespace filter {
inline constexpr std::integral_constant<filter_mode, filter_mode::nearest> nearest{};
inline constexpr std::integral_constant<filter_mode, filter_mode::linear> linear{};
/// The cubic B-spline. It passes through the data only if the texture was filled by prefilter().
inline constexpr std::integral_constant<filter_mode, filter_mode::cubic> cubic{};
inline constexpr std::integral_constant<filter_mode, filter_mode::nearest_even> nearest_even{};
inline constexpr std::integral_constant<filter_mode, filter_mode::quadratic> quadratic{};
inline constexpr std::integral_constant<filter_mode, filter_mode::quartic> quartic{};
inline constexpr std::integral_constant<filter_mode, filter_mode::quintic> quintic{};
inline constexpr std::integral_constant<filter_mode, filter_mode::keys> keys{};
inline constexpr std::integral_constant<filter_mode, filter_mode::label> label{};
} // namespace filter

/// The precisions as constants whose types carry the choice.
namespace precision {
inline constexpr std::integral_constant<precision_mode, precision_mode::hardware> hardware{};
inline constexpr std::integral_constant<precision_mode, precision_mode::exact> exact{};
} // namespace precision

/// What lies outside the texels a b c. A texture takes the first four.
enum class address {
    clamp,         ///< a a a | a b c | c c c
    wrap,          ///< a b c | a b c | a b c
    mirror,        ///< c b a | a b c | c b a
    border,        ///< the border color, blended with the edge's
    inside,        ///< ITK's rule: the edge's values within half a texel of the outer centers, and the border beyond
    reflect,       ///< mirror, but a tie or a kink is settled as at the point's mirror image, as in SciPy and PyTorch
    center_clamp,  ///< a point beyond an outer center moves to that center
    center_wrap,   ///< a point moves by multiples of the distance between the outer centers
    center_mirror, ///< c b | a b c | b a
    center_inside  ///< the border color for any point beyond an outer center
};

/// An address mode for each axis.
struct address_modes {
    address x = address::clamp;
    address y = address::clamp;
    address z = address::clamp;

    address_modes() = default;
    TEXSPAN_HOST_DEVICE constexpr address_modes(address all) : x(all), y(all), z(all) {}
    TEXSPAN_HOST_DEVICE constexpr address_modes(address on_x, address on_y, address on_z = address::clamp)
        : x(on_x), y(on_y), z(on_z) {}

    TEXSPAN_HOST_DEVICE constexpr address operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    bool operator==(const address_modes&) const = default;
};

enum class coordinates {
    texel,     ///< texel i covers [i, i + 1), with its center at i + 0.5
    normalized ///< the texture covers [0, 1), and texel i has its center at (i + 0.5) / size
};

/// What a fetch makes of the stored bits.
enum class read_mode {
    element,    ///< the value as stored; float16 as a float
    normalized, ///< an 8 or 16-bit integer as a float in [0, 1] or [-1, 1]
    srgb        ///< uint8 as linear light in [0, 1]; the last of two or four channels is alpha, and only normalized
};

namespace detail {

TEXSPAN_HOST_DEVICE constexpr bool suits_textures(address mode) {
    return mode == address::clamp || mode == address::wrap || mode == address::mirror || mode == address::border;
}

/// The remainder that is never negative.
template <class Integer>
TEXSPAN_HOST_DEVICE constexpr Integer phase_of(Integer i, Integer period) {
    return i < 0 ? period - 1 - (-1 - i) % period : i % period;
}

/// The texel that stands at `i` on an axis of `size`, or -1 for the border. `mode` is a texture's, or center_mirror.
template <class Integer>
TEXSPAN_HOST_DEVICE constexpr Integer addressed(Integer i, Integer size, address mode) {
    if (i >= 0 && i < size) {
        return i;
    }
    if (mode == address::border) {
        return -1;
    }
    if (mode == address::clamp || size == 1) {
        return i < 0 ? 0 : size - 1;
    }
    const Integer period = mode == address::wrap ? size : mode == address::mirror ? 2 * size : 2 * size - 2;
    const Integer phase = phase_of(i, period);
    return phase < size ? phase : period - phase - (mode == address::mirror ? 1 : 0);
}

} // namespace detail
} // namespace texspan
