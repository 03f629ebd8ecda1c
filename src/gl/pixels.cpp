#include "gl/pixels.hpp"

#include "core/text.hpp"

namespace texspan::gl::detail {
namespace {

/// OpenGL counts the bytes of one transfer in an int.
constexpr std::int64_t largest_transfer = std::int64_t{256} << 20;

struct direction {
    GLenum buffer_target;
    GLenum buffer_binding;
    GLenum alignment;
    std::array<GLenum, 6> zero_when_dense;
};

constexpr direction pack{GL_PIXEL_PACK_BUFFER,
                         GL_PIXEL_PACK_BUFFER_BINDING,
                         GL_PACK_ALIGNMENT,
                         {GL_PACK_SWAP_BYTES, GL_PACK_ROW_LENGTH, GL_PACK_IMAGE_HEIGHT, GL_PACK_SKIP_PIXELS,
                          GL_PACK_SKIP_ROWS, GL_PACK_SKIP_IMAGES}};
constexpr direction unpack{GL_PIXEL_UNPACK_BUFFER,
                           GL_PIXEL_UNPACK_BUFFER_BINDING,
                           GL_UNPACK_ALIGNMENT,
                           {GL_UNPACK_SWAP_BYTES, GL_UNPACK_ROW_LENGTH, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
                            GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_IMAGES}};

/// What a compatibility context does to each pixel on its way, with the values that do nothing.
constexpr std::array<std::pair<GLenum, GLfloat>, 9> neutral_transfer{{{GL_MAP_COLOR, 0},
                                                                      {GL_RED_SCALE, 1},
                                                                      {GL_GREEN_SCALE, 1},
                                                                      {GL_BLUE_SCALE, 1},
                                                                      {GL_ALPHA_SCALE, 1},
                                                                      {GL_RED_BIAS, 0},
                                                                      {GL_GREEN_BIAS, 0},
                                                                      {GL_BLUE_BIAS, 0},
                                                                      {GL_ALPHA_BIAS, 0}}};

/// Sets the pixel store, transfer and buffer for dense texels, and puts the caller's back at its end.
class dense_pixel_store {
public:
    dense_pixel_store(const direction& way, GLuint buffer) : way_(way) {
        glGetIntegerv(way.buffer_binding, &callers_.buffer);
        glGetIntegerv(way.alignment, &callers_.alignment);
        for (std::size_t i = 0; i < callers_.others.size(); ++i) {
            glGetIntegerv(way.zero_when_dense[i], &callers_.others[i]);
        }
        apply({.buffer = static_cast<GLint>(buffer)});
        for (std::size_t i = 0; has_transfer_ && i < neutral_transfer.size(); ++i) {
            glGetFloatv(neutral_transfer[i].first, &callers_transfer_[i]);
            glPixelTransferf(neutral_transfer[i].first, neutral_transfer[i].second);
        }
    }
    ~dense_pixel_store() {
        apply(callers_);
        for (std::size_t i = 0; has_transfer_ && i < neutral_transfer.size(); ++i) {
            glPixelTransferf(neutral_transfer[i].first, callers_transfer_[i]);
        }
    }

    dense_pixel_store(const dense_pixel_store&) = delete;
    dense_pixel_store& operator=(const dense_pixel_store&) = delete;

private:
    struct settings {
        GLint buffer = 0;
        GLint alignment = 1;
        std::array<GLint, 6> others{};
    };

    void apply(const settings& wanted) const {
        glBindBuffer(way_.buffer_target, static_cast<GLuint>(wanted.buffer));
        glPixelStorei(way_.alignment, wanted.alignment);
        for (std::size_t i = 0; i < wanted.others.size(); ++i) {
            glPixelStorei(way_.zero_when_dense[i], wanted.others[i]);
        }
    }

    const direction& way_;
    settings callers_;
    bool has_transfer_ = is_compatibility_context();
    std::array<GLfloat, neutral_transfer.size()> callers_transfer_{};
};

/// A box as OpenGL's arguments.
struct region {
    region(const box3& part, array_shape shape)
        : x(static_cast<GLint>(part.origin.x)), y(static_cast<GLint>(part.origin.y)),
          z(static_cast<GLint>(part.origin.z)), width(static_cast<GLsizei>(part.extent.width)),
          height(static_cast<GLsizei>(part.extent.height)), depth(static_cast<GLsizei>(part.extent.depth)) {
        // OpenGL counts the layers of a 1D array along y.
        if (shape == array_shape::layered1d) {
            std::swap(y, z);
            std::swap(height, depth);
        }
    }

    GLint x, y, z;
    GLsizei width, height, depth;
};

/// Calls `move(region, address, size)` for runs of the box that follow one another in memory.
template <class Move>
void for_each_run(const description& image, const box3& part, pixel_memory memory, const Move& move) {
    const std::int64_t size = image.texel.size_bytes();
    // A cubemap is uploaded one face at a time.
    const std::int64_t slices = image.shape == array_shape::cubemap ? 1 : part.extent.depth;
    const tiling runs{part.extent, x_fastest,
                      std::min(largest_transfer / size, part.extent.width * part.extent.height * slices)};
    for (std::int64_t number = 0; number < runs.count(); ++number) {
        const box3 run = runs[number];
        const std::int64_t offset = offset_of(run.origin, dense_strides(part.extent, size));
        move(region{{part.origin + run.origin, run.extent}, image.shape},
             memory.buffer != 0 ? reinterpret_cast<void*>(offset) : memory.host + offset,
             static_cast<GLsizei>(run.extent.count() * size));
    }
}

void download_texture(const description& texture, const box3& part, pixel_memory to) {
    const dense_pixel_store dense{pack, to.buffer};
    for_each_run(texture, part, to, [&](const region& r, void* address, GLsizei size) {
        glGetTextureSubImage(texture.name, texture.level, r.x, r.y, r.z, r.width, r.height, r.depth,
                             texture.pixels->components, texture.pixels->type, size, address);
    });
}

void upload_texture(pixel_memory from, const description& texture, const box3& part) {
    const dense_pixel_store dense{unpack, from.buffer};
    const GLenum components = texture.pixels->components;
    const GLenum type = texture.pixels->type;
    for_each_run(texture, part, from, [&](const region& r, const void* address, GLsizei /*size*/) {
        if (texture.shape == array_shape::array1d) {
            glTextureSubImage1D(texture.name, texture.level, r.x, r.width, components, type, address);
        } else if (texture.shape == array_shape::array2d || texture.shape == array_shape::layered1d) {
            glTextureSubImage2D(texture.name, texture.level, r.x, r.y, r.width, r.height, components, type, address);
        } else if (texture.shape == array_shape::cubemap) {
            // On a cubemap made by glTexImage2D, NVIDIA's glTextureSubImage3D writes face 0 alone and damages the heap.
            const texture_binding bound{GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP, texture.name};
            glTexSubImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + r.z, texture.level, r.x, r.y, r.width, r.height,
                            components, type, address);
        } else {
            glTextureSubImage3D(texture.name, texture.level, r.x, r.y, r.z, r.width, r.height, r.depth, components,
                                type, address);
        }
    });
}

/// A renderbuffer has no upload, and its download depends on framebuffer state. glCopyImageSubData depends on none, so
/// a box of it travels by way of this texture.
class stand_in : public description {
public:
    stand_in(const description& renderbuffer, extent3 size) : description(renderbuffer) {
        kind = object_kind::texture;
        target = GL_TEXTURE_2D;
        extent = size;
        glGenTextures(1, &name);
        const texture_binding bound{GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D, name};
        const dense_pixel_store no_buffer{unpack, 0};
        // glTexStorage2D would refuse an unsized format.
        glTexImage2D(GL_TEXTURE_2D, 0, static_cast<GLint>(pixels->internal), static_cast<GLsizei>(size.width),
                     static_cast<GLsizei>(size.height), 0, pixels->components, pixels->type, nullptr);
        // Only a complete texture can be copied.
        glTextureParameteri(name, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glTextureParameteri(name, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    }
    ~stand_in() { glDeleteTextures(1, &name); }

    stand_in(const stand_in&) = delete;
    stand_in& operator=(const stand_in&) = delete;
};

void copy_image(const description& from, index3 from_origin, const description& to, const box3& to_part) {
    const region r{to_part, to.shape};
    glCopyImageSubData(from.name, from.target, 0, static_cast<GLint>(from_origin.x), static_cast<GLint>(from_origin.y),
                       0, to.name, to.target, 0, r.x, r.y, 0, r.width, r.height, 1);
}

/// A CUDA mapping follows all that OpenGL did before, so a transfer follows what shaders stored, too.
void follow_shader_stores() {
    if (epoxy_gl_version() >= 42 || epoxy_has_gl_extension("GL_ARB_shader_image_load_store")) {
        glMemoryBarrier(GL_TEXTURE_UPDATE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
    }
}

} // namespace

void download(const description& object, const box3& part, pixel_memory to) {
    follow_shader_stores();
    if (object.kind == object_kind::buffer) {
        glGetNamedBufferSubData(object.name, 0, object.extent.width * object.texel.size_bytes(), to.host);
    } else if (object.kind == object_kind::renderbuffer) {
        const stand_in texture{object, part.extent};
        copy_image(object, part.origin, texture, {{}, part.extent});
        download_texture(texture, {{}, part.extent}, to);
    } else {
        download_texture(object, part, to);
    }
}

void upload(pixel_memory from, const description& object, const box3& part) {
    follow_shader_stores();
    if (object.kind == object_kind::buffer) {
        // Immutable storage may refuse glBufferSubData, but never a copy from another buffer.
        const std::int64_t size = object.extent.width * object.texel.size_bytes();
        glCopyNamedBufferSubData(scratch_buffer{size, from.host}.name(), object.name, 0, 0, size);
    } else if (object.kind == object_kind::renderbuffer) {
        const stand_in texture{object, part.extent};
        upload_texture(from, texture, {{}, part.extent});
        copy_image(texture, {}, object, part);
    } else {
        upload_texture(from, object, part);
    }
}

scratch_buffer::scratch_buffer(std::int64_t size, const void* contents) {
    glCreateBuffers(1, &name_);
    glNamedBufferData(name_, size, contents, GL_STREAM_COPY);
    GLint64 allocated = 0;
    glGetNamedBufferParameteri64v(name_, GL_BUFFER_SIZE, &allocated);
    if (allocated != size) {
        glDeleteBuffers(1, &name_);
        fail<out_of_memory>("OpenGL has no room for a buffer of {}.", text(bytes{size}));
    }
}

} // namespace texspan::gl::detail
