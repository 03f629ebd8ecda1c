#include <texspan/buffer.hpp>
#include <texspan/copy.hpp>
#include <texspan/error.hpp>
#include <texspan/volume/render.hpp>

#include "volume/render/renderer_state.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <set>

namespace {

namespace ts = texspan;
using namespace ts::volume;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr ts::extent3 sides{53, 41, 37};
constexpr ts::extent3 frame{47, 35};

/// Blobs and lone voxels of either sign on a flat ground, with holes and infinities, on a sheared grid.
class scattered final : public source {
public:
    explicit scattered(int channels = 1) : values_(static_cast<std::size_t>(sides.count() * channels)) {
        about_.stored.channels = channels;
        std::mt19937 random{7};
        for (int blob = 0; blob < 150; ++blob) {
            const auto within = [&](std::int64_t count) { return static_cast<std::int64_t>(random() % count); };
            const ts::extent3 size =
                blob < 30 ? ts::extent3{1 + within(12), 1 + within(9), 1 + within(9)} : ts::extent3{};
            const ts::index3 corner{within(sides.width - size.width + 1), within(sides.height - size.height + 1),
                                    within(sides.depth - size.depth + 1)};
            const float value = blob % 13 == 0 ? NAN : blob % 47 == 0 ? INFINITY : static_cast<float>(within(90) - 20);
            ts::fill(voxels().channel(blob % channels).box({corner, size}), value);
        }
    }

    ts::any_view voxels() { return {values_.data(), about_.stored, sides, ts::memory_space::host}; }
    const description& describe() const override { return about_; }
    bool reads_regions() const override { return true; }
    void read(std::int64_t /*frame*/, ts::index3 origin, const ts::any_view& to) override {
        ts::copy(voxels().box({origin, to.extent()}), to);
    }

private:
    description about_{.grid = {sides, {{{{1, 0.3, 0, 5}, {0, -1.2, 0.2, 0}, {0.1, 0, 1.5, -9}}}}},
                       .placement = placement::world};
    std::vector<float> values_;
};

/// Each mode, with each filter and with labels, from the given number of sides.
std::vector<scene> scenes(int angles) {
    std::mt19937 random{11};
    std::vector<scene> all;
    for (const render_mode mode : {render_mode::shaded, render_mode::mip, render_mode::iso, render_mode::slice}) {
        for (int i = 0; i < 3 * angles; ++i) {
            const auto angle = [&] { return static_cast<double>(i < 3 ? random() % 4 * 90 : random() % 360); };
            const double azimuth = angle();
            all.push_back({.mode = mode,
                           .camera = camera{.zoom = 1.3}.turned(azimuth, angle()),
                           .window = value_window{i % 3 == 2 ? -10.0 : 2.0, 60},
                           .colormap = i % 3 == 2 ? colormap::labels : colormap::viridis,
                           .level = 12,
                           .opacity = 0.4,
                           .filter = i % 3 == 1 ? ts::filter_mode::nearest : ts::filter_mode::linear,
                           .background = {9, 9, 9, 40}});
        }
    }
    return all;
}

std::vector<std::uint32_t> drawn(renderer& painter, const scene& wanted) {
    std::vector<std::uint32_t> bits(static_cast<std::size_t>(frame.count()));
    painter.draw(wanted, {reinterpret_cast<pixel*>(bits.data()), frame, ts::memory_space::host});
    return bits;
}

class on_each_device : public testing::TestWithParam<bool> {
protected:
    void SetUp() override {
        if (GetParam() && !ts::device::best().is_cuda()) {
            GTEST_SKIP() << "needs a GPU";
        }
    }

    ts::device dev = GetParam() ? ts::device::best() : ts::device::cpu();
};

INSTANTIATE_TEST_SUITE_P(render, on_each_device, testing::Bool(),
                         [](const auto& each) { return each.param ? "cuda" : "cpu"; });

TEST_P(on_each_device, skipping_empty_space_changes_no_bit) {
    scattered volume;
    renderer painter{dev, volume.voxels(), volume.describe()};
    renderer thorough{dev, volume.voxels(), volume.describe()};
    ts::detail::access::state(thorough)->skips_empty_space = false;
    for (const scene& wanted : scenes(4)) {
        const auto skipping = drawn(painter, wanted);
        EXPECT_EQ(skipping, drawn(thorough, wanted)) << "mode " << static_cast<int>(wanted.mode);
        EXPECT_GT(std::set(skipping.begin(), skipping.end()).size(), 1U);
    }
}

TEST_P(on_each_device, bricks_give_the_bits_of_one_texture) {
    for (const int channels : {1, 3}) {
        scattered volume{channels};
        renderer painter{dev, volume.voxels(), volume.describe()};
        for (const scene& wanted : scenes(channels == 1 ? 3 : 1)) {
            std::vector<std::uint32_t> bits(static_cast<std::size_t>(frame.count()));
            const auto report = render(volume, 0, {}, wanted, {reinterpret_cast<pixel*>(bits.data()), frame},
                                       {.devices = {dev}, .memory = ts::bytes{channels * 150'000}});
            EXPECT_GE(report.bricks, 8);
            EXPECT_EQ(bits, drawn(painter, wanted)) << "mode " << static_cast<int>(wanted.mode);
        }
    }
}

TEST(render, the_gpu_draws_the_bits_of_the_cpu) {
    if (!ts::device::best().is_cuda()) {
        GTEST_SKIP() << "needs a GPU";
    }
    for (const int channels : {1, 4}) {
        scattered volume{channels};
        renderer cpu{ts::device::cpu(), volume.voxels(), volume.describe()};
        renderer gpu{ts::device::best(), volume.voxels(), volume.describe()};
        for (const scene& wanted : scenes(4)) {
            EXPECT_EQ(drawn(gpu, wanted), drawn(cpu, wanted)) << "mode " << static_cast<int>(wanted.mode);
        }
    }
}

TEST_P(on_each_device, a_renderer_draws_many_views_from_and_to_device_memory) {
    // One bright voxel, at the subject's right.
    ts::buffer<std::int16_t> voxels{dev, {9, 7, 5}};
    ts::fill(voxels, 0);
    ts::fill(voxels.box({{8, 3, 2}, {}}), 100);
    std::vector<int> bright_columns;
    const auto show = [&](const ts::buffer<pixel>& picture) {
        std::vector<pixel> row(9);
        ts::copy(picture.box({{0, 2, 0}, {9}}), row);
        bright_columns.push_back(
            static_cast<int>(std::find(row.begin(), row.end(), pixel{255, 255, 255, 255}) - row.begin()));
    };

    const ts::volume::description about{.grid = {voxels.extent()}, .placement = ts::volume::placement::world};
    ts::volume::renderer painter{dev, voxels.view(), about};
    ts::buffer<ts::volume::pixel> picture{dev, {.width = 9, .height = 5}};
    for (const double azimuth : {0, 90, 180}) {
        const auto eye = ts::volume::camera{.pixel_size = 1}.turned(azimuth, 0);
        painter.draw({.mode = ts::volume::render_mode::mip, .camera = eye}, picture.view());
        show(picture);
    }
    EXPECT_THAT(bright_columns, testing::ElementsAre(0, 4, 8));
}

TEST_P(on_each_device, new_voxels_show_in_the_first_ones_window) {
    std::vector<float> values{0, 100, 200};
    const ts::view voxels{values, {3}};
    renderer painter{dev, voxels, {.grid = {{3}}}};
    values = {200, 40, 0};
    painter.load(voxels);
    std::vector<pixel> row(3);
    const ts::stream in{dev};
    painter.draw_async(default_scene({.grid = {{3}}}), {row, {3}}, in);
    in.synchronize();
    EXPECT_EQ((std::vector<int>{row[0].x, row[1].x, row[2].x}), (std::vector{255, 51, 0}));
}

TEST_P(on_each_device, a_picture_that_copy_would_refuse_is_refused_and_left_as_it_was) {
    scattered volume;
    renderer painter{dev, volume.voxels(), volume.describe()};
    std::vector<pixel> pixels(static_cast<std::size_t>(frame.count()), pixel{1, 2, 3, 4});
    const std::pair<ts::view<pixel>, const char*> cases[]{
        {{pixels.data(), frame, ts::memory_space::device}, "described as device memory, but it is host memory"},
        {{pixels.data(), frame, {ts::bytes{4}, ts::bytes{8}, ts::bytes{8}}}, "overlap each other"},
        {{nullptr, frame, ts::memory_space::host}, "null pointer"},
    };
    for (const auto& each : cases) {
        const auto refuses = ThrowsMessage<ts::usage_error>(HasSubstr(each.second));
        EXPECT_THAT([&] { painter.draw({}, each.first); }, refuses);
        EXPECT_THAT([&] { render(volume, 0, {}, {}, each.first, {.devices = {dev}}); }, refuses);
    }
    EXPECT_EQ(std::ranges::count(pixels, pixel{1, 2, 3, 4}), frame.count());
}

TEST(render, a_volume_fits_a_renderer_unless_an_axis_is_too_long_or_the_memory_too_small) {
    const ts::device cpu = ts::device::cpu();
    EXPECT_TRUE(renderer::fits(cpu, {.grid = {sides}}));
    EXPECT_FALSE(renderer::fits(cpu, {.grid = {{16385, 3, 2}}}));
    EXPECT_FALSE(renderer::fits(cpu, {.grid = {{16384, 16384, 16384}}}));
}

TEST(render, what_cannot_be_drawn_is_refused_by_name) {
    scattered volume;
    renderer painter{ts::device::cpu(), volume.voxels(), volume.describe()};
    const std::pair<scene, const char*> cases[]{
        {{.camera = {.from = {0, 0, 2}}}, "not parallel"},
        {{.camera = {.center = vector3{NAN, 0, 0}}}, "center"},
        {{.camera = {.zoom = 0}}, "zoom"},
        {{.camera = {.zoom = 1e-12}}, "Zoom in"},
        {{.window = value_window{5, 5}, .colormap = colormap::gray}, "window is 5 to 5"},
        {{.filter = ts::filter::cubic}, "never cubic"},
        {{.level = 1e300}, "level"},
        {{.opacity = -1}, "opacity"},
    };
    for (const auto& each : cases) {
        EXPECT_THAT([&] { drawn(painter, each.first); }, ThrowsMessage<ts::usage_error>(HasSubstr(each.second)));
    }
    EXPECT_THAT([&] { painter.load(volume.voxels().layer(0)); },
                ThrowsMessage<ts::usage_error>(HasSubstr("53 x 41 x 1")));
}

} // namespace
