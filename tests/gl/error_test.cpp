#include "gl/support.hpp"

#include <thread>

namespace gl_test {
namespace {

constexpr ts::extent3 odd{7, 5, 3};

TEST_P(on_each_route, a_thread_without_a_context_is_told_so) {
    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    const ts::gl::image wrapped = image.wrap(dev, with());
    std::thread{[&] {
        EXPECT_TRUE(refuses([&] { image.wrap(dev, with()); }, {"gl::texture", "no current OpenGL context"}));
        EXPECT_TRUE(refuses([&] { ts::copy(ramp(odd), wrapped); }, {"copy", "no current OpenGL context"}));
        EXPECT_TRUE(refuses([&] { ts::gl::mapping{wrapped}; }, {"gl::mapping", "no current OpenGL context"}));
    }}.join();
}

TEST(gl, a_program_that_never_made_a_context_is_told_so) {
    EXPECT_TRUE(refuses([] { ts::gl::texture(ts::device::cpu(), 1); }, {"no current OpenGL context"}));
}

TEST_P(on_each_route, a_context_moves_to_another_thread_with_its_wrapped_objects) {
    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    const ts::gl::image wrapped = image.wrap(dev, with());
    context->release();
    std::thread{[&] {
        context->make_current();
        ts::copy(ramp(odd), wrapped);
        context->release();
    }}.join();
    context->make_current();
    EXPECT_EQ(image.read_floats(), ramp(odd));
}

TEST_P(on_each_route, an_object_may_outlive_its_context) {
    const ts::gl::image wrapped = gl_image{GL_TEXTURE_3D, r32f, odd}.wrap(dev, with());
    context.reset();
    EXPECT_TRUE(refuses([&] { ts::fill(wrapped, 1.F); }, {"no current OpenGL context"}));
}

TEST_P(on_each_route, objects_without_storage_are_refused) {
    GLuint name = 0;
    glGenTextures(1, &name);
    EXPECT_TRUE(refuses([&] { ts::gl::texture(dev, name, with()); }, {"no storage", "never been bound"}));
    glBindTexture(GL_TEXTURE_CUBE_MAP, name);
    EXPECT_TRUE(refuses([&] { ts::gl::texture(dev, name, with()); }, {"has no storage", "glTexStorage"}));
    glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X, 0, GL_R8, 3, 3, 0, GL_RED, GL_UNSIGNED_BYTE, nullptr);
    EXPECT_TRUE(refuses([&] { ts::gl::texture(dev, name, with()); }, {"face 1", "no storage"}));
    for (const int level : {-1, 1, 99}) {
        for (const GLenum target : {GL_TEXTURE_2D, GL_TEXTURE_RECTANGLE, GL_RENDERBUFFER}) {
            gl_image image{target, r8, {7, 5, 1}};
            image.level = level;
            EXPECT_TRUE(refuses([&] { image.wrap(dev, with()); }, {"level " + std::to_string(level), "no storage"}));
        }
    }
    glCreateRenderbuffers(1, &name);
    EXPECT_TRUE(refuses([&] { ts::gl::renderbuffer(dev, name, with()); }, {"renderbuffer", "has no storage"}));
    glCreateBuffers(1, &name);
    EXPECT_TRUE(refuses([&] { ts::gl::buffer<float>(dev, name, with()); }, {"buffer", "has no storage"}));
    EXPECT_TRUE(refuses([&] { ts::gl::renderbuffer(dev, 999, with()); }, {"no OpenGL renderbuffer 999"}));
    EXPECT_TRUE(refuses([&] { ts::gl::buffer<float>(dev, 0, with()); }, {"no OpenGL buffer 0"}));
}

TEST_P(on_each_route, a_level_that_is_no_mipmap_of_the_base_level_is_refused) {
    for (const gl_target& kind : all_targets) {
        if (kind.target != GL_RENDERBUFFER && kind.target != GL_TEXTURE_RECTANGLE) {
            const gl_image level{kind.target, r32f, kind.extent, 1};
            EXPECT_TRUE(refuses([&] { level.wrap(dev, with()); }, {"level 1", "no mipmap of level 0"})) << kind.target;
            const gl_image same_size{kind.target, r32f, kind.extent, 0, level.name};
            EXPECT_TRUE(refuses([&] { level.wrap(dev, with()); }, {"level 1", "no mipmap of level 0"})) << kind.target;
        }
    }
    const gl_image cubemap{GL_TEXTURE_CUBE_MAP, r32f, {7, 7, 6}};
    glTextureParameteri(cubemap.name, GL_TEXTURE_BASE_LEVEL, 1);
    EXPECT_TRUE(refuses([&] { cubemap.wrap(dev, with()); }, {"level 1", "no storage"}));
}

TEST_P(on_each_route, a_format_that_nvidia_does_not_promise_is_refused_with_advice_that_fits_it) {
    for (const auto& [internal, cause, advice] :
         {std::tuple{GL_RGB8, "GL_RGB8, which has three channels", "pads three"},
          {GL_SRGB8, "GL_SRGB8, which has three channels", "with alpha"},
          {GL_DEPTH_COMPONENT24, "GL_DEPTH_COMPONENT24", "GL_R32F texture"},
          {GL_RGB10_A2, "GL_RGB10_A2", "as in GL_RGBA8"},
          {GL_COMPRESSED_RED_RGTC1, "0x8DBB", "as in GL_RGBA8"}}) {
        GLuint name = 0;
        glCreateTextures(GL_TEXTURE_2D, 1, &name);
        glTextureStorage2D(name, 1, internal, 8, 4);
        const auto wrap = [&] { ts::gl::texture(dev, name, with()); };
        EXPECT_TRUE(refuses(wrap, {"does not promise", cause, advice}));
        EXPECT_EQ(static_cast<bool>(refuses(wrap, {"pads three"})), internal == GL_RGB8 || internal == GL_SRGB8)
            << cause;
    }
}

TEST_P(on_each_route, what_cuda_cannot_register_is_refused_by_name) {
    GLuint name = 0;
    glCreateRenderbuffers(1, &name);
    glNamedRenderbufferStorageMultisample(name, 4, GL_RGBA8, 7, 5);
    EXPECT_TRUE(refuses([&] { ts::gl::renderbuffer(dev, name, with()); }, {"multisampled"}));
    glCreateTextures(GL_TEXTURE_2D_MULTISAMPLE, 1, &name);
    EXPECT_TRUE(refuses([&] { ts::gl::texture(dev, name, with()); }, {"multisampled"}));
    glCreateTextures(GL_TEXTURE_BUFFER, 1, &name);
    EXPECT_TRUE(refuses([&] { ts::gl::texture(dev, name, with()); }, {"buffer texture", "gl::buffer"}));
    glTextureBuffer(name, GL_R32F, make_buffer({1, 2, 3}));
    EXPECT_TRUE(refuses([&] { ts::gl::texture(dev, name, with()); }, {"buffer texture", "gl::buffer"}));
}

TEST_P(on_each_route, a_type_that_is_not_the_internal_formats_is_refused) {
    using float4 = ts::vec<float, 4>;
    const gl_image image{GL_TEXTURE_3D, {GL_RGBA, ts::format_of<float4>, GL_RGBA, GL_FLOAT}, odd};
    const ts::gl::image wrapped = image.wrap(dev, with());
    std::vector<float4> texels(odd.count());
    const std::vector<std::string> parts{"GL_RGBA", "4 x uint8", "4 x float32"};
    EXPECT_TRUE(refuses([&] { ts::copy(texels, wrapped); }, parts));
    EXPECT_TRUE(refuses([&] { ts::copy(wrapped, texels); }, parts));
    EXPECT_TRUE(refuses([&] { ts::fill(wrapped, texels[0]); }, parts));
    const ts::gl::mapping mapped{wrapped};
    EXPECT_TRUE(refuses([&] { mapped.array<ts::array3d<float4>>(wrapped); }, parts));
    EXPECT_TRUE(refuses([&] { mapped.array<ts::array2d<ts::vec<std::uint8_t, 4>>>(wrapped); }, {"3D", "2D"}));
}

TEST_P(on_each_route, a_buffer_must_be_unmapped_and_hold_whole_elements) {
    const GLuint name = make_buffer({1, 2, 3});
    EXPECT_TRUE(refuses([&] { ts::gl::buffer<double>(dev, name, with()); }, {"12 bytes", "8"}));
    const ts::gl::buffer<float> elements{dev, name, with()};
    EXPECT_TRUE(refuses([&] { ts::gl::mapping{elements}.view(elements, {2, 2, 1}); }, {"3", "4"}));
    glMapNamedBuffer(name, GL_READ_ONLY);
    EXPECT_TRUE(refuses([&] { ts::fill(elements, 0); }, {"glUnmapBuffer"}));
    glUnmapNamedBuffer(name);
}

TEST_P(on_each_route, a_refused_copy_writes_nothing_and_leaves_the_object_usable) {
    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    image.specify(ramp(odd).data());
    const ts::gl::image wrapped = image.wrap(dev, with());
    const ts::buffer<float> reversed{dev, {3, 5, 7}};
    EXPECT_TRUE(refuses([&] { ts::copy(reversed, wrapped); }, {"3 x 5 x 7", "7 x 5 x 3"}));
    EXPECT_EQ(image.read_floats(), ramp(odd));
    EXPECT_EQ(ts::first_difference(wrapped, ramp(odd)), std::nullopt);
}

TEST_P(on_each_route, every_way_to_write_a_read_only_object_is_refused) {
    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    image.specify(ramp(odd).data());
    const GLuint name = make_buffer(ramp(odd));
    const ts::gl::image texture = image.wrap(dev, with({.read_only = true}));
    const ts::gl::buffer<float> by_option{dev, make_buffer(ramp(odd)), with({.read_only = true})};
    const ts::gl::buffer<const float> by_type{dev, name, with()};
    EXPECT_TRUE(refuses([&] { ts::copy(ramp(odd), texture); }, {"OpenGL texture", "read-only"}));
    EXPECT_TRUE(refuses([&] { ts::fill(texture.layer(1), 0.F); }, {"read-only"}));
    EXPECT_TRUE(refuses([&] { ts::copy(ramp(odd), by_type); }, {"OpenGL buffer", "read-only"}));
    const ts::gl::mapping mapped{texture, by_option, by_type};
    auto array = mapped.array<ts::array3d<float>>(texture);
    EXPECT_TRUE(refuses([&] { array.surface(); }, {"read-only"}));
    EXPECT_TRUE(refuses([&] { ts::copy(ramp(odd), array); }, {"read-only"}));
    EXPECT_TRUE(refuses([&] { ts::fill(array.layer(0), 0); }, {"read-only"}));
    EXPECT_TRUE(refuses([&] { mapped.view(by_option); }, {"read-only"}));
    EXPECT_EQ(ts::first_difference(array, ramp(odd)), std::nullopt);
    EXPECT_EQ(ts::first_difference(mapped.view(by_type, odd), ramp(odd)), std::nullopt);
}

TEST_P(on_each_route, a_mapping_and_its_arrays_refuse_use_after_its_end) {
    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    const ts::gl::image wrapped = image.wrap(dev, with());
    ts::gl::mapping mapped{wrapped};
    auto array = mapped.array<ts::array3d<float>>(wrapped);
    const ts::texture3d<float> texture{array};
    ts::copy(ramp(odd), array);
    mapped.end();
    mapped.end();
    EXPECT_EQ(image.read_floats(), ramp(odd));
    EXPECT_TRUE(refuses([&] { mapped.array(wrapped); }, {"has ended"}));
    const ts::gl::mapping next{wrapped};
    std::vector<float> fetched = ramp(odd);
    EXPECT_TRUE(refuses([&] { ts::copy(array, fetched); }, {"mapping has ended"}));
    EXPECT_TRUE(refuses([&] { ts::copy(fetched, array); }, {"mapping has ended"}));
    EXPECT_TRUE(refuses([&] { array.surface(); }, {"mapping has ended"}));
    EXPECT_TRUE(refuses([&] { ts::texture3d<float>{array}; }, {"mapping has ended"}));
    EXPECT_TRUE(refuses([&] { texture.sampler(); }, {"mapping has ended"}));
}

TEST_P(on_each_route, an_object_is_in_one_mapping_at_a_time) {
    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    const ts::gl::image first = image.wrap(dev, with());
    const ts::gl::image second = gl_image{GL_TEXTURE_3D, r32f, odd}.wrap(dev, with());
    {
        const ts::gl::mapping mapped{first, first};
        EXPECT_TRUE(refuses([&] { ts::gl::mapping(second, first); }, {"already mapped"}));
        EXPECT_TRUE(refuses([&] { mapped.array(second); }, {"not one of its objects"}));
        ts::copy(ramp(odd), second);
        ts::copy(second, first);
    }
    EXPECT_EQ(image.read_floats(), ramp(odd));
}

TEST_P(on_each_route, a_texture_that_was_resized_is_refused_until_it_is_wrapped_again) {
    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    std::optional wrapped = image.wrap(dev, with());
    const gl_image larger{GL_TEXTURE_3D, r32f, {9, 5, 3}, 0, image.name};
    // NVIDIA's OpenGL refuses to resize a texture that CUDA has registered.
    EXPECT_EQ(glGetError(), GetParam() == route::cuda ? GLenum{GL_INVALID_OPERATION} : GLenum{GL_NO_ERROR});
    const ts::buffer<float> source{dev, larger.extent};
    EXPECT_TRUE(refuses([&] { ts::copy(source, *wrapped); }, {"resized", "7 x 5 x 3", "9 x 5 x 3"}));
    wrapped.reset();
    larger.specify(ramp(larger.extent).data());
    EXPECT_EQ(ts::first_difference(larger.wrap(dev, with()), ramp(larger.extent)), std::nullopt);
}

TEST_P(on_each_route, an_object_that_changed_since_it_was_wrapped_is_refused) {
    const gl_image row{GL_TEXTURE_1D, r32f, {7, 1, 1}};
    const ts::gl::image as_float = row.wrap(dev, with());
    const gl_image recast{GL_TEXTURE_1D, rgba8, row.extent, 0, row.name};
    EXPECT_TRUE(refuses([&] { ts::gl::mapping{as_float}; }, {"GL_R32F", "GL_RGBA8"}));

    const gl_image frame{GL_RENDERBUFFER, r32f, {7, 5, 1}};
    const ts::gl::image small = frame.wrap(dev, with());
    glNamedRenderbufferStorage(frame.name, GL_R32F, 9, 5);
    EXPECT_TRUE(refuses([&] { ts::fill(small, 0.F); }, {"resized", "7 x 5 x 1", "9 x 5 x 1"}));

    GLuint name = 0;
    glCreateBuffers(1, &name);
    glNamedBufferData(name, 12, nullptr, GL_DYNAMIC_DRAW);
    const ts::gl::buffer<float> elements{dev, name, with()};
    glNamedBufferData(name, 20, nullptr, GL_DYNAMIC_DRAW);
    EXPECT_TRUE(refuses([&] { ts::fill(elements, 0); }, {"resized", "12 bytes", "20 bytes"}));

    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    const ts::gl::image wrapped = image.wrap(dev, with());
    glTextureParameteri(image.name, GL_TEXTURE_BASE_LEVEL, 1);
    if (GetParam() == route::cuda) {
        EXPECT_EQ(glGetError(), GLenum{GL_INVALID_OPERATION});
    } else {
        EXPECT_TRUE(refuses([&] { ts::fill(wrapped, 0.F); }, {"base level"}));
    }
    glDeleteTextures(1, &image.name);
    EXPECT_TRUE(refuses([&] { ts::fill(wrapped, 0.F); }, {"deleted"}));
}

TEST_P(on_each_route, a_mapping_that_could_not_end_is_reported_at_the_next_use) {
    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    ts::gl::image wrapped = image.wrap(dev, with());
    {
        ts::gl::mapping mapped{wrapped};
        context->release();
        EXPECT_TRUE(refuses([&] { mapped.end(); }, {"no current OpenGL context"}));
    }
    context->make_current();
    EXPECT_TRUE(refuses([&] { ts::fill(wrapped, 0.F); }, {"could not end", "no current OpenGL context"}));
    wrapped = image.wrap(dev, with());
    ts::copy(ramp(odd), wrapped);
    EXPECT_EQ(image.read_floats(), ramp(odd));
}

TEST(gl, a_gpu_serves_a_software_renderer_only_through_the_host) {
    const ts::device gpu = ts::device::best();
    if (!gpu.is_cuda()) {
        GTEST_SKIP() << "needs a GPU";
    }
    const ts::gl::headless_context context{ts::device::cpu()};
    const std::string renderer = reinterpret_cast<const char*>(glGetString(GL_RENDERER));
    if (renderer.find("NVIDIA") != std::string::npos) {
        GTEST_SKIP() << "needs Mesa beside the GPU";
    }
    const gl_image image{GL_TEXTURE_3D, r32f, odd};
    EXPECT_TRUE(refuses([&] { image.wrap(gpu, {}); }, {renderer, gpu.description(), "through_host"}));
    ts::buffer<float> on_gpu{gpu, odd};
    ts::copy(ramp(odd), on_gpu);
    ts::copy(on_gpu, image.wrap(gpu, {.through_host = true}));
    EXPECT_EQ(image.read_floats(), ramp(odd));
}

} // namespace
} // namespace gl_test
