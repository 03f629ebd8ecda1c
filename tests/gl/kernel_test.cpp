#include "gl/support.hpp"

#if TEXSPAN_WITH_CUDA
#include "support/busy_stream.hpp"
#endif

namespace gl_test {
namespace {

using ts::array_shape;

template <array_shape Shape>
void add_place_by_surface(const ts::gl::image& image) {
    const ts::gl::mapping mapped{image};
    const auto texels = mapped.array<ts::basic_array<float, Shape>>(image).surface();
    const ts::extent3 extent = image.extent();
    ts::for_each(image.device(), extent, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        texels.write(i, texels.read(i) + static_cast<float>((i.z * extent.height + i.y) * extent.width + i.x));
    });
}

TEST_P(on_each_route, a_kernel_reads_and_writes_every_target_through_a_surface) {
    constexpr std::array by_shape{
        add_place_by_surface<array_shape::array1d>,        add_place_by_surface<array_shape::array2d>,
        add_place_by_surface<array_shape::array3d>,        add_place_by_surface<array_shape::layered1d>,
        add_place_by_surface<array_shape::layered2d>,      add_place_by_surface<array_shape::cubemap>,
        add_place_by_surface<array_shape::layered_cubemap>};
    for (const gl_target& kind : all_targets) {
        const gl_image image{kind.target, r32f, kind.extent};
        image.specify(std::vector<float>(kind.extent.count(), 100).data());
        EXPECT_NO_THROW(by_shape.at(static_cast<std::size_t>(kind.shape))(image.wrap(dev, with())));
        EXPECT_EQ(image.read_floats(), ramp(kind.extent, 100)) << kind.target;
    }
}

void sample_between_texels(const ts::gl::image& layers, const ts::gl::image& plane, const ts::gl::buffer<float>& to) {
    const ts::stream in{to.device()};
    const ts::gl::mapping mapped{in, layers, plane, to};
    const ts::layered_texture2d<float> values{mapped.array<ts::layered_array2d<float>>(layers),
                                              {.filter = ts::filter::linear}};
    const ts::texture2d<std::uint8_t, ts::read_mode::normalized> shades{mapped.array<ts::array2d<std::uint8_t>>(plane)};
    const auto value = values.sampler();
    const auto shade = shades.sampler();
    const auto out = mapped.view(to, {6, 5, 3});
    ts::for_each_async(in, out.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        const ts::point2 at{static_cast<float>(i.x) + 1, ts::center(i).y};
        out[i] = value.sample(at, i.z) + shade.sample(at) + shade.gather(at).x;
    });
}

TEST_P(on_each_route, one_mapping_gives_samplers_of_two_textures_and_a_view_of_a_buffer) {
    const gl_image layers{GL_TEXTURE_2D_ARRAY, r32f, {7, 5, 3}};
    const gl_image white{GL_TEXTURE_2D, r8, {7, 5, 1}};
    layers.specify(ramp(layers.extent).data());
    white.specify(raw_bytes(35, 255).data());
    const GLuint name = make_buffer(std::vector<float>(90));
    sample_between_texels(layers.wrap(dev, with({.read_only = true})), white.wrap(dev, with()), {dev, name, with()});
    std::vector<float> expected;
    for (int texel = 0; texel < 105; ++texel) {
        if (texel % 7 != 6) {
            expected.push_back(static_cast<float>(texel) + 0.5F + 2);
        }
    }
    EXPECT_EQ(read_buffer(name), expected);
}

#if TEXSPAN_WITH_CUDA
void add_one_in_a_tied_mapping(const ts::gl::image& image, const ts::stream& in) {
    ts::gl::mapping mapped{in, image};
    mapped.tie_to(in);
    auto array = mapped.array<ts::array2d<float>>(image);
    const ts::texture2d<float> texture{array};
    const auto before = texture.sampler();
    const auto after = array.surface();
    ts::for_each_async(in, image.extent(),
                       [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { after.write(i, before.fetch(i) + 1); });
}

TEST_P(on_each_route, a_tied_mapping_does_not_wait_for_another_stream) {
    if (!dev.is_cuda()) {
        GTEST_SKIP() << "only a GPU has other streams";
    }
    const gl_image image{GL_TEXTURE_2D, r32f, {23, 7, 1}};
    image.specify(ramp(image.extent).data());
    const ts::gl::image wrapped = image.wrap(dev, with());
    const ts::stream in = ts::stream::non_blocking(dev);
    EXPECT_TRUE(ends_beside(ts::stream::non_blocking(dev), [&] { add_one_in_a_tied_mapping(wrapped, in); }));
    EXPECT_EQ(image.read_floats(), ramp(image.extent, 2));
}

TEST_P(on_each_route, mapping_during_graph_capture_is_refused_and_leaves_the_capture_valid) {
    if (!dev.is_cuda()) {
        GTEST_SKIP() << "only a GPU captures graphs";
    }
    const ts::gl::image wrapped = gl_image{GL_TEXTURE_3D, r32f, {7, 5, 3}}.wrap(dev, with());
    const ts::buffer<float> source{dev, wrapped.extent()};
    const ts::stream in{dev};
    const auto while_capturing = [&](const std::function<void()>& call) {
        ASSERT_EQ(cudaStreamBeginCapture(in.native_handle(), cudaStreamCaptureModeGlobal), cudaSuccess);
        EXPECT_TRUE(refuses(call, {"graph capture"}));
        cudaGraph_t graph = nullptr;
        EXPECT_EQ(cudaStreamEndCapture(in.native_handle(), &graph), cudaSuccess);
        cudaGraphDestroy(graph);
    };
    while_capturing([&] { ts::gl::mapping(in, wrapped); });
    while_capturing([&] { ts::gl::mapping{wrapped}; });
    while_capturing([&] { ts::copy_async(source, wrapped, in); });
    std::optional<ts::gl::mapping> earlier{std::in_place, in, wrapped};
    while_capturing([&] { earlier->end(); });
    while_capturing([&] {
        earlier.reset();
        ts::gl::mapping(in, wrapped);
    });
    const ts::stream on_cpu{ts::device::cpu()};
    EXPECT_TRUE(refuses([&] { ts::gl::mapping(on_cpu, wrapped); }, {"the stream is cpu's", "cuda:0"}));
}
#endif

} // namespace
} // namespace gl_test
