#include "gl/support.hpp"

#include <epoxy/egl.h>

#include <algorithm>

namespace gl_test {
namespace {

TEST_P(on_each_route, a_box_is_read_and_written_and_the_rest_is_left_alone) {
    for (const gl_target& kind : all_targets) {
        const gl_image image{kind.target, r32f, kind.extent};
        std::vector<float> expected = ramp(kind.extent);
        image.specify(expected.data());
        ts::box3 part{{}, kind.extent};
        for (int a = 0; a < 3; ++a) {
            part.origin[a] = kind.extent[a] > 1 ? a + 1 : 0;
            part.extent[a] = kind.extent[a] > 1 ? kind.extent[a] - a - 2 : 1;
        }
        const std::vector<float> written = ramp(part.extent, 5000);
        std::vector<float> inside;
        for (std::int64_t i = 0; i < kind.extent.count(); ++i) {
            const std::int64_t row = i / kind.extent.width;
            const ts::index3 at{i % kind.extent.width, row % kind.extent.height, row / kind.extent.height};
            if (contains(part.extent, at - part.origin)) {
                inside.push_back(std::exchange(expected[i], written[inside.size()]));
            }
        }
        const ts::gl::image wrapped = image.wrap(dev, with());
        std::vector<float> fetched(inside.size());
        ts::copy(wrapped.box(part), fetched);
        ts::copy(written, wrapped.box(part));
        ts::fill(wrapped.box({{}, {0, 1, 1}}), 1.F);
        EXPECT_EQ(fetched, inside) << kind.target;
        EXPECT_EQ(image.read_floats(), expected) << kind.target;
    }
}

TEST_P(on_each_route, a_layer_copies_to_another_of_the_same_texture) {
    const gl_image image{GL_TEXTURE_2D_ARRAY, r32f, {3, 1, 3}};
    image.specify(ramp(image.extent).data());
    const ts::gl::image wrapped = image.wrap(dev, with());
    ts::copy(wrapped.layer(2), wrapped.layer(0));
    EXPECT_EQ(image.read_floats(), (std::vector<float>{6, 7, 8, 3, 4, 5, 6, 7, 8}));
    EXPECT_EQ(ts::first_difference(wrapped.layer(0), wrapped.layer(2)), std::nullopt);
    EXPECT_EQ(ts::first_difference(wrapped, std::vector<float>{6, 7, 8, 3, 4, 0, 6, 7, 8}), (ts::index3{2, 0, 1}));
    EXPECT_TRUE(refuses([&] { ts::copy(wrapped, wrapped); }, {"overlap"}));
}

TEST_P(on_each_route, a_buffer_takes_the_extent_of_the_other_side) {
    const gl_image image{GL_TEXTURE_3D, r32f, {7, 5, 3}};
    const GLuint name = make_buffer(ramp(image.extent));
    const ts::gl::buffer<float> elements{dev, name, with()};
    EXPECT_EQ(elements.extent(), (ts::extent3{105, 1, 1}));
    ts::copy(elements, image.wrap(dev, with()));
    EXPECT_EQ(image.read_floats(), ramp(image.extent));
    ts::copy(ts::converted(image.wrap(dev, with()), {.offset = 9}), elements);
    EXPECT_EQ(read_buffer(name), ramp(image.extent, 9));
    ts::fill(elements, 4);
    EXPECT_EQ(read_buffer(name), std::vector<float>(105, 4));
}

TEST_P(on_each_route, converted_pads_three_channels_on_the_way_in_and_scales_on_the_way_out) {
    const gl_image image{GL_TEXTURE_2D, rgba8, {1, 2, 1}};
    const std::vector<std::array<std::uint8_t, 3>> colors{{1, 2, 3}, {4, 5, 6}};
    ts::copy(ts::converted(colors, {.pad = 255}), image.wrap(dev, with()));
    EXPECT_EQ(image.read(), (raw_bytes{1, 2, 3, 255, 4, 5, 6, 255}));
    std::vector<std::array<float, 4>> halves(2);
    ts::copy(ts::converted(image.wrap(dev, with({.read_only = true})), {.scale = 0.5}), halves);
    EXPECT_EQ(halves, (std::vector<std::array<float, 4>>{{0.5, 1, 1.5, 127.5}, {2, 2.5, 3, 127.5}}));
}

TEST_P(on_each_route, opengl_waits_for_queued_copies) {
    const gl_image image{GL_TEXTURE_3D, r32f, {129, 65, 33}};
    const ts::gl::image wrapped = image.wrap(dev, with());
    ts::buffer<float> pinned{dev, image.extent, ts::memory_kind::pinned};
    ts::buffer<float> on_device{dev, image.extent};
    ts::copy(ramp(image.extent), pinned);
    const ts::stream in{dev};
    ts::copy_async(pinned, on_device, in);
    ts::copy_async(on_device, wrapped, in);
    EXPECT_TRUE(image.read_floats() == ramp(image.extent));
    ts::copy_async(ts::converted(on_device, {.offset = 3}), wrapped, in);
    EXPECT_TRUE(image.read_floats() == ramp(image.extent, 3));
    ts::fill_async(wrapped, 7.F, in);
    ts::copy_async(wrapped, pinned, in);
    in.synchronize();
    EXPECT_EQ(std::count(pinned.data(), pinned.data() + image.extent.count(), 7.F), image.extent.count());
}

TEST_P(on_each_route, texels_that_opengl_wrote_after_the_wrapping_are_seen) {
    const gl_image image{GL_TEXTURE_3D, r32f, {7, 5, 3}};
    GLuint name = 0;
    glCreateBuffers(1, &name);
    glNamedBufferData(name, 420, nullptr, GL_DYNAMIC_DRAW);
    const ts::gl::image texture = image.wrap(dev, with());
    const ts::gl::buffer<float> elements{dev, name, with()};
    for (const float first : {1.F, 2.F, 3.F}) {
        glTextureSubImage3D(image.name, 0, 0, 0, 0, 7, 5, 3, GL_RED, GL_FLOAT, ramp(image.extent, first).data());
        // This may give the buffer new storage of the same size.
        glNamedBufferData(name, 420, ramp(image.extent, first).data(), GL_DYNAMIC_DRAW);
        EXPECT_EQ(ts::first_difference(texture, ramp(image.extent, first)), std::nullopt);
        EXPECT_EQ(ts::first_difference(elements, ramp(image.extent, first)), std::nullopt);
    }
}

TEST_P(on_each_route, only_the_host_routes_touch_host_memory) {
    const gl_image volume{GL_TEXTURE_3D, r32f, {129, 65, 33}};
    const gl_image row{GL_TEXTURE_1D, r32f, {129, 1, 1}};
    ts::buffer<float> on_device{dev, volume.extent};
    ts::fill(on_device, 1);
    ts::release_resources();
    ts::copy(on_device, volume.wrap(dev, with()));
    EXPECT_EQ(ts::staging_in_use() != ts::bytes{0}, GetParam() == route::cuda_through_host);
    for (const gl_image& image : {volume, row, gl_image{GL_TEXTURE_CUBE_MAP, r32f, {7, 7, 6}}}) {
        const std::string way = ts::explain(on_device.box({{}, image.extent}), image.wrap(dev, with()));
        EXPECT_EQ(way.find("host") != std::string::npos, GetParam() != route::cuda) << way;
    }
}

TEST_P(on_each_route, the_callers_state_neither_matters_nor_changes) {
    constexpr std::array<GLenum, 12> stores{GL_PACK_SWAP_BYTES,     GL_PACK_ROW_LENGTH,    GL_PACK_IMAGE_HEIGHT,
                                            GL_PACK_SKIP_PIXELS,    GL_PACK_SKIP_ROWS,     GL_PACK_SKIP_IMAGES,
                                            GL_UNPACK_SWAP_BYTES,   GL_UNPACK_ROW_LENGTH,  GL_UNPACK_SKIP_ROWS,
                                            GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SKIP_IMAGES};
    const auto set_state = [&](GLint store, GLint alignment, GLuint buffer) {
        for (const GLenum parameter : stores) {
            glPixelStorei(parameter, store);
        }
        glPixelStorei(GL_PACK_ALIGNMENT, alignment);
        glPixelStorei(GL_UNPACK_ALIGNMENT, alignment);
        glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    };
    const auto state = [&] {
        std::vector<GLenum> parameters{GL_PACK_ALIGNMENT,
                                       GL_UNPACK_ALIGNMENT,
                                       GL_PIXEL_PACK_BUFFER_BINDING,
                                       GL_PIXEL_UNPACK_BUFFER_BINDING,
                                       GL_ACTIVE_TEXTURE,
                                       GL_TEXTURE_BINDING_2D,
                                       GL_TEXTURE_BINDING_CUBE_MAP,
                                       GL_READ_FRAMEBUFFER_BINDING,
                                       GL_DRAW_FRAMEBUFFER_BINDING};
        parameters.insert(parameters.end(), stores.begin(), stores.end());
        std::vector<GLint> values;
        for (const GLenum parameter : parameters) {
            glGetIntegerv(parameter, &values.emplace_back());
        }
        return values;
    };
    const GLuint pixel_buffer = make_buffer({1, 2, 3});
    for (const gl_target& kind : all_targets) {
        const gl_image image{kind.target, r32f, kind.extent};
        image.specify(ramp(kind.extent).data());
        const gl_image bound_2d{GL_TEXTURE_2D, r8, {1, 1, 1}};
        const gl_image bound_cubemap{GL_TEXTURE_CUBE_MAP, r8, {1, 1, 6}};
        set_state(3, 8, pixel_buffer);
        glEnable(GL_SCISSOR_TEST);
        glEnable(GL_NONE); // leaves an error for the caller to find
        const std::vector<GLint> before = state();

        const ts::gl::image wrapped = image.wrap(dev, with());
        std::vector<float> fetched(kind.extent.count());
        ts::copy(wrapped, fetched);
        ts::copy(ramp(kind.extent, 9), wrapped);

        EXPECT_EQ(state(), before) << kind.target;
        EXPECT_EQ(glGetError(), GLenum{GL_INVALID_ENUM}) << kind.target;
        set_state(0, 1, 0);
        glDisable(GL_SCISSOR_TEST);
        EXPECT_EQ(fetched, ramp(kind.extent)) << kind.target;
        EXPECT_EQ(image.read_floats(), ramp(kind.extent, 9)) << kind.target;
    }
}

/// Takes the place of the current context, on the same device.
class compatibility_context {
public:
    compatibility_context() {
        constexpr std::array<EGLint, 1> any_version{EGL_NONE};
        context_ = eglCreateContext(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, any_version.data());
        EXPECT_TRUE(eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_));
        glPixelStorei(GL_PACK_ALIGNMENT, 1);
        glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    }
    ~compatibility_context() {
        EXPECT_EQ(glGetError(), GLenum{GL_NO_ERROR});
        eglDestroyContext(display_, context_);
    }

    compatibility_context(const compatibility_context&) = delete;
    compatibility_context& operator=(const compatibility_context&) = delete;

private:
    EGLDisplay display_ = eglGetCurrentDisplay();
    EGLContext context_;
};

TEST_P(on_each_route, a_compatibility_contexts_pixel_transfer_neither_matters_nor_changes) {
    const compatibility_context old;
    const auto set_transfer = [](float scale, float bias, bool maps) {
        glPixelTransferf(GL_RED_SCALE, scale);
        glPixelTransferf(GL_ALPHA_BIAS, bias);
        glPixelTransferi(GL_MAP_COLOR, maps ? GL_TRUE : GL_FALSE);
    };
    for (const gl_target& kind : all_targets) {
        const gl_image image{kind.target, rgba8, kind.extent};
        const raw_bytes first = noise(image.size(), rgba8.texel, 1);
        raw_bytes second = noise(image.size(), rgba8.texel, 2);
        raw_bytes fetched(image.size());
        image.specify(first.data());
        set_transfer(0.5, 0.25, true);

        const ts::gl::image wrapped = image.wrap(dev, with());
        ts::copy(wrapped, ts::any_view{fetched.data(), rgba8.texel, kind.extent});
        ts::copy(ts::any_view{second.data(), rgba8.texel, kind.extent}, wrapped);

        std::array<float, 3> state{};
        glGetFloatv(GL_RED_SCALE, state.data());
        glGetFloatv(GL_ALPHA_BIAS, &state[1]);
        glGetFloatv(GL_MAP_COLOR, &state[2]);
        EXPECT_EQ(state, (std::array{0.5F, 0.25F, 1.F}));
        set_transfer(1, 0, false);
        EXPECT_TRUE(fetched == first) << kind.target;
        EXPECT_TRUE(image.read() == second) << kind.target;
    }
}

TEST_P(on_each_route, a_texture_with_a_border_is_refused) {
    const compatibility_context old;
    const gl_image image{GL_TEXTURE_2D, r32f, {7, 5, 1}};
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R32F, 9, 7, 1, GL_RED, GL_FLOAT, ramp({9, 7, 1}).data());
    GLint border = 0;
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_BORDER, &border);
    if (border == 0) {
        GTEST_SKIP() << "needs an OpenGL that keeps borders";
    }
    EXPECT_TRUE(refuses([&] { image.wrap(dev, with()); }, {"border"}));
}

} // namespace
} // namespace gl_test
