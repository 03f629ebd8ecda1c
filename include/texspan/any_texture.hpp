#pragma once

#include <texspan/texture.hpp>

#include <array>

namespace texspan {

/// texture_options and the read mode, for texels whose format is known only at run time.
struct any_texture_options {
    read_mode read = read_mode::element;
    filter_mode filter = filter_mode::nearest;
    address_modes address{};
    texspan::coordinates coordinates = texspan::coordinates::texel;
    /// For each channel, as a fetch returns it.
    std::array<double, 4> border{};
};

/// A texture whose shape, format and read mode are known only at run time, as in a binding to another language. What
/// stops the compiler at a typed texture throws here.
class any_texture : public detail::texture_base {
public:
    /// It shares the array's storage.
    explicit any_texture(const any_array& array, const any_texture_options& how = {});
    /// A 2D texture over rows that the caller keeps alive. Throws if they are not aligned as the device's limits ask.
    explicit any_texture(const any_view& rows, const any_texture_options& how = {});

    array_shape shape() const;
    texspan::format format() const;

    /// The cudaTextureObject_t, for a kernel that is compiled elsewhere; 0 on the CPU. From then on the destructor
    /// waits for the kernels that are queued. Throws for wrap or mirror in texel coordinates.
    using texture_base::native_handle;

    /// The texture unit's own sampler. Throws unless the texture has this type, shape and read mode.
    template <class T, array_shape Shape, read_mode Read = read_mode::element>
    basic_sampler<T, Shape, Read> sampler() const& {
        expect(format_of<T>, Shape, Read);
        return basic_sampler<T, Shape, Read>{hardware_state()};
    }
    template <class T, array_shape Shape, read_mode Read = read_mode::element>
    void sampler() const&& {
        detail::refuse_temporary<T>();
    }

private:
    void expect(texspan::format texel, array_shape wanted, read_mode read) const;
};

} // namespace texspan
