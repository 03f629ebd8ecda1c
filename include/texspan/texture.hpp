#pragma once

#include <texspan/compressed_array.hpp>
#include <texspan/detail/access.hpp>
#include <texspan/interpolator.hpp>
#include <texspan/mipmapped.hpp>

namespace texspan {

namespace detail {

/// Takes filter::nearest or filter::linear, and stops the compiler at a filter that the texture unit cannot apply.
/// A run-time filter_mode is checked when the texture is made.
template <bool Filterable>
struct filter_choice {
    filter_choice() = default;
    constexpr filter_choice(filter_mode chosen) : mode(chosen) {}
    template <filter_mode Mode>
    constexpr filter_choice(std::integral_constant<filter_mode, Mode>) : mode(Mode) {
        static_assert(Mode == filter_mode::nearest || Mode == filter_mode::linear,
                      "texspan: the texture unit has no cubic filter, nor any but nearest and linear. Ask the texture "
                      "for sampler(filter::cubic, precision::exact) or precision::hardware.");
        static_assert(
            Mode != filter_mode::linear || Filterable,
            "texspan: plain integers cannot be filtered. Use read_mode::normalized, or convert them to float.");
    }

    filter_mode mode = filter_mode::nearest;
};

template <class T, read_mode Read>
constexpr bool check_read_mode() {
    static_assert(Read != read_mode::normalized || (is_integer(format_of<T>.type) && size_of(format_of<T>.type) <= 2),
                  "texspan: only 8 and 16-bit integers can be read normalized. Convert others to float with "
                  "copy(converted(from, {.scale = ...}), to).");
    static_assert(Read != read_mode::srgb || format_of<T>.type == scalar::uint8,
                  "texspan: only uint8 channels can be read as sRGB.");
    return check_array_texel<T>();
}

template <class T>
void refuse_temporary() {
    static_assert(sizeof(T) == 0,
                  "texspan: the sampler of a temporary texture would outlive it. Give the texture a name.");
}

/// Exactly one of the three holds the texels.
struct texture_source {
    std::shared_ptr<array_storage> array{};
    std::shared_ptr<mipmap_storage> mipmap{};
    any_view memory{};
    std::shared_ptr<void> memory_owner{};
    /// Whether `memory` is a list of texels, and not a 2D image.
    bool unshaped = false;
};

/// Throws unless the array is a GPU's, and has that shape.
texture_source decoded(const compressed_array& array, array_shape shape);

struct texture_settings {
    read_mode read = read_mode::element;
    filter_mode filter = filter_mode::nearest;
    address_modes modes{};
    bool normalized = false;
    fetch_bits border{0, 0, 0, 0};
    filter_mode mip_filter = filter_mode::nearest;
};

/// All of a texture that does not depend on its types.
class texture_base {
public:
    texture_base(texture_base&&) = default;
    texture_base& operator=(texture_base&&) = default;

    texspan::device device() const;
    extent3 extent() const;
    /// The cudaTextureObject_t; 0 on the CPU.
    unsigned long long native_handle() const { return hardware_state().filtered.gpu; }
    /// See stream. The array or buffer that it reads is not tied by this.
    void tie_to(const stream& in);

protected:
    texture_base(const texture_source& source, const texture_settings& settings);

    sampler_state hardware_state() const;
    sampler_state interpolator_state(bool blends_in_hardware) const;

private:
    friend struct access;
    friend struct texture_state;

    std::shared_ptr<struct texture_state> state_;
};

} // namespace detail

/// How a texture is read. `Sample` is what a fetch returns.
template <class Sample>
struct texture_options {
    detail::filter_choice<!detail::is_integer(format_of<Sample>.type)> filter{};
    /// One mode, or one for each axis.
    address_modes address{};
    /// A mipmapped texture needs normalized coordinates. A cubemap takes directions whatever this is.
    texspan::coordinates coordinates = texspan::coordinates::texel;
    /// The value outside on axes with address::border. The texture unit rounds it to the texels' format.
    Sample border{};
    /// The filter between mipmap levels.
    detail::filter_choice<!detail::is_integer(format_of<Sample>.type)> mip_filter{};
};

/// A way to read an array. It shares the array's storage, and its destructor waits for the kernels that are queued,
/// unless it or the array is tied to a stream.
template <class T, array_shape Shape, read_mode Read = read_mode::element>
class basic_texture : public detail::texture_base {
    static_assert(detail::check_read_mode<T, Read>());

public:
    using value_type = detail::sample_t<T, Read>;
    using options = texture_options<value_type>;
    using sampler_type = basic_sampler<T, Shape, Read>;

    explicit basic_texture(const basic_array<T, Shape>& array, const options& how = {})
        : basic_texture(detail::texture_source{.array = detail::access::storage(array)}, how, 0) {}

    basic_texture(const mipmapped<basic_array<T, Shape>>& levels, const options& how)
        : basic_texture(detail::texture_source{.mipmap = detail::access::storage(levels)}, how, 0) {}

    /// Reads the first channels of the decoded texels; an sRGB format gives linear light. Throws on the CPU.
    explicit basic_texture(const compressed_array& array, const options& how = {})
        : basic_texture(detail::decoded(array, Shape), how, 0) {
        static_assert(format_of<T>.type == scalar::float32,
                      "texspan: compressed blocks are read as floats. Use float, vec<float, 2> or vec<float, 4>.");
    }

    /// A 2D texture over a pitched buffer.
    explicit basic_texture(const buffer<T>& rows, const options& how = {})
        requires(Shape == array_shape::array2d)
        : basic_texture(detail::texture_source{.memory = rows.view(), .memory_owner = detail::access::memory(rows)},
                        how, 0) {}

    /// A 2D texture over rows that the caller keeps alive. Throws if they are not aligned as the device's limits ask.
    explicit basic_texture(view<const T> rows, const options& how = {})
        requires(Shape == array_shape::array2d)
        : basic_texture(detail::texture_source{.memory = rows}, how, 0) {}

    template <class Other, array_shape OtherShape>
        requires(!std::is_same_v<Other, T> || OtherShape != Shape)
    explicit basic_texture(const basic_array<Other, OtherShape>&, const options& how = {}) : basic_texture({}, how, 0) {
        static_assert(sizeof(Other) == 0, "texspan: a texture has its array's texel type and shape. To read integers "
                                          "as floats, keep the type and add read_mode::normalized.");
    }

    /// The texture unit's own sampler. Throws for wrap or mirror in texel coordinates, which only the other has.
    sampler_type sampler() const& { return sampler_type{hardware_state()}; }

    /// A sampler with this filter and precision, as in `sampler(filter::cubic, precision::exact)`.
    template <filter_mode Filter, precision_mode Precision>
    interpolator<T, Shape, Read, Filter, Precision> sampler(std::integral_constant<filter_mode, Filter>,
                                                            std::integral_constant<precision_mode, Precision>) const& {
        return {interpolator_state(!detail::picks_a_texel(Filter) && Precision == precision_mode::hardware), border_};
    }

    template <class... Arguments>
    void sampler(Arguments...) const&& {
        detail::refuse_temporary<T>();
    }

private:
    basic_texture(const detail::texture_source& source, const options& how, int /*tag*/)
        : texture_base(source, {Read, how.filter.mode, how.address, how.coordinates == coordinates::normalized,
                                border_bits(how.border), how.mip_filter.mode}),
          border_(how.border) {}

    static detail::fetch_bits border_bits(const value_type& border) {
        using channel = detail::channel_t<value_type>;
        channel channels[4]{};
        std::memcpy(channels, &border, sizeof border);
        const vec<detail::register_t<channel>, 4> lanes{channels[0], channels[1], channels[2], channels[3]};
        detail::fetch_bits bits;
        std::memcpy(static_cast<void*>(&bits), &lanes, sizeof bits);
        return bits;
    }

    value_type border_;
};

template <class T, read_mode Read = read_mode::element>
using texture1d = basic_texture<T, array_shape::array1d, Read>;
template <class T, read_mode Read = read_mode::element>
using texture2d = basic_texture<T, array_shape::array2d, Read>;
template <class T, read_mode Read = read_mode::element>
using texture3d = basic_texture<T, array_shape::array3d, Read>;
template <class T, read_mode Read = read_mode::element>
using layered_texture1d = basic_texture<T, array_shape::layered1d, Read>;
template <class T, read_mode Read = read_mode::element>
using layered_texture2d = basic_texture<T, array_shape::layered2d, Read>;
template <class T, read_mode Read = read_mode::element>
using cubemap_texture = basic_texture<T, array_shape::cubemap, Read>;
template <class T, read_mode Read = read_mode::element>
using layered_cubemap_texture = basic_texture<T, array_shape::layered_cubemap, Read>;

/// A texture over dense linear memory, read by index.
template <class T, read_mode Read = read_mode::element>
class linear_memory_texture : public detail::texture_base {
    static_assert(detail::check_read_mode<T, Read>());

public:
    using value_type = detail::sample_t<T, Read>;
    using sampler_type = linear_memory_sampler<T, Read>;

    explicit linear_memory_texture(const buffer<T>& texels)
        : texture_base(detail::texture_source{.memory = texels.view(),
                                              .memory_owner = detail::access::memory(texels),
                                              .unshaped = true},
                       detail::texture_settings{.read = Read}) {}
    /// Over texels that the caller keeps alive. Throws if they are not aligned as the device's limits ask.
    explicit linear_memory_texture(view<const T> texels)
        : texture_base(detail::texture_source{.memory = texels, .unshaped = true},
                       detail::texture_settings{.read = Read}) {}

    sampler_type sampler() const& { return sampler_type{hardware_state()}; }
    void sampler() const&& { detail::refuse_temporary<T>(); }
};

} // namespace texspan
