#pragma once

// What OpenGL says of an object. Each question is one that OpenGL accepts, so the caller's glGetError stays the
// caller's: it is neither raised nor cleared.

#include "core/backend.hpp"
#include "gl/formats.hpp"

namespace texspan::gl::detail {

struct object_name {
    object_kind kind = object_kind::texture;
    GLuint name = 0;
    int level = 0;
};

struct description : object_name, array_layout {
    /// 0 for a buffer.
    GLenum target = 0;
    /// Null for a buffer.
    const pixel_format* pixels = nullptr;
    /// Whether cudaGraphicsGLRegisterImage or cudaGraphicsGLRegisterBuffer reaches these texels.
    bool registers = true;
};

/// "OpenGL texture 7", "level 2 of OpenGL texture 7"
std::string name_of(const object_name& object);
/// "5 x 3 x 1 texels of GL_RGBA8", "60 bytes"
std::string storage_of(const description& object);

bool has_context();
/// Whether the context has the calls and the state that the core profile dropped.
bool is_compatibility_context();
/// Throws unless this thread has a context with the calls that texspan makes.
void check_context(const char* what);

/// Throws unless the object has storage that CUDA could hold. `element` is a buffer's.
description inspect(const char* what, const object_name& object, format element);

/// Binds a texture to the active unit, and puts the caller's back at its end.
class texture_binding {
public:
    texture_binding(GLenum target, GLenum binding, GLuint name) : target_(target) {
        glGetIntegerv(binding, &callers_);
        glBindTexture(target, name);
    }
    ~texture_binding() { glBindTexture(target_, static_cast<GLuint>(callers_)); }

    texture_binding(const texture_binding&) = delete;
    texture_binding& operator=(const texture_binding&) = delete;

private:
    GLenum target_;
    GLint callers_ = 0;
};

} // namespace texspan::gl::detail
