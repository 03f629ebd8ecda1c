#include "support/least_cap.hpp"
#include "volume/bricks/schedule.hpp"
#include "volume/bricks/usable_memory.hpp"
#include "volume/bricks/windows.hpp"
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

TEST_P(bricks, a_failed_read_or_write_ends_every_worker_and_is_thrown) {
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

/// A field of two voxels an axis, the first at the origin and the last at `far`, whose offset at p is `rate` p.
class coarse_field {
public:
    coarse_field(float far, float rate) : far_(far) {
        const float most = rate * far;
        for (std::size_t i = 0; i < 8; ++i) {
            offsets_.values[i] = {(i & 1) != 0 ? most : 0, (i & 2) != 0 ? most : 0, (i & 4) != 0 ? most : 0};
        }
    }

    transform map() const {
        const affine to_world{{{{far_, 0, 0, 0}, {0, far_, 0, 0}, {0, 0, far_, 0}}}};
        return transform{}.then(displacement_field{to_world, offsets_.view()});
    }

private:
    double far_;
    host_volume<vec<float, 3>> offsets_{{2, 2, 2}};
};

TEST_P(bricks, a_field_that_tears_the_output_at_its_edge_gives_the_unbricked_bits_under_the_least_cap) {
    const host_volume<float> input = noise({131, 89, 71});
    const extent3 size{57, 49, 45};
    const coarse_field field{21, 2.1F};
    for (const interpolation& how : {interpolation{.fill = 3}, {filter_mode::nearest, address_mode::wrap}}) {
        host_volume<float> output{size};
        const auto run = [&](bytes cap) { resample(input.view(), output.view(), field.map(), how, {{dev()}, cap}); };
        run(least_cap(run));
        EXPECT_TRUE(same_bits(output.view(), resampled(dev(), input.view(), field.map(), size, how).view()));
    }
}

/// Voxel (x, y, z) holds 600000001 + x + 1000 (y + z). It takes no memory, and counts what is read.
class ramp final : public source {
public:
    explicit ramp(extent3 size) : about_{.grid = {size}, .stored = {scalar::int32}} {}

    const description& describe() const override { return about_; }
    bool reads_regions() const override { return true; }
    void read(std::int64_t /*frame*/, index3 origin, const any_view& to) override {
        const view<std::int32_t> voxels = to.as<std::int32_t>();
        for (index3 i; i.z < to.extent().depth; ++i.z) {
            for (i.y = 0; i.y < to.extent().height; ++i.y) {
                for (i.x = 0; i.x < to.extent().width; ++i.x) {
                    voxels[i] = at(origin + i);
                }
            }
        }
        voxels_read += to.extent().count();
    }

    static std::int32_t at(index3 i) { return static_cast<std::int32_t>(600'000'001 + i.x + 1000 * (i.y + i.z)); }

    std::int64_t voxels_read = 0;

private:
    description about_;
};

TEST_P(bricks, points_at_opposite_corners_read_only_what_is_near_them_and_keep_every_digit) {
    ramp from{{888, 887, 885}};
    const std::vector<vector3> points{{887, 886, 884}, {0, 0, 0}, {1, 0, 0}, {-5, 0, 0}};
    host_volume<std::int32_t> labels{{4}};
    sample_into(from, points, labels.view(), {.filter = filter_mode::nearest, .fill = -1}, {{dev()}});
    EXPECT_THAT(labels.values, testing::ElementsAre(601'770'888, 600'000'001, 600'000'002, -1));
    EXPECT_LT(from.voxels_read, 1000);
}

TEST_P(bricks, points_all_over_a_volume_read_it_about_once_under_a_cap) {
    const extent3 size{151, 139, 127};
    ramp from{size};
    std::mt19937 random{5};
    const auto within = [&](int a) { return static_cast<std::int64_t>(random() % size[a]); };
    std::vector<vector3> points;
    std::vector<std::int32_t> expected;
    while (points.size() < 30'000) {
        const index3 i{within(0), within(1), within(2)};
        points.push_back({static_cast<double>(i.x) + 0.3, static_cast<double>(i.y) - 0.4, static_cast<double>(i.z)});
        expected.push_back(ramp::at(i));
    }
    host_volume<std::int32_t> labels{{std::ssize(points)}};
    std::int64_t bins = 0;
    sample_into(from, points, labels.view(), {filter_mode::nearest},
                {{dev()}, bytes{2 << 20}, [&](double /*done*/) { ++bins; }});
    EXPECT_TRUE(labels.values == expected);
    EXPECT_LT(from.voxels_read, size.count() * 5 / 4);
    EXPECT_THAT(bins, testing::AllOf(testing::Ge(6), testing::Le(40)));
}

TEST(sample_into, refuses_a_wrong_output_before_it_reads) {
    ramp from{{5, 3, 7}};
    const std::vector<vector3> points(3);
    host_volume<std::uint8_t> few{{2}};
    host_volume<std::uint8_t> narrow{{3}};
    EXPECT_THAT(refusal([&] { sample_into(from, points, few.view()); }), testing::HasSubstr("3 x 1 x 1"));
    EXPECT_THAT(refusal([&] { sample_into(from, points, std::as_const(narrow).view()); }), testing::HasSubstr("const"));
    EXPECT_EQ(from.voxels_read, 0);
}

TEST(planner, a_coarse_field_and_one_that_covers_a_part_of_the_output_are_cut_into_few_bricks_that_fit) {
    const extent3 size{888, 888, 888};
    const detail::brick_limits limits{.window_voxels = 4 << 20};
    for (const float far : {887.0F, 300.0F}) {
        const coarse_field field{far, -0.3F};
        const detail::chain map = detail::chain_of(field.map());
        const std::vector<detail::planned_brick> cut = plan_bricks(detail::job_of({size}, {&map, 1}, size), limits);
        std::int64_t read = 0;
        std::int64_t torn = 0;
        for (const detail::planned_brick& each : cut) {
            ASSERT_LE(each.window.extent.count(), limits.window_voxels);
            read += each.window.extent.count();
            torn += each.torn ? each.output.extent.count() : 0;
        }
        EXPECT_LT(cut.size(), 2000U);
        EXPECT_LT(read, 3 * size.count());
        EXPECT_LE(torn, size.count() / 100);
    }
}

TEST(planner, a_gpu_that_shares_the_hosts_memory_shares_its_budget) {
    const detail::memory_needs needs{.host = {.window = 2}, .device = {.window = 8}};
    const auto window_with = [&](bool is_the_hosts) {
        const detail::device_memory gpu{.ordinal = 0, .is_the_hosts = is_the_hosts, .room = 8000};
        return divide_memory(needs, 8000, {&gpu, 1}).value_or(detail::allowance{}).window;
    };
    EXPECT_EQ(window_with(false), 1000);
    EXPECT_EQ(window_with(true), 800);
}

TEST(planner, a_terabyte_turned_obliquely_is_covered_by_windows_that_fit_and_is_read_less_than_twice) {
    const extent3 size{8191, 6007, 5003};
    const detail::footprint reads{size};
    const detail::chain map = detail::chain_of(rotation({size}, 30, {1, 2, 3}));
    const detail::brick_limits limits{.window_voxels = std::int64_t{2} << 30};
    std::int64_t written = 0;
    std::int64_t read = 0;
    for (const detail::planned_brick& each : plan_bricks(detail::job_of(reads, {&map, 1}, size), limits)) {
        ASSERT_LE(each.window.extent.count(), limits.window_voxels);
        written += each.output.extent.count();
        for (const detail::window_part& part : needed_parts(reads, map, each.output, each.window, {1, 1, 12})) {
            read += part.source.extent.count();
        }
    }
    EXPECT_EQ(written, size.count());
    EXPECT_LT(read, 2 * size.count());
}

TEST(planner, no_window_is_longer_than_a_texture) {
    const extent3 size{40001, 301, 203};
    const detail::brick_limits limits{.window_voxels = size.count(), .window_axis = 16384};
    const detail::chain map = detail::chain_of(transform{});
    for (const detail::planned_brick& each : plan_bricks(detail::job_of({size}, {&map, 1}, size), limits)) {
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
