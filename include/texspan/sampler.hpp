#pragma once

#include <texspan/detail/inlining.hpp>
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
    template <class Floats>
        requires((xy_struct<Floats> || xyz_struct<Floats>) && std::is_same_v<decltype(Floats::x), float>)
    TEXSPAN_HOST_DEVICE position(const Floats& p)
        : position(std::conditional_t<xy_struct<Floats>, point2, point3>(p)) {}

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
    /// Nearest, in texel coordinates. A GPU's clamped texture over pitched floats has none, and loads by index.
    texture_handle unfiltered{};
    vec<int, 3> size{};
    address_modes modes{};
    bool normalized = false;
    /// False if no axis wraps or mirrors.
    bool repeats = true;
};

/// The center of the texel that stands at `i`. It is out of line, and takes no 64-bit remainder, so that it costs a
/// kernel few registers.
TEXSPAN_OUT_OF_LINE inline float addressed_center(std::int64_t i, int size, address mode) {
    const std::int64_t distance = i < 0 ? -1 - i : i;
    auto near = static_cast<unsigned>(distance);
    if (distance >> 30 != 0) {
        // Two sizes are a period of both modes, and a texture's size leaves room for another byte.
        near = 0;
        TEXSPAN_ROLLED
        for (int shift = 56; shift >= 0; shift -= 8) {
            near = (near << 8 | static_cast<unsigned>(distance >> shift & 255)) % (2 * static_cast<unsigned>(size));
        }
        near += 2 * size;
    }
    const int place = i < 0 ? -1 - static_cast<int>(near) : static_cast<int>(near);
    return static_cast<float>(addressed(place, size, mode)) + 0.5F;
}

template <class Result, array_shape Shape>
TEXSPAN_HOST_DEVICE Result fetch_texel(const sampler_state& state, index3 i) {
    static_assert(!is_cubemap(Shape), "texspan: a cubemap is sampled by direction. Read its texels with a surface.");
    point3 at = center(i);
#if defined(__CUDA_ARCH__)
    if constexpr (Shape == array_shape::array2d && std::is_same_v<channel_t<Result>, float>) {
        if (state.unfiltered.gpu == 0) {
            const auto clamped = [](float center, int size) { return min(max(__float2int_rd(center), 0), size - 1); };
            return load_by_index<Result>(state.filtered.gpu, clamped(at.x, state.size.x), clamped(at.y, state.size.y));
        }
    }
    // The texture unit clamps and borders by itself.
    const bool moves = state.repeats;
#else
    const bool moves = true;
#endif
    if (moves) {
        at.x = addressed_center(i.x, state.size.x, state.modes.x);
        at.y = spatial_axes(Shape) > 1 ? addressed_center(i.y, state.size.y, state.modes.y) : at.y;
        at.z = spatial_axes(Shape) > 2 ? addressed_center(i.z, state.size.z, state.modes.z) : at.z;
    }
    return texture_fetch<Result, Shape, fetch_kind::plain>(state.unfiltered,
                                                           fetch_request{.at = at, .number = static_cast<int>(i.z)});
}

} // namespace detail

/// Reads a texture in a kernel, through the texture unit or its twin on the CPU. Trivially copyable, and valid while
/// the texture lives. Coordinates are a float, a point2, a point3, a float2 or a float3; a layered texture takes the
/// layer last, and reads its last layer for one that it lacks.
template <class T, array_shape Shape, read_mode Read = read_mode::element>
class basic_sampler {
    using position = detail::position<Shape>;
    using layer_number = detail::layer_number<Shape>;
    using kind = detail::fetch_kind;

public:
    using value_type = detail::sample_t<T, Read>;

    basic_sampler() = default;
    TEXSPAN_HOST_DEVICE explicit basic_sampler(const detail::sampler_state& state) : state_(state) {}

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
    TEXSPAN_HOST_DEVICE explicit linear_memory_sampler(const detail::sampler_state& state) : texture_(state.filtered) {}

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
