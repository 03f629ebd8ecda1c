#pragma once

#include <texspan/gl/objects.hpp>

#include <epoxy/gl.h>

#include <string>

namespace texspan::gl::detail {

/// An internal format that CUDA can register, and the arguments with which OpenGL moves its bits unchanged.
struct pixel_format {
    GLenum internal;
    const char* name;
    format texel;
    GLenum components;
    GLenum type;
    /// Whether the driver was left to choose the bits of a channel.
    bool unsized = false;
};

/// Null if there is none.
const pixel_format* find_pixel_format(GLenum internal);

/// "GL_RGB8, which has three channels.", and a line on what to use instead.
std::string explain_refused_format(GLenum internal);

} // namespace texspan::gl::detail
