// The types and shapes that the sampling calls take, and those that they refuse.

#include "sampling/batches.hpp"

namespace texspan::volume::test {
namespace {

ON_EACH_DEVICE(arguments);

using testing::Each;
using testing::ElementsAre;

constexpr affine quarter_on{{{{1, 0, 0, 0.25}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};

TEST_P(arguments, every_type_is_read_and_written_as_it_lies) {
    for (const scalar from : texspan::detail::number_types) {
        for (const scalar to : texspan::detail::number_types) {
            const batch samples{dev, {{3}, 1, 1, to}};
            gather(dev, batch{dev, {{4}, 1, 1, from}, {8, 16, 0, 100}}, quarter_on, samples);
            ASSERT_THAT(samples.values(), ElementsAre(10, 12, 25)) << to_string(from) << " to " << to_string(to);
        }
    }
}

TEST_P(arguments, wide_integers_never_pass_through_a_float) {
    const std::vector<std::int64_t> labels{(std::int64_t{1} << 62) + 1, 600000001, -3};
    buffer<std::int64_t> input{dev, {3}};
    buffer<std::int64_t> output{dev, {3}};
    copy(labels, input);
    gather(dev, input.view(), quarter_on, output.view(), {.filter = filter::nearest});
    EXPECT_EQ(downloaded<std::int64_t>(output), labels);

    const batch samples{dev, {{1}, 1, 1, scalar::int32}};
    gather(dev, batch{dev, {{2}, 1, 1, scalar::int32}, {600000001, 600000005}}, quarter_on, samples);
    EXPECT_THAT(samples.values(), ElementsAre(600000002));
}

TEST_P(arguments, an_axis_may_be_longer_than_fixed_point_counts) {
    constexpr std::int64_t length = 5'000'000;
    buffer<std::uint8_t> signal{dev, {length}};
    fill(signal, 0);
    fill(signal.box({{length - 1}, {}}), 200);
    const batch samples{dev, {{2}}};
    const batch points{dev, {{2}, 1, 1, scalar::float64}, {length - 1.25, 3.0 * length - 0.5}};
    gather(dev, signal.view(), places::points(points), samples, {.address = address::wrap, .axes = 1});
    EXPECT_THAT(samples.values(), ElementsAre(150, 100));
}

TEST_P(arguments, a_place_that_is_not_finite_gets_the_fill_and_gives_nothing_back) {
    const sampling_options how{.address = address::clamp, .fill = 9, .axes = 1};
    const batch input{dev, {{2}}, {1, 3}};
    const batch points{dev, {{4}}, {NAN, INFINITY, -1e38, 0.5}};
    const batch result{dev, {{4}}};
    gather(dev, input, places::points(points), result, how);
    EXPECT_THAT(result.values(), ElementsAre(9, 9, 1, 2));
    const batch ones{dev, {{4}}, {1, 1, 1, 1}};
    gradient(dev, input, places::points(points), ones, result, how);
    EXPECT_THAT(result.values(), ElementsAre(0, 0, 0, 2));
    scatter(dev, ones, places::points(points), input, how);
    EXPECT_THAT(input.values(), ElementsAre(1.5, 0.5));
}

TEST_P(arguments, no_samples_scatter_zeros_and_have_a_gradient_of_zero) {
    const batch none{dev, {{0, 3, 2}}};
    const batch voxels{dev, {{5, 3, 2}}};
    const batch entries{dev, {{4, 3}}};
    gather(dev, voxels, oblique, none, {.filter = filter::cubic});
    gradient(dev, voxels, oblique, none, entries);
    scatter(dev, none, oblique, voxels, {.filter = filter::cubic});
    EXPECT_THAT(voxels.values(), Each(0));
    EXPECT_THAT(entries.values(), Each(0));
}

TEST_P(arguments, a_wrong_shape_is_refused_with_its_numbers) {
    const batch input{dev, {{5, 4, 3}, 2, 3}};
    const batch output{dev, {{7, 2, 1}, 2, 3}};
    const batch other{dev, {{7, 2, 1}, 3, 2}};
    const batch matrices{dev, {{4, 3, 2}}};
    EXPECT_REFUSED("3 items of 2 channels of 5 x 4 x 3.*2 items of 3 channels", gather(dev, input, oblique, other));
    EXPECT_REFUSED("axes is 2.*5 x 4 x 3", gather(dev, input, oblique, output, {.axes = 2}));
    EXPECT_REFUSED("axes is 4", scatter(dev, output, oblique, input, {.axes = 4}));
    EXPECT_REFUSED("points has 2 items of 3 channels.*3 axes", gather(dev, input, places::points(other), output));
    EXPECT_REFUSED("4 x 3 x 2.*3 rows x 3 matrices",
                   gather(dev, input, places::matrices(matrices.plane_of(0)), output));
    EXPECT_REFUSED("direction has.*4 x 3 x 2", gather(dev, input, places{oblique}.along(matrices), output));
    EXPECT_REFUSED("result has.*4 x 3 x 2.*1 matrices", gradient(dev, input, oblique, output, matrices));
    EXPECT_REFUSED("5 x 4 x 3 voxels, and the result 7 x 2 x 1",
                   prefilter(dev, input, output, {.filter = filter::cubic}));
    EXPECT_REFUSED("volume is empty", gather(dev, batch{dev, {{0}, 2, 3}}, oblique, output));
    EXPECT_REFUSED("matrix holds nan", gather(dev, input, affine{{{{NAN}}}}, output));
    EXPECT_REFUSED("spread the border's value, nan",
                   gather(dev, input, oblique, output, {filter::quintic, address::border, NAN}));
    const batch small{dev, {{7}, 2, 3, scalar::uint8}};
    EXPECT_REFUSED("fill value 300.*uint8", gather(dev, input, oblique, small, {.fill = 300}));
    for (const batch* each : {&input, &output, &other, &matrices, &small}) {
        EXPECT_THAT(each->values(), Each(77));
    }
}

TEST_P(arguments, wrong_memory_is_refused_and_nothing_is_written) {
    const sampling_options cubic{.filter = filter::cubic};
    const batch input{dev, {{5, 4, 3}, 2, 1, scalar::float32, true}};
    const batch output{dev, {{5, 4, 3}, 2}};
    const stream in = stream::default_of(dev);
    const std::int64_t needed = scatter_workspace(input, output, cubic).count();
    buffer<std::byte> workspace{dev, {needed}};
    EXPECT_REFUSED("at least " + std::to_string(needed) + " bytes, and is " + std::to_string(needed - 1),
                   scatter_async(input, oblique, output, cubic, workspace.box({{}, {needed - 1}}), in));
    EXPECT_REFUSED("workspace must be", gather_async(input, oblique, output, cubic, {}, in));
    const batch_view inside = any_view{workspace.data(), {scalar::float32, 2}, {5, 4, 3}};
    EXPECT_REFUSED("workspace.*overlaps", gather_async(inside, oblique, output, cubic, workspace.view(), in));
    EXPECT_REFUSED("result.*overlaps", gather(dev, output, oblique, output));
    const any_view line = output.plane_of(0).box({{}, {5}});
    EXPECT_REFUSED("result.*overlaps",
                   gather(dev, input.plane_of(0).box({{}, {5}}), places::points(line), line, {.axes = 1}));
    EXPECT_REFUSED("overlaps the source",
                   prefilter(dev, output.plane_of(0), output.plane_of(0).flipped(axis::x), cubic));
    EXPECT_REFUSED("overlap each other", gather(dev, input, oblique, batch_view{output}.with_channels(2, bytes{8})));
    EXPECT_REFUSED("const memory", gather(dev, input.plane_of(0), oblique, output.plane_of(0).as<const float>()));
    EXPECT_REFUSED("multiple of its size",
                   gather(dev, any_view{workspace.data() + 1, {}, {3}}, oblique, output.plane_of(0)));
    if (dev.is_cuda()) {
        EXPECT_REFUSED("memory of cuda.*runs on cpu", gather(device::cpu(), input, oblique, output));
        EXPECT_REFUSED("memory of the host", gather(dev, batch{device::cpu(), {{5}, 2}}, oblique, output));
        EXPECT_REFUSED("past the end",
                       gather(dev, batch_view{input}.with_channels(2, bytes{1 << 30}), oblique, output));
    }
    EXPECT_THAT(output.values(), Each(77));

    // Interleaved channels share no byte.
    gather(dev, output.plane_of(0), affine{}, input.plane_of(0), {.fill = 1});
    gather(dev, input.plane_of(0), affine{{{{1, 0, 0, 9}}}}, input.plane_of(1), {.fill = 1});
    EXPECT_EQ(input.values().back(), 1);
}

} // namespace
} // namespace texspan::volume::test
