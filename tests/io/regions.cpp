#include "io/flat/output.hpp"
#include "io/folder_fixture.hpp"

#include <texspan/io/statistics.hpp>

#include <numeric>
#include <random>

namespace {

namespace ts = texspan;
using testing::HasSubstr;
using regions = in_folder;

constexpr std::array formats{"a.nii", "a.nrrd", "a.nhdr", "a.mha",     "a.mhd",
                             "a.mrc", "a.npy",  "a.tif",  "a.ome.tif", "a.mgh"};

/// Frames of floats that count up.
struct counting_volume {
    ts::volume::description about;
    std::vector<float> values;

    counting_volume(ts::extent3 size, int channels, int frames)
        : about{.grid = {size}, .stored = {ts::scalar::float32, channels}, .frames = frames},
          values(static_cast<std::size_t>(size.count() * channels * frames)) {
        std::iota(values.begin(), values.end(), 1.0F);
    }

    ts::any_view frame(std::int64_t t) {
        return {values.data() + t * about.grid.extent.count() * about.stored.channels, about.stored, about.grid.extent};
    }

    void save(const std::filesystem::path& file) {
        const auto sink = ts::io::create(file, about);
        for (std::int64_t t = 0; t < about.frames; ++t) {
            sink->write(t, {}, frame(t));
        }
        sink->commit();
    }
};

TEST_F(regions, bfloat16_is_widened_since_no_format_has_it) {
    const std::vector<ts::bfloat16> coarse{ts::bfloat16{1.5F}, ts::bfloat16{-0x1p100F}};
    for (const char* name : formats) {
        const auto sink = ts::io::create(folder / name, {.grid = {{2}}, .stored = {ts::scalar::bfloat16}});
        sink->write(0, {}, ts::view{coarse, {2}});
        sink->commit();
        std::vector<float> back(2);
        ts::io::open(folder / name)->read(0, {}, ts::view{back, {2}});
        EXPECT_THAT(back, testing::ElementsAre(1.5F, -0x1p100F)) << name;
    }
}

/// Reads or writes every voxel once, in shuffled boxes that lie inside a larger view.
void in_shuffled_boxes(counting_volume& volume, ts::extent3 step,
                       const std::function<void(std::int64_t, ts::index3, const ts::any_view&)>& use) {
    const ts::extent3 size = volume.about.grid.extent;
    std::vector<std::pair<std::int64_t, ts::box3>> boxes;
    for (std::int64_t t = 0; t < volume.about.frames; ++t) {
        for (std::int64_t z = 0; z < size.depth; z += step.depth) {
            for (std::int64_t y = 0; y < size.height; y += step.height) {
                for (std::int64_t x = 0; x < size.width; x += step.width) {
                    const ts::extent3 part{std::min(step.width, size.width - x), std::min(step.height, size.height - y),
                                           std::min(step.depth, size.depth - z)};
                    boxes.push_back({t, {{x, y, z}, part}});
                }
            }
        }
    }
    std::ranges::shuffle(boxes, std::mt19937{1});
    for (const auto& [t, box] : boxes) {
        use(t, box.origin, volume.frame(t).box(box));
    }
}

void expect_boxes_to_read_back(const std::filesystem::path& file, const counting_volume& truth, ts::extent3 step) {
    counting_volume read = truth;
    std::ranges::fill(read.values, 0.0F);
    const auto source = ts::io::open(file);
    in_shuffled_boxes(read, step, [&](auto t, auto origin, auto& box) { source->read(t, origin, box); });
    EXPECT_TRUE(read.values == truth.values);
}

TEST_F(regions, boxes_in_any_order_make_and_read_the_same_file_as_whole_frames) {
    // Rows of 1301 floats are too far apart to be read together, and 1301 x 211 is more than is staged at once.
    for (const auto& [size, step] : {std::pair<ts::extent3, ts::extent3>{{13, 7, 5}, {4, 3, 2}},
                                     {{1301, 5, 3}, {100, 3, 2}},
                                     {{1301, 211, 1}, {1200, 211, 1}}}) {
        for (const std::string name : formats) {
            SCOPED_TRACE(name + " of width " + std::to_string(size.width));
            counting_volume truth{size, name == "a.mrc" || name == "a.mgh" ? 1 : 2, 2};
            truth.save(folder / name);
            const std::string whole = load(name);

            const auto sink = ts::io::create(folder / name, truth.about);
            ASSERT_TRUE(sink->writes_regions());
            in_shuffled_boxes(truth, step, [&](auto t, auto origin, auto& box) { sink->write(t, origin, box); });
            sink->commit();
            EXPECT_TRUE(load(name) == whole);
            EXPECT_TRUE(ts::io::open(folder / name)->reads_regions());
            expect_boxes_to_read_back(folder / name, truth, step);
        }
    }
}

TEST_F(regions, a_compressed_file_serves_any_box_but_takes_slices_only_in_order) {
    for (const int channels : {1, 3}) {
        counting_volume truth{{13, 7, 5}, channels, 2};
        truth.save(folder / "a.nii.gz");
        EXPECT_FALSE(ts::io::open(folder / "a.nii.gz")->reads_regions());
        expect_boxes_to_read_back(folder / "a.nii.gz", truth, {4, 3, 2});
    }
    counting_volume truth{{13, 7, 5}, 1, 1};
    const auto sink = ts::io::create(folder / "a.nii.gz", truth.about);
    EXPECT_FALSE(sink->writes_regions());
    EXPECT_THAT(refusal([&] { sink->write(0, {0, 0, 1}, truth.frame(0).layer(1)); }), HasSubstr("in order"));
}

TEST_F(regions, a_volume_passes_through_memory_into_another_format) {
    counting_volume truth{{13, 7, 5}, 1, 1};
    truth.save(folder / "a.nii.gz");

    const auto source = ts::io::open(folder / "a.nii.gz");
    const ts::volume::description about = source->describe();
    std::vector<float> voxels(about.grid.extent.count());
    source->read(0, {}, ts::view{voxels, about.grid.extent});

    const auto sink = ts::io::create(folder / "b.nrrd", about);
    sink->write(0, {}, ts::view{voxels, about.grid.extent});
    sink->commit();

    EXPECT_TRUE(
        load("b.nrrd").ends_with(std::string_view{reinterpret_cast<char*>(truth.values.data()), 455 * sizeof(float)}));
}

TEST_F(regions, verify_finds_a_wrong_checksum_past_what_was_read) {
    counting_volume truth{{130, 70, 5}, 1, 2};
    truth.save(folder / "a.nii.gz");
    std::string bytes = load("a.nii.gz");
    bytes[bytes.size() - 6] ^= 1;
    const auto source = ts::io::open(save("a.nii.gz", bytes));
    source->read(0, {}, truth.frame(0));
    EXPECT_THAT(refusal([&] { source->verify(); }), HasSubstr("checksum"));
}

TEST_F(regions, the_last_of_more_than_2_to_the_32_voxels_lies_at_the_end_of_the_file) {
    const ts::volume::description about{.grid = {{2051, 2049, 1025}}, .stored = {ts::scalar::uint8}};
    if (std::cmp_less(std::filesystem::space(folder).available, 2 * about.grid.extent.count())) {
        GTEST_SKIP() << "needs 9 GB of free disk, though it uses next to none";
    }
    std::uint8_t value = 77;
    const ts::view<std::uint8_t> voxel{&value, {1, 1, 1}};
    for (const std::string name : {"a.nii", "a.nrrd", "a.mha", "a.npy", "a.tif"}) {
        const ts::io::flat_plan plan = ts::io::plan_output(folder / name, about, {});
        ts::io::flat_output output{plan};
        plan.encode(0, {2050, 2048, 1024}, voxel, [&](std::int64_t at, std::byte* from, std::int64_t count) {
            output.payload().file().write(plan.payload_offset() + at, from, count);
        });
        output.commit();
        EXPECT_EQ(std::ifstream{folder / name}.seekg(-1, std::ios::end).get(), 77) << name;
        value = 0;
        ts::io::open(folder / name)->read(0, {2050, 2048, 1024}, voxel);
        EXPECT_EQ(value, 77) << name;
    }
}

TEST_F(regions, an_output_larger_than_the_disk_is_refused_at_once) {
    const ts::volume::description about{.grid = {{200'000, 200'000, 200'000}}};
    EXPECT_THAT(refusal([&] { ts::io::create(folder / "a.mhd", about); }), HasSubstr("no space on the disk"));
    EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(regions, an_unfinished_output_cannot_be_committed_and_leaves_nothing) {
    counting_volume truth{{13, 7, 5}, 1, 2};
    for (const char* name : {"a.nii.gz", "a.nhdr"}) {
        const auto sink = ts::io::create(folder / name, truth.about);
        sink->write(0, {}, truth.frame(0));
        EXPECT_THAT(refusal([&] { sink->commit(); }), HasSubstr("only 455 of 910 voxels"));
    }
    EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(regions, a_request_that_does_not_fit_the_file_is_a_usage_error) {
    counting_volume truth{{13, 7, 5}, 2, 1};
    truth.save(folder / "a.npy");
    const auto source = ts::io::open(folder / "a.npy");
    const ts::any_view all = truth.frame(0);
    EXPECT_THROW(source->read(1, {}, all), ts::usage_error);
    EXPECT_THROW(source->read(0, {0, 0, 1}, all), ts::usage_error);
    EXPECT_THROW(source->read(0, {}, all.channel(0)), ts::usage_error);
    EXPECT_THROW(source->read(0, {}, all.flipped(ts::axis::x)), ts::usage_error);
}

TEST_F(regions, a_damaged_header_is_read_or_refused_with_the_files_name) {
    counting_volume truth{{5, 3, 2}, 1, 2};
    truth.about.placement = ts::volume::placement::world;
    std::mt19937 random{2};
    for (const std::string name : formats) {
        truth.save(folder / name);
        const std::string whole = load(name);
        int refused = 0;
        for (int attempt = 0; attempt < 200; ++attempt) {
            std::string bytes = whole;
            for (int change = 0; change < 3; ++change) {
                bytes[random() % std::min<std::size_t>(bytes.size(), 600)] =
                    attempt % 2 == 0 ? static_cast<char>(random()) : "0123456789- \n"[random() % 13];
            }
            try {
                std::filesystem::remove(folder / name);
                ts::io::summarize(*ts::io::open(save(name, bytes)));
            } catch (const ts::io::file_error& problem) {
                EXPECT_THAT(problem.what(), testing::StartsWith((folder / name).string()));
                ++refused;
            }
        }
        EXPECT_GT(refused, 0) << name;
    }
}

} // namespace
