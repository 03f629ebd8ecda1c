// The tests that run kernels of their own, and the code of docs/volume.md and docs/large-volumes.md.

#include "volume/volumes.hpp"

#include <texspan/texspan.hpp>

namespace texspan::volume::test {
namespace {

namespace ts = texspan;

using own_kernels = on_each_device;
INSTANTIATE_TEST_SUITE_P(volume, own_kernels, testing::Bool(), device_name);

void turn_twice(device dev, const buffer<float>& scan, buffer<float>& turned) {
    const ts::volume::grid grid{.extent = scan.extent()};
    ts::volume::resampler plan{dev, scan.view(), {.filter = ts::filter::cubic}};
    for (const double degrees : {90.0, 180.0}) {
        const ts::volume::affine in_world = ts::volume::rotation(grid, degrees, {0, 0, 1});
        plan.resample(ts::volume::between_voxels(grid, in_world, grid), turned.view());
    }
}

TEST_P(own_kernels, half_a_turn_reverses_two_axes) {
    const host_volume<float> input = noise({13, 9, 5});
    buffer<float> scan{dev(), input.extent};
    buffer<float> turned{dev(), input.extent};
    copy(input.view(), scan);
    turn_twice(dev(), scan, turned);
    host_volume<float> output{input.extent};
    copy(turned.view().flipped(axis::x).flipped(axis::y), output.view());
    EXPECT_THAT(output.values, testing::Pointwise(testing::FloatNear(1e-5F), input.values));
}

void rise_along_z(const ts::volume::brick& brick, const ts::stream& stream) {
    ts::for_each_async(stream, brick.box.extent, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        const ts::index3 here = i + brick.offset;
        const ts::index3 below{here.x, here.y, here.z > 0 ? here.z - 1 : 0};
        brick.output[i] = brick.input[here] - brick.input[below];
    });
}

TEST_P(own_kernels, a_function_for_each_brick_sees_its_halo) {
    memory_file from{noise({83, 71, 67}), 2, false};
    memory_file to{{{83, 71, 67}}, 2, false};
    const ts::volume::work_options options{.devices = {dev()}, .memory = ts::bytes{2 << 20}};
    const ts::volume::work_report report = ts::volume::for_each_brick(from, &to, 1, rise_along_z, options);
    EXPECT_GT(report.bricks, 4);
    const std::vector<float>& values = from.frames[1].values;
    constexpr std::size_t slice = std::size_t{83} * 71;
    for (std::size_t i = 0; i < values.size(); ++i) {
        ASSERT_EQ(to.frames[1].values[i], i < slice ? 0 : values[i] - values[i - slice]) << i;
    }
}

/// Linear along each axis, and exact in float, so that every filter reproduces it away from the edges.
TEXSPAN_HOST_DEVICE float ramp(index3 i) {
    return static_cast<float>(i.x + 3 * i.y + 7 * i.z);
}

bool mirrors_a_ramp(extent3 size, filter_mode filter) {
    const device gpu = device::cuda();
    buffer<float> input{gpu, size};
    buffer<float> output{gpu, size};
    buffer<int> wrong{gpu, {1}};
    const view<float> in = input.view();
    for_each(gpu, size, [=] TEXSPAN_HOST_DEVICE(index3 i) { in[i] = ramp(i); });
    fill(wrong, 0);
    const affine reversed{{{{1, 0, 0, 0.25}, {0, 1, 0, 0}, {0, 0, -1, static_cast<double>(size.depth - 1)}}}};
    resampler{gpu, input.view(), {.filter = filter, .address = address_mode::clamp}}.resample(reversed, output.view());
    const view<const float> out = output.view();
    const view<int> flag = wrong.view();
    for_each(gpu, size, [=] TEXSPAN_HOST_DEVICE(index3 i) {
        const float expected = ramp({i.x, i.y, size.depth - 1 - i.z}) + (filter == filter_mode::nearest ? 0 : 0.25F);
        if (i.x > 12 && i.x < size.width - 13 && !(fabsf(out[i] - expected) < 0.05F)) {
            flag[{}] = 1;
        }
    });
    std::vector<int> found(1);
    copy(wrong, found);
    return found[0] == 0;
}

TEST(huge, a_volume_of_more_than_2_to_the_32_voxels_is_right_in_every_voxel) {
    const extent3 size{1701, 1603, 1579};
    if (!device::best().is_cuda() || device::best().free_memory().count() < 17 * size.count()) {
        GTEST_SKIP() << "needs a GPU with 69 GiB free";
    }
    ASSERT_GT(size.count(), std::int64_t{1} << 32);
    for (const filter_mode filter : {filter_mode::nearest, filter_mode::linear, filter_mode::cubic}) {
        EXPECT_TRUE(mirrors_a_ramp(size, filter)) << static_cast<int>(filter);
    }
}

} // namespace
} // namespace texspan::volume::test
