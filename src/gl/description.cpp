#include "gl/description.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <bit>

namespace texspan::gl::detail {
namespace {

struct texture_target {
    GLenum target;
    array_shape shape;
    /// The limit from which the number of levels follows; 0 for a target that has one level.
    GLenum largest_side;
    bool registers;
};

constexpr std::array texture_targets{
    texture_target{GL_TEXTURE_1D, array_shape::array1d, GL_MAX_TEXTURE_SIZE, false},
    texture_target{GL_TEXTURE_2D, array_shape::array2d, GL_MAX_TEXTURE_SIZE, true},
    texture_target{GL_TEXTURE_RECTANGLE, array_shape::array2d, 0, true},
    texture_target{GL_TEXTURE_3D, array_shape::array3d, GL_MAX_3D_TEXTURE_SIZE, true},
    texture_target{GL_TEXTURE_1D_ARRAY, array_shape::layered1d, GL_MAX_TEXTURE_SIZE, false},
    texture_target{GL_TEXTURE_2D_ARRAY, array_shape::layered2d, GL_MAX_TEXTURE_SIZE, true},
    // CUDA registers a cubemap, but describes the whole as an array of one face.
    texture_target{GL_TEXTURE_CUBE_MAP, array_shape::cubemap, GL_MAX_CUBE_MAP_TEXTURE_SIZE, false},
    texture_target{GL_TEXTURE_CUBE_MAP_ARRAY, array_shape::layered_cubemap, GL_MAX_CUBE_MAP_TEXTURE_SIZE, false},
};

/// The value that a glGet call writes through its last argument.
template <class Value = GLint, class Get, class... Arguments>
Value ask(Get get, Arguments... arguments) {
    Value value = 0;
    get(arguments..., &value);
    return value;
}

[[noreturn]] void throw_unknown(const char* what, const object_name& object) {
    fail("{}: the current context has no {}, so there is no storage.\nThe name is another context's or another kind "
         "of object's, was deleted, or has never been bound.",
         what, name_of({object.kind, object.name}));
}

[[noreturn]] void throw_no_storage(const char* what, const object_name& object, const char* call) {
    fail("{}: {} has no storage.\nAllocate it with {} before wrapping it.", what, name_of(object), call);
}

[[noreturn]] void throw_multisampled(const char* what, const object_name& object) {
    fail("{}: {} is multisampled, which CUDA cannot register.\nResolve it with glBlitFramebuffer, and wrap the result.",
         what, name_of(object));
}

void set_format(const char* what, description& image, GLint internal, GLint red_bits) {
    image.pixels = find_pixel_format(static_cast<GLenum>(internal));
    if (image.pixels == nullptr) {
        fail("{}: NVIDIA does not promise that CUDA can register {}: its internal format is {}", what, name_of(image),
             explain_refused_format(static_cast<GLenum>(internal)));
    }
    if (image.pixels->unsized && red_bits != 8) {
        fail("{}: the internal format of {} is {} with {} bits of red, not the usual 8.\nUse a sized format, such as "
             "GL_RGBA8 or GL_R32F.",
             what, name_of(image), image.pixels->name, red_bits);
    }
    image.texel = image.pixels->texel;
}

/// glTexImage2D allocates each face by itself, and a query by name sees only the first.
void check_faces(const char* what, const description& cubemap, int level) {
    const texture_binding bound{GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP, cubemap.name};
    const auto storage = [&](GLenum face) {
        const auto of = [&](GLenum parameter) {
            return ask(glGetTexLevelParameteriv, GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, level, parameter);
        };
        return std::pair{of(GL_TEXTURE_WIDTH), of(GL_TEXTURE_INTERNAL_FORMAT)};
    };
    for (GLenum face = 1; face < 6; ++face) {
        if (storage(face) != storage(0)) {
            fail("{}: face {} of {} has no storage like that of face 0.\nGive all six faces one size and format.", what,
                 face, name_of({cubemap.kind, cubemap.name, level}));
        }
    }
}

/// Binds the texture and sees where it lands. GL_TEXTURE_TARGET would raise an error for a buffer texture, and in
/// Mesa's compatibility contexts for any texture.
GLenum find_target(GLuint texture) {
    static constexpr std::array<std::pair<GLenum, GLenum>, 11> all{
        {{GL_TEXTURE_1D, GL_TEXTURE_BINDING_1D},
         {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D},
         {GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D},
         {GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE},
         {GL_TEXTURE_1D_ARRAY, GL_TEXTURE_BINDING_1D_ARRAY},
         {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY},
         {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP},
         {GL_TEXTURE_BUFFER, GL_TEXTURE_BINDING_BUFFER},
         {GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_BINDING_2D_MULTISAMPLE},
         {GL_TEXTURE_2D_MULTISAMPLE_ARRAY, GL_TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY},
         {GL_TEXTURE_CUBE_MAP_ARRAY, GL_TEXTURE_BINDING_CUBE_MAP_ARRAY}}};
    const bool has_last = epoxy_gl_version() >= 40 || epoxy_has_gl_extension("GL_ARB_texture_cube_map_array");
    const std::size_t count = all.size() - (has_last ? 0 : 1);
    const auto bound_to = [](std::size_t i) { return static_cast<GLuint>(ask(glGetIntegerv, all[i].second)); };
    std::array<GLuint, all.size()> callers{};
    for (std::size_t i = 0; i < count; ++i) {
        callers[i] = bound_to(i);
    }
    glBindTextureUnit(ask(glGetIntegerv, GL_ACTIVE_TEXTURE) - GL_TEXTURE0, texture);
    for (std::size_t i = 0; i < count; ++i) {
        if (bound_to(i) == texture) {
            glBindTexture(all[i].first, callers[i]);
            return all[i].first;
        }
    }
    return GL_NONE;
}

const texture_target& target_of(const char* what, const object_name& object) {
    const GLenum target = find_target(object.name);
    if (target == GL_TEXTURE_2D_MULTISAMPLE || target == GL_TEXTURE_2D_MULTISAMPLE_ARRAY) {
        throw_multisampled(what, object);
    }
    const auto* found = std::ranges::find(texture_targets, target, &texture_target::target);
    if (found == texture_targets.end()) {
        fail("{}: {} is a buffer texture, whose storage is a buffer's.\nWrap that with gl::buffer.", what,
             name_of(object));
    }
    return *found;
}

/// CUDA would map other texels for a texture with a base level, and for a view that skips levels or layers.
bool starts_at_its_storage(GLuint texture) {
    const auto is_zero = [&](GLenum parameter) { return ask(glGetTextureParameteriv, texture, parameter) == 0; };
    const bool has_views = epoxy_gl_version() >= 43 || epoxy_has_gl_extension("GL_ARB_texture_view");
    return is_zero(GL_TEXTURE_BASE_LEVEL) &&
           (!has_views || (is_zero(GL_TEXTURE_VIEW_MIN_LEVEL) && is_zero(GL_TEXTURE_VIEW_MIN_LAYER)));
}

/// Empty if the level has no storage.
extent3 level_extent(GLuint texture, const texture_target& kind, int level) {
    const auto largest = static_cast<unsigned>(kind.largest_side != 0 ? ask(glGetIntegerv, kind.largest_side) : 1);
    if (level < 0 || std::cmp_greater_equal(level, std::bit_width(largest))) {
        return {0, 0, 0};
    }
    const auto of = [&](GLenum parameter) { return ask(glGetTextureLevelParameteriv, texture, level, parameter); };
    extent3 extent{of(GL_TEXTURE_WIDTH), of(GL_TEXTURE_HEIGHT), of(GL_TEXTURE_DEPTH)};
    if (kind.shape == array_shape::layered1d) {
        std::swap(extent.height, extent.depth);
    } else if (kind.shape == array_shape::cubemap) {
        extent.depth = 6;
    }
    return extent;
}

/// glTexImage gives each level any size. But OpenGL reads no level of a cubemap whose base level is not whole, and
/// CUDA takes the levels for one chain.
void check_levels(const char* what, const description& texture, const texture_target& kind) {
    const int base = ask(glGetTextureParameteriv, texture.name, GL_TEXTURE_BASE_LEVEL);
    for (int level = base; level < texture.level; ++level) {
        extent3 halved = level_extent(texture.name, kind, level);
        for (int a = 0; a < spatial_axes(kind.shape) && !halved.empty(); ++a) {
            halved[a] = std::max<std::int64_t>(halved[a] >> (texture.level - level), 1);
        }
        if (halved != texture.extent ||
            std::cmp_not_equal(texture.pixels->internal,
                               ask(glGetTextureLevelParameteriv, texture.name, level, GL_TEXTURE_INTERNAL_FORMAT))) {
            fail("{}: {} ({}) is no mipmap of level {}.\nGive the levels one format, and each half the size of the one "
                 "before, as glTexStorage does.",
                 what, name_of(texture), storage_of(texture), level);
        }
    }
    if (is_cubemap(kind.shape) && level_extent(texture.name, kind, base).empty()) {
        throw_no_storage(what, {texture.kind, texture.name, base}, "glTexStorage or glTexImage");
    }
    if (kind.shape == array_shape::cubemap) {
        check_faces(what, texture, base);
        check_faces(what, texture, texture.level);
    }
}

description inspect_texture(const char* what, const object_name& object) {
    if (glIsTexture(object.name) == GL_FALSE) {
        throw_unknown(what, object);
    }
    const texture_target& kind = target_of(what, object);
    const extent3 extent = level_extent(object.name, kind, object.level);
    if (extent.empty()) {
        throw_no_storage(what, object, "glTexStorage or glTexImage");
    }
    const auto of_level = [&](GLenum parameter) {
        return ask(glGetTextureLevelParameteriv, object.name, object.level, parameter);
    };
    if (is_compatibility_context() && of_level(GL_TEXTURE_BORDER) != 0) {
        fail("{}: {} has a border, which CUDA cannot register.\nGive glTexImage a border of 0.", what, name_of(object));
    }
    description texture{object, {kind.shape, {}, extent}, kind.target};
    set_format(what, texture, of_level(GL_TEXTURE_INTERNAL_FORMAT), of_level(GL_TEXTURE_RED_SIZE));
    check_levels(what, texture, kind);
    texture.registers = kind.registers && starts_at_its_storage(object.name);
    return texture;
}

description inspect_renderbuffer(const char* what, const object_name& object) {
    if (glIsRenderbuffer(object.name) == GL_FALSE) {
        throw_unknown(what, object);
    }
    const auto of = [&](GLenum parameter) { return ask(glGetNamedRenderbufferParameteriv, object.name, parameter); };
    const extent3 extent{of(GL_RENDERBUFFER_WIDTH), of(GL_RENDERBUFFER_HEIGHT), 1};
    if (extent.empty() || object.level != 0) {
        throw_no_storage(what, object, "glRenderbufferStorage, which makes level 0 alone,");
    }
    if (of(GL_RENDERBUFFER_SAMPLES) != 0) {
        throw_multisampled(what, object);
    }
    description renderbuffer{object, {array_shape::array2d, {}, extent}, GL_RENDERBUFFER};
    set_format(what, renderbuffer, of(GL_RENDERBUFFER_INTERNAL_FORMAT), of(GL_RENDERBUFFER_RED_SIZE));
    return renderbuffer;
}

description inspect_buffer(const char* what, const object_name& object, format element) {
    if (glIsBuffer(object.name) == GL_FALSE) {
        throw_unknown(what, object);
    }
    const auto of = [&](GLenum parameter) {
        return ask<GLint64>(glGetNamedBufferParameteri64v, object.name, parameter);
    };
    const std::int64_t size = of(GL_BUFFER_SIZE);
    if (size == 0 || object.level != 0) {
        throw_no_storage(what, object, "glBufferData or glBufferStorage, which make level 0 alone,");
    }
    if (size % element.size_bytes() != 0) {
        fail("{}: {} has {} bytes, which is no multiple of an element's {}.\nOpenGL counts a buffer's size in bytes.",
             what, name_of(object), size, element.size_bytes());
    }
    if (of(GL_BUFFER_MAPPED) != 0 && (of(GL_BUFFER_ACCESS_FLAGS) & GL_MAP_PERSISTENT_BIT) == 0) {
        fail("{}: {} is mapped by glMapBuffer.\nCall glUnmapBuffer first.", what, name_of(object));
    }
    return {object, {array_shape::array1d, element, {size / element.size_bytes(), 1, 1}}};
}

} // namespace

std::string name_of(const object_name& object) {
    static constexpr std::array kinds{"texture", "renderbuffer", "buffer"};
    return fmt::format("{}OpenGL {} {}", object.level != 0 ? fmt::format("level {} of ", object.level) : "",
                       kinds.at(static_cast<std::size_t>(object.kind)), object.name);
}

std::string storage_of(const description& object) {
    return object.pixels != nullptr ? fmt::format("{} texels of {}", text(object.extent), object.pixels->name)
                                    : fmt::format("{} bytes", object.extent.width * object.texel.size_bytes());
}

bool has_context() {
    return glGetString(GL_VERSION) != nullptr;
}

bool is_compatibility_context() {
    return (ask(glGetIntegerv, GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_CORE_PROFILE_BIT) == 0 &&
           (ask(glGetIntegerv, GL_CONTEXT_FLAGS) & GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT) == 0;
}

void check_context(const char* what) {
    if (!has_context()) {
        fail("{}: this thread has no current OpenGL context.\nMake the object's context current; where there is no "
             "window, gl::headless_context makes one.",
             what);
    }
    static constexpr std::array extensions{"GL_ARB_direct_state_access", "GL_ARB_get_texture_sub_image",
                                           "GL_ARB_copy_image"};
    const int version = epoxy_gl_version();
    if (version < 32 || (version < 45 && !std::ranges::all_of(extensions, epoxy_has_gl_extension))) {
        fail("{}: the current context is version {}.\nAsk for OpenGL 4.5, or for a desktop version from 3.2 on with "
             "{}, {} and {}.",
             what, reinterpret_cast<const char*>(glGetString(GL_VERSION)), extensions[0], extensions[1], extensions[2]);
    }
}

description inspect(const char* what, const object_name& object, format element) {
    check_context(what);
    switch (object.kind) {
    case object_kind::texture: return inspect_texture(what, object);
    case object_kind::renderbuffer: return inspect_renderbuffer(what, object);
    default: return inspect_buffer(what, object, element);
    }
}

} // namespace texspan::gl::detail
