// A result has the same bits whichever kernel, back end or order of threads made it.

#include "sampling/batches.hpp"

#include <texspan/volume/resampler.hpp>

namespace texspan::volume::test {
namespace {

ON_EACH_DEVICE(same_bits);
using both_back_ends = on_gpu;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Maps that the tuned kernels treat differently: turned, turned far, enlarged, shrunk, and each axis by itself.
constexpr std::array maps{oblique,
                          affine{{{{0.1, -0.7, 0.7, 30.3}, {0.98, 0.15, 0, -3.6}, {-0.1, 0.69, 0.71, -9.2}}}},
                          affine{{{{0.31, 0.05, 0, -2}, {-0.05, 0.3, 0.02, 3}, {0, 0.01, 0.2, 1}}}},
                          affine{{{{2.7, 0.4, 0, -20}, {-0.4, 2.5, 0.3, 3}, {0.1, 0, 3.1, -10}}}},
                          affine{{{{0.43, 0, 0, -2.25}, {0, -0.5, 0, 19}, {0, 0, 0.71, -1.1}}}},
                          affine{{{{1.5, 0, 0, -2.5}, {0, 1, 0, -1}, {0, 0, -2.25, 50}}}},
                          affine{}};

TEST_P(same_bits, tuned_kernels_give_the_bits_of_the_taps) {
    // Channels that are last have no contiguous rows, and so take a stencil.
    for (const extent3 size : {extent3{52, 45, 41}, {37, 21, 1}}) {
        const extent3 extent = size.depth > 1 ? extent3{50, 35, 19} : extent3{200, 170, 1};
        std::vector<double> values = noise(2 * size.count(), 1);
        values[values.size() / 4] = infinity;
        values[values.size() / 3] = NAN;
        const batch rows{dev, {size, 2}, values};
        const batch interleaved{dev, {size, 2, 1, scalar::float32, true}, values};
        const batch tuned{dev, {extent, 2}};
        const batch general{dev, {extent, 2}};
        std::size_t turn = 0;
        for (const filter_mode filter : {filter_mode::linear, filter_mode::cubic}) {
            for (const address mode : all_modes) {
                for (std::size_t k = 0; k < (dev.is_cuda() ? maps.size() : 2); ++k, ++turn) {
                    const address other = turn % 3 == 0 ? all_modes[turn % all_modes.size()] : mode;
                    const sampling_options how{filter, {mode, other, mode}, 0.7, size.depth > 1 ? 3 : 2, false};
                    gather(dev, rows, maps[turn % maps.size()], tuned, how);
                    gather(dev, interleaved, maps[turn % maps.size()], general, how);
                    ASSERT_TRUE(tuned.bits() == general.bits()) << name_of(how) << " map " << turn % maps.size();
                }
            }
        }
    }
}

TEST_P(same_bits, the_linear_stencil_gives_the_bits_of_the_general_one) {
    // A field of zeros moves nothing, and only the general stencil takes it. Sixteenths are exact either way.
    const affine map{{{{0.8125, -0.375, 0.25, -1.5}, {0.4375, 0.875, -0.1875, -4}, {-0.25, 0.3125, 0.9375, -1.25}}}};
    buffer<vec<float, 3>> zeros{dev, {1, 1, 1}};
    fill(zeros, {});
    const transform with_field = transform{}.then(displacement_field{{}, zeros.view()}).then(map);
    for (const extent3 size : {extent3{9, 7, 5}, {9, 7, 1}}) {
        std::vector<double> values = noise(2 * size.count(), 1);
        values[20] = infinity;
        values[50] = NAN;
        const shape input{size, 2, 1, size.depth > 1 ? scalar::float16 : scalar::float32, true};
        const shape output{{15, 13, size.depth}, 2, 1, scalar::float32, true};
        const batch voxels{dev, input, values};
        const batch samples{dev, output, noise(output.count(), 2)};
        for (const address mode : all_modes) {
            const sampling_options how{filter_mode::linear, mode, 0.7, size.depth > 1 ? 3 : 2};
            const auto both_ways = [&](const places& at) {
                const batch forward{dev, output};
                const batch backward{dev, input};
                gather(dev, voxels, at, forward, how);
                scatter(dev, samples, at, backward, how);
                return std::pair{forward.bits(), backward.bits()};
            };
            ASSERT_TRUE(both_ways(map) == both_ways(with_field)) << name_of(how);
        }
    }
}

TEST_P(same_bits, points_of_float32_give_the_bits_of_the_same_points_in_float64) {
    const shape volume{{13, 9, 11}};
    std::vector<double> values = noise(volume.count(), 1);
    values[500] = NAN;
    const batch input{dev, volume, values};
    for (const extent3 extent : {extent3{37, 5, 9}, {40, 6, 1}, {70, 1, 1}}) {
        std::vector<double> coordinates = noise(3 * extent.count(), 2, -1, 11);
        std::ranges::transform(coordinates, coordinates.begin(), [](double x) { return std::round(x * 64) / 64; });
        std::ranges::copy(std::array{infinity, double{NAN}, 0x1p40}, coordinates.begin() + 7);
        const batch narrow{dev, {extent, 3, 1, scalar::float32, extent.depth == 1}, coordinates};
        const batch wide{dev, {extent, 3, 1, scalar::float64}, coordinates};
        const batch tuned{dev, {extent}};
        const batch general{dev, {extent}};
        for (const filter_mode filter : {filter_mode::linear, filter_mode::cubic}) {
            for (const address mode : all_modes) {
                const sampling_options how{filter, mode, 0.7, 3, false};
                const affine to_voxels = mode == address::clamp ? oblique : affine{};
                gather(dev, input, places::points(narrow, to_voxels), tuned, how);
                gather(dev, input, places::points(wide, to_voxels), general, how);
                ASSERT_TRUE(tuned.bits() == general.bits()) << name_of(how);
            }
        }
    }
}

TEST_P(same_bits, a_resampler_gives_the_bits_of_gather_for_every_filter) {
    const extent3 size{19, 13, 11};
    const batch input{dev, {size}, noise(size.count(), 1)};
    const batch by_plan{dev, {size}};
    const batch by_call{dev, {size}};
    // No place is so close to a tie that the precision of positions would decide it.
    const affine map{{{{0.31071, 0.05013, 0, -2.0003}, {-0.05, 0.30017, 0.02, 3.0001}, {0, 0.01, 0.2003, 1.0001}}}};
    for (const filter_mode filter : all_filters) {
        resampler{dev, input.plane_of(0), {.filter = filter, .fill = 3}}.resample(map, by_plan.plane_of(0));
        gather(dev, input, map, by_call, {.filter = filter, .fill = 3});
        EXPECT_TRUE(by_plan.bits() == by_call.bits()) << static_cast<int>(filter);
    }
}

TEST_P(same_bits, matrices_may_be_on_the_host_or_on_the_device) {
    const shape input{{9, 7, 5}, 2, 3};
    const shape own{{4, 3, 3}};
    const batch x{dev, input, noise(input.count(), 1)};
    const batch on_host{device::cpu(), own, noise(own.count(), 2, -0.2, 0.7)};
    const batch on_device{dev, own, on_host.values()};
    const batch together{dev, input};
    gather(dev, x, places::matrices(on_device.plane_of(0)), together);
    const batch again{dev, input};
    gather(dev, x, places::matrices(on_host.plane_of(0)), again);
    EXPECT_EQ(together.bits(), again.bits());

    affine last;
    std::memcpy(last.rows.data(), on_host.values().data() + 24, sizeof last.rows);
    const batch alone{dev, {input.extent}};
    gather(dev, x.plane_of(5), last, alone);
    EXPECT_FALSE(first_difference(alone.plane_of(0), together.plane_of(5)));
}

/// Channels of very different scales, and one with values that are not finite.
std::vector<double> hard_samples(std::int64_t points) {
    std::vector<double> values = noise(4 * points, 1);
    for (std::int64_t n = 0; n < points; ++n) {
        values[n] *= 1e-30;
        values[points + n] *= 1e30;
    }
    values[3 * points + 5] = infinity;
    values[3 * points + 6] = NAN;
    return values;
}

TEST_P(same_bits, scatter_repeats_itself_with_any_number_of_threads) {
    const extent3 extent{41, 13, 11};
    const shape output{extent, 4};
    const shape input{{9, 8, 7}, 4};
    const affine into_one_voxel{{{{0, 0, 0, 3}, {0, 0, 0, 4}, {0, 0, 0, 5}}}};
    for (const affine& map : {maps[2], into_one_voxel}) {
        const batch expected{device::cpu(), input};
        scatter(device::cpu(), batch{device::cpu(), output, hard_samples(extent.count())}, map, expected);
        const batch samples{dev, output, hard_samples(extent.count())};
        const batch result{dev, input};
        for (int run = 0; run < 100; ++run) {
            set_resource_limits({.threads = 1 + run % 7});
            scatter(dev, samples, map, result);
            ASSERT_TRUE(result.bits() == expected.bits()) << run;
        }
    }
    set_resource_limits({});
}

TEST_P(same_bits, scatter_keeps_each_channels_scale_and_what_is_not_finite) {
    const extent3 extent{41, 13, 11};
    for (const scalar type : {scalar::float32, scalar::float64}) {
        std::vector<double> values = hard_samples(extent.count());
        values[3 * extent.count() + 6] = 1;
        const batch samples{dev, {extent, 4, 1, type}, values};
        const batch result{dev, {{3}, 4, 1, type}};
        scatter(dev, samples, affine{{{{0, 0, 0, 1}, {0, 0, 0, 0}, {0, 0, 0, 0}}}}, result);
        const std::vector<double> stored = samples.values();
        const std::vector<double> sums = result.values();
        for (int channel = 0; channel < 3; ++channel) {
            const auto first = stored.begin() + channel * extent.count();
            const auto sum = static_cast<double>(std::accumulate(first, first + extent.count(), 0.0L));
            EXPECT_NEAR(sums[3 * channel + 1] / sum, 1, type == scalar::float64 ? 1e-15 : 1e-7) << channel;
        }
        EXPECT_THAT(std::vector(sums.begin() + 9, sums.end()), testing::ElementsAre(0, infinity, 0));
    }
    const batch result{dev, {{6}}};
    scatter(dev, batch{dev, {{5}}, {infinity, -infinity, 2, 3, NAN}}, affine{{{{1, 0, 0, 0.5}, {}, {}}}}, result);
    EXPECT_THAT(result.values(),
                testing::ElementsAre(infinity, testing::IsNan(), -infinity, 2.5, testing::IsNan(), testing::IsNan()));
}

TEST_F(both_back_ends, agree_in_every_call) {
    unsigned seed = 0;
    for (const filter_mode filter : all_filters) {
        for (const address mode : all_modes) {
            const scalar type = std::array{scalar::float32, scalar::float64, scalar::bfloat16}[++seed % 3];
            const sampling_options how{.filter = filter, .address = mode, .fill = 0.7};
            const auto results_on = [&](device on) {
                const shape input{{13, 9, 7}, 2, 2, type};
                const shape output{{11, 10, 5}, 2, 2, type, true};
                const shape own{{4, 3, 2}};
                const batch x{on, input, noise(input.count(), seed)};
                const batch y{on, output, noise(output.count(), seed + 1)};
                const batch matrices{on, own, noise(own.count(), seed + 2, -0.5, 1)};
                const places fixed = places::matrices(matrices.plane_of(0));
                std::vector<std::vector<std::byte>> results;
                for (const places& at : {fixed, fixed.along(matrices)}) {
                    const batch forward{on, output};
                    const batch backward{on, input};
                    const batch slopes{on, own};
                    gather(on, x, at, forward, how);
                    scatter(on, y, at, backward, how);
                    gradient(on, x, at, y, slopes, how);
                    results.insert(results.end(), {forward.bits(), backward.bits(), slopes.bits()});
                }
                return results;
            };
            ASSERT_TRUE(results_on(dev) == results_on(device::cpu())) << name_of(how);
        }
    }
}

TEST_F(both_back_ends, agree_in_tiles_of_every_spline) {
    const shape input{{52, 45, 41}};
    const shape output{{50, 35, 19}};
    std::vector<double> values = noise(input.count(), 1);
    values[values.size() / 3] = NAN;
    // Whole steps put points on the very turns of a mirror.
    std::vector<affine> all{maps.begin(), maps.end()};
    all.push_back({{{{0, 1, 0, 30}, {-1, 0, 0, 20.5}, {0, 0, 1, -90}}}});
    for (const filter_mode filter :
         {filter_mode::quadratic, filter_mode::cubic, filter_mode::quartic, filter_mode::quintic}) {
        for (const address mode : all_modes) {
            for (const affine& map : all) {
                const bool prefilters = &map == all.data();
                const auto result_on = [&](device on) {
                    const batch result{on, output};
                    gather(on, batch{on, input, values}, map, result, {filter, mode, 0.7, 3, prefilters});
                    return result.bits();
                };
                ASSERT_TRUE(result_on(dev) == result_on(device::cpu()))
                    << name_of({filter, mode}) << " map " << &map - all.data();
            }
        }
    }
}

/// Mostly the voxel's own index and a little, so that whole warps are in the interior; and a few that are odd.
std::vector<double> hard_coordinates(const shape& of, bool from_index) {
    std::vector<double> values = noise(of.count(), 2, -1.5, 1.5);
    const auto [width, height, depth] = of.extent;
    for (std::int64_t n = 0; n < of.count(); ++n) {
        const index3 i{n % width, n / width % height, n / (width * height) % depth};
        values[n] = n % 5 == 0 ? std::round(2 * values[n]) / 2 : values[n];
        values[n] += from_index ? static_cast<double>(i[static_cast<int>(n / of.extent.count() % of.channels)]) : 0;
    }
    std::ranges::copy(std::array{infinity, double{NAN}, 0x1p40, -0x1p40, -1e-9}, values.begin() + 7);
    return values;
}

TEST_F(both_back_ends, agree_in_the_linear_filter_at_every_kind_of_place) {
    const std::pair<extent3, extent3> sides[]{
        {{70, 21, 11}, {75, 23, 13}}, {{70, 41, 1}, {75, 43, 1}}, {{9, 1, 7}, {301, 1, 1}}, {{9, 7, 2}, {1, 3, 301}}};
    unsigned turn = 0;
    for (const auto& [size, extent] : sides) {
        const int axes = size.depth > 1 ? 3 : 2;
        for (const address mode : all_modes) {
            const bool channels_last = ++turn % 3 == 0;
            const shape input{size, channels_last ? 4 : 2, 3, scalar::float32, channels_last};
            const shape output{extent, input.channels, 3};
            const shape listed{extent, axes, 3, scalar::float32, turn % 2 == 0};
            const shape own{{axes + 1, axes, 3}, 1, 1, turn % 2 == 0 ? scalar::float32 : scalar::float64};
            std::vector<double> values = noise(input.count(), 1);
            values[values.size() / 7] = infinity;
            std::vector<double> entries = noise(own.count(), 3, -0.1, 0.1);
            for (std::int64_t row = 0; row < std::int64_t{3} * axes; ++row) {
                entries[row * (axes + 1) + row % axes] += 0.9;
            }
            entries.back() = turn % 4 == 0 ? NAN : 1e7;
            const sampling_options how{filter_mode::linear, mode, turn % 7 == 0 ? NAN : 0.7, axes};
            const auto results_on = [&](device on) {
                const batch x{on, input, values};
                const batch y{on, output, noise(output.count(), 4)};
                const batch matrices{on, own, entries};
                const batch points{on, listed, hard_coordinates(listed, true)};
                const batch small{on, listed, hard_coordinates(listed, false)};
                std::vector<std::vector<std::byte>> results;
                for (const places& at : {places::matrices(matrices.plane_of(0)), places::points(points),
                                         places::displacements(small), places::normalized(small, turn % 2 == 1)}) {
                    const batch forward{on, output};
                    const batch backward{on, input};
                    const batch slopes{on, results.empty() ? own : listed};
                    gather(on, x, at, forward, how);
                    scatter(on, y, at, backward, how);
                    gradient(on, x, at, y, slopes, how);
                    results.insert(results.end(), {forward.bits(), backward.bits(), slopes.bits()});
                }
                return results;
            };
            const auto found = results_on(dev);
            const auto expected = results_on(device::cpu());
            for (std::size_t n = 0; n < found.size(); ++n) {
                EXPECT_TRUE(found[n] == expected[n]) << name_of(how) << " turn " << turn << " result " << n;
            }
        }
    }
}

TEST_F(both_back_ends, agree_in_the_tuned_scatter) {
    const shape input{{52, 45, 41}, 4};
    const shape output{{50, 35, 19}, 4};
    for (const affine& map : maps) {
        for (const address mode : all_modes) {
            const auto result_on = [&](device on) {
                const batch result{on, input};
                scatter(on, batch{on, output, hard_samples(output.extent.count())}, map, result, {.address = mode});
                return result.bits();
            };
            ASSERT_TRUE(result_on(dev) == result_on(device::cpu()))
                << static_cast<int>(mode) << ' ' << &map - maps.data();
        }
    }
}

} // namespace
} // namespace texspan::volume::test
