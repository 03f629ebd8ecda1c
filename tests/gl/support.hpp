#pragma once

// OpenGL objects that are made, written and read by OpenGL's classic calls, so that texspan is never its own witness.

#include <texspan/gl/gl.hpp>

#include <epoxy/gl.h>
#include <gtest/gtest.h>

#include <functional>

namespace ts = texspan;

namespace gl_test {

using raw_bytes = std::vector<std::uint8_t>;

enum class route { cpu, cuda, cuda_through_host };

/// Gives each test a context of its own, and fails one that leaves an OpenGL error behind.
class on_each_route : public testing::TestWithParam<route> {
protected:
    void SetUp() override;
    void TearDown() override;

    ts::gl::options with(ts::gl::options how = {}) const;

    ts::device dev = ts::device::cpu();
    std::optional<ts::gl::headless_context> context;
};

struct gl_format {
    GLenum internal;
    ts::format texel;
    GLenum components;
    GLenum type;
};

inline constexpr gl_format r32f{GL_R32F, {ts::scalar::float32, 1}, GL_RED, GL_FLOAT};
inline constexpr gl_format r8{GL_R8, {ts::scalar::uint8, 1}, GL_RED, GL_UNSIGNED_BYTE};
inline constexpr gl_format rgba8{GL_RGBA8, {ts::scalar::uint8, 4}, GL_RGBA, GL_UNSIGNED_BYTE};

struct gl_target {
    GLenum target;
    ts::array_shape shape;
    ts::extent3 extent;
};

inline constexpr std::array all_targets{
    gl_target{GL_TEXTURE_1D, ts::array_shape::array1d, {23, 1, 1}},
    gl_target{GL_TEXTURE_2D, ts::array_shape::array2d, {23, 7, 1}},
    gl_target{GL_TEXTURE_RECTANGLE, ts::array_shape::array2d, {23, 7, 1}},
    gl_target{GL_RENDERBUFFER, ts::array_shape::array2d, {23, 7, 1}},
    gl_target{GL_TEXTURE_3D, ts::array_shape::array3d, {23, 7, 5}},
    gl_target{GL_TEXTURE_1D_ARRAY, ts::array_shape::layered1d, {23, 1, 5}},
    gl_target{GL_TEXTURE_2D_ARRAY, ts::array_shape::layered2d, {23, 7, 5}},
    gl_target{GL_TEXTURE_CUBE_MAP, ts::array_shape::cubemap, {7, 7, 6}},
    gl_target{GL_TEXTURE_CUBE_MAP_ARRAY, ts::array_shape::layered_cubemap, {7, 7, 18}},
};

/// One level of a texture, or a renderbuffer. It lives as long as the context.
struct gl_image {
    /// With `of` 0, a new object, whose filter is nearest.
    gl_image(GLenum kind, const gl_format& pixels, ts::extent3 size, int mip_level = 0, GLuint of = 0);

    /// Allocates and writes by glTexImage.
    void specify(const void* texels) const;
    raw_bytes read() const;
    std::vector<float> read_floats() const;
    std::size_t size() const { return static_cast<std::size_t>(extent.count() * format.texel.size_bytes()); }
    ts::gl::image wrap(ts::device on, ts::gl::options how) const;

    GLenum target;
    gl_format format;
    ts::extent3 extent;
    int level;
    GLuint name;
};

GLuint make_buffer(const std::vector<float>& contents);
std::vector<float> read_buffer(GLuint name);

/// Seeded, and finite when read as floats.
raw_bytes noise(std::size_t count, ts::format texel, unsigned seed);
/// first, first + 1, ...
std::vector<float> ramp(ts::extent3 extent, float first = 0);

/// Succeeds if the call throws a usage_error whose message has all these parts.
testing::AssertionResult refuses(const std::function<void()>& call, const std::vector<std::string>& parts);

} // namespace gl_test
