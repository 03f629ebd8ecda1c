#include "support/least_cap.hpp"
#include "volume/volumes.hpp"

#include <texspan/volume/regrid.hpp>

namespace texspan::volume::test {
namespace {

using frames = on_each_device;
INSTANTIATE_TEST_SUITE_P(volume, frames, testing::Bool(), device_name);

TEST_P(frames, each_has_the_bits_of_its_own_transform_whole_and_in_bricks) {
    const extent3 size{31, 23, 17};
    const affine wide{{{{2.5, 0, 0, -3}, {0, 2.5, 0, -2}, {0, 0, 2.5, -1}}}};
    const wavy_field waves{4};
    const wavy_field other_waves{-3};
    const transform warp = transform{wide}.then(waves.field());
    const std::vector<transform> maps{transform{warp}.then(shift(0.3, 1, -2)),
                                      transform{warp}.then(shift(30, -20, 9.5)),
                                      transform{warp}.then(oblique),
                                      oblique * wide,
                                      transform{wide}.then(other_waves.field()),
                                      transform{wide}.then(shift(9, 0, 0)).then(other_waves.field())};
    for (const interpolation& how : {interpolation{.fill = 3}, {filter_mode::nearest, address_mode::wrap}}) {
        memory_file from{noise({71, 59, 47}), std::ssize(maps), false};
        for (const bool capped : {false, true}) {
            memory_file to{{size}, std::ssize(maps), false};
            work_report report;
            const auto run = [&](bytes cap) {
                report = resample_frames(from, to, to.describe(), maps, how, {{dev()}, cap});
            };
            run(capped ? least_cap(run) : bytes{1 << 30});
            EXPECT_EQ(report.bricks > 1, capped);
            for (std::size_t frame = 0; frame < maps.size(); ++frame) {
                EXPECT_TRUE(same_bits(to.frames[frame].view(),
                                      resampled(dev(), from.frames[frame].view(), maps[frame], size, how).view()))
                    << "frame " << frame << ", " << name_of(how);
            }
        }
    }
}

TEST(frames_and_parts, a_count_or_a_box_that_does_not_fit_is_refused) {
    memory_file file{noise({7, 5, 3}), 3, false};
    EXPECT_THAT(refusal([&] { resample_frames(file, file, file.describe(), std::vector<transform>(2)); }),
                testing::HasSubstr("2 transforms for 3 frames"));
    EXPECT_THAT(refusal([&] { selected(file, {.box = box3{{1, 0, 0}, {7, 5, 3}}}); }), testing::HasSubstr("outside"));
    EXPECT_THAT(refusal([&] { selected(file, {.first_frame = 2, .frames = 2}); }), testing::HasSubstr("3 frames"));
}

} // namespace
} // namespace texspan::volume::test
