#include "volume/volumes.hpp"

#include <texspan/buffer.hpp>

#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

namespace texspan::volume::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using resampling = on_each_device;
INSTANTIATE_TEST_SUITE_P(volume, resampling, testing::Bool(), device_name);

constexpr extent3 input_size{37, 23, 19};
constexpr extent3 output_size{69, 27, 21};

TEST_P(resampling, linear_clamp_is_a_plain_loop_in_double) {
    const host_volume<float> input = noise(input_size);
    const auto output = resampled(dev(), input.view(), oblique, output_size, {.address = address_mode::clamp});
    for (std::int64_t n = 0; n < output_size.count(); ++n) {
        const index3 i{n % output_size.width, n / output_size.width % output_size.height,
                       n / output_size.width / output_size.height};
        const vector3 p = oblique({static_cast<double>(i.x), static_cast<double>(i.y), static_cast<double>(i.z)});
        double expected = 0;
        for (int corner = 0; corner < 8; ++corner) {
            index3 tap;
            double weight = 1;
            for (int a = 0; a < 3; ++a) {
                const double at = std::floor(p[a]) + (corner >> a & 1);
                weight *= 1 - std::abs(p[a] - at);
                tap[a] = std::clamp<std::int64_t>(std::llround(at), 0, input_size[a] - 1);
            }
            expected += weight * input.view()[tap];
        }
        ASSERT_NEAR(output.view()[i], expected, 1e-6) << n;
    }
}

TEST(resampler, the_gpu_gives_the_cpus_bits) {
    if (!device::best().is_cuda()) {
        GTEST_SKIP() << "needs a GPU";
    }
    const wavy_field waves{3};
    for (const extent3 size : {input_size, extent3{141, 37, 35}, extent3{5, 2, 3}, extent3{33, 21, 1}}) {
        const host_volume<float> input = noise(size);
        const extent3 out{output_size.width, output_size.height, size.depth > 1 ? output_size.depth : 1};
        for (interpolation how : every_interpolation()) {
            for (const transform& map :
                 {transform{oblique}, transform{shift(0.3, 1.7, 0)}, transform{oblique}.then(waves.field())}) {
                how.smoothing = detail::steps_of(map).warps.empty() ? vector3{} : vector3{0.8, 3, 0};
                EXPECT_TRUE(same_bits(resampled(device::cuda(), input.view(), map, out, how).view(),
                                      resampled(device::cpu(), input.view(), map, out, how).view()))
                    << name_of(how) << ", width " << size.width << ", " << detail::steps_of(map).warps.size()
                    << " fields";
            }
        }
    }
}

TEST(resampler, every_instruction_set_gives_the_same_bits) {
    const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
    host_volume<float> input = noise(input_size);
    for (const interpolation& how : every_interpolation()) {
        if (how.precision == precision_mode::hardware) {
            continue;
        }
        input.view()[{5, 6, 7}] = how.filter == filter_mode::cubic ? -0.0F : NAN;
        std::vector<host_volume<float>> results;
        for (const std::int64_t target : targets) {
            hwy::SetSupportedTargetsForTest(target);
            results.push_back(resampled(device::cpu(), input.view(), oblique, output_size, how));
            EXPECT_TRUE(same_bits(results.back().view(), results.front().view()))
                << name_of(how) << hwy::TargetName(target);
        }
        hwy::SetSupportedTargetsForTest(0);
    }
}

TEST(resampler, runs_inside_the_volume_have_the_portable_codes_bits_under_any_affine_map) {
    constexpr extent3 size{151, 13, 11};
    host_volume<float> input = noise(size);
    input.view()[{70, 6, 5}] = INFINITY;
    std::mt19937 random{5};
    std::uniform_real_distribution<double> any{-1, 1};
    for (int round = 0; round < 40; ++round) {
        affine map;
        for (int a = 0; a < 3; ++a) {
            // Rows that stay in the volume for long, forward and backward, some of them on whole voxels.
            const double along_x = any(random) * (a == 0 ? 2 : 0.1);
            const double step = round % 4 == 0 ? std::round(along_x) : along_x;
            map.rows[a] = {step, round % 4 == 0 ? 1 : any(random), 0, static_cast<double>(size[a] - 1) / 2 - 70 * step};
        }
        const interpolation how{.address = static_cast<address_mode>(round % 5), .fill = 3};
        const auto fast = resampled(device::cpu(), input.view(), map, {141, 7, 1}, how);
        hwy::SetSupportedTargetsForTest(hwy::SupportedAndGeneratedTargets().back());
        const auto portable = resampled(device::cpu(), input.view(), map, {141, 7, 1}, how);
        hwy::SetSupportedTargetsForTest(0);
        EXPECT_TRUE(same_bits(fast.view(), portable.view())) << "round " << round;
    }
}

TEST_P(resampling, hardware_weights_stay_near_exact_ones) {
    const host_volume<float> input = noise({21, 13, 9});
    for (interpolation how : every_interpolation()) {
        if (how.precision == precision_mode::exact) {
            continue;
        }
        const auto hardware = resampled(dev(), input.view(), oblique, {29, 17, 15}, how);
        how.precision = precision_mode::exact;
        const auto exact = resampled(dev(), input.view(), oblique, hardware.extent, how);
        float worst = 0;
        for (std::size_t i = 0; i < exact.values.size(); ++i) {
            worst = std::max(worst, std::abs(hardware.values[i] - exact.values[i]));
        }
        EXPECT_GT(worst, 1e-4) << name_of(how);
        EXPECT_LT(worst, how.filter == filter_mode::cubic ? 0.06 : 0.02) << name_of(how);
    }
}

TEST_P(resampling, a_voxel_of_weight_zero_adds_nothing_even_a_nan) {
    host_volume<float> input = noise(input_size);
    input.view()[{9, 8, 7}] = NAN;
    input.view()[{20, 8, 7}] = INFINITY;
    input.view()[{36, 22, 18}] = -INFINITY;
    for (const address_mode address : {address_mode::inside, address_mode::wrap, address_mode::border}) {
        // The noise of a product of matrices must not move points off the centers.
        const auto output =
            resampled(dev(), input.view(), oblique.inverse() * oblique, input_size, {.address = address, .fill = NAN});
        EXPECT_TRUE(same_bits(output.view(), input.view()));
    }
}

TEST_P(resampling, nearest_keeps_every_bit_of_an_int64) {
    const std::vector<std::int64_t> labels{INT64_MAX, INT64_MIN + 1, (std::int64_t{1} << 53) + 1};
    std::vector<std::int64_t> moved(4);
    resampler{dev(), view{labels, {3}}, {.filter = filter_mode::nearest, .fill = -2}}.resample(shift(-1.5, 0, 0),
                                                                                               view{moved, {4}});
    EXPECT_THAT(moved, ElementsAre(-2, labels[0], labels[1], labels[2]));
}

TEST_P(resampling, one_plan_serves_strided_device_views_and_new_data) {
    const host_volume<float> input = noise(input_size);
    const extent3 turned{input_size.depth, input_size.height, input_size.width};
    buffer<float> stored{dev(), turned, memory_kind::pitched};
    copy(input.view().transposed(axis::x, axis::z), stored);
    buffer<vec<float, 2>> pairs{dev(), output_size};
    const stream queue{dev()};
    for (const filter_mode filter : {filter_mode::linear, filter_mode::cubic}) {
        const host_volume<float> zeros{input_size};
        resampler plan{dev(), zeros.view(), {.filter = filter}};
        plan.load(stored.view().transposed(axis::x, axis::z));
        for (const affine& map : {oblique, shift(1, 0.5, 2)}) {
            plan.resample_async(map, pairs.view().channel(1), queue);
            queue.synchronize();
            EXPECT_EQ(first_difference(pairs.view().channel(1),
                                       resampled(dev(), input.view(), map, output_size, {.filter = filter}).view()),
                      std::nullopt);
        }
    }
}

TEST_P(resampling, points_however_far_are_addressed_and_those_not_finite_are_filled) {
    const std::vector<float> row{10, 20, 40};
    const std::vector<vector3> points{{0.5, 0, 0}, {3e12 + 1.5, 0, 0}, {-1e300, 0, 0}, {NAN, 0, 0}, {0, INFINITY, 0}};
    std::vector<float> values(5);
    resampler{dev(), view{row, {3}}, {.address = address_mode::clamp, .fill = 7}}.sample(view{points, {5}},
                                                                                         view{values, {5}});
    EXPECT_THAT(values, ElementsAre(15, 40, 10, 7, 7));
    resampler wrapped{dev(), view{row, {3}}, {.address = address_mode::wrap}};
    wrapped.resample(shift(3e12 + 0.5, 0, 0), view{values, {5}});
    EXPECT_THAT(values, ElementsAre(15, 30, 25, 15, 30));
}

TEST_P(resampling, cubic_counts_values_that_are_not_finite_wherever_they_lie) {
    for (const precision_mode precision : {precision_mode::exact, precision_mode::hardware}) {
        for (const index3 at :
             {index3{0, 0, 0}, index3{25, 12, 6}, index3{36, 22, 18}, index3{3, 5, 58}, index3{36, 22, 92}}) {
            host_volume<float> input = noise({37, 23, 93});
            input.view()[at] = NAN;
            const auto make = [&] {
                const resampler plan{dev(), input.view(), {.filter = filter_mode::cubic, .precision = precision}};
            };
            EXPECT_THAT(refusal(make), HasSubstr("1 voxel is NaN or infinite"));
            input.view()[{1, 1, 1}] = -INFINITY;
            EXPECT_THAT(refusal(make), HasSubstr("2 voxels are NaN or infinite"));
        }
    }
}

TEST_P(resampling, mistakes_are_refused_with_their_numbers) {
    const host_volume<float> input = noise(input_size);
    host_volume<float> output{output_size};
    const host_volume<vec<float, 2>> pairs{{3, 2, 1}};
    resampler plan{dev(), input.view()};
    EXPECT_THAT(refusal([&] { plan.load(output.view()); }), HasSubstr("37 x 23 x 19"));
    EXPECT_THAT(refusal([&] { plan.resample(shift(NAN, 0, 0), output.view()); }), HasSubstr("not a finite number"));
    EXPECT_THAT(refusal([&] { plan.resample({}, input.view()); }), HasSubstr("const"));
    EXPECT_THAT(refusal([&] { const resampler other{dev(), pairs.view()}; }), HasSubstr("channel()"));
    EXPECT_THAT(refusal([&] { const resampler other{dev(), input.view(), {.smoothing = {0, 1e4, 0}}}; }),
                HasSubstr("from 0 to 240"));
    buffer<float> both{dev(), input_size};
    fill(both, 1.0F);
    EXPECT_THAT(refusal([&] { resampler{dev(), both.view()}.resample(oblique, both.view()); }), HasSubstr("overlap"));
}

} // namespace
} // namespace texspan::volume::test
