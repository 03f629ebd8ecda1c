#include <texspan/compressed_array.hpp>
#include <texspan/texspan.hpp>

#include "../1.0/check.hpp"

namespace ts = texspan;

int main() {
    using enum ts::block_format;
    const ts::device dev = ts::device::cpu();
    for (const ts::block_format format :
         {bc2, bc2_srgb, bc3, bc3_srgb, bc5, bc5_signed, bc6h, bc6h_signed, bc7, bc7_srgb}) {
        ts::compressed_array array{dev, ts::array_shape::array2d, format, {9, 5}, 0};
        const std::vector<std::array<std::byte, 16>> blocks(6, {std::byte{3}});
        ts::copy(blocks, array.blocks());
        CHECK(!ts::first_difference(array.blocks(0), blocks));
        CHECK(array.format() == format && array.levels() == 4 && array.extent(1) == ts::extent3{4, 2});
    }
    for (const ts::block_format format : {bc1, bc1_srgb, bc4, bc4_signed}) {
        ts::compressed_array array{dev, ts::array_shape::array2d, format, {9, 5}};
        array.tie_to(ts::stream{dev});
        ts::fill(array.blocks(), std::array<std::byte, 8>{});
        CHECK(array.device() == dev && array.shape() == ts::array_shape::array2d && array.native_handle() == nullptr);
        CHECK(throws<ts::usage_error>([&] { ts::texture2d<ts::vec<float, 4>>{array}; }));
    }
}
