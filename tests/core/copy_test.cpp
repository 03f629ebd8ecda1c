#include "support/devices.hpp"

#include <dlpack/dlpack.h>

#include <latch>
#include <numeric>
#include <span>
#include <thread>

namespace {

using testing::ElementsAre;
using testing::StartsWith;

ON_EACH_DEVICE(copy);

constexpr ts::extent3 odd{7, 5, 3};

template <class T>
void expect_round_trip(ts::device dev, ts::extent3 extent) {
    const std::vector<T> values = numbered<T>(extent);
    ts::array3d<T> array{dev, extent};
    ts::copy(values, array);
    EXPECT_TRUE(downloaded<T>(array) == values) << extent.width;
    ts::buffer<T> dense{dev, extent};
    ts::array3d<T> second{dev, extent};
    ts::copy(array, dense);
    ts::copy(dense, second);
    ts::fill(array, 0);
    ts::copy(second, array);
    EXPECT_TRUE(downloaded<T>(array) == values) << extent.width;
}

TEST_P(copy, round_trips_through_an_array_byte_for_byte) {
    expect_round_trip<float>(dev, {51, 3, 3});
    expect_round_trip<float>(dev, {5, 3, 3});
    expect_round_trip<std::uint8_t>(dev, {181, 217, 181});
    expect_round_trip<float>(dev, dev.is_cuda() ? ts::extent3{511, 509, 503} : ts::extent3{511, 509, 33});
}

TEST_P(copy, reads_a_c_array_with_its_last_index_as_x) {
    float values[2][3][5]{};
    values[1][2][4] = 7;
    ts::array3d<float> array{dev, {5, 3, 2}};
    ts::copy(values, array);
    float one[1]{};
    ts::copy(array.box({{4, 2, 1}, {}}), one);
    EXPECT_EQ(one[0], 7);
}

TEST_P(copy, takes_nested_vectors_and_row_pointers) {
    const std::vector<std::vector<std::vector<int>>> nested{{{1, 2, 3}, {4, 5, 6}}, {{7, 8, 9}, {10, 11, 12}}};
    ts::array3d<int> array{dev, {3, 2, 2}};
    ts::copy(nested, array);
    std::vector<std::vector<int>> slice(2, std::vector<int>(3));
    ts::copy(array.layer(1), slice);
    EXPECT_EQ(slice, nested[1]);
    int* reversed[]{slice[1].data(), slice[0].data()};
    ts::copy(array.layer(0), ts::rows{reversed, {3, 2}});
    EXPECT_THAT(slice, ElementsAre(ElementsAre(4, 5, 6), ElementsAre(1, 2, 3)));
}

TEST_P(copy, takes_flipped_and_transposed_views) {
    const std::vector values{1, 2, 3, 4, 5, 6};
    const ts::view wide{values, {3, 2}};
    ts::array2d<int> tall{dev, {2, 3}};
    ts::copy(wide.transposed(ts::axis::x, ts::axis::y), tall);
    EXPECT_THAT(downloaded<int>(tall), ElementsAre(1, 4, 2, 5, 3, 6));
    ts::copy(wide.flipped(ts::axis::x).transposed(ts::axis::x, ts::axis::y), tall);
    EXPECT_THAT(downloaded<int>(tall), ElementsAre(3, 6, 2, 5, 1, 4));
}

TEST_P(copy, takes_one_member_of_structs_and_one_channel_of_pixels) {
    struct particle {
        double charge;
        float mass;
    };
    const std::vector<particle> particles{{1, 2}, {3, 4}, {5, 6}};
    ts::buffer<ts::vec<float, 3>> pixels{dev, {3}};
    ts::fill(pixels, {7, 8, 9});
    ts::copy(ts::view{particles, {3}}.member(&particle::mass), pixels.view().channel(1));
    ts::copy(pixels.view().channel(1), pixels.view().channel(2));
    using rgb = ts::vec<float, 3>;
    EXPECT_THAT(downloaded<rgb>(pixels), ElementsAre(rgb{7, 2, 2}, rgb{7, 4, 4}, rgb{7, 6, 6}));
}

TEST_P(copy, takes_dlpack_tensors) {
    std::vector<std::int16_t> values(2 * 3 * 5 * 2 + 1);
    std::iota(values.begin(), values.end(), -1);
    std::int64_t shape[]{2, 3, 5, 2};
    DLTensor tensor{values.data(), {kDLCPU, 0}, 4, {kDLInt, 16, 1}, shape, nullptr, 2};
    using pair = ts::vec<std::int16_t, 2>;
    ts::array3d<pair> array{dev, {5, 3, 2}};
    ts::copy(tensor, array);
    EXPECT_THAT(downloaded<pair>(array.box({{4, 1, 1}, {}})), ElementsAre(pair{48, 49}));

    std::int64_t columns_first[]{1, 2};
    tensor.ndim = 2;
    tensor.strides = columns_first;
    ts::array2d<std::int16_t> image{dev, {3, 2}};
    ts::copy(tensor, image);
    EXPECT_THAT(downloaded<std::int16_t>(image), ElementsAre(0, 2, 4, 1, 3, 5));
    tensor.dtype.code = kDLOpaqueHandle;
    EXPECT_REFUSED("code 3 and 16 bits", ts::copy(tensor, image));
}

TEST_P(copy, converts_by_rounding_half_away_from_zero_and_saturating) {
    const std::vector<float> values{-1e9F, -2.5F, -0.49999997F, 0.5F, 2.5F, 126.5F, 1e9F, NAN};
    ts::array1d<std::int8_t> array{dev, {8}};
    ts::copy(ts::converted(values), array);
    EXPECT_THAT(downloaded<std::int8_t>(array), ElementsAre(-128, -3, 0, 1, 3, 127, 127, 0));
    std::array<double, 8> scaled{};
    ts::copy(ts::converted(array, {.scale = 0.5, .offset = 1}), scaled);
    EXPECT_THAT(scaled, ElementsAre(-63, -0.5, 1, 1.5, 2.5, 64.5, 64.5, 1));
}

TEST_P(copy, pads_three_channels_and_swaps_bytes_when_asked) {
    const std::vector<std::array<std::uint16_t, 3>> big_endian{{0x0100, 0x0200, 0x0301}};
    using rgba = ts::vec<std::uint16_t, 4>;
    ts::array1d<rgba> array{dev, {1}};
    ts::copy(ts::converted(big_endian, {.pad = 65535, .from_order = std::endian::big}), array);
    EXPECT_THAT(downloaded<rgba>(array), ElementsAre(rgba{1, 2, 0x103, 65535}));
}

TEST_P(copy, moves_texels_between_two_parts_of_one_array) {
    using enum ts::array_shape;
    for (const ts::array_shape shape : {array3d, layered1d, layered2d, cubemap, layered_cubemap}) {
        const ts::extent3 extent{5, shape == layered1d ? 1 : 5, 6};
        for (const ts::index3 target : {ts::index3{0, 0, 3}, ts::index3{3, 0, 0}, ts::index3{1, 0, 4}}) {
            std::vector<float> values = numbered<float>(extent);
            ts::any_array array{dev, shape, {}, extent};
            ts::copy(values, array);
            const ts::extent3 part{2, 1, 2};
            ts::copy(array.box({{}, part}), array.box({target, part}));
            const ts::view expected{values, extent};
            for (const ts::index3 i : {ts::index3{0, 0, 0}, {1, 0, 0}, {0, 0, 1}, {1, 0, 1}}) {
                expected[target + i] = expected[i];
            }
            EXPECT_EQ(downloaded<float>(array), values) << static_cast<int>(shape) << ' ' << target.x;
        }
    }
}

TEST_P(copy, of_an_empty_box_writes_nothing) {
    ts::array3d<float> array{dev, odd};
    ts::fill(array, 3);
    std::vector<float> none;
    ts::copy(none, array.box({{7, 0, 0}, {0, 5, 3}}));
    ts::fill(array.box({{1, 1, 1}, {2, 2, 0}}), 4);
    EXPECT_THAT(ts::explain(array.box({{}, {7, 0, 3}}), none), StartsWith("nothing"));
    EXPECT_THAT(downloaded<float>(array), testing::Each(3));
}

TEST_P(copy, into_adjacent_unaligned_boxes_at_once_is_right) {
    constexpr std::array<std::int64_t, 7> edges{0, 3, 4, 21, 70, 167, 301};
    constexpr ts::extent3 extent{edges.back(), 211, 53};
    const auto values = numbered<std::uint8_t>(extent);
    ts::buffer<std::uint8_t> on_device{dev, extent};
    ts::copy(values, on_device);
    ts::array3d<std::uint8_t> array{dev, extent};
    for (int round = 0; round < 4; ++round) {
        ts::fill(array, 255);
        std::latch start{edges.size() - 1};
        std::vector<std::jthread> threads;
        for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
            threads.emplace_back([&, i] {
                const ts::box3 part{{edges[i], 0, 0}, {edges[i + 1] - edges[i], extent.height, extent.depth}};
                const ts::stream own{dev};
                start.arrive_and_wait();
                const ts::view<const std::uint8_t> whole = round % 2 == 0 ? on_device.view() : ts::view{values, extent};
                ts::copy_async(whole.box(part), array.box(part), own);
                own.synchronize();
            });
        }
        threads.clear();
        EXPECT_TRUE(downloaded<std::uint8_t>(array) == values);
    }
}

TEST_P(copy, first_difference_finds_the_first_texel_whose_bits_differ) {
    constexpr ts::extent3 extent{301, 203, 91};
    std::vector<float> values = numbered<float>(extent);
    values[5] = NAN;
    ts::array3d<float> array{dev, extent};
    ts::copy(values, array);
    EXPECT_EQ(ts::first_difference(values, array), std::nullopt);
    ts::fill(array.box({{7, 5, 90}, {}}), -1);
    ts::fill(array.box({{300, 4, 90}, {}}), -1);
    EXPECT_EQ(ts::first_difference(array, values), (ts::index3{300, 4, 90}));
}

TEST_P(copy, explain_names_the_route_and_both_sides) {
    std::vector<std::uint8_t> head(std::size_t{181} * 217 * 181);
    ts::array3d<float> array{dev, {181, 217, 181}};
    EXPECT_EQ(ts::explain(ts::converted(head), array),
              dev.is_cuda()
                  ? "upload: threads fill pinned chunks that a kernel drains; 6.78 MiB from pageable memory to "
                    "an array on cuda:0, converting uint8 to float32 on the GPU"
                  : "host: on the library's threads; 6.78 MiB from pageable memory to pageable memory, "
                    "converting uint8 to float32 on the host");
}

TEST_P(copy, of_over_two_to_the_32_texels_is_right) {
#if defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "ThreadSanitizer would take five times the memory";
#endif
    constexpr ts::extent3 extent{2051, 2047, 1025};
    static_assert(extent.count() > std::int64_t{1} << 32);
    if (ts::device::cpu().free_memory().count() < 3 * extent.count() ||
        dev.free_memory().count() < 3 * extent.count()) {
        GTEST_SKIP() << "needs 13 GB of free memory";
    }
    // Each slice starts one byte further into the pattern.
    const auto pattern = numbered<std::uint8_t>({extent.width * extent.height + extent.depth});
    const ts::view sliding{pattern.data(), extent, {ts::bytes{1}, ts::bytes{extent.width}, ts::bytes{1}}};
    ts::array3d<std::uint8_t> array{dev, extent};
    ts::copy(sliding, array);
    ts::buffer<std::uint8_t> result{dev, extent, ts::memory_kind::host};
    if (dev.is_cuda()) {
        ts::buffer<std::uint8_t> dense{dev, extent};
        ts::copy(array, dense);
        ts::fill(array, 0);
        ts::copy(ts::converted(dense, {.offset = 0.25}), array);
    }
    ts::copy(array, result);
    for (std::int64_t z = 0; z < extent.depth; ++z) {
        ASSERT_EQ(std::memcmp(result.layer(z).data(), pattern.data() + z, extent.width * extent.height), 0) << z;
    }
}

TEST(float16, converts_as_the_compilers_own_type_does) {
    __extension__ using half = _Float16;
    for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) {
        const double value = std::bit_cast<half>(bits);
        ASSERT_EQ(static_cast<float>(ts::float16::from_bits(bits)), value);
        const double next =
            bits == 0x7bff ? 65536 : static_cast<double>(std::bit_cast<half>(static_cast<std::uint16_t>(bits + 1)));
        const double tie = -(value + next) / 2;
        for (const double probe : {value, tie, std::nextafter(tie, 0.0), std::nextafter(tie, -1e9)}) {
            ASSERT_EQ(ts::float16{probe}.bits(), std::bit_cast<std::uint16_t>(static_cast<half>(probe))) << probe;
        }
    }
}

} // namespace
