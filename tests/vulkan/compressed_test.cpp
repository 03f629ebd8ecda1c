// The core's compressed arrays are tested here, since Vulkan is the way to Mesa's decoder.

#include "vulkan/kernels.hpp"
#include "vulkan/support.hpp"

#include <fstream>

#if TEXSPAN_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

using enum ts::array_shape;
using enum ts::block_format;
using half_texels = std::vector<ts::vec<ts::float16, 4>>;
using block8 = std::array<std::byte, 8>;

constexpr ts::extent3 decoded_extent{30, 15};
constexpr int format_count = 14;

/// Vulkan lists the formats in our order.
VkFormat native_of(ts::block_format format) {
    return static_cast<VkFormat>(VK_FORMAT_BC1_RGBA_UNORM_BLOCK + static_cast<int>(format));
}

/// 8 x 4 blocks of noise, among which each mode of BC6H or BC7 occurs.
bytes blocks_of(ts::block_format format) {
    const std::size_t size = format <= bc1_srgb || format == bc4 || format == bc4_signed ? 8 : 16;
    bytes blocks = noise(static_cast<std::int64_t>(32 * size), static_cast<std::uint32_t>(format));
    for (std::size_t i = 0; i < 32; ++i) {
        std::uint8_t& first = blocks[i * size];
        first = format >= bc7 ? (first | 1) << i % 8 : format >= bc6h ? (first & ~31) | i : first;
    }
    return blocks;
}

/// All formats in a row, as Mesa decodes blocks_of().
half_texels recording() {
    half_texels texels(format_count * decoded_extent.count());
    std::ifstream file{TEXSPAN_DECODED, std::ios::binary};
    EXPECT_TRUE(file.read(reinterpret_cast<char*>(texels.data()), std::ssize(texels) * 8)) << TEXSPAN_DECODED;
    return texels;
}

/// For BC1 to BC5: how far apart a block's endpoints are in one channel; 0 if that is not interpolated.
float endpoint_distance(ts::block_format format, const std::uint8_t* block, int channel) {
    if (format <= bc3_srgb && channel < 3) {
        const std::uint8_t* colors = block + (format <= bc1_srgb ? 0 : 8);
        const int most = channel == 1 ? 63 : 31;
        const auto end = [&](int at) {
            return (colors[at] | colors[at + 1] << 8) >> std::array{11, 5, 0}[channel] & most;
        };
        return static_cast<float>(std::abs(end(0) - end(2))) / static_cast<float>(most);
    }
    if (format < bc3 || (format >= bc4 && channel >= (format >= bc5 ? 2 : 1))) {
        return 0;
    }
    const std::uint8_t* ends = block + (channel == 1 ? 8 : 0);
    if (format == bc4_signed || format == bc5_signed) {
        return static_cast<float>(std::abs(static_cast<std::int8_t>(ends[0]) - static_cast<std::int8_t>(ends[1]))) /
               127;
    }
    return static_cast<float>(std::abs(ends[0] - ends[1])) / 255;
}

/// BC6H and BC7 are defined to the bit. Direct3D 11 lets the others be off by 3% of the distance between a block's
/// endpoints, and BC1 to BC3 by 1/255 more. Mesa adds a step of its 8 bits, and the recording its own rounding.
float tolerance_of(ts::block_format format, const std::uint8_t* block, int channel) {
    constexpr float recorded = 1.F / 4096;
    switch (format) {
    case bc6h:
    case bc6h_signed: return 0;
    case bc7: return recorded;
    case bc7_srgb: return 0.5F / 255 + recorded;
    default:
        const float steps = format == bc4 || format == bc5 ? 1.F / 255 : 1.F / 127;
        return 0.03F * endpoint_distance(format, block, channel) + steps + recorded;
    }
}

/// The tolerances apply before sRGB is turned into linear light.
float as_stored(float value, ts::block_format format, int channel) {
    if (channel == 3 || (format != bc1_srgb && format != bc2_srgb && format != bc3_srgb && format != bc7_srgb)) {
        return value;
    }
    return value <= 0.0031308F ? 12.92F * value : 1.055F * std::pow(value, 1 / 2.4F) - 0.055F;
}

void expect_as_recorded(const std::vector<rgba>& texels, ts::block_format format) {
    const half_texels recorded = recording();
    const bytes blocks = blocks_of(format);
    for (std::int64_t i = 0; i < decoded_extent.count(); ++i) {
        const std::int64_t block = i / decoded_extent.width / 4 * 8 + i % decoded_extent.width / 4;
        for (int c = 0; c < 4; ++c) {
            const float expected = recorded[static_cast<int>(format) * decoded_extent.count() + i][c];
            ASSERT_NEAR(as_stored(texels.at(i)[c], format, c), as_stored(expected, format, c),
                        tolerance_of(format, &blocks[block * blocks.size() / 32], c))
                << "block_format " << static_cast<int>(format) << ", texel " << i << ", channel " << c;
        }
    }
}

TEST_F(with_vulkan, the_recording_is_what_mesa_decodes) {
    if (!std::string_view{about.deviceName}.starts_with("llvmpipe")) {
        GTEST_SKIP() << "needs Mesa's lavapipe";
    }
    const VkBufferImageCopy all = level_of(array2d, decoded_extent);
    const plain_object floats = plain_image(image_info(VK_FORMAT_R32G32B32A32_SFLOAT, 30, 15), memory_use::local);
    std::vector<rgba> texels(decoded_extent.count());
    half_texels halves(texels.size());
    // To renew the recording, copy this file over it.
    std::ofstream fresh{testing::TempDir() + "decoded_by_mesa.bin", std::ios::binary};
    for (auto format = bc1; format <= bc7_srgb; format = static_cast<ts::block_format>(static_cast<int>(format) + 1)) {
        const plain_object blocks = plain_image(image_info(native_of(format), 30, 15), memory_use::local);
        upload(blocks_of(format), blocks.image, all);
        renderer->submit(renderer->record([&](VkCommandBuffer commands) {
            const VkImageBlit whole{all.imageSubresource, {{}, {30, 15, 1}}, all.imageSubresource, {{}, {30, 15, 1}}};
            vkCmdBlitImage(commands, blocks.image, VK_IMAGE_LAYOUT_GENERAL, floats.image, VK_IMAGE_LAYOUT_GENERAL, 1,
                           &whole, VK_FILTER_NEAREST);
        }));
        ts::copy(ts::any_view{download(texels.size() * sizeof(rgba), floats.image, all).data(), ts::format_of<rgba>,
                              decoded_extent},
                 texels);
        ts::copy(ts::converted(texels), halves);
        fresh.write(reinterpret_cast<const char*>(halves.data()), std::ssize(halves) * 8);
        expect_as_recorded(texels, format);
    }
}

TEST_F(on_gpu, compressed_texels_are_those_that_mesa_decodes) {
    for (int number = 0; number < format_count; ++number) {
        const auto format = static_cast<ts::block_format>(number);
        ts::compressed_array array{dev, array2d, format, decoded_extent};
        const bytes blocks = blocks_of(format);
        ts::copy(ts::any_view{blocks.data(), {ts::scalar::opaque, static_cast<int>(blocks.size() / 32)}, {8, 4}},
                 array.blocks());
        for (const std::vector<rgba>& texels : fetch_all(ts::texture2d<rgba>{array, {.filter = ts::filter::linear}})) {
            expect_as_recorded(texels, format);
        }
        expect_as_recorded(
            sample_centers(ts::texture2d<rgba>{array, {.coordinates = ts::coordinates::normalized}}, decoded_extent, 0),
            format);
    }
}

TEST_F(with_shared_memory, a_texture_reads_vulkans_compressed_images) {
    for (int number = 0; number < format_count; ++number) {
        const auto format = static_cast<ts::block_format>(number);
        const ts::vulkan::image image{*shared,
                                      {array2d, native_of(format), decoded_extent, VK_IMAGE_USAGE_SAMPLED_BIT}};
        const ts::texture2d<rgba> texture{image.compressed()};
        upload(blocks_of(format), image.native_handle(), level_of(array2d, decoded_extent));
        const ts::vulkan::mapping mapped{image};
        expect_as_recorded(fetch_all(texture)[0], format);
    }
}

/// A BC4 block whose indices are all 0 has its first byte as every texel.
template <ts::array_shape Shape>
void expect_levels_in_place(ts::device dev, ts::extent3 extent) {
    ts::compressed_array array{dev, Shape, bc4, extent, 0};
    const auto gray = [](ts::index3 block, int level) {
        return (block.x + 11 * block.y + 67 * block.z + 101 * std::int64_t{level}) % 256;
    };
    for (int level = 0; level < array.levels(); ++level) {
        ts::buffer<block8> blocks{ts::device::cpu(), array.blocks(level).extent()};
        ts::for_each(ts::device::cpu(), blocks.extent(),
                     [&](ts::index3 i) { blocks.view()[i] = {static_cast<std::byte>(gray(i, level))}; });
        ts::copy(blocks, array.blocks(level));
    }
    const ts::basic_texture<rgba, Shape> texture{array, {.coordinates = ts::coordinates::normalized}};
    EXPECT_EQ(texture.extent(), extent);
    for (int level = 0; level < array.levels(); ++level) {
        ts::extent3 size = array.extent(level);
        size.depth = Shape == cubemap ? 1 : size.depth;
        const std::vector<rgba> texels = sample_centers(texture, size, level);
        for (std::int64_t i = 0; i < size.count(); ++i) {
            const ts::index3 block{i % size.width / 4, i / size.width % size.height / 4,
                                   Shape == cubemap ? 4 : i / size.width / size.height};
            ASSERT_EQ(std::lround(texels[i].x * 255), gray(block, level)) << "texel " << i << " of level " << level;
        }
    }
}

TEST_F(on_gpu, compressed_levels_of_odd_sizes_are_sampled_where_they_were_put) {
    expect_levels_in_place<array2d>(dev, {37, 23});
    expect_levels_in_place<layered2d>(dev, {23, 37, 3});
    expect_levels_in_place<array3d>(dev, {37, 23, 5});
    expect_levels_in_place<cubemap>(dev, {21, 21, 6});
}

ON_EACH_DEVICE(compressed_arrays);

TEST_P(compressed_arrays, are_copied_in_whole_blocks) {
    using block = std::array<std::byte, 16>;
    ts::compressed_array bricks{dev, ts::array_shape::array2d, ts::block_format::bc7_srgb, {1030, 515}, /*levels=*/0};
    std::vector<block> blocks(258 * std::size_t{129}); // as in a DDS or KTX file
    ts::copy(blocks, bricks.blocks(/*level=*/0));

    std::memcpy(blocks.data(), noise(std::ssize(blocks) * 16, 1).data(), blocks.size() * 16);
    ts::buffer<block> on_device{dev, {258, 129}};
    ts::copy(blocks, on_device);
    ts::copy(on_device.view().flipped(ts::axis::y), bricks.blocks());
    ts::copy(bricks.blocks(), on_device);
    EXPECT_EQ(ts::first_difference(on_device, ts::view{blocks.data(), {258, 129}}.flipped(ts::axis::y)), std::nullopt);

    EXPECT_EQ(std::tuple(bricks.levels(), bricks.extent(3), bricks.blocks(2).extent(), bricks.blocks(10).extent()),
              std::tuple(11, ts::extent3{128, 64}, ts::extent3{65, 32}, ts::extent3{1, 1}));
    const ts::view expected{blocks.data(), {65, 32}};
    ts::copy(expected, bricks.blocks(2));
    ts::fill(bricks.blocks(2).box({{62, 29}, {3, 3}}), block{std::byte{7}});
    ts::copy(bricks.blocks().box({{5, 3}, {7, 2}}), bricks.blocks(2).box({{1, 9}, {7, 2}}));
    ts::fill(expected.box({{62, 29}, {3, 3}}), block{std::byte{7}});
    ts::copy(on_device.view().box({{5, 3}, {7, 2}}), expected.box({{1, 9}, {7, 2}}));
    EXPECT_EQ(ts::first_difference(bricks.blocks(2), expected), std::nullopt);
}

TEST_P(compressed_arrays, refuse_what_would_need_an_encoder_or_a_decoder) {
    ts::compressed_array array{dev, array2d, bc1, {37, 23}};
    std::vector<ts::vec<std::uint8_t, 4>> pixels(array.extent().count());
    EXPECT_REFUSED("10 x 6 x 1 blocks of block_format::bc1.*neither encodes nor decodes.*byte, 8",
                   ts::copy(ts::converted(pixels), array.blocks()));
    EXPECT_REFUSED("neither encodes nor decodes", ts::copy(array.blocks(), pixels));
    EXPECT_REFUSED("whole blocks", ts::copy(std::vector<block8>(std::size_t{9} * 5), array.blocks()));
    EXPECT_REFUSED("bc4 and the destination block_format::bc1",
                   ts::copy(ts::compressed_array{dev, array2d, bc4, {37, 23}}.blocks(), array.blocks()));
    EXPECT_REFUSED("1D array cannot hold blocks", ts::compressed_array(dev, array1d, bc1, {37}));
    EXPECT_REFUSED("side x side x 6 texels, not 5 x 6 x 6", ts::compressed_array(dev, cubemap, bc1, {5, 6, 6}));
    EXPECT_REFUSED("is a 2D array, and the texture reads a 3D array", ts::texture3d<float>{array});
    EXPECT_THAT(message_of([&] { ts::texture2d<rgba>{array}; }),
                testing::ContainsRegex(dev.is_cuda() ? "^$" : "bc1 is sampled on a GPU only"));
}

#if TEXSPAN_WITH_CUDA
TEST_F(on_gpu, a_compressed_array_of_cudas_can_be_wrapped) {
    ts::compressed_array own{dev, layered2d, bc6h_signed, {37, 23, 3}, 0};
    const ts::compressed_array wrapped{own.native_handle()};
    EXPECT_EQ(std::tuple(wrapped.shape(), wrapped.format(), wrapped.extent(1), wrapped.levels()),
              std::tuple(layered2d, bc6h_signed, ts::extent3{18, 11, 3}, 6));
    cudaArray_t level = nullptr;
    ASSERT_EQ(cudaGetMipmappedArrayLevel(&level, own.native_handle(), 2), cudaSuccess);
    EXPECT_EQ(ts::compressed_array{level}.blocks().extent(), (ts::extent3{3, 2, 3}));
    EXPECT_REFUSED("not compressed", ts::compressed_array{ts::array2d<float>{dev, {5, 3}}.native_handle()});
}
#endif

} // namespace
