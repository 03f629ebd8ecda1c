#include "gl/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace texspan::gl::detail {
namespace {

// clang-format off
#define TEXSPAN_FORMATS(suffix, channel, integer, type) \
    pixel_format{GL_R##suffix, "GL_R" #suffix, {scalar::channel, 1}, GL_RED##integer, type}, \
    pixel_format{GL_RG##suffix, "GL_RG" #suffix, {scalar::channel, 2}, GL_RG##integer, type}, \
    pixel_format{GL_RGBA##suffix, "GL_RGBA" #suffix, {scalar::channel, 4}, GL_RGBA##integer, type}
#define TEXSPAN_REFUSED(name, reason) refused_format{name, #name, &(reason)}
// clang-format on

constexpr std::array pixel_formats{
    TEXSPAN_FORMATS(8, uint8, , GL_UNSIGNED_BYTE),
    TEXSPAN_FORMATS(16, uint16, , GL_UNSIGNED_SHORT),
    TEXSPAN_FORMATS(16F, float16, , GL_HALF_FLOAT),
    TEXSPAN_FORMATS(32F, float32, , GL_FLOAT),
    TEXSPAN_FORMATS(8UI, uint8, _INTEGER, GL_UNSIGNED_BYTE),
    TEXSPAN_FORMATS(16UI, uint16, _INTEGER, GL_UNSIGNED_SHORT),
    TEXSPAN_FORMATS(32UI, uint32, _INTEGER, GL_UNSIGNED_INT),
    TEXSPAN_FORMATS(8I, int8, _INTEGER, GL_BYTE),
    TEXSPAN_FORMATS(16I, int16, _INTEGER, GL_SHORT),
    TEXSPAN_FORMATS(32I, int32, _INTEGER, GL_INT),
    // Not in CUDA's list, but the driver registers it.
    pixel_format{GL_SRGB8_ALPHA8, "GL_SRGB8_ALPHA8", {scalar::uint8, 4}, GL_RGBA, GL_UNSIGNED_BYTE},
    pixel_format{GL_RED, "GL_RED", {scalar::uint8, 1}, GL_RED, GL_UNSIGNED_BYTE, true},
    pixel_format{GL_RG, "GL_RG", {scalar::uint8, 2}, GL_RG, GL_UNSIGNED_BYTE, true},
    pixel_format{GL_RGBA, "GL_RGBA", {scalar::uint8, 4}, GL_RGBA, GL_UNSIGNED_BYTE, true},
};

struct refusal {
    const char* trait;
    const char* advice;
};

struct refused_format {
    GLenum internal;
    const char* name;
    const refusal* reason;
};

constexpr const char* general_advice =
    "Use GL_R, GL_RG or GL_RGBA with 8, 16, 16F, 32F or an integer size, as in GL_RGBA8, or GL_SRGB8_ALPHA8.";
constexpr refusal three_channels{
    "has three channels", "Use the same format with alpha: copy(converted(from), to) pads three channels to four."};
constexpr refusal packed{"packs channels of unequal sizes", general_advice};
constexpr refusal depth{"holds depth", "Have a shader write the depth into a GL_R32F texture, and wrap that."};
constexpr refusal signed_normalized{"is signed and normalized", general_advice};

constexpr std::array refused_formats{
    TEXSPAN_REFUSED(GL_RGB, three_channels),
    TEXSPAN_REFUSED(GL_RGB8, three_channels),
    TEXSPAN_REFUSED(GL_RGB16, three_channels),
    TEXSPAN_REFUSED(GL_RGB16F, three_channels),
    TEXSPAN_REFUSED(GL_RGB32F, three_channels),
    TEXSPAN_REFUSED(GL_RGB8UI, three_channels),
    TEXSPAN_REFUSED(GL_RGB16UI, three_channels),
    TEXSPAN_REFUSED(GL_RGB32UI, three_channels),
    TEXSPAN_REFUSED(GL_RGB8I, three_channels),
    TEXSPAN_REFUSED(GL_RGB16I, three_channels),
    TEXSPAN_REFUSED(GL_RGB32I, three_channels),
    TEXSPAN_REFUSED(GL_SRGB8, three_channels),
    TEXSPAN_REFUSED(GL_RGB565, packed),
    TEXSPAN_REFUSED(GL_RGB10_A2, packed),
    TEXSPAN_REFUSED(GL_R11F_G11F_B10F, packed),
    TEXSPAN_REFUSED(GL_R8_SNORM, signed_normalized),
    TEXSPAN_REFUSED(GL_RG8_SNORM, signed_normalized),
    TEXSPAN_REFUSED(GL_RGBA8_SNORM, signed_normalized),
    TEXSPAN_REFUSED(GL_R16_SNORM, signed_normalized),
    TEXSPAN_REFUSED(GL_RG16_SNORM, signed_normalized),
    TEXSPAN_REFUSED(GL_RGBA16_SNORM, signed_normalized),
    TEXSPAN_REFUSED(GL_DEPTH_COMPONENT, depth),
    TEXSPAN_REFUSED(GL_DEPTH_COMPONENT16, depth),
    TEXSPAN_REFUSED(GL_DEPTH_COMPONENT24, depth),
    TEXSPAN_REFUSED(GL_DEPTH_COMPONENT32F, depth),
    TEXSPAN_REFUSED(GL_DEPTH24_STENCIL8, depth),
    TEXSPAN_REFUSED(GL_DEPTH32F_STENCIL8, depth),
};

} // namespace

const pixel_format* find_pixel_format(GLenum internal) {
    const auto* found = std::ranges::find(pixel_formats, internal, &pixel_format::internal);
    return found != pixel_formats.end() ? found : nullptr;
}

std::string explain_refused_format(GLenum internal) {
    const auto* found = std::ranges::find(refused_formats, internal, &refused_format::internal);
    return found != refused_formats.end()
               ? fmt::format("{}, which {}.\n{}", found->name, found->reason->trait, found->reason->advice)
               : fmt::format("0x{:04X}.\n{}", internal, general_advice);
}

} // namespace texspan::gl::detail
