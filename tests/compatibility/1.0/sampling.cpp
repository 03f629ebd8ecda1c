// Textures, samplers and surfaces, in kernels that nvcc or a host compiler builds.

#include "check.hpp"

#include <texspan/for_each.hpp>
#include <texspan/interpolator.hpp>
#include <texspan/mipmapped.hpp>
#include <texspan/prefilter.hpp>
#include <texspan/sampler.hpp>
#include <texspan/sampling.hpp>
#include <texspan/surface.hpp>
#include <texspan/texspan.hpp>
#include <texspan/texture.hpp>

#include <cmath>
#include <numeric>

namespace ts = texspan;

template <class Body>
struct store {
    Body body;
    ts::view<float> out;

    TEXSPAN_HOST_DEVICE void operator()(ts::index3 i) const { out[i] = body(); }
};

/// What `body` returns when it runs on the device.
template <class Body>
float computed(ts::device dev, const Body& body) {
    ts::buffer<float> result{dev, {}, ts::memory_kind::pinned};
    ts::for_each(dev, {}, store<Body>{body, result.view()});
    return *result.data();
}

#define COMPUTED(...) computed(dev, [=] TEXSPAN_HOST_DEVICE() -> float { return __VA_ARGS__; })

/// Each texel holds its number, x fastest.
template <class Array>
Array numbered(ts::device dev, ts::extent3 extent) {
    std::vector<typename Array::value_type> values(static_cast<std::size_t>(extent.count()));
    std::iota(values.begin(), values.end(), 0);
    Array array{dev, extent};
    ts::copy(values, array);
    return array;
}

void plain_textures(ts::device dev) {
    const ts::texture1d<float> line{numbered<ts::array1d<float>>(dev, {7}), {.filter = ts::filter::linear}};
    const ts::sampler1d<float> along = line.sampler();
    CHECK(COMPUTED(along.sample(2)) == 1.5F && line.device() == dev && line.extent() == along.extent());
    CHECK(line.native_handle() == along.native_handle());

    const ts::texture_options<float> how{.filter = ts::filter::nearest,
                                         .address = {ts::address::border, ts::address::clamp},
                                         .coordinates = ts::coordinates::texel,
                                         .border = 9,
                                         .mip_filter = ts::filter_mode::nearest};
    CHECK(how.address == ts::address_modes{how.address.x, how.address.y, how.address.z} &&
          how.address[2] != how.address.x);
    const ts::texture2d<float> image{numbered<ts::array2d<float>>(dev, {7, 5}), how};
    const ts::sampler2d<float> on = image.sampler();
    const float outside = COMPUTED(on.sample(ts::point2{-1, 1}));
    const float gathered = COMPUTED(on.gather<0>({2, 2}).y);
    CHECK(outside == 9 && gathered == 16);

    using byte_texture = ts::basic_texture<std::uint8_t, ts::array_shape::array3d, ts::read_mode::normalized>;
    static_assert(std::is_same_v<byte_texture, ts::texture3d<std::uint8_t, ts::read_mode::normalized>>);
    static_assert(std::is_same_v<byte_texture::value_type, byte_texture::sampler_type::value_type>);
    const byte_texture volume{
        numbered<ts::array3d<std::uint8_t>>(dev, {7, 5, 3}),
        byte_texture::options{.address = ts::address::wrap, .coordinates = ts::coordinates::normalized}};
    const ts::sampler3d<std::uint8_t, ts::read_mode::normalized> in = volume.sampler();
    const float fetched = COMPUTED(in.fetch({2, 2, 1}));
    CHECK(fetched == 0.2F);
}

void layers_and_cubemaps(ts::device dev) {
    const ts::layered_texture1d<float> lines{numbered<ts::layered_array1d<float>>(dev, {7, 1, 3})};
    const ts::layered_texture2d<float> images{numbered<ts::layered_array2d<float>>(dev, {7, 5, 3})};
    const ts::cubemap_texture<float> cube{numbered<ts::cubemap_array<float>>(dev, {1, 1, 6})};
    const ts::layered_cubemap_texture<float> cubes{numbered<ts::layered_cubemap_array<float>>(dev, {1, 1, 12})};
    const ts::basic_sampler<float, ts::array_shape::layered1d, ts::read_mode::element> a = lines.sampler();
    const auto b = images.sampler();
    const auto c = cube.sampler();
    const auto d = cubes.sampler();
    const float sum =
        COMPUTED(a.sample(0.5F, 2) + b.sample({0.5F, 0.5F}, 2) + c.sample({0, -1, 0}) + d.sample({0, 0, 1}, 1));
    CHECK(sum == 14 + 70 + 3 + 10);
}

void linear_memory(ts::device dev) {
    const auto row = numbered<ts::buffer<float>>(dev, {7});
    const ts::linear_memory_texture<float> list{row};
    const ts::linear_memory_texture<float> borrowed_list{row.view()};
    ts::buffer<float> rows{dev, {7, 5}, ts::memory_kind::pitched};
    ts::fill(rows, 10);
    const ts::texture2d<float> image{rows};
    const ts::texture2d<float> borrowed_image{rows.view()};
    const ts::linear_memory_sampler<float> a = list.sampler();
    const auto b = borrowed_list.sampler();
    const auto c = image.sampler();
    const auto d = borrowed_image.sampler();
    const float sum = COMPUTED(a.fetch(3) + b.fetch(7) + c.sample({1, 1}) + d.fetch({6, 4}));
    CHECK(sum == 23 && a.native_handle() == list.native_handle());
}

void mipmaps(ts::device dev) {
    ts::mipmapped<ts::array2d<std::uint8_t>> levels{dev, {2, 2}, 2};
    ts::copy(std::vector<std::uint8_t>{0, 255, 255, 0}, levels.level(0));
    levels.generate_levels(ts::read_mode::srgb);
    CHECK(levels.levels() == 2 && levels.extent().count() == 4 && levels.device() == dev);
    CHECK((levels.native_handle() != nullptr) == dev.is_cuda());
    const ts::texture2d<std::uint8_t, ts::read_mode::srgb> texture{levels,
                                                                   {.coordinates = ts::coordinates::normalized}};
    const auto in = texture.sampler();
    const float by_level = COMPUTED(in.sample_lod({0.1F, 0.1F}, 1));
    const float by_gradients = COMPUTED(in.sample_grad({0.1F, 0.1F}, {1, 0}, {0, 1}));
    CHECK(std::abs(by_level - 0.5F) < 0.01F && by_gradients == by_level);
}

void interpolators(ts::device dev) {
    const std::vector<float> values{1, 4, 2, 8, 5};
    ts::array1d<float> coefficients{dev, {5}};
    ts::texture1d<float> texture{coefficients, {.address = ts::address::mirror}};
    ts::prefilter(values, texture);
    const ts::interpolator<float, ts::array_shape::array1d, ts::read_mode::element, ts::filter_mode::cubic,
                           ts::precision_mode::exact>
        spline = texture.sampler(ts::filter::cubic, ts::precision::exact);
    const float at_a_texel = COMPUTED(spline.sample(3.5F));
    const float at_the_mirror = COMPUTED(spline.gradient(0));
    CHECK(std::abs(at_a_texel - 8) < 1e-4F && std::abs(at_the_mirror) < 1e-4F && spline.extent().width == 5);

    std::vector<float> on_host(5);
    ts::prefilter(values, on_host, ts::address::mirror, 0);
    const auto blend = texture.sampler(ts::filter::linear, ts::precision::hardware);
    const float coefficient = COMPUTED(blend.sample(1.5F));
    CHECK(coefficient == on_host[1] && ts::precision::hardware == ts::precision_mode::hardware);
    CHECK(ts::filter::linear == ts::filter_mode::linear);
}

void surfaces(ts::device dev) {
    auto line = numbered<ts::array1d<float>>(dev, {7});
    auto image = numbered<ts::array2d<float>>(dev, {7, 5});
    ts::array3d<float> volume{dev, {7, 5, 3}};
    const ts::surface1d<float, ts::boundary::clamp> a = line.surface<ts::boundary::clamp>();
    const ts::surface2d<float, ts::boundary::zero> b = image.surface<ts::boundary::zero>();
    const ts::surface3d<float> out = volume.surface();
    static_assert(std::is_same_v<decltype(volume)::surface_type<>,
                                 ts::basic_surface<float, ts::array_shape::array3d, ts::boundary::trap>>);
    const ts::stream work{dev};
    ts::for_each_async(work, out.extent(),
                       [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { out.write(i, a.read(i) + b.read(i)); });
    const float inside = COMPUTED(out.read({3, 1, 0}));
    const float behind = COMPUTED(out.read({3, 1, 2}));
    CHECK(inside == 13 && behind == 3 && (out.native_handle() != 0) == dev.is_cuda());
}

int main() {
    for (const ts::device dev : {ts::device::cpu(), ts::kernel_device()}) {
        plain_textures(dev);
        layers_and_cubemaps(dev);
        linear_memory(dev);
        mipmaps(dev);
        interpolators(dev);
        surfaces(dev);
    }
}
