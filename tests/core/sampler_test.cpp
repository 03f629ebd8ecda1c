// The typed way in: textures, samplers, surfaces and mipmaps in for_each, on each back end.

#include "support/devices.hpp"

namespace {

using testing::ElementsAre;
using testing::FloatEq;

/// The results of `fetch(n)` for n below `count`, computed on the device.
template <class Result, class Fetch>
std::vector<Result> computed(ts::device on, int count, Fetch fetch) {
    ts::buffer<Result> results{on, {count}};
    const auto out = results.view();
    ts::for_each(on, out.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { out[i] = fetch(static_cast<int>(i.x)); });
    return downloaded<Result>(results);
}

template <class Sampler>
struct along_x {
    Sampler in;
    float first;
    float step;

    TEXSPAN_HOST_DEVICE float operator()(int n) const { return in.sample(first + step * static_cast<float>(n)); }
};

template <class Sampler>
std::vector<float> samples(ts::device on, Sampler in, float first, float step, int count) {
    return computed<float>(on, count, along_x<Sampler>{in, first, step});
}

template <class Array>
Array holding(ts::device on, ts::extent3 extent, const std::vector<typename Array::value_type>& values) {
    Array array{on, extent};
    ts::copy(values, array);
    return array;
}

ON_EACH_DEVICE(sampler);

TEST_P(sampler, has_texel_centers_at_one_half_and_eight_bit_weights) {
    const auto array = holding<ts::array1d<float>>(dev, {2}, {0.2F, 1.5F});
    const ts::texture1d<float> texture{array, {.filter = ts::filter::linear}};
    EXPECT_THAT(samples(dev, texture.sampler(), 0.5F, 0.5F, 3), ElementsAre(0.2F, FloatEq(0.85F), 1.5F));
    EXPECT_THAT(samples(dev, texture.sampler(), 0.501F, 0, 1), ElementsAre(0.2F));
    EXPECT_THAT(samples(dev, texture.sampler(ts::filter::linear, ts::precision::exact), 0.501F, 0, 1),
                ElementsAre(FloatEq(0.2013F)));
}

TEST_P(sampler, gives_each_address_mode_in_both_kinds_of_coordinates) {
    const auto array = holding<ts::array1d<float>>(dev, {3}, {1, 2, 3});
    const std::pair<ts::address, std::vector<float>> cases[]{{ts::address::clamp, {1, 1, 1, 2, 3, 3, 3}},
                                                             {ts::address::wrap, {2, 3, 1, 2, 3, 1, 2}},
                                                             {ts::address::mirror, {2, 1, 1, 2, 3, 3, 2}},
                                                             {ts::address::border, {9, 9, 1, 2, 3, 9, 9}}};
    for (const auto& [mode, expected] : cases) {
        const ts::texture1d<float> unit{
            array,
            {.filter = ts::filter::linear, .address = mode, .coordinates = ts::coordinates::normalized, .border = 9}};
        EXPECT_EQ(samples(dev, unit.sampler(), -0.5F, 1.0F / 3, 7), expected);
        const ts::texture1d<float> texels{array, {.address = mode, .border = 9}};
        EXPECT_EQ(samples(dev, texels.sampler(ts::filter::nearest, ts::precision::hardware), -2, 1, 7), expected);
        EXPECT_THAT(samples(dev, texels.sampler(ts::filter::linear, ts::precision::hardware), 0, 3, 2),
                    ElementsAre((expected[1] + expected[2]) / 2, (expected[4] + expected[5]) / 2));
    }
}

struct integer_reads {
    ts::layered_texture2d<std::int32_t>::sampler_type layers;
    ts::sampler2d<ts::vec<std::int16_t, 2>> image;
    ts::linear_memory_texture<std::int8_t>::sampler_type list;

    TEXSPAN_HOST_DEVICE int operator()(int n) const {
        switch (n) {
        case 0: return layers.sample({1.5F, 0.5F}, 1);
        case 1: return layers.fetch({-1, 0, 0});
        case 2: return image.fetch({2, 1}).y;
        case 3: return image.fetch({3, 1}).x;
        case 4:
        case 5: return list.fetch(n - 3);
        default: return image.gather<1>({1, 1})[n - 6];
        }
    }
};

TEST_P(sampler, reads_integers_whole_from_layers_pitched_rows_and_linear_memory) {
    constexpr int odd = 2'000'000'001;
    const auto array = holding<ts::layered_array2d<std::int32_t>>(dev, {2, 1, 2}, {1, 2, 3, odd});
    const ts::layered_texture2d<std::int32_t> layers{
        array, {.address = ts::address::wrap, .coordinates = ts::coordinates::normalized}};
    const ts::layered_texture2d<std::int32_t> clamped{array};
    using pair = ts::vec<std::int16_t, 2>;
    std::optional<ts::buffer<pair>> rows{std::in_place, dev, ts::extent3{3, 2}, ts::memory_kind::pitched};
    ts::copy(std::vector<pair>{{0, -1}, {0, -2}, {0, -3}, {0, -4}, {0, -5}, {0, -6}}, *rows);
    const ts::texture2d<pair> image{*rows, {.address = ts::address::border, .border = {-7, 0}}};
    rows.reset();
    const auto line = holding<ts::buffer<std::int8_t>>(dev, {2}, {5, -8});
    const ts::linear_memory_texture<std::int8_t> list{line};
    EXPECT_THAT(computed<int>(dev, 10, integer_reads{clamped.sampler(), image.sampler(), list.sampler()}),
                ElementsAre(odd, 1, -6, -7, -8, 0, -4, -5, -2, -1));
    EXPECT_EQ(computed<int>(dev, 2, integer_reads{layers.sampler(), image.sampler(), list.sampler()})[1], 2);
}

TEST_P(sampler, reads_halves_normalized_integers_and_srgb_as_floats) {
    const auto halves = holding<ts::array1d<ts::float16>>(dev, {1}, {ts::float16{-2.5}});
    const ts::texture1d<ts::float16> of_halves{halves};
    EXPECT_THAT(samples(dev, of_halves.sampler(), 0, 0, 1), ElementsAre(-2.5F));
    const auto codes = holding<ts::array1d<std::uint8_t>>(dev, {3}, {51, 188, 255});
    const ts::texture1d<std::uint8_t, ts::read_mode::normalized> normalized{codes};
    EXPECT_THAT(samples(dev, normalized.sampler(), 0.5F, 2, 2), ElementsAre(0.2F, 1));
    const ts::texture1d<std::uint8_t, ts::read_mode::srgb> srgb{codes};
    EXPECT_THAT(samples(dev, srgb.sampler(), 1.5F, 1, 2), ElementsAre(testing::FloatNear(0.5029F, 0.002F), 1));
}

struct cube_faces {
    ts::layered_cubemap_texture<float>::sampler_type in;

    TEXSPAN_HOST_DEVICE float operator()(int face) const {
        const float sign = face % 2 == 0 ? 3 : -3;
        return in.sample({face < 2 ? sign : 1, face == 2 || face == 3 ? sign : 1, face > 3 ? sign : 1}, 1);
    }
};

TEST_P(sampler, finds_a_cubemaps_faces_in_the_order_of_their_layers) {
    ts::layered_cubemap_array<float> array{dev, {3, 3, 12}};
    for (int z = 0; z < 12; ++z) {
        ts::fill(array.layer(z), z);
    }
    const ts::layered_cubemap_texture<float> texture{array};
    EXPECT_THAT(computed<float>(dev, 6, cube_faces{texture.sampler()}), ElementsAre(6, 7, 8, 9, 10, 11));
}

struct levels_of_detail {
    ts::sampler2d<float> in;

    TEXSPAN_HOST_DEVICE float operator()(int n) const {
        return n == 0 ? in.sample_lod({0.5F, 0.5F}, 1.25F) : in.sample_grad({0.5F, 0.5F}, {0.25F, 0}, {0, 0.125F});
    }
};

TEST_P(sampler, blends_mipmap_levels_by_number_and_by_gradient) {
    ts::mipmapped<ts::array2d<float>> levels{dev, {16, 8}};
    ASSERT_EQ(levels.levels(), 5);
    for (int level = 0; level < 5; ++level) {
        ts::fill(levels.level(level), 10 * level);
    }
    const ts::texture2d<float> texture{levels,
                                       {.coordinates = ts::coordinates::normalized, .mip_filter = ts::filter::linear}};
    EXPECT_THAT(computed<float>(dev, 2, levels_of_detail{texture.sampler()}), ElementsAre(12.5F, 20));
}

TEST_P(sampler, generated_levels_are_area_weighted_means_within_each_layer) {
    ts::mipmapped<ts::layered_array1d<float>> levels{dev, {5, 1, 2}};
    ts::copy(std::vector<float>{5, 10, 20, 40, 80, 1, 1, 1, 1, 1}, levels.level(0));
    levels.generate_levels();
    EXPECT_THAT(downloaded<float>(levels.level(1)), ElementsAre(10, 52, 1, 1));
    EXPECT_THAT(downloaded<float>(levels.level(2)), ElementsAre(31, 1));

    using rgba = ts::vec<std::uint8_t, 4>;
    ts::mipmapped<ts::array3d<rgba>> colors{dev, {1, 1, 2}};
    ts::copy(std::vector<rgba>{{0, 7, 255, 0}, {255, 7, 255, 255}}, colors.level(0));
    colors.generate_levels(ts::read_mode::srgb);
    EXPECT_THAT(downloaded<rgba>(colors.level(1)), ElementsAre(rgba{188, 7, 255, 128}));
}

TEST_P(sampler, survives_its_textures_move_and_gives_no_weight_to_a_nan) {
    const auto array = holding<ts::array1d<float>>(dev, {2}, {4, NAN});
    std::optional<ts::texture1d<float>> first{std::in_place, array};
    const auto in = first->sampler(ts::filter::linear, ts::precision::exact);
    static_assert(std::is_trivially_copyable_v<decltype(in)> && std::is_trivially_copyable_v<ts::sampler3d<float>> &&
                  std::is_trivially_copyable_v<ts::surface3d<float>> && std::is_trivially_copyable_v<ts::view<float>>);
    const ts::texture1d<float> second{std::move(*first)};
    first.reset();
    EXPECT_THAT(samples(dev, in, 0.5F, 0.25F, 2), ElementsAre(4, testing::IsNan()));
}

struct spline_at_centers {
    ts::interpolator<ts::vec<float, 2>, ts::array_shape::layered1d, ts::read_mode::element, ts::filter_mode::cubic,
                     ts::precision_mode::exact>
        in;

    TEXSPAN_HOST_DEVICE float operator()(int n) const { return in.sample(static_cast<float>(n % 3) + 0.5F, n / 3).y; }
};

TEST_P(sampler, cubic_passes_through_each_channel_of_each_prefiltered_layer) {
    using pair = ts::vec<float, 2>;
    const ts::layered_array1d<pair> array{dev, {3, 1, 2}};
    ts::layered_texture1d<pair> texture{array, {.address = ts::address::border, .border = {1, -3}}};
    ts::prefilter(std::vector<pair>{{0, 1}, {0, 5}, {0, 2}, {9, 8}, {9, 0}, {9, 7}}, texture);
    EXPECT_THAT(computed<float>(dev, 6, spline_at_centers{texture.sampler(ts::filter::cubic, ts::precision::exact)}),
                testing::Pointwise(testing::FloatNear(1e-5F), {1.0F, 5.0F, 2.0F, 8.0F, 0.0F, 7.0F}));
}

template <class Array>
void expect_boundaries(ts::device dev, ts::extent3 extent) {
    using texel = typename Array::value_type;
    using channel = ts::detail::channel_t<texel>;
    Array array{dev, extent};
    const auto dropping = array.template surface<ts::boundary::zero>();
    const auto clamping = array.template surface<ts::boundary::clamp>();
    const auto trapping = array.surface();
    const ts::extent3 padded{extent.width + 2, extent.height + 2, extent.depth + 2};
    ts::for_each(dev, padded, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        texel value{};
        const auto number = static_cast<channel>(i.x + 6 * i.y + 16 * i.z);
        std::memcpy(static_cast<void*>(&value), &number, sizeof number);
        dropping.write(i - ts::index3{1, 1, 1}, value);
    });
    ts::buffer<ts::vec<int, 3>> reads{dev, padded};
    const auto out = reads.view();
    ts::for_each(dev, padded, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        const ts::index3 at = i - ts::index3{1, 1, 1};
        const texel found[]{dropping.read(at), clamping.read(at), trapping.read({})};
        for (int k = 0; k < 3; ++k) {
            channel first;
            std::memcpy(&first, &found[k], sizeof first);
            out[i][k] = static_cast<int>(first);
        }
    });
    const auto found = downloaded<ts::vec<int, 3>>(reads);
    for (std::int64_t n = 0; n < padded.count(); ++n) {
        const ts::index3 i{n % padded.width, n / padded.width % padded.height, n / padded.width / padded.height};
        const auto near = [&](int a) { return std::clamp<std::int64_t>(i[a], 1, extent[a]); };
        const std::int64_t nearest = near(0) + 6 * near(1) + 16 * near(2);
        ASSERT_TRUE(
            (found[n] == ts::vec<int, 3>{i == ts::index3{near(0), near(1), near(2)} ? nearest : 0, nearest, 23}))
            << n;
    }
}

ON_EACH_DEVICE(surface);

TEST_P(surface, of_every_kind_counts_texels_and_keeps_its_boundary_mode) {
    expect_boundaries<ts::array1d<std::uint8_t>>(dev, {5});
    expect_boundaries<ts::array2d<std::int16_t>>(dev, {5, 3});
    expect_boundaries<ts::array3d<float>>(dev, {5, 3, 7});
    expect_boundaries<ts::layered_array1d<ts::vec<float, 2>>>(dev, {5, 1, 7});
    expect_boundaries<ts::layered_array2d<ts::vec<float, 4>>>(dev, {5, 3, 7});
    expect_boundaries<ts::cubemap_array<int>>(dev, {5, 5, 6});
    expect_boundaries<ts::layered_cubemap_array<ts::vec<std::uint8_t, 4>>>(dev, {3, 3, 12});
}

void write_past_the_end(ts::device dev) {
    ts::array2d<float> array{dev, {5, 3}};
    const auto out = array.surface();
    ts::for_each(dev, {6, 3}, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { out.write(i, 1); });
}

TEST_P(surface, traps_outside_by_default) {
    if (!dev.is_cuda()) {
        EXPECT_REFUSED("texel .5, 0, 0. is outside 5 x 3 x 1", write_past_the_end(dev));
        return;
    }
    if (std::getenv("TEXSPAN_TEST_GPU_FAULT") == nullptr) {
        GTEST_SKIP()
            << "a GPU fault can break OpenGL interop for later processes: set TEXSPAN_TEST_GPU_FAULT, and run it last";
    }
    // The fault ends the context, so it gets a process of its own.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(std::_Exit(message_of<ts::device_error>([&] { write_past_the_end(dev); }).empty() ? 1 : 0),
                testing::ExitedWithCode(0), "");
}

void count_visits(ts::view<int> visits, ts::device dev) {
    ts::for_each(dev, visits.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { ++visits[i]; });
}

ON_EACH_DEVICE(for_each);

TEST_P(for_each, visits_each_texel_once_also_past_one_grid) {
    const ts::extent3 extents[]{{67, 5, 3}, {33, 600'001, 1}, {1, 1, 4'300'001}, {0, 5, 3}};
    for (const ts::extent3 extent : extents) {
        ts::buffer<int> visits{dev, extent};
        ts::fill(visits, 0);
        count_visits(visits.view(), dev);
        EXPECT_TRUE(downloaded<int>(visits) == std::vector(extent.count(), 1)) << extent.height;
    }
}

} // namespace
