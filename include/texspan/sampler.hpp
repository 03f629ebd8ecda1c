#pragma once

#include <texspan/detail/texture_access.hpp>

namespace texspan {

namespace detail {

template <int Channels>
struct floats_of {
    using type = vec<float, Channels>;
};
template <>
struct floats_of<1> {
    using type = float;
};

template <class T, read_mode Read>
inline constexpr bool reads_floats = Read != read_mode::element || !is_integer(format_of<T>.type);

/// What a fetch returns.
template <class T, read_mode Read>
using sample_t = std::conditional_t<Read == read_mode::element && format_of<T>.type != scalar::float16, T,
                                    typename floats_of<format_of<T>.channels>::type>;

/// Takes a float, a point2 or a point3, and stops the compiler at the wrong one.
template <array_shape Shape>
struct position {
    static constexpr int axes = is_cubemap(Shape) ? 3 : spatial_axes(Shape);

    TEXSPAN_HOST_DEVICE position(float x) : at(x, 0, 0) {
        static_assert(axes == 1, "texspan: one coordinate was given for a texture that takes two or three.");
    }
    TEXSPAN_HOST_DEVICE position(float x, float y) : at(x, y, 0) {
        static_assert(axes == 2, "texspan: two coordinates were given for a texture that takes one or three. "
                                 "A 3D texture and a cubemap take three.");
    }
    TEXSPAN_HOST_DEVICE position(float x, float y, float z) : at(x, y, z) {
        static_assert(axes == 3, "texspan: three coordinates were given for a texture that takes one or two. "
                                 "Use the point's x or xy(); a layer is an argument of its own.");
    }
    TEXSPAN_HOST_DEVICE position(point2 p) : position(p.x, p.y) {}
    TEXSPAN_HOST_DEVICE position(point3 p) : position(p.x, p.y, p.z) {}

    point3 at;
};

/// Takes a layer's number, and stops the compiler if one is missing or has no place.
template <array_shape Shape>
struct layer_number {
    TEXSPAN_HOST_DEVICE layer_number() {
        static_assert(!is_layered(Shape), "texspan: a layered texture needs the layer as its last argument.");
    }
    template <class Integer>
    TEXSPAN_HOST_DEVICE layer_number(Integer layer) : value(static_cast<int>(layer)) {
        static_assert(is_layered(Shape), "texspan: this texture has no layers. Give its coordinates in braces.");
        static_assert(std::is_integral_v<Integer>, "texspan: a layer is an integer; layers are never blended.");
    }

    int value = 0;
};

struct sampler_state {
    /// With the texture's own settings.
    texture_handle filtered{};
    /// Nearest, in texel coordinates.
    texture_handle unfiltered{};
    vec<int, 3> size{};
    address_modes modes{};
    bool normalized = false;
};

template <class Result, array_shape Shape>
TEXSPAN_HOST_DEVICE Result fetch_texel(const sampler_state& state, index3 i) {
    static_assert(!is_cubemap(Shape), "texspan: a cubemap is sampled by direction. Read its texels with a surface.");
    for (int a = 0; a < spatial_axes(Shape); ++a) {
        i[a] = addressed<std::int64_t>(i[a], state.size[a], state.modes[a]);
    }
    return texture_fetch<Result, Shape, fetch_kind::plain>(
        state.unfiltered, fetch_request{.at = center(i), .number = static_cast<int>(i.z)});
}

} // namespace detail

/// Reads a texture in a kernel, through the texture unit or its twin on the CPU. Trivially copyable, and valid while
/// the texture lives. Coordinates are a float, a point2 or a point3; a layered texture takes the layer last, and
/// reads its last layer for one that it lacks.
template <class T, array_shape Shape, read_mode Read = read_mode::element>
class basic_sampler {
    using position = detail::position<Shape>;
    using layer_number = detail::layer_number<Shape>;
    using kind = detail::fetch_kind;

public:
    using value_type = detail::sample_t<T, Read>;

    basic_sampler() = default;
    explicit basic_sampler(const detail::sampler_state& state) : state_(state) {}

    TEXSPAN_HOST_DEVICE extent3 extent() const { return {state_.size.x, state_.size.y, state_.size.z}; }
    /// The cudaTextureObject_t; 0 on the CPU.
    TEXSPAN_HOST_DEVICE unsigned long long native_handle() const { return state_.filtered.gpu; }

    /// The filtered value at `p`: tex3D and its kin.
    TEXSPAN_HOST_DEVICE value_type sample(position p, layer_number layer = {}) const {
        return run<kind::plain>(detail::fetch_request{.at = p.at, .number = layer.value});
    }

    /// The same at a level of detail, where 0 is the largest mipmap level.
    TEXSPAN_HOST_DEVICE value_type sample_lod(position p, float level, layer_number layer = {}) const {
        return run<kind::level>(detail::fetch_request{.at = p.at, .number = layer.value, .level = level});
    }

    /// The same at the level of detail that suits a pixel whose neighbors lie at p + along_x and p + along_y.
    TEXSPAN_HOST_DEVICE value_type sample_grad(position p, position along_x, position along_y,
                                               layer_number layer = {}) const {
        return run<kind::gradients>(
            detail::fetch_request{.at = p.at, .number = layer.value, .along_x = along_x.at, .along_y = along_y.at});
    }

    /// One channel of the four texels that linear filtering would blend, in the order (0, 1), (1, 1), (1, 0), (0, 0).
    template <int Channel = 0>
    TEXSPAN_HOST_DEVICE auto gather(position p) const {
        static_assert(Shape == array_shape::array2d, "texspan: only a 2D texture can gather.");
        static_assert(Channel >= 0 && Channel < format_of<T>.channels, "texspan: the texels have no such channel.");
        return detail::texture_fetch<vec<detail::channel_t<value_type>, 4>, Shape, kind::gather>(
            state_.filtered, detail::fetch_request{.at = p.at, .number = Channel});
    }

    /// The texel at `i` of level 0, whatever the filter and kind of coordinates. Outside, the address modes apply.
    TEXSPAN_HOST_DEVICE value_type fetch(index3 i) const { return detail::fetch_texel<value_type, Shape>(state_, i); }

    template <class Integer>
        requires(Shape == array_shape::array3d || detail::is_layered(Shape))
    TEXSPAN_HOST_DEVICE value_type fetch(const Integer (&)[2]) const {
        static_assert(sizeof(Integer) == 0, "texspan: two indices were given for a texture that takes {x, y, z}. "
                                            "A layer is z.");
        return {};
    }

private:
    template <kind Kind>
    TEXSPAN_HOST_DEVICE value_type run(const detail::fetch_request& request) const {
        return detail::texture_fetch<value_type, Shape, Kind>(state_.filtered, request);
    }

    detail::sampler_state state_;
};

template <class T, read_mode Read = read_mode::element>
using sampler1d = basic_sampler<T, array_shape::array1d, Read>;
template <class T, read_mode Read = read_mode::element>
using sampler2d = basic_sampler<T, array_shape::array2d, Read>;
template <class T, read_mode Read = read_mode::element>
using sampler3d = basic_sampler<T, array_shape::array3d, Read>;

/// Reads a texture over linear memory, which the hardware cannot filter.
template <class T, read_mode Read = read_mode::element>
class linear_memory_sampler {
public:
    using value_type = detail::sample_t<T, Read>;

    linear_memory_sampler() = default;
    explicit linear_memory_sampler(const detail::sampler_state& state) : texture_(state.filtered) {}

    /// The cudaTextureObject_t; 0 on the CPU.
    TEXSPAN_HOST_DEVICE unsigned long long native_handle() const { return texture_.gpu; }

    /// The texel at `i`, or zero outside: tex1Dfetch.
    TEXSPAN_HOST_DEVICE value_type fetch(int i) const {
        return detail::texture_fetch<value_type, array_shape::array1d, detail::fetch_kind::linear_memory>(
            texture_, detail::fetch_request{.number = i});
    }

    template <class Coordinate>
    TEXSPAN_HOST_DEVICE value_type sample(Coordinate) const {
        static_assert(sizeof(Coordinate) == 0, "texspan: linear memory cannot be sampled. Use fetch(i), or copy the "
                                               "data to an array1d and use a texture1d.");
        return {};
    }

private:
    detail::texture_handle texture_;
};

} // namespace texspan
