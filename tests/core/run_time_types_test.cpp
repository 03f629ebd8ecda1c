// Owners whose format is a value, and DLPack tensors as views.

#include "support/devices.hpp"

#include <dlpack/dlpack.h>

namespace {

using testing::ElementsAre;

template <class Sampler>
typename Sampler::value_type fetched(ts::device on, Sampler in, ts::point2 place) {
    using result = typename Sampler::value_type;
    ts::buffer<result> results{on, {1}};
    const auto out = results.view();
    ts::for_each(on, out.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { out[i] = in.sample(place); });
    return downloaded<result>(results).front();
}

constexpr auto flat = ts::array_shape::array2d;

ON_EACH_DEVICE(run_time_types);

TEST_P(run_time_types, a_buffer_is_a_side_of_a_copy_and_is_read_only_when_const) {
    const ts::extent3 odd{7, 5, 3};
    const std::vector<std::int16_t> values = numbered<std::int16_t>(odd);
    ts::any_buffer first{dev, {ts::scalar::int16}, odd, ts::memory_kind::pitched};
    ts::copy(values, first);
    const ts::any_buffer second = std::move(first);
    EXPECT_EQ(first.data(), nullptr); // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    EXPECT_TRUE(downloaded<std::int16_t>(second) == values);
    EXPECT_EQ(second.device(), dev);
    EXPECT_REFUSED("const", ts::copy(values, second));
    EXPECT_REFUSED("float32", downloaded<float>(second));
    EXPECT_REFUSED("channel, not 0", ts::any_buffer(dev, {ts::scalar::int16, 0}, odd));
}

TEST_P(run_time_types, a_texture_filters_and_gives_its_border) {
    ts::any_array array{dev, flat, {ts::scalar::uint8}, {2, 1}};
    ts::copy(std::vector<std::uint8_t>{0, 255}, array);
    const ts::any_texture blending{array,
                                   {.read = ts::read_mode::normalized,
                                    .filter = ts::filter::linear,
                                    .address = ts::address::border,
                                    .border = {1}}};
    const auto in = blending.sampler<std::uint8_t, flat, ts::read_mode::normalized>();
    EXPECT_NEAR(fetched(dev, in, {0.75F, 0.5F}), 0.25, 1e-4);
    EXPECT_EQ(fetched(dev, in, {-3.0F, 0.5F}), 1);
    EXPECT_EQ(blending.native_handle() != 0, dev.is_cuda());

    using pair = ts::vec<std::int16_t, 2>;
    ts::any_buffer rows{dev, ts::format_of<pair>, {3, 2}, ts::memory_kind::pitched};
    ts::fill(rows, pair{5, -6});
    const ts::any_texture plain{rows.view(), {.address = ts::address::border, .border = {-7, 300}}};
    EXPECT_EQ(fetched(dev, plain.sampler<pair, flat>(), {2.5F, 1.5F}), (pair{5, -6}));
    EXPECT_EQ(fetched(dev, plain.sampler<pair, flat>(), {3.5F, 1.5F}), (pair{-7, 300}));
}

TEST_P(run_time_types, a_texture_throws_where_a_typed_one_would_not_compile) {
    const ts::any_array wide{dev, flat, {ts::scalar::int32}, {3, 2}};
    const ts::any_buffer colors{dev, {ts::scalar::uint8, 3}, {3, 2}, ts::memory_kind::pitched};
    EXPECT_REFUSED("normalized, not int32", ts::any_texture(wide, {.read = ts::read_mode::normalized}));
    EXPECT_REFUSED("sRGB, not int32", ts::any_texture(wide, {.read = ts::read_mode::srgb}));
    EXPECT_REFUSED("int32 cannot be filtered", ts::any_texture(wide, {.filter = ts::filter::linear}));
    EXPECT_REFUSED("border is 0.5", ts::any_texture(wide, {.border = {0.5}}));
    EXPECT_REFUSED("1, 2 or 4 channels", ts::any_texture{colors.view()});
    const ts::any_texture texture{wide};
    EXPECT_REFUSED("is a 2D array of int32.*not a 2D array of float32", texture.sampler<float, flat>());
    EXPECT_REFUSED("not a 3D array", texture.sampler<std::int32_t, ts::array_shape::array3d>());
}

TEST(tensors, a_view_has_the_tensors_memory_with_its_last_index_as_x) {
    std::vector<float> values{-1, 0, 1, 2, 3, 4, 5};
    std::int64_t shape[]{2, 3};
    std::int64_t backward[]{3, -1};
    DLTensor tensor{values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, backward, 3 * sizeof(float)};
    const ts::any_view seen = ts::tensor_view(tensor);
    EXPECT_EQ(seen.data(), &values[3]);
    EXPECT_EQ(seen.extent(), (ts::extent3{3, 2}));
    EXPECT_THAT(downloaded<float>(seen), ElementsAre(2, 1, 0, 5, 4, 3));
    EXPECT_EQ(ts::tensor_device(tensor), ts::device::cpu());

    tensor.device = {kDLCUDA, 999};
    EXPECT_EQ(ts::tensor_view(tensor).space(), ts::memory_space::device);
    EXPECT_THROW(ts::tensor_device(tensor), ts::device_error);
    tensor.device = {kDLOpenCL, 0};
    EXPECT_REFUSED("neither the CPU nor CUDA", ts::tensor_device(tensor));
}

} // namespace
