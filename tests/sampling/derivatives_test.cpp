// scatter() is the adjoint of gather(), and gradient() and places::along() its derivatives.

#include "sampling/batches.hpp"

namespace texspan::volume::test {
namespace {

ON_EACH_DEVICE(derivatives);

constexpr scalar float64 = scalar::float64;
constexpr extent3 row{23};

/// Every filter with every mode, while sizes, axes and layouts take turns.
template <class Check>
void for_each_case(scalar type, const Check& check) {
    constexpr std::array sizes{extent3{7, 5, 6}, extent3{9, 2, 1}, extent3{31}, extent3{2, 1, 3},
                               extent3{1, 4, 1}, extent3{2},       extent3{1}};
    unsigned number = 0;
    for (const filter_mode filter : all_filters) {
        for (std::size_t m = 0; m < all_modes.size(); ++m) {
            for (int turn = 0; turn < 3; ++turn, ++number) {
                const extent3 size = sizes[number % sizes.size()];
                const address other = all_modes[(m + (turn == 2 ? number : 0)) % all_modes.size()];
                const sampling_options how{.filter = filter,
                                           .address = {all_modes[m], other, all_modes[m]},
                                           .axes = size.depth > 1    ? 3
                                                   : size.height > 1 ? 2
                                                                     : 1,
                                           .smoothing = number % 5 == 0 ? vector3{1.3, 0, 0.6} : vector3{}};
                SCOPED_TRACE(name_of(how) + testing::PrintToString(size));
                check(how, shape{size, 1 + number % 2, 1 + number / 2 % 2, type, number % 3 == 0}, number);
            }
        }
    }
}

/// Around the input, and for an axis of one voxel not all outside it.
std::vector<double> points_around(const shape& input, int axes, std::int64_t items, unsigned seed) {
    std::vector<double> points = noise(row.width * axes * items, seed, -0.3, 1.3);
    for (std::int64_t n = 0; n < std::ssize(points); ++n) {
        points[n] = points[n] * static_cast<double>(input.extent[static_cast<int>(n / row.width % axes)]) - 0.5;
    }
    return points;
}

std::vector<double> moved(std::vector<double> values, const std::vector<double>& direction, double step) {
    for (std::size_t n = 0; n < values.size(); ++n) {
        values[n] += step * direction[n];
    }
    return values;
}

TEST_P(derivatives, scatter_is_the_adjoint_of_gather) {
    for (const scalar type : {scalar::float32, float64}) {
        for_each_case(type, [&](const sampling_options& how, const shape& input, unsigned seed) {
            const shape output{row, input.channels, input.items, type};
            const shape listed{row, how.axes, input.items, float64};
            const batch points{dev, listed, points_around(input, how.axes, input.items, seed)};
            const batch direction{dev, listed, noise(listed.count(), seed + 1)};
            const batch x{dev, input, noise(input.count(), seed + 2)};
            const batch y{dev, output, noise(output.count(), seed + 3)};
            for (const places& at : {places::points(points), places::points(points).along(direction)}) {
                const batch forward{dev, output};
                const batch backward{dev, input};
                gather(dev, x, at, forward, how);
                scatter(dev, y, at, backward, how);
                ASSERT_NEAR(dot(forward.values(), y.values()), dot(x.values(), backward.values()),
                            type == float64 ? 1e-13 : 3e-5);
            }
        });
    }
}

TEST_P(derivatives, the_prefilter_has_its_adjoint_and_can_run_by_itself) {
    for_each_case(float64, [&](sampling_options how, const shape& input, unsigned seed) {
        const batch x{dev, input, noise(input.count(), seed)};
        const batch y{dev, input, noise(input.count(), seed + 1)};
        const batch forward{dev, input};
        const batch backward{dev, input, y.values()};
        prefilter(dev, x, forward, how);
        prefilter_adjoint(dev, backward, backward, how);
        ASSERT_NEAR(dot(forward.values(), y.values()), dot(x.values(), backward.values()), 1e-11);

        const batch at_once{dev, input};
        const batch in_two_steps{dev, input};
        gather(dev, x, oblique, at_once, how);
        how.prefilter = false;
        how.smoothing = {};
        gather(dev, forward, oblique, in_two_steps, how);
        ASSERT_EQ(at_once.bits(), in_two_steps.bits());
    });
}

/// `make` gives the places that a batch of their own numbers stands for.
template <class Make>
void expect_finite_differences(device dev, sampling_options how, const shape& input, extent3 extent, const shape& own,
                               const std::vector<double>& numbers, const Make& make) {
    constexpr double step = 1e-6;
    how.fill = 0.4;
    const shape output{extent, input.channels, input.items, float64};
    const batch x{dev, input, noise(input.count(), 1)};
    const batch weights{dev, output, noise(output.count(), 2)};
    const std::vector<double> way = noise(own.count(), 3);
    const batch direction{dev, own, way};
    const auto samples_at = [&](const places& at) {
        const batch samples{dev, output};
        gather(dev, x, at, samples, how);
        return samples.values();
    };
    const auto gradient_at = [&](const places& at) {
        const batch result{dev, own};
        gradient(dev, x, at, weights, result, how);
        return result.values();
    };
    const batch here{dev, own, numbers};
    const batch ahead{dev, own, moved(numbers, way, step)};
    const batch behind{dev, own, moved(numbers, way, -step)};
    const auto difference = [&](const auto& of) {
        const std::vector<double> change = moved(of(make(ahead)), of(make(behind)), -1);
        return moved(std::vector<double>(change.size()), change, 0.5 / step);
    };
    const std::vector<double> slopes = samples_at(make(here).along(direction));
    ASSERT_THAT(slopes, testing::Pointwise(testing::DoubleNear(1e-6), difference(samples_at)));
    ASSERT_NEAR(dot(gradient_at(make(here)), way), dot(slopes, weights.values()), 1e-10);
    ASSERT_THAT(gradient_at(make(here).along(direction)),
                testing::Pointwise(testing::DoubleNear(1e-4), difference(gradient_at)));
}

TEST_P(derivatives, slopes_of_points_agree_with_finite_differences) {
    for_each_case(float64, [&](const sampling_options& how, const shape& input, unsigned seed) {
        const shape own{row, how.axes, seed % 5 < 3 ? input.items : 1, float64, seed % 2 == 0};
        const affine skew{{{{0.9, 0.1, 0, 0.2}, {-0.1, 1.1, 0.05, 0}, {0.03, 0, 1, 0}}}};
        const affine shrink{{{{0.2, 0, 0, -1}, {0.01, 0.3, 0, 0}, {0, 0, 0.7, 0}}}};
        expect_finite_differences(
            dev, how, input, row, own, points_around(input, how.axes, own.items, seed), [&](const batch& numbers) {
                return seed % 4 == 0 ? places::displacements(numbers, shrink) : places::points(numbers, skew);
            });
    });
}

TEST_P(derivatives, slopes_of_matrices_agree_with_finite_differences) {
    for_each_case(float64, [&](const sampling_options& how, const shape& input, unsigned seed) {
        const extent3 extent{4, how.axes > 1 ? 3 : 1, how.axes > 2 ? 2 : 1};
        const shape own{{how.axes + 1, how.axes, seed % 5 < 3 ? input.items : 1}, 1, 1, float64};
        expect_finite_differences(dev, how, input, extent, own, noise(own.count(), seed, -0.5, 1),
                                  [](const batch& numbers) { return places::matrices(numbers.plane_of(0)); });
    });
}

TEST_P(derivatives, a_matrix_gradient_over_many_voxels_is_that_of_a_ramp) {
    // The samples of x + 2 y + 3 z are linear in the matrix.
    const extent3 size{6, 6, 6};
    const extent3 extent{67, 43, 29};
    std::vector<double> ramp;
    for (int n = 0; n < size.count(); ++n) {
        const int value = n % 6 + 2 * (n / 6 % 6) + 3 * (n / 36);
        ramp.push_back(value);
    }
    const batch weights{dev, {extent}, std::vector<double>(static_cast<std::size_t>(extent.count()), 1)};
    const batch result{dev, {{4, 3}, 1, 1, float64}};
    const affine within{{{{0.03, 0.01, 0, 1}, {0, 0.05, 0.01, 1}, {0.01, 0, 0.07, 1}}}};
    gradient(dev, batch{dev, {size}, ramp}, within, weights, result);
    std::vector<double> expected;
    for (const double slope : {1, 2, 3}) {
        for (const double mean_index : {33, 21, 14, 1}) {
            expected.push_back(slope * mean_index * static_cast<double>(extent.count()));
        }
    }
    EXPECT_THAT(result.values(), testing::Pointwise(testing::DoubleNear(1), expected));
}

} // namespace
} // namespace texspan::volume::test
