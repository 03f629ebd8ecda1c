#include "core/fake_gpu.hpp"
#include "core/random_side.hpp"

#include <set>

namespace {

ON_EACH_DEVICE(refused);

constexpr ts::extent3 odd{51, 5, 3};

TEST_P(refused, copies_give_the_numbers_and_the_fix_and_write_nothing) {
    ts::array3d<float> array{dev, odd};
    ts::fill(array, 1);
    std::vector<float> values(odd.count());
    EXPECT_REFUSED("source is 3 x 5 x 51 texels and the destination 51 x 5 x 3.*reversed",
                   ts::copy(ts::view{values, {3, 5, 51}}, array));
    EXPECT_REFUSED("51 x 5 x 1 texels and the destination 51 x 5 x 3.*layer",
                   ts::copy(ts::view{values, odd}.layer(0), array));
    EXPECT_REFUSED("looks like bytes", ts::copy(ts::view{values.data(), {12, 5, 3}}, array.box({{}, {3, 5, 3}})));
    EXPECT_REFUSED("holds 51 texels and the destination 765.*Resize", ts::copy(std::vector<float>(51), array));
    EXPECT_REFUSED("2 x 2 x 2 texels at .50, 0, 0. reach outside the 51 x 5 x 3.*0 to 51",
                   ts::fill(array.box({{50, 0, 0}, {2, 2, 2}}), 2));
    EXPECT_REFUSED("reach outside", array.box({{0, -1, 0}, {}}));
    EXPECT_REFUSED("overlap: 3 x 2 x 1 texels, starting at .0, 0, 0. and .2, 1, 0..*buffer",
                   ts::copy(array.box({{}, {3, 2, 1}}), array.box({{2, 1, 0}, {3, 2, 1}})));
    const ts::any_view integers{values.data(), {ts::scalar::int32, 1}, odd};
    EXPECT_REFUSED("holds int32 and the destination float32.*converted", ts::copy(integers, array));
    EXPECT_REFUSED("host memory.*memory_space::host",
                   ts::copy(ts::view{values.data(), odd, ts::memory_space::device}, array));
    EXPECT_REFUSED("null pointer", ts::copy(ts::view<float>{nullptr, odd}, array));
    EXPECT_REFUSED("must be finite", ts::copy(ts::converted(values, {.scale = NAN}), array));
    EXPECT_REFUSED("only three channels become four",
                   ts::copy(ts::converted(std::vector<ts::vec<float, 2>>(odd.count())), array));
    const std::vector<std::vector<float>> ragged{{1, 2}, {3}};
    EXPECT_REFUSED("row 1 has 1 texels and row 0 has 2", ts::copy(ragged, array.box({{}, {2, 2}})));
    EXPECT_THAT(downloaded<float>(array), testing::Each(1));

    EXPECT_REFUSED("overlap each other.*strides of 4, 51 and",
                   ts::copy(array, ts::view{values.data(), odd, {ts::bytes{4}, ts::bytes{51}, ts::bytes{1020}}}));
    EXPECT_REFUSED("const memory", ts::copy(array, ts::any_view{ts::view{std::as_const(values), odd}}));
    EXPECT_REFUSED("value is float64 and the destination holds int32", ts::fill(integers, 1.0));
    EXPECT_THAT(values, testing::Each(0));
}

TEST_P(refused, a_fill_value_outside_the_range_of_the_texels_writes_nothing) {
    ts::buffer<std::uint8_t> narrow{dev, odd};
    ts::fill(narrow, -1);
    EXPECT_REFUSED("is 300, which is outside the range of uint8", ts::fill(narrow, 300));
    EXPECT_REFUSED("is -2, which is outside", ts::fill_async(narrow, -2, ts::stream{dev}));
    EXPECT_THAT(downloaded<std::uint8_t>(narrow), testing::Each(255));

    ts::buffer<std::int64_t> wide{dev, odd};
    ts::fill(wide, 0xffff'ffff'ffff'fffeU);
    EXPECT_THAT(downloaded<std::int64_t>(wide), testing::Each(-2));
    ts::fill(wide, std::int8_t{-128});
    EXPECT_THAT(downloaded<std::int64_t>(wide), testing::Each(-128));

    ts::buffer<float> real{dev, odd};
    EXPECT_REFUSED("outside the range of float32", ts::fill(real, 1e39));
    ts::fill(real, 0.1);
    ts::fill(real, -HUGE_VAL);
    EXPECT_THAT(downloaded<float>(real), testing::Each(-INFINITY));
}

TEST_P(refused, arrays_name_the_rule_that_they_break) {
    EXPECT_REFUSED("16385 x 3 x 2 texels.*16384 x 16384 x 16384.*Split", ts::array3d<float>(dev, {16385, 3, 2}));
    EXPECT_REFUSED("0 x 0 x 1.*at least 1", ts::array2d<float>(dev, {0, 0}));
    EXPECT_REFUSED("5 x 3 x 0.*at least 1", ts::array2d<float>(dev, {5, 3, 0}));
    EXPECT_REFUSED("width x height x 1 texels, not 5 x 3 x 2", ts::array2d<float>(dev, {5, 3, 2}));
    EXPECT_REFUSED("width x 1 x layers", ts::layered_array1d<float>(dev, {5, 3}));
    EXPECT_REFUSED("side x side x 6", ts::cubemap_array<float>(dev, {5, 3, 6}));
    EXPECT_REFUSED("3 x float32.*pads", ts::any_array(dev, ts::array_shape::array2d, {ts::scalar::float32, 3}, {5, 3}));
    EXPECT_REFUSED("1 to 3 levels, not 4", ts::mipmapped<ts::array2d<float>>(dev, {5, 3}, 4));
    EXPECT_REFUSED("negative side", ts::buffer<float>(dev, {5, -3}));
    EXPECT_REFUSED("2.63 bytes", ts::buffer<float>(dev, {1 << 30, 1 << 30, 1 << 30}));

    ts::any_array untyped{dev, ts::array_shape::array2d, ts::format_of<std::uint16_t>, {5, 3}};
    // NOLINTBEGIN(bugprone-use-after-move): a refused move leaves its source, and an accepted one is the subject
    EXPECT_REFUSED("a 2D array of 5 x 3 x 1 texels, not a 3D array", ts::array3d<std::uint16_t>{std::move(untyped)});
    EXPECT_REFUSED("uint16, not 4 x uint16", ts::array2d<ts::vec<std::uint16_t, 4>>{std::move(untyped)});
    const ts::array2d<std::uint16_t> typed{std::move(untyped)};
    EXPECT_REFUSED("moved from", untyped.extent());
    // NOLINTEND(bugprone-use-after-move)
}

TEST_P(refused, textures_name_the_rule_that_they_break) {
    const ts::array2d<float> array{dev, {5, 3}};
    const ts::texture2d<float> wrapping{array, {.address = ts::address::wrap}};
    EXPECT_REFUSED("would clamp.*precision::hardware", wrapping.sampler());
    EXPECT_REFUSED("no cubic filter", ts::texture2d<float>(array, {.filter = ts::filter_mode::cubic}));
    const ts::array2d<int> integers{dev, {5, 3}};
    EXPECT_REFUSED("int32 cannot be filtered", ts::texture2d<int>(integers, {.filter = ts::filter_mode::linear}));
    const ts::mipmapped<ts::array2d<float>> levels{dev, {5, 3}};
    EXPECT_REFUSED("normalized coordinates", ts::texture2d<float>(levels, {}));

    const ts::buffer<float> dense{dev, {100, 3}};
    EXPECT_REFUSED("rows 400.*such as 416.*memory_kind::pitched", ts::texture2d<float>{dense});
    EXPECT_REFUSED("64 bytes past a multiple of 512", ts::linear_memory_texture<float>{dense.box({{16, 0, 0}, {9}})});
    EXPECT_REFUSED("must be dense", ts::linear_memory_texture<float>{dense.box({{}, {9, 2}})});
    const ts::buffer<float> far_apart{dev, {1 << 19, 2}};
    EXPECT_REFUSED("2097152 bytes apart", ts::texture2d<float>{far_apart.view().box({{}, {7, 2}})});
    const ts::buffer<std::uint8_t> long_line{dev, {dev.limits().linear_memory_texture.width + 1}};
    EXPECT_REFUSED("pass this device's limit", ts::linear_memory_texture<std::uint8_t>{long_line});
}

TEST_P(refused, allocations_throw_out_of_memory_and_the_next_copy_works) {
    for (const ts::memory_kind kind : {ts::memory_kind::device, ts::memory_kind::pinned}) {
        EXPECT_THAT(message_of<ts::out_of_memory>([&] { ts::buffer<float>(dev, {1 << 20, 1 << 20}, kind); }),
                    testing::ContainsRegex("4 TiB.*free"));
    }
    EXPECT_THROW((ts::array3d<float>{dev, {16384, 16384, 16384}}), ts::out_of_memory);
    const auto values = numbered<float>({151, 55, 33});
    ts::array3d<float> array{dev, {151, 55, 33}};
    ts::copy(values, array);
    EXPECT_EQ(downloaded<float>(array), values);
}

TEST(refused_view, gives_both_sizes) {
    std::vector<float> values(50);
    EXPECT_REFUSED("holds 50 elements, and 51 x 3 x 3.* are 459", ts::view(values, {51, 3, 3}));
}

TEST(refused_stream, of_another_device_names_both) {
    ts::buffer<float> memory{fake_gpu::device(0), odd};
    EXPECT_REFUSED("stream is cuda:101's, and the texels are on cuda:100",
                   ts::fill_async(memory, 1, ts::stream{fake_gpu::device(1)}));
    EXPECT_REFUSED("stream is cpu's", ts::fill_async(memory, 1, ts::stream{ts::device::cpu()}));
    std::vector<float> values(odd.count());
    EXPECT_REFUSED("described as host memory, but it is device",
                   ts::copy(ts::view{memory.data(), odd, ts::memory_space::host}, values));
}

TEST(refused_kernel, in_a_host_only_file_asks_for_nvcc) {
    EXPECT_EQ(ts::kernel_device(), ts::device::cpu());
    EXPECT_REFUSED("compile this file with nvcc", ts::for_each(fake_gpu::device(0), odd, [](ts::index3) {}));
}

TEST(overlap, is_refused_exactly_when_a_byte_is_shared) {
    random_bits random{7};
    std::vector<std::uint16_t> memory(4000);
    int overlapping = 0;
    constexpr int trials = 3000;
    for (int trial = 0; trial < trials; ++trial) {
        const ts::extent3 extent{between(random, 1, 5), between(random, 1, 4), between(random, 1, 3)};
        std::set<const std::uint16_t*> touched;
        const auto draw = [&] {
            const std::int64_t x = between(random, 1, 4);
            const std::int64_t y = x * extent.width + between(random, 0, 9);
            const std::int64_t z = y * extent.height + between(random, 0, 30);
            const ts::view view{
                memory.data() + between(random, 0, 40), extent, {ts::bytes{2 * x}, ts::bytes{2 * y}, ts::bytes{2 * z}}};
            for (std::int64_t n = 0; n < extent.count(); ++n) {
                touched.insert(
                    &view[{n % extent.width, n / extent.width % extent.height, n / extent.width / extent.height}]);
            }
            return one_in(random, 2) ? view : view.flipped(ts::axis::y);
        };
        const auto from = draw();
        const auto to = draw();
        const bool shared = std::ssize(touched) < 2 * extent.count();
        overlapping += shared ? 1 : 0;
        ASSERT_EQ(!message_of([&] { ts::copy(from, to); }).empty(), shared) << trial;
    }
    EXPECT_GT(overlapping, trials / 5);
    EXPECT_LT(overlapping, trials * 4 / 5);

    std::uint16_t* rows[]{memory.data() + 20, memory.data() + 4};
    EXPECT_REFUSED("overlap", ts::copy(ts::view{memory.data() + 8, {5, 2}}, ts::rows{rows, {5, 2}}));
    EXPECT_NO_THROW(ts::copy(ts::view{memory.data() + 9, {5, 2}}, ts::rows{rows, {5, 2}}));
    EXPECT_REFUSED("rows of 17 texels overlap", ts::fill(ts::rows{rows, {17, 2}}, 0));
}

} // namespace
