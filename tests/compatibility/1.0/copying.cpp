// Values, devices, memory and copies, from a file that a host compiler builds.

#include "check.hpp"

#include <texspan/array.hpp>
#include <texspan/array_shape.hpp>
#include <texspan/buffer.hpp>
#include <texspan/config.hpp>
#include <texspan/conversion.hpp>
#include <texspan/copy.hpp>
#include <texspan/device.hpp>
#include <texspan/error.hpp>
#include <texspan/float16.hpp>
#include <texspan/format.hpp>
#include <texspan/geometry.hpp>
#include <texspan/resources.hpp>
#include <texspan/rows.hpp>
#include <texspan/stream.hpp>
#include <texspan/view.hpp>

#include <numeric>
#include <span>

namespace ts = texspan;

static_assert(TEXSPAN_VERSION_MAJOR >= 1 && TEXSPAN_VERSION_MINOR + TEXSPAN_VERSION_PATCH >= 0);
static_assert(std::is_base_of_v<std::runtime_error, ts::error> && std::is_base_of_v<ts::error, ts::usage_error> &&
              std::is_base_of_v<ts::error, ts::out_of_memory> && std::is_base_of_v<ts::error, ts::device_error>);

namespace {

constexpr ts::extent3 sides{.width = 7, .height = 5, .depth = 3};

std::vector<float> numbered() {
    std::vector<float> values(105);
    std::iota(values.begin(), values.end(), 0.0F);
    return values;
}

template <class Side>
float first_of(const Side& side) {
    std::vector<float> values(static_cast<std::size_t>(side.extent().count()));
    ts::copy(side, values);
    return values[0];
}

void geometry() {
    CHECK(sides == ts::extent3{7, 5, 3} && sides.count() == 105 && sides[1] == 5 && ts::extent3{0}.empty());
    const ts::index3 i{.x = 1, .y = 2, .z = 0};
    CHECK(i + i - i == ts::index3{1, 2} && i[1] == 2 && ts::contains(sides, i));
    CHECK(ts::box3{.origin = i, .extent = sides} == ts::box3{i, sides});
    const ts::strides3 strides{.x = ts::bytes{4}, .y = ts::bytes{28}, .z = ts::bytes{140}};
    CHECK(strides[1].count() == 28 && strides.x < strides.z && strides != ts::strides3{});
    const ts::point3 middle = ts::center(i);
    const ts::point2 flat = middle.xy();
    CHECK(flat.x == 1.5F && flat.y == 2.5F && middle.z == 0.5F);
}

void formats() {
    using enum ts::scalar;
    std::string names;
    for (const ts::scalar type :
         {uint8, int8, uint16, int16, uint32, int32, uint64, int64, float16, float32, float64}) {
        names += ts::to_string(type) + " ";
    }
    CHECK(names == "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64 ");
    constexpr ts::format rgba = ts::format_of<ts::vec<std::uint8_t, 4>>;
    CHECK(rgba == ts::format{.type = uint8, .channels = 4} && rgba.size_bytes() == 4);
    CHECK(ts::to_string(rgba) == "4 x uint8" && ts::format_of<ts::extent3>.type == opaque);
    const ts::vec<float, 4> texel{1, 2, 3, 4};
    CHECK(texel == ts::vec<float, 4>{texel.x, texel.y, texel.z, texel.w} && texel[2] == 3);
    CHECK(ts::float16{1.5}.bits() == 0x3e00 && ts::float16::from_bits(0xc000) == -2.0F);
}

void devices() {
    const ts::device cpu = ts::device::cpu();
    CHECK(ts::device::all().front() == cpu && !cpu.is_cuda() && cpu.ordinal() == -1 && cpu.name() == "cpu");
    CHECK(!cpu.description().empty() && cpu.free_memory() <= cpu.total_memory());
    CHECK(throws<ts::device_error>([] { ts::device::cuda(999); }));
    const ts::device_limits& most = cpu.limits();
    for (const ts::extent3 limit :
         {most.array1d, most.array2d, most.array3d, most.layered1d, most.layered2d, most.cubemap, most.layered_cubemap,
          most.mipmapped1d, most.mipmapped2d, most.linear_memory_texture, most.pitched_memory_texture}) {
        CHECK(limit.width >= 16384);
    }
    CHECK(most.texture_alignment >= most.pitch_alignment);

    ts::set_resource_limits(ts::resource_limits{.staging = ts::bytes{8 << 20}, .threads = 2});
    ts::release_resources();
    CHECK(ts::staging_in_use() == ts::bytes{0});
}

void views() {
    std::vector<float> values = numbered();
    const ts::view host{values, sides};
    static_assert(std::is_same_v<decltype(host)::value_type, float>);
    CHECK(host.data() == values.data() && host.extent() == sides && host.space() == ts::memory_space::host);
    CHECK(host[{1, 2, 1}] == 50 && host.box({{1, 2, 1}, {2}})[{}] == 50 && host.layer(2)[{}] == 70);
    CHECK(host.flipped(ts::axis::y)[{}] == 28 && host.transposed(ts::axis::x, ts::axis::z)[{1}] == 35);
    const ts::view<const float> strided{values.data(), sides, host.strides(), ts::memory_space::detect};
    CHECK(!ts::first_difference(strided, ts::view<const float>{values.data(), sides}));

    std::vector<ts::point2> points{{1, 2}, {3, 4}};
    CHECK(ts::view{points, {2}}.channel(1)[{1}] == 4 && ts::view{points, {2}}.member(&ts::point2::x)[{1}] == 3);

    const ts::any_view untyped = strided;
    CHECK(untyped.read_only() && untyped.format() == ts::format_of<float> && untyped.data() == values.data());
    CHECK(untyped.layer(1).channel(0).as<const float>()[{}] == 35);
    CHECK(!ts::first_difference(ts::any_view{values.data(), untyped.format(), sides},
                                ts::any_view{values.data(), untyped.format(), sides, host.strides()}));
}

void buffers(ts::device dev) {
    for (const ts::memory_kind kind : {ts::memory_kind::device, ts::memory_kind::pitched, ts::memory_kind::managed,
                                       ts::memory_kind::pinned, ts::memory_kind::host}) {
        ts::buffer<float> memory{dev, sides, kind};
        ts::copy(numbered(), memory);
        CHECK(memory.device() == dev && memory.data() == memory.view().data());
        CHECK(first_of(memory.layer(1)) == 35 && first_of(memory.box({{3}, {2}})) == 3);
    }
    CHECK(throws<ts::out_of_memory>([&] { ts::buffer<float>{dev, {1 << 20, 1 << 20, 1 << 18}}; }));
}

template <class Array, ts::array_shape Shape>
void array_of(ts::device dev, ts::extent3 extent) {
    static_assert(std::is_same_v<Array, ts::basic_array<typename Array::value_type, Shape>>);
    Array array{ts::any_array{dev, Shape, ts::format_of<float>, extent}};
    ts::fill(array, 2);
    CHECK(first_of(array) == 2 && array.shape() == Shape && array.format().channels == 1 && array.device() == dev);
    CHECK((array.native_handle() != nullptr) == dev.is_cuda());
}

void arrays(ts::device dev) {
    array_of<ts::array1d<float>, ts::array_shape::array1d>(dev, {7});
    array_of<ts::array2d<float>, ts::array_shape::array2d>(dev, {7, 5});
    array_of<ts::array3d<float>, ts::array_shape::array3d>(dev, sides);
    array_of<ts::layered_array1d<float>, ts::array_shape::layered1d>(dev, {7, 1, 3});
    array_of<ts::layered_array2d<float>, ts::array_shape::layered2d>(dev, sides);
    array_of<ts::cubemap_array<float>, ts::array_shape::cubemap>(dev, {5, 5, 6});
    array_of<ts::layered_cubemap_array<float>, ts::array_shape::layered_cubemap>(dev, {5, 5, 12});

    ts::array3d<float> volume{dev, sides};
    ts::copy(numbered(), volume);
    const ts::array_box<float> part = volume.box({{1, 1, 1}, {3, 3, 2}});
    CHECK(first_of(part.layer(1)) == 78 && first_of(part.box({{1}, {1}})) == 44 && first_of(volume.layer(2)) == 70);
    CHECK(throws<ts::usage_error>([&] { ts::copy(part, volume); }));
}

void sides_of_a_copy(ts::device dev) {
    ts::array2d<float> image{dev, {3, 2}};
    const float c_array[2][3]{{1, 2, 3}, {4, 5, 6}};
    const float* const pointers[]{c_array[0], c_array[1]};
    ts::copy(ts::rows<const float>{.pointers = pointers, .extent = {3, 2}}, image);
    CHECK(!ts::first_difference(c_array, image) && !ts::explain(c_array, image).empty());
    CHECK(ts::first_difference(std::vector<std::vector<float>>{{1, 2, 3}, {4, 0, 6}}, image) == ts::index3{1, 1});

    std::array<std::uint16_t, 6> words{};
    const ts::conversion how{
        .scale = 2, .offset = 1, .pad = 0, .from_order = std::endian::native, .to_order = std::endian::big};
    ts::copy(ts::converted(image, how), std::span{words});
    CHECK(words[5] == 13 << 8);
}

void streams(ts::device dev) {
    const ts::stream work{dev};
    ts::event start{dev};
    ts::event end{dev};
    ts::buffer<float> from{dev, sides};
    ts::buffer<float> to{dev, sides};
    start.record(work);
    ts::fill_async(from, 4, work);
    ts::copy_async(from, to, work);
    end.record(work);
    ts::stream::default_of(dev).wait(end);
    end.synchronize();
    work.synchronize();
    CHECK(end.is_reached() && work.is_idle() && end.seconds_since(start) >= 0 && first_of(to) == 4);
    CHECK(work.device() == end.device() && (work.native_handle() == nullptr) == (end.native_handle() == nullptr));
}

} // namespace

int main() {
    geometry();
    formats();
    devices();
    views();
    for (const ts::device dev : {ts::device::cpu(), ts::device::best()}) {
        buffers(dev);
        arrays(dev);
        sides_of_a_copy(dev);
        streams(dev);
    }
}
