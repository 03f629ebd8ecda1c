// Results keep the bits that release 1.0.0 gave. The hashes were printed by this file, built against that release.

#include "support/devices.hpp"

#include <texspan/volume/resampler.hpp>

#include <limits>
#include <span>

namespace {

ON_EACH_DEVICE(released_bits);

using ts::volume::address_mode;

struct hash {
    std::uint64_t value = 14695981039346656037U;

    template <class T>
    void add(const std::vector<T>& values) {
        for (const std::byte piece : std::as_bytes(std::span{values})) {
            value = (value ^ std::to_integer<std::uint64_t>(piece)) * 1099511628211U;
        }
    }
};

/// Evenly spread from -reach to reach, and the same with every standard library.
std::vector<float> noise(std::int64_t count, float reach) {
    std::mt19937 random{static_cast<std::uint32_t>(count)};
    std::vector<float> values(static_cast<std::size_t>(count));
    for (float& value : values) {
        value = (static_cast<float>(random() >> 8) * 0x1p-23F - 1) * reach;
    }
    return values;
}

constexpr ts::volume::affine oblique{
    {{{0.83, -0.41, 0.27, 2.3}, {0.45, 0.86, -0.19, -7.6}, {-0.22, 0.33, 0.91, -3.2}}}};
constexpr ts::volume::affine enlarging{{{{0.43, 0, 0, -2.25}, {0, -0.5, 0, 19}, {0, 0, 0.71, -1.1}}}};

std::uint64_t resampled(ts::device dev, ts::volume::interpolation how) {
    const std::vector<float> offsets = noise(3L * 7 * 5 * 6, 3);
    const ts::volume::displacement_field field{
        {{{{6, 1, 0, 2}, {0, 7, 0, 1}, {1, 0, 5, 3}}}},
        ts::any_view{offsets.data(), {ts::scalar::float32, 3}, {7, 5, 6}}.as<const ts::vec<float, 3>>()};
    std::vector<ts::volume::vector3> points{{1e30, -4e6 - 0.3, 0.5}, {NAN, 0, 0}, {-0.5, 5e6 + 0.7, 1.5}};
    const std::vector<float> spread = noise(600, 60);
    for (std::size_t i = 0; i < spread.size(); i += 3) {
        points.push_back({spread[i], spread[i + 1] / 3.0, spread[i + 2] / 7.0});
    }
    hash all;
    for (const ts::extent3 size : {ts::extent3{53, 41, 37}, {37, 29, 1}, {2, 1, 3}}) {
        std::vector<float> voxels = noise(size.count(), 1);
        if (how.filter != ts::filter::cubic && how.precision == ts::precision::exact) {
            voxels[4] = std::numeric_limits<float>::infinity();
            voxels[voxels.size() / 2] = NAN;
        }
        for (const address_mode address : {address_mode::inside, address_mode::clamp, address_mode::wrap,
                                           address_mode::mirror, address_mode::border}) {
            how.address = address;
            ts::volume::resampler plan{dev, ts::view{voxels, size}, how};
            const ts::extent3 wider{size.width + 4, size.height + 2, size.depth + 2};
            std::vector<float> values(static_cast<std::size_t>(wider.count()));
            for (const ts::volume::transform& map :
                 {ts::volume::transform{oblique}, {enlarging}, ts::volume::transform{oblique}.then(field)}) {
                plan.resample(map, ts::view{values, wider});
                all.add(values);
            }
            values.resize(points.size());
            plan.sample(ts::view{points, {std::ssize(points)}}, ts::view{values, {std::ssize(points)}});
            all.add(values);
        }
    }
    return all.value;
}

TEST_P(released_bits, a_resampler_keeps_them) {
    constexpr auto hardware = ts::precision::hardware;
    EXPECT_EQ(resampled(dev, {.filter = ts::filter::nearest, .fill = 0.7}), 0x535e1fb7a9f829dcU);
    EXPECT_EQ(resampled(dev, {.filter = ts::filter::linear, .fill = 0.7}), 0xc6cd5140eea77ab9U);
    EXPECT_EQ(resampled(dev, {.filter = ts::filter::linear}), 0x217e6acad99352bcU);
    EXPECT_EQ(resampled(dev, {.filter = ts::filter::cubic, .fill = 0.7}), 0xd08402eabef901e8U);
    EXPECT_EQ(resampled(dev, {.filter = ts::filter::cubic}), 0x2041cbe6810de44eU);
    EXPECT_EQ(resampled(dev, {.filter = ts::filter::linear, .fill = 0.7, .precision = hardware}), 0x3d183bc665027a2eU);
    EXPECT_EQ(resampled(dev, {.filter = ts::filter::cubic, .fill = 0.7, .precision = hardware}), 0xe1370f8493c8ca13U);
    EXPECT_EQ(resampled(dev, {.filter = ts::filter::cubic, .fill = 0.7, .smoothing = {0.8, 3, 9}}),
              0x2312b8dce0dceb11U);
}

template <class Sampler>
struct probe {
    Sampler sampler;
    ts::view<const ts::point3> points;
    ts::view<ts::vec<float, 4>> results;

    TEXSPAN_HOST_DEVICE void operator()(ts::index3 i) const {
        const ts::vec<float, 3> slope = sampler.gradient(points[i]);
        results[i] = {sampler.sample(points[i]), slope.x, slope.y, slope.z};
    }
};

template <class Filter, class Precision>
std::uint64_t interpolated(ts::device dev, Filter filter, Precision precision) {
    constexpr ts::extent3 row{2000};
    const std::vector<float> spread = noise(3 * row.width, 12);
    ts::buffer<ts::point3> points{dev, row};
    ts::copy(ts::any_view{spread.data(), {ts::scalar::float32, 3}, row}, points);
    ts::buffer<ts::vec<float, 4>> results{dev, row};
    hash all;
    for (const ts::extent3 size : {ts::extent3{13, 11, 9}, {3, 1, 2}}) {
        for (const ts::address_modes modes : {ts::address_modes{ts::address::clamp},
                                              {ts::address::wrap},
                                              {ts::address::mirror},
                                              {ts::address::border},
                                              {ts::address::border, ts::address::wrap, ts::address::clamp}}) {
            ts::texture3d<float> texture{ts::array3d<float>{dev, size}, {.address = modes, .border = 0.7F}};
            const std::vector<float> voxels = noise(size.count(), 1);
            ts::prefilter(voxels, texture);
            using sampler = decltype(texture.sampler(filter, precision));
            ts::for_each(dev, row, probe<sampler>{texture.sampler(filter, precision), points.view(), results.view()});
            all.add(downloaded<ts::vec<float, 4>>(results));
        }
    }
    return all.value;
}

TEST_P(released_bits, a_texture_sampler_and_its_prefilter_keep_them) {
    EXPECT_EQ(interpolated(dev, ts::filter::linear, ts::precision::exact), 0x1112b3ef92771042U);
    EXPECT_EQ(interpolated(dev, ts::filter::cubic, ts::precision::exact), 0x4d9931deb48c9394U);
    EXPECT_EQ(interpolated(dev, ts::filter::linear, ts::precision::hardware), 0x54f76ee2fc537ec1U);
    EXPECT_EQ(interpolated(dev, ts::filter::cubic, ts::precision::hardware), 0xc0d3a31fb0f5d303U);
}

} // namespace
