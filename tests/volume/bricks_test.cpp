#include "support/least_cap.hpp"
#include "volume/bricks/planner.hpp"
#include "volume/bricks/usable_memory.hpp"
#include "volume/volumes.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace texspan::volume::test {
namespace {

using bricks = on_each_device;
INSTANTIATE_TEST_SUITE_P(volume, bricks, testing::Bool(), device_name);

TEST_P(bricks, the_least_cap_gives_the_unbricked_bits_for_every_filter_mode_and_kind_of_transform) {
    const host_volume<float> input = noise({131, 89, 71});
    const extent3 size{31, 23, 17};
    const affine wide = oblique * affine{{{{5, 0, 0, -9}, {0, 4.5, 0, -5}, {0, 0, 5, -7}}}};
    const wavy_field waves{6};
    for (interpolation how : every_interpolation()) {
        // The warp and the smoothing are spread over the cases, since all pairs would take minutes under a sanitizer.
        const bool exact = how.precision == precision_mode::exact;
        const bool warps = (static_cast<int>(how.address) + static_cast<int>(how.filter) + (exact ? 1 : 0)) % 2 == 0;
        const transform map = warps ? transform{wide}.then(waves.field()) : wide;
        how.smoothing = {how.filter == filter_mode::linear && !warps ? 0.7 : 0, 0, 0};
        host_volume<float> output{size};
        work_report report;
        const auto run = [&](bytes cap) { report = resample(input.view(), output.view(), map, how, {{dev()}, cap}); };
        run(bytes{least_cap(run).count() * (how.filter == filter_mode::cubic ? 2 : 1)});
        EXPECT_GT(report.bricks, 3) << name_of(how);
        EXPECT_TRUE(same_bits(output.view(), resampled(dev(), input.view(), map, size, how).view())) << name_of(how);
    }
}

TEST_P(bricks, devices_and_processes_share_the_bricks_and_write_each_voxel_once) {
    const extent3 size{45, 39, 33};
    memory_file from{noise({61, 53, 47}), 2, false};
    memory_file to{{size}, 2, false};
    for (int process = 0; process < 3; ++process) {
        const std::int64_t before = to.voxels_moved;
        resample(from, to, to.describe(), oblique, {}, {{dev(), device::cpu()}, bytes{2 << 20}, {}, process, 3});
        EXPECT_GT(to.voxels_moved, before);
    }
    EXPECT_EQ(to.voxels_moved, 2 * size.count());
    for (std::size_t frame = 0; frame < 2; ++frame) {
        EXPECT_TRUE(
            same_bits(to.frames[frame].view(), resampled(dev(), from.frames[frame].view(), oblique, size, {}).view()));
    }
}

TEST_P(bricks, files_without_regions_are_read_and_written_in_order) {
    const extent3 size{45, 39, 83};
    const affine about_z{{{{0.8, -0.6, 0, 20}, {0.6, 0.8, 0, -5}, {0, 0, 1, 0.25}}}};
    for (const bool input_in_order : {false, true}) {
        memory_file from{noise(size), 5, input_in_order};
        memory_file to{{size}, 5, true};
        std::vector<double> heard;
        const work_options options{
            {dev()}, bytes{input_in_order ? 8 << 20 : 700 << 10}, [&](double done) { heard.push_back(done); }};
        EXPECT_EQ(resample(from, to, to.describe(), about_z, {}, options).bricks > 1, !input_in_order);
        EXPECT_TRUE(same_bits(to.frames[4].view(), resampled(dev(), from.frames[4].view(), about_z, size, {}).view()));
        EXPECT_TRUE(std::ranges::is_sorted(heard) && heard.back() == 1);
    }
}

TEST_P(bricks, a_failed_read_or_write_ends_every_lane_and_is_thrown) {
    for (int calls = 0; calls < 8; ++calls) {
        memory_file from{noise({45, 39, 33}), 5, calls % 4 < 2};
        memory_file to{{{45, 39, 33}}, 5, true};
        (calls % 2 == 0 ? from : to).calls_before_failure = calls / 2;
        EXPECT_EQ(refusal([&] { resample(from, to, to.describe(), oblique, {}, {{dev(), dev()}}); }),
                  "the disk is full");
    }
}

TEST_P(bricks, sampling_in_bricks_gives_the_unbricked_bits) {
    memory_file from{noise({131, 89, 71}), 1, false};
    std::mt19937 random{3};
    std::uniform_real_distribution<double> coordinate{-20, 150};
    std::vector<vector3> points(100);
    std::ranges::generate(points,
                          [&] { return vector3{coordinate(random), coordinate(random) / 2, coordinate(random) / 2}; });
    points[7] = {NAN, 1, 2};
    points[8] = {1e18, -1e9, 2};
    const extent3 row{std::ssize(points)};
    for (const interpolation& how : every_interpolation()) {
        if (how.precision == precision_mode::hardware ||
            (how.filter == filter_mode::cubic && how.address != address_mode::wrap)) {
            continue;
        }
        std::vector<float> values;
        const auto run = [&](bytes cap) { values = sample(from, points, how, {{dev()}, cap}); };
        run(bytes{least_cap(run).count() * 2});
        host_volume<float> expected{row};
        resampler{dev(), from.frames[0].view(), how}.sample(view{points, row}, expected.view());
        EXPECT_TRUE(same_bits(view{values, row}, expected.view())) << name_of(how);
    }
}

TEST(planner, a_terabyte_turned_obliquely_is_covered_by_windows_that_fit_and_is_read_less_than_twice) {
    const extent3 size{8191, 6007, 5003};
    const detail::footprint reads{size};
    const detail::chain map = detail::chain_of(rotation({size}, 30, {1, 2, 3}));
    const detail::brick_limits limits{.window_voxels = std::int64_t{2} << 30};
    std::int64_t written = 0;
    std::int64_t read = 0;
    for (const detail::planned_brick& each : plan_bricks(reads, map, size, limits)) {
        ASSERT_LE(each.window.extent.count(), limits.window_voxels);
        written += each.output.extent.count();
        for (const detail::window_part& part : needed_parts(reads, map, each)) {
            read += part.source.extent.count();
        }
    }
    EXPECT_EQ(written, size.count());
    EXPECT_LT(read, 2 * size.count());
}

TEST(planner, no_window_is_longer_than_a_texture) {
    const extent3 size{40001, 301, 203};
    const detail::brick_limits limits{.window_voxels = size.count(), .window_axis = 16384};
    for (const detail::planned_brick& each : plan_bricks({size}, detail::chain_of({}), size, limits)) {
        EXPECT_LE(each.window.extent.width, 16384);
    }
}

TEST(usable_memory, the_tightest_control_group_counts_and_cached_files_do_not) {
    const std::filesystem::path root =
        std::filesystem::path{testing::TempDir()} / ("groups" + std::to_string(::getpid()));
    const auto put = [&](const char* name, const char* text) {
        create_directories((root / name).parent_path());
        std::ofstream{root / name} << text;
    };
    put("proc/self/cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    EXPECT_EQ(detail::room_in_container(root).count(), INT64_MAX);
    put("sys/fs/cgroup/job/memory.max", "1000\n");
    put("sys/fs/cgroup/job/memory.current", "700\n");
    put("sys/fs/cgroup/job/memory.stat", "anon 300\ninactive_file 400\n");
    EXPECT_EQ(detail::room_in_container(root).count(), 700);
    put("proc/self/cgroup", "5:cpu,cpuacct:/a\n4:memory:/docker/not_mounted\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "500\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "50\n");
    EXPECT_EQ(detail::room_in_container(root).count(), 450);
    remove_all(root);
}

} // namespace
} // namespace texspan::volume::test
