// Grids, resampling, bricks and pictures.

#include "check.hpp"

#include <texspan/volume/bricks.hpp>
#include <texspan/volume/grid.hpp>
#include <texspan/volume/interpolation.hpp>
#include <texspan/volume/region.hpp>
#include <texspan/volume/render.hpp>
#include <texspan/volume/resampler.hpp>
#include <texspan/volume/transform.hpp>
#include <texspan/volume/volume.hpp>

#include <cmath>
#include <numeric>

namespace ts = texspan;
namespace vol = texspan::volume;

namespace {

constexpr ts::extent3 sides{7, 5, 3};
const vol::affine one_along_x{.rows = {{{1, 0, 0, 1}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};

/// Each voxel starts as its number, x fastest.
struct in_memory final : vol::source, vol::sink {
    in_memory() { std::iota(values.begin(), values.end(), 0.0F); }

    const vol::description& describe() const override { return about; }
    bool reads_regions() const override { return true; }
    void read(std::int64_t /*frame*/, ts::index3 origin, const ts::any_view& to) override {
        ts::copy(voxels().box({origin, to.extent()}), to);
    }
    void verify() override {}

    bool writes_regions() const override { return true; }
    void write(std::int64_t /*frame*/, ts::index3 origin, const ts::any_view& from) override {
        ts::copy(from, voxels().box({origin, from.extent()}));
    }
    void commit() override {}

    ts::view<float> voxels() { return {values, sides}; }

    std::vector<float> values = std::vector<float>(105);
    vol::description about{.grid = {.extent = sides, .to_world = {}},
                           .placement = vol::placement::world,
                           .stored = ts::format_of<float>,
                           .frames = 1,
                           .frame_seconds = 0,
                           .slope = 1,
                           .intercept = 0,
                           .labels = false,
                           .axes = 3,
                           .unit = 1,
                           .space_code = 0,
                           .intent_code = 0,
                           .intent_parameters = {}};
};

void grids() {
    const vol::grid grid{sides};
    CHECK((one_along_x * one_along_x)({1, 2, 3}) == vol::vector3{3, 2, 3} && one_along_x.determinant() == 1);
    CHECK(one_along_x * one_along_x.inverse() == vol::affine{});
    const vol::grid coarse = vol::with_spacing(grid, {3, 1, 1});
    CHECK(coarse != grid && coarse.extent.width == 3 && coarse.spacing()[0] == 3);
    CHECK(vol::antialias_smoothing(vol::between_voxels(coarse, {}, grid)) == vol::vector3{1, 0, 0});
    CHECK(vol::enlarged_to_fit(grid, vol::rotation(grid, 90, {0, 0, 1})).extent == ts::extent3{7, 7, 3});
    CHECK(vol::description{}.placement == vol::placement::none && vol::placement::spacing != vol::placement::none);
}

void resampler(ts::device dev) {
    in_memory from;
    in_memory to;
    using enum vol::address_mode;
    for (const auto& [address, beyond] : {std::pair{inside, -1}, {clamp, 6}, {wrap, 0}, {mirror, 6}, {border, -1}}) {
        const vol::interpolation how{.filter = ts::filter::linear,
                                     .address = address,
                                     .fill = -1,
                                     .precision = ts::precision::exact,
                                     .smoothing = {0, 0, 0}};
        vol::resampler{dev, from.voxels(), how}.resample(one_along_x, to.voxels());
        CHECK(to.values[0] == 1 && to.values[6] == static_cast<float>(beyond));
    }

    const std::vector<ts::vec<float, 3>> offsets(105, {1, 0, 0});
    vol::transform chain{one_along_x};
    chain.then(vol::displacement_field{.to_world = {}, .offsets = {offsets, sides}})
        .then(one_along_x)
        .then(vol::transform{});
    vol::resampler plan{dev, to.voxels()};
    plan.load(from.voxels());
    const ts::stream work{dev};
    plan.resample_async(chain, to.voxels(), work);
    work.synchronize();
    CHECK(to.values[0] == 3);

    const std::vector<vol::vector3> points{{0.5, 1, 0}};
    float value = 0;
    plan.sample({points, {1}}, ts::view{&value, {1}});
    CHECK(value == 7.5F && vol::sample(from, points, {}, {.devices = {dev}}) == std::vector{value});
}

void bricks(ts::device dev) {
    in_memory from;
    in_memory to;
    double done = 0;
    const vol::work_options options{.devices = {dev},
                                    .memory = ts::bytes{64 << 20},
                                    .progress = [&](double share) { done = share; },
                                    .process = 0,
                                    .processes = 1};
    const vol::work_report report = vol::resample(from, to, to.describe(), one_along_x, {}, options);
    CHECK(report.bricks >= 1 && report.clipped == 0 && done == 1 && to.values[0] == 1);
    vol::resample(from.voxels(), to.voxels(), one_along_x * one_along_x, {.filter = ts::filter::nearest}, options);
    CHECK(to.values[0] == 2);

    const auto pass_on = [](const vol::brick& brick, const ts::stream& in) {
        CHECK(brick.frame == 0 && brick.channel == 0);
        ts::copy_async(brick.input.box({brick.offset, brick.box.extent}), brick.output, in);
    };
    vol::for_each_brick(from, &to, 1, pass_on, options);
    CHECK(to.values == from.values);
}

void pictures(ts::device dev) {
    in_memory from;
    const vol::camera above{
        .from = {0, 0, 1}, .up = {0, 1, 0}, .center = vol::vector3{3, 2, 1}, .pixel_size = 1, .zoom = 1};
    CHECK(above.turned(90, 0) != above && above.facing_slice(from.about, 2).center.value()[2] == 2);
    CHECK(above.picture_to_voxel(from.about, {7, 5})({3, 2, 0}) == vol::vector3{3, 2, 1});
    CHECK(vol::default_scene(from.about, vol::render_mode::iso).mode == vol::render_mode::iso);

    vol::scene scene{.mode = vol::render_mode::slice,
                     .camera = above,
                     .window = vol::value_window{.low = 0, .high = 255},
                     .colormap = vol::colormap::gray,
                     .level = 50,
                     .opacity = 1,
                     .filter = ts::filter::nearest,
                     .background = {0, 0, 0, 255}};
    vol::renderer painter{dev, from.voxels(), from.about};
    painter.load(from.voxels());
    std::vector<vol::pixel> picture(35);
    painter.draw(scene, {picture, {7, 5}});
    CHECK(picture[17] == vol::pixel{52, 52, 52, 255} && painter.completed(scene) == scene);

    using enum vol::colormap;
    for (const vol::render_mode mode : {vol::render_mode::shaded, vol::render_mode::mip}) {
        for (const vol::colormap colors : {bone, tissue, hot, viridis, coolwarm, labels}) {
            scene.mode = mode;
            scene.colormap = colors;
            const ts::stream work{dev};
            painter.draw_async(scene, {picture, {7, 5}}, work);
            work.synchronize();
            std::vector<vol::pixel> again(35);
            const vol::render_report report = vol::render(from, 0, 0, scene, {again, {7, 5}}, {.devices = {dev}});
            CHECK(again == picture && report.scene.window == scene.window && report.bricks == 1);
        }
    }
}

} // namespace

int main() {
    grids();
    for (const ts::device dev : {ts::device::cpu(), ts::device::best()}) {
        resampler(dev);
        bricks(dev);
        pictures(dev);
    }
}
