// Samplers of views and accumulators in a user's kernel.

#include "sampling/batches.hpp"

namespace texspan::volume::test {
namespace {

ON_EACH_DEVICE(user_kernels);

constexpr extent3 size{13, 9, 7};
constexpr extent3 row{500};

/// Coordinates around the volume, with centers at halves, on a grid fine enough to be exact in every precision.
struct point_set {
    batch coordinates;
    batch_view listed;

    explicit point_set(device dev)
        : coordinates(dev, {row, 3, 1, scalar::float32, true}, rounded()), listed(coordinates) {}

    view<const point3> points() const { return {static_cast<const point3*>(coordinates.plane_of(0).data()), row}; }
    places at() const { return places::points(listed, affine{{{{1, 0, 0, -0.5}, {0, 1, 0, -0.5}, {0, 0, 1, -0.5}}}}); }

    static std::vector<double> rounded() {
        std::vector<double> values = noise(3 * row.width, 1, -2, 12);
        for (double& value : values) {
            value = std::round(value * 1024) / 1024;
        }
        return values;
    }
};

template <class Sampler>
struct read_points {
    Sampler sampler;
    view<const point3> points;
    view<float> values;

    TEXSPAN_HOST_DEVICE void operator()(index3 i) const { values[i] = sampler.sample(points[i]); }
};

template <class Accumulator>
struct spread_points {
    Accumulator sums;
    view<const point3> points;
    view<const float> values;

    TEXSPAN_HOST_DEVICE void operator()(index3 i) const { sums.add(points[i], values[i]); }
};

template <class Accumulator>
struct read_sums {
    Accumulator sums;
    view<float> to;

    TEXSPAN_HOST_DEVICE void operator()(index3 i) const { to[i] = sums.sum(i); }
};

template <class Sampler>
std::vector<double> sampled(device dev, const Sampler& sampler, const point_set& set) {
    const batch values{dev, {row}};
    for_each(dev, row, read_points<Sampler>{sampler, set.points(), values.plane_of(0).as<float>()});
    return values.values();
}

template <class Accumulator>
std::vector<double> spread(device dev, const Accumulator& sums, const point_set& set, const batch& values) {
    const batch result{dev, {size}};
    for_each(dev, row, spread_points<Accumulator>{sums, set.points(), values.plane_of(0).as<const float>()});
    for_each(dev, size, read_sums<Accumulator>{sums, result.plane_of(0).as<float>()});
    return result.values();
}

template <class Filter>
void expect_the_calls_results(device dev, Filter filter) {
    const point_set set{dev};
    const batch input{dev, {size}, noise(size.count(), 2)};
    const batch weights{dev, {row}, noise(row.width, 3)};
    const batch samples{dev, {row}};
    const batch voxels{dev, {size}};
    texel_sums sums{dev, size, 1e4F};
    for (const address mode : all_modes) {
        const sampling_options how{.filter = filter, .address = mode, .fill = 0.75, .prefilter = false};
        gather(dev, input, set.at(), samples, how);
        EXPECT_THAT(sampled(dev, sampler_of(input.plane_of(0).as<float>(), filter, mode, 0.75F), set),
                    testing::Pointwise(testing::DoubleNear(1e-6), samples.values()))
            << name_of(how);
        scatter(dev, weights, set.at(), voxels, how);
        sums.clear();
        EXPECT_THAT(spread(dev, sums.accumulator(filter, mode), set, weights),
                    testing::Pointwise(testing::DoubleNear(1e-6), voxels.values()))
            << name_of(how);
        EXPECT_FALSE(sums.overflowed());
    }
}

TEST_P(user_kernels, samplers_and_accumulators_have_the_taps_of_gather_and_scatter) {
    expect_the_calls_results(dev, filter::nearest_even);
    expect_the_calls_results(dev, filter::linear);
    expect_the_calls_results(dev, filter::quadratic);
}

TEST_P(user_kernels, a_view_and_a_texture_give_the_same_bits) {
    const point_set set{dev};
    const batch input{dev, {size}, noise(size.count(), 2)};
    array3d<float> array{dev, size};
    copy(input.plane_of(0), array);
    for (const address mode : {address::clamp, address::wrap, address::mirror, address::border}) {
        const texture3d<float> texture{array, {.address = mode, .border = 0.75F}};
        EXPECT_EQ(sampled(dev, texture.sampler(filter::quadratic, precision::exact), set),
                  sampled(dev, sampler_of(input.plane_of(0).as<float>(), filter::quadratic, mode, 0.75F), set));
    }
}

TEST_P(user_kernels, an_accumulator_reports_a_sum_past_its_bound) {
    const point_set set{dev};
    const batch weights{dev, {row}, noise(row.width, 3, 1, 2)};
    texel_sums sums{dev, size, 2};
    // Clamped points pile up in the far corner.
    EXPECT_THAT(spread(dev, sums.accumulator(filter::linear, address::clamp), set, weights),
                testing::Contains(testing::IsNan()));
    EXPECT_TRUE(sums.overflowed());
    sums.clear();
    EXPECT_FALSE(sums.overflowed());
}

TEST_P(user_kernels, wrong_settings_are_refused) {
    const batch input{dev, {size}};
    EXPECT_REFUSED("bound is 0", texel_sums(dev, size, 0));
    EXPECT_REFUSED("0 x 1 x 1", texel_sums(dev, {0}, 1));
    EXPECT_REFUSED("13 x 9 x 7.*axis that the shape lacks",
                   sampler_of<array_shape::array2d>(input.plane_of(0).as<float>(), filter::linear, address::clamp));
    const array3d<float> array{dev, size};
    EXPECT_REFUSED("clamp, wrap, mirror and border", texture3d<float>(array, {.address = address::inside}));
}

} // namespace
} // namespace texspan::volume::test
