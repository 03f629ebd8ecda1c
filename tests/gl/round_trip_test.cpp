#include "gl/support.hpp"

#include <fmt/core.h>

namespace gl_test {
namespace {

std::vector<gl_format> all_formats() {
    struct family {
        std::array<GLenum, 3> internal;
        ts::scalar channel;
        GLenum type;
        bool integer;
    };
    constexpr std::array families{
        family{{GL_RED, GL_RG, GL_RGBA}, ts::scalar::uint8, GL_UNSIGNED_BYTE, false},
        family{{GL_R8, GL_RG8, GL_RGBA8}, ts::scalar::uint8, GL_UNSIGNED_BYTE, false},
        family{{GL_R16, GL_RG16, GL_RGBA16}, ts::scalar::uint16, GL_UNSIGNED_SHORT, false},
        family{{GL_R16F, GL_RG16F, GL_RGBA16F}, ts::scalar::float16, GL_HALF_FLOAT, false},
        family{{GL_R32F, GL_RG32F, GL_RGBA32F}, ts::scalar::float32, GL_FLOAT, false},
        family{{GL_R8UI, GL_RG8UI, GL_RGBA8UI}, ts::scalar::uint8, GL_UNSIGNED_BYTE, true},
        family{{GL_R16UI, GL_RG16UI, GL_RGBA16UI}, ts::scalar::uint16, GL_UNSIGNED_SHORT, true},
        family{{GL_R32UI, GL_RG32UI, GL_RGBA32UI}, ts::scalar::uint32, GL_UNSIGNED_INT, true},
        family{{GL_R8I, GL_RG8I, GL_RGBA8I}, ts::scalar::int8, GL_BYTE, true},
        family{{GL_R16I, GL_RG16I, GL_RGBA16I}, ts::scalar::int16, GL_SHORT, true},
        family{{GL_R32I, GL_RG32I, GL_RGBA32I}, ts::scalar::int32, GL_INT, true},
    };
    constexpr std::array<GLenum, 6> components{GL_RED, GL_RG, GL_RGBA, GL_RED_INTEGER, GL_RG_INTEGER, GL_RGBA_INTEGER};
    std::vector<gl_format> formats{{GL_SRGB8_ALPHA8, {ts::scalar::uint8, 4}, GL_RGBA, GL_UNSIGNED_BYTE}};
    for (const family& kind : families) {
        for (int i = 0; i < 3; ++i) {
            formats.push_back(
                {kind.internal[i], {kind.channel, 1 << i}, components[(kind.integer ? 3 : 0) + i], kind.type});
        }
    }
    return formats;
}

/// Reads what OpenGL wrote, and writes what OpenGL then reads, each by way of the device's own memory.
testing::AssertionResult round_trips(const gl_image& image, ts::device dev, const ts::gl::options& how) {
    const ts::format texel = image.format.texel;
    const raw_bytes first = image.read();
    const raw_bytes second = noise(image.size(), texel, 2);
    raw_bytes fetched(image.size());
    ts::buffer<std::uint8_t> memory{dev, {.width = static_cast<std::int64_t>(image.size())}};
    const ts::any_view on_device{memory.data(), texel, image.extent};
    const auto failure = [&] {
        return testing::AssertionFailure() << fmt::format("target 0x{:X}, format 0x{:X}, level {}: ", image.target,
                                                          image.format.internal, image.level);
    };
    try {
        const ts::gl::image wrapped = image.wrap(dev, how);
        ts::copy(wrapped, on_device);
        ts::copy(memory, fetched);
        ts::copy(second, memory);
        ts::copy(on_device, wrapped);
    } catch (const ts::error& refusal) {
        return failure() << refusal.what();
    }
    if (fetched != first) {
        return failure() << "texspan read other bytes than OpenGL wrote";
    }
    return image.read() == second ? testing::AssertionSuccess() : failure() << "OpenGL read other bytes";
}

gl_image noisy(GLenum target, const gl_format& format, ts::extent3 extent, int level = 0, GLuint of = 0) {
    const gl_image image{target, format, extent, level, of};
    image.specify(noise(image.size(), format.texel, 10 + level).data());
    return image;
}

ts::extent3 level_extent(const gl_target& kind, int level) {
    const auto halved = [&](std::int64_t side) { return std::max<std::int64_t>(side >> level, 1); };
    return {halved(kind.extent.width), halved(kind.extent.height),
            kind.target == GL_TEXTURE_3D ? halved(kind.extent.depth) : kind.extent.depth};
}

TEST_P(on_each_route, every_target_and_format_round_trips) {
    for (const gl_target& kind : all_targets) {
        for (const gl_format& format : all_formats()) {
            EXPECT_TRUE(round_trips(noisy(kind.target, format, kind.extent), dev, with()));
        }
    }
}

TEST_P(on_each_route, shape_extent_and_format_are_read_from_opengl) {
    for (const gl_target& kind : all_targets) {
        const gl_image image{kind.target, rgba8, kind.extent};
        const ts::gl::image wrapped = image.wrap(dev, with());
        EXPECT_EQ(wrapped.native_handle(), image.name);
        const ts::gl::mapping mapped{wrapped};
        const ts::any_array array = mapped.array(wrapped);
        EXPECT_TRUE(wrapped.shape() == kind.shape && array.shape() == kind.shape) << kind.target;
        EXPECT_TRUE(wrapped.extent() == kind.extent && array.extent() == kind.extent) << kind.target;
        EXPECT_TRUE(wrapped.format() == rgba8.texel && array.format() == rgba8.texel) << kind.target;
        EXPECT_TRUE(wrapped.device() == dev && array.device() == dev);
    }
}

TEST_P(on_each_route, images_that_are_one_texel_thick_round_trip) {
    for (const GLenum target : {GL_TEXTURE_3D, GL_TEXTURE_2D_ARRAY}) {
        for (const ts::extent3 extent : {ts::extent3{5, 3, 1}, {5, 1, 3}, {1, 5, 3}, {1, 1, 1}}) {
            EXPECT_TRUE(round_trips(noisy(target, r32f, extent), dev, with()));
        }
    }
    EXPECT_TRUE(round_trips(noisy(GL_TEXTURE_2D, r32f, {5, 1, 1}), dev, with()));
}

TEST_P(on_each_route, a_texture_whose_filter_wants_levels_that_it_lacks_round_trips) {
    for (const gl_target& kind : all_targets) {
        if (kind.target != GL_TEXTURE_RECTANGLE && kind.target != GL_RENDERBUFFER) {
            const gl_image image = noisy(kind.target, rgba8, kind.extent);
            glTextureParameteri(image.name, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR);
            EXPECT_TRUE(round_trips(image, dev, with()));
        }
    }
}

TEST_P(on_each_route, each_level_round_trips_whatever_the_filter_and_the_range_of_levels) {
    struct settings {
        GLint filter, base, last;
    };
    for (const gl_target& kind : all_targets) {
        if (kind.target == GL_TEXTURE_RECTANGLE || kind.target == GL_RENDERBUFFER) {
            continue;
        }
        for (const auto [filter, base, last] : {settings{GL_LINEAR_MIPMAP_LINEAR, 0, 2},
                                                {GL_LINEAR_MIPMAP_LINEAR, 0, 1000},
                                                {GL_NEAREST, 0, 1000},
                                                {GL_LINEAR_MIPMAP_LINEAR, 1, 2},
                                                {GL_LINEAR_MIPMAP_LINEAR, 0, 1}}) {
            std::vector<gl_image> levels{noisy(kind.target, rgba8, kind.extent)};
            const GLuint name = levels[0].name;
            for (const int level : {1, 2}) {
                levels.push_back(noisy(kind.target, rgba8, level_extent(kind, level), level, name));
            }
            glTextureParameteri(name, GL_TEXTURE_MIN_FILTER, filter);
            glTextureParameteri(name, GL_TEXTURE_BASE_LEVEL, base);
            glTextureParameteri(name, GL_TEXTURE_MAX_LEVEL, last);
            for (const gl_image& level : levels) {
                EXPECT_TRUE(round_trips(level, dev, with())) << fmt::format("0x{:X}, {} to {}", filter, base, last);
            }
        }
    }
}

TEST_P(on_each_route, levels_of_immutable_storage_and_views_of_it_round_trip) {
    for (const GLint base : {0, 1}) {
        gl_image level{GL_TEXTURE_2D_ARRAY, r32f, {23, 7, 5}};
        glTexStorage3D(GL_TEXTURE_2D_ARRAY, 3, GL_R32F, 23, 7, 5);
        glTextureParameteri(level.name, GL_TEXTURE_BASE_LEVEL, base);
        for (; level.level < 3; ++level.level) {
            level.extent = {23 >> level.level, 7 >> level.level, 5};
            glTextureSubImage3D(level.name, level.level, 0, 0, 0, 23 >> level.level, 7 >> level.level, 5, GL_RED,
                                GL_FLOAT, ramp(level.extent).data());
            EXPECT_TRUE(round_trips(level, dev, with())) << "base " << base;
        }
        gl_image part = level;
        part.level = 0;
        part.extent = {11, 3, 3};
        glGenTextures(1, &part.name);
        glTextureView(part.name, GL_TEXTURE_2D_ARRAY, level.name, GL_R32F, 1, 2, 1, 3);
        EXPECT_TRUE(round_trips(part, dev, with())) << "a view";
    }
}

TEST_P(on_each_route, opengl_generates_mipmaps_of_a_wrapped_texture_after_each_write) {
    const gl_image image{GL_TEXTURE_2D, r32f, {23, 7, 1}};
    gl_image half = image;
    half.level = 1;
    half.extent = {11, 3, 1};
    glGenerateTextureMipmap(image.name);
    const ts::gl::image wrapped = image.wrap(dev, with());
    for (const float value : {1.F, 2.F}) {
        ts::fill(wrapped, value);
        glGenerateTextureMipmap(image.name);
        EXPECT_EQ(image.read_floats(), std::vector<float>(161, value));
        EXPECT_EQ(half.read_floats(), std::vector<float>(33, value));
    }
}

TEST_P(on_each_route, one_level_copies_to_another_of_the_same_texture) {
    gl_image large{GL_TEXTURE_2D, r32f, {23, 7, 1}};
    glTexStorage2D(GL_TEXTURE_2D, 2, GL_R32F, 23, 7);
    gl_image small = large;
    small.level = 1;
    small.extent = {11, 3, 1};
    const ts::gl::image from = large.wrap(dev, with());
    const ts::gl::image to = small.wrap(dev, with());
    ts::copy(ramp(small.extent), from.box({{5, 2, 0}, small.extent}));
    ts::copy(from.box({{5, 2, 0}, small.extent}), to);
    EXPECT_EQ(small.read_floats(), ramp(small.extent));
}

} // namespace
} // namespace gl_test
