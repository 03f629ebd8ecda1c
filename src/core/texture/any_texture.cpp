#include <texspan/any_texture.hpp>

#include "core/copy/channel_conversion.hpp"
#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "core/texture/texture.hpp"

namespace texspan {
namespace {

using namespace detail;

const char* name_of(read_mode read) {
    return read == read_mode::element ? "element" : read == read_mode::normalized ? "normalized" : "srgb";
}

std::uint32_t border_bits(double value, scalar type, read_mode read) {
    if (read != read_mode::element || !is_integer(type)) {
        return static_cast<std::uint32_t>(channel_bits(value, scalar::float32));
    }
    const std::uint64_t bits = channel_bits(value, type);
    if (channel_value(bits, type) != value) {
        fail("texture: the border is {}, which {} does not hold.", value, to_string(type));
    }
    return static_cast<std::uint32_t>(bits);
}

texture_settings settings_of(format texel, const any_texture_options& how) {
    check_array({array_shape::array1d, texel, {}}, device::cpu().limits());
    if (how.read == read_mode::normalized && (!is_integer(texel.type) || size_of(texel.type) > 2)) {
        fail("texture: only 8 and 16-bit integers can be read normalized, not {}.\nConvert it to float.",
             to_string(texel));
    }
    if (how.read == read_mode::srgb && texel.type != scalar::uint8) {
        fail("texture: only uint8 channels can be read as sRGB, not {}.", to_string(texel));
    }
    texture_settings settings{how.read, how.filter, how.address, how.coordinates == coordinates::normalized};
    for (int channel = 0; channel < texel.channels; ++channel) {
        settings.border[channel] = border_bits(how.border.at(static_cast<std::size_t>(channel)), texel.type, how.read);
    }
    return settings;
}

} // namespace

any_texture::any_texture(const any_array& array, const any_texture_options& how)
    : texture_base({.array = detail::access::storage(array)}, settings_of(array.format(), how)) {}

any_texture::any_texture(const any_view& rows, const any_texture_options& how)
    : texture_base({.memory = rows}, settings_of(rows.format(), how)) {}

array_shape any_texture::shape() const {
    return present(detail::access::state(*this)).layout.shape;
}

format any_texture::format() const {
    return present(detail::access::state(*this)).layout.texel;
}

void any_texture::expect(texspan::format texel, array_shape wanted, read_mode read) const {
    const read_mode own = present(detail::access::state(*this)).settings.read;
    if (texel != format() || wanted != shape() || read != own) {
        fail("sampler: the texture is {} of {} with read_mode::{}, not {} of {} with read_mode::{}.",
             shape_name(shape()), to_string(format()), name_of(own), shape_name(wanted), to_string(texel),
             name_of(read));
    }
}

} // namespace texspan
