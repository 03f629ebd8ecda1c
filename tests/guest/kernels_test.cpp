// What a kernel's author reaches for: CUDA's own types, arithmetic, layers, atomics, and far indices.

#include "support/devices.hpp"

#include <numeric>

namespace {

ON_EACH_DEVICE(in_kernels);

using floats = ts::vec<float, 3>;
using pixel = ts::vec<std::uint8_t, 2>;

template <class A, class B>
concept can_multiply = requires(A a, B b) { a * b; };

TEST(vec, computes_on_each_channel) {
    floats v = (floats{1, 2, 3} + floats{3, 2, 1}) * floats{1, 2, 3} / 2 - 1;
    EXPECT_EQ(v, (floats{1, 3, 5}));
    v *= 2.0;
    v -= -floats{0, 1, 0};
    EXPECT_EQ(1 - v, (floats{-1, -6, -9}));
    EXPECT_EQ((pixel{200, 9} + pixel{100, 1}) / 3, (pixel{14, 3}));
    EXPECT_EQ((pixel{200, 9} / 300), (pixel{0, 0}));
    EXPECT_EQ((ts::vec<ts::float16, 2>{1, 3} * 0.5F).y, 1.5F);
    static_assert(!can_multiply<pixel, float> && !can_multiply<floats, ts::vec<double, 3>>);
}

template <class Texel>
void expect_stored_bits(ts::device dev) {
    constexpr int channels = ts::format_of<Texel>.channels;
    constexpr std::uint32_t awkward[]{1, 0x7fc01234, 0x80000000, 0x3f800001, 0xff800000};
    std::vector<std::uint32_t> bits(std::size_t{6} * channels);
    for (std::size_t n = 0; n < bits.size(); ++n) {
        bits[n] = awkward[n % 5];
    }
    ts::buffer<Texel> rows{dev, {3, 2}, ts::memory_kind::pitched};
    ts::copy(ts::any_view{bits.data(), ts::format_of<Texel>, {3, 2}}, rows);
    const ts::texture2d<Texel> texture{rows, {.filter = ts::filter::linear}};
    ts::buffer<Texel> fetched{dev, {7, 4, 2}};
    const auto hardware = texture.sampler();
    const auto nearest = texture.sampler(ts::filter::nearest, ts::precision::exact);
    const auto out = fetched.view();
    ts::for_each(dev, {7, 4}, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        out[i] = hardware.fetch({i.x == 6 ? std::int64_t{1} << 40 : i.x - 2, i.y - 1});
        out[{i.x, i.y, 1}] = nearest.sample({static_cast<float>(i.x) - 1.5F, static_cast<float>(i.y) - 0.5F});
    });
    std::vector<std::uint32_t> found(std::size_t{56} * channels);
    ts::copy(fetched, ts::any_view{found.data(), ts::format_of<Texel>, fetched.extent()});
    for (int n = 0; n < 56 * channels; ++n) {
        const int texel = std::clamp(n / channels / 7 % 4 - 1, 0, 1) * 3 + std::clamp(n / channels % 7 - 2, 0, 2);
        EXPECT_EQ(found[n], bits[texel * channels + n % channels]) << n;
    }
}

TEST_P(in_kernels, a_linear_texture_over_pitched_floats_fetches_their_bits) {
    expect_stored_bits<float>(dev);
    expect_stored_bits<ts::vec<float, 4>>(dev);
}

TEST(sizes, of_any_integer_type_make_an_extent) {
    EXPECT_EQ(ts::to_extent(std::size_t{5}, 3U), (ts::extent3{5, 3, 1}));
    EXPECT_EQ(ts::to_index(ts::vec<int, 2>{-5, 3}), (ts::index3{-5, 3, 0}));
}

#if defined(__CUDACC__)
TEST(cudas_types, convert_to_ours) {
    EXPECT_EQ(ts::to_extent(dim3{5, 3}), (ts::extent3{5, 3, 1}));
    EXPECT_EQ(ts::to_extent(cudaExtent{5, 0, 7}), (ts::extent3{5, 1, 7}));
    EXPECT_EQ(ts::to_index(int3{-1, 2, 3}), (ts::index3{-1, 2, 3}));
    EXPECT_EQ(floats{make_float3(1, 2, 3)}, (floats{1, 2, 3}));
    static_assert(!std::is_convertible_v<float4, ts::point3> && !std::is_convertible_v<float3, ts::point2> &&
                  !std::is_convertible_v<int3, ts::point3>);
    const std::vector<float> values{1, 2, 3, 4, 5, 6};
    const auto in = ts::sampler_of(ts::view{values, {1, 2, 3}}, ts::filter::linear, {});
    EXPECT_EQ(in.sample(float3{0.5F, 1, 2.5F}), 5.5F);
}
#endif

template <class T>
std::vector<T> sums_of_layers(ts::device dev, ts::extent3 size) {
    ts::buffer<T> terms{dev, size};
    ts::buffer<T> sums{dev, {size.depth}};
    ts::copy(numbered<T>(size), terms);
    ts::fill(sums, 0);
    const auto in = terms.view();
    const auto out = sums.view();
    ts::for_each(dev, size, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        ts::atomic_add(out[{i.z}], in.layer(i.z).flipped(ts::axis::x)[{i.x, i.y}]);
    });
    return downloaded<T>(sums);
}

TEST_P(in_kernels, atomic_adds_over_a_views_layers_lose_no_term) {
    constexpr ts::extent3 size{257, 131, 3};
    std::vector<int> expected(3);
    std::int64_t place = 0;
    for (const int term : numbered<int>(size)) {
        expected[place++ / (size.width * size.height)] += term;
    }
    EXPECT_THAT(sums_of_layers<int>(dev, size), testing::ElementsAreArray(expected));
    EXPECT_THAT(sums_of_layers<std::int64_t>(dev, size), testing::ElementsAreArray(expected));
    EXPECT_THAT(sums_of_layers<float>(dev, size), testing::ElementsAreArray(expected));
    EXPECT_THAT(sums_of_layers<double>(dev, size), testing::ElementsAreArray(expected));
}

std::vector<float> fetched(const ts::texture2d<float>& texture, const std::vector<std::int64_t>& places) {
    ts::buffer<std::int64_t> indices{texture.device(), ts::to_extent(places.size())};
    ts::buffer<float> values{texture.device(), indices.extent()};
    ts::copy(places, indices);
    const auto in = texture.sampler();
    const auto at = indices.view();
    const auto out = values.view();
    ts::for_each(texture.device(), at.extent(),
                 [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { out[i] = in.fetch({1, at[i]}); });
    return downloaded<float>(values);
}

template <class T>
void expect_fetch_to_ignore_the_filter(ts::device dev) {
    std::vector<T> values(1 << 8 * sizeof(T));
    std::iota(values.begin(), values.end(), 0);
    ts::array2d<T> array{dev, ts::to_extent(values.size() / 4, 4)};
    ts::buffer<float> results{dev, {array.extent().width + 2, 4, 2}};
    ts::copy(values, array);
    for (const auto filter : {ts::filter_mode::nearest, ts::filter_mode::linear}) {
        const ts::texture2d<T, ts::read_mode::normalized> texture{
            array, {.filter = filter, .address = {ts::address::border, ts::address::clamp}, .border = 0.3F}};
        const auto in = texture.sampler();
        const auto out = results.layer(static_cast<int>(filter));
        ts::for_each(dev, out.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { out[i] = in.fetch({i.x - 1, i.y}); });
    }
    EXPECT_EQ(ts::first_difference(results.layer(0), results.layer(1)), std::nullopt);
}

TEST_P(in_kernels, fetch_gives_each_normalized_integer_whatever_the_filter) {
    expect_fetch_to_ignore_the_filter<std::uint8_t>(dev);
    expect_fetch_to_ignore_the_filter<std::uint16_t>(dev);
    expect_fetch_to_ignore_the_filter<std::int8_t>(dev);
}

TEST_P(in_kernels, fetch_follows_the_address_mode_however_far_out) {
    const std::vector<std::int64_t> places{
        -1, 3, 7, 20, -23, (1 << 30) + 1, 0x1234567890, -0x7654321098765, INT64_MAX, INT64_MIN};
    ts::array2d<float> array{dev, {2, 7}};
    ts::copy(std::vector<float>{9, 0, 9, 1, 9, 2, 9, 3, 9, 4, 9, 5, 9, 6}, array);
    for (const auto mode : {ts::address::clamp, ts::address::border, ts::address::wrap, ts::address::mirror}) {
        std::vector<float> expected;
        for (const std::int64_t i : places) {
            const std::int64_t phase = (i % 14 + 14) % 14;
            expected.push_back(static_cast<float>(mode == ts::address::clamp    ? std::clamp<std::int64_t>(i, 0, 6)
                                                  : mode == ts::address::border ? (i >= 0 && i < 7 ? i : -1)
                                                  : mode == ts::address::wrap   ? phase % 7
                                                                                : std::min(phase, 13 - phase)));
        }
        const ts::texture2d<float> texture{array,
                                           {.address = mode, .coordinates = ts::coordinates::normalized, .border = -1}};
        EXPECT_EQ(fetched(texture, places), expected) << static_cast<int>(mode);
    }
}

} // namespace
