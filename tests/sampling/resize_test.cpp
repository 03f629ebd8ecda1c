// Resizing and the label filter, against gather() with the linear filter.

#include "sampling/batches.hpp"

#include <texspan/volume/resize.hpp>

namespace texspan::volume::test {
namespace {

ON_EACH_DEVICE(resizing);

constexpr extent3 small{9, 7, 5};
constexpr extent3 large{70, 4, 19};

std::vector<double> whole_numbers(const shape& of, unsigned seed) {
    std::vector<double> values = noise(of.count(), seed, -2.5, 2.5);
    for (double& value : values) {
        value = std::round(value);
    }
    return values;
}

TEST_P(resizing, a_vote_is_the_argmax_of_one_linear_mask_a_label) {
    // Sixteenths, whose weights are exact.
    const affine map{{{{0.8125, -0.375, 0.25, 1.5}, {0.4375, 0.875, -0.1875, -2}, {-0.25, 0.3125, 0.9375, -1.25}}}};
    const shape input{small, 2, 1, scalar::int16};
    const shape output{{11, 9, 7}, 2, 1, scalar::int16};
    const std::vector<double> labels = whole_numbers(input, 1);
    for (const address mode : all_modes) {
        std::vector<double> most(static_cast<std::size_t>(output.count()), 0);
        std::vector<double> expected(most.size());
        for (const double label : {-2, -1, 0, 1, 2}) {
            std::vector<double> mask;
            std::ranges::transform(labels, std::back_inserter(mask), [&](double each) { return each == label; });
            const batch weights{dev, {output.extent, 2}};
            gather(dev, batch{dev, {small, 2}, mask}, map, weights, {.address = mode, .fill = label == 1 ? 1.0 : 0.0});
            for (std::size_t n = 0; const double weight : weights.values()) {
                expected[n] = weight > most[n] ? label : expected[n];
                most[n] = std::max(most[n], weight);
                ++n;
            }
        }
        const batch found{dev, output};
        gather(dev, batch{dev, input, labels}, map, found, {.filter = filter::label, .address = mode, .fill = 1});
        ASSERT_EQ(found.values(), expected) << static_cast<int>(mode);
    }
}

TEST_P(resizing, labels_are_those_of_the_label_filter) {
    affine map;
    for (int a = 0; a < 3; ++a) {
        map.rows[a][a] = static_cast<double>(small[a]) / static_cast<double>(large[a]);
        map.rows[a][3] = (map.rows[a][a] - 1) / 2;
    }
    for (const scalar type : {scalar::int8, scalar::float16, scalar::float32, scalar::int64}) {
        const shape input{small, 2, 3, type, type == scalar::float32};
        const batch labels{dev, input, whole_numbers(input, 2)};
        const batch found{dev, {large, 2, 3, type}};
        const batch expected{dev, {large, 2, 3, type}};
        resize_labels(dev, labels, found);
        gather(dev, labels, map, expected, {.filter = filter::label, .address = address::clamp});
        EXPECT_EQ(found.bits(), expected.bits());
    }
}

TEST_P(resizing, the_argmax_is_that_of_the_resized_scores_wherever_they_lie) {
    for (const scalar type : {scalar::float16, scalar::float32}) {
        const shape input{small, 4, 2, type, type == scalar::float16};
        const std::vector<double> values = whole_numbers(input, 3);
        const batch scores{dev, input, values};
        const batch resized{dev, {large, 4, 2}};
        resize(dev, scores, resized);
        const std::vector<double> all = resized.values();
        std::vector<double> expected;
        for (std::int64_t n = 0; n < 2 * large.count(); ++n) {
            const double* first = &all[n / large.count() * 4 * large.count() + n % large.count()];
            expected.push_back(
                std::ranges::max(std::array{0, 1, 2, 3}, {}, [&](int c) { return first[c * large.count()]; }));
        }
        const shape output{large, 1, 2, scalar::uint8};
        const batch found{dev, output};
        resize_argmax(dev, scores, found);
        EXPECT_EQ(found.values(), expected);
        for (const std::optional<bytes> cap : {std::optional<bytes>{}, {bytes{3000}}, {bytes{600}}}) {
            const batch on_host{device::cpu(), output};
            resize_argmax(dev, batch{device::cpu(), input, values}, on_host, cap);
            EXPECT_EQ(on_host.values(), expected);
        }
    }
}

TEST_P(resizing, the_argmax_serves_any_factor_along_z) {
    for (const auto& [from, to] : {std::pair{1, 1}, {1, 7}, {9, 1}, {40, 3}, {11, 11}, {6, 9}, {7, 21}, {3, 50}}) {
        const shape input{{5, 3, from}, 3, 1, scalar::bfloat16};
        const shape output{{3, 2, to}, 1, 1, scalar::int32};
        const batch resized{dev, {output.extent, 3}};
        const batch scores{dev, input, noise(input.count(), 1)};
        resize(dev, scores, resized);
        const std::vector<double> all = resized.values();
        std::vector<double> expected;
        expected.reserve(static_cast<std::size_t>(output.count()));
        for (std::int64_t n = 0; n < output.count(); ++n) {
            expected.push_back(
                std::ranges::max(std::array{0, 1, 2}, {}, [&](int c) { return all[c * output.count() + n]; }));
        }
        const batch found{dev, output};
        resize_argmax(dev, scores, found);
        EXPECT_EQ(found.values(), expected) << from << " to " << to;
    }
}

TEST_P(resizing, the_adjoint_is_the_transpose) {
    const shape input{{23, 7, 5}, 2, 2, scalar::float64};
    const shape output{{6, 15, 3}, 2, 2, scalar::float64};
    const batch x{dev, input, noise(input.count(), 4)};
    const batch y{dev, output, noise(output.count(), 5)};
    for (std::size_t n = 0; n < all_filters.size(); ++n) {
        const resize_options how{{all_filters[n], all_filters[n / 2], all_filters[n * 3 % all_filters.size()]},
                                 n % 2 == 0};
        const batch forward{dev, output};
        const batch backward{dev, input};
        resize(dev, x, forward, how);
        resize_adjoint(dev, y, backward, how);
        EXPECT_NEAR(dot(forward.values(), y.values()), dot(x.values(), backward.values()), 1e-11) << n;
    }
}

TEST_P(resizing, what_labels_cannot_do_is_refused) {
    const batch labels{dev, {small, 1, 1, scalar::uint8}};
    const batch floats{dev, {small}};
    const batch slopes{dev, {{4, 3, 1}}};
    const sampling_options voting{.filter = filter::label};
    const auto refuses = [](const auto& call, const char* words) {
        EXPECT_THAT(call, testing::ThrowsMessage<usage_error>(testing::HasSubstr(words)));
    };
    refuses([&] { scatter(dev, labels, oblique, floats, voting); }, "no adjoint");
    refuses([&] { gradient(dev, labels, oblique, floats, slopes, voting); }, "no gradient");
    refuses([&] { gather(dev, labels, oblique, floats, {.filter = filter::label, .smoothing = {1, 0, 0}}); },
            "smoothing");
    refuses([&] { resize(dev, labels, floats, {.filters = {filter::label}}); }, "resize_labels");
    refuses([&] { resize_labels(dev, labels, floats); }, "one type");
    refuses([&] { resize_labels(dev, labels, labels); }, "overlaps");
    refuses([&] { resize_argmax(dev, labels, floats); }, "integers");
}

} // namespace
} // namespace texspan::volume::test
