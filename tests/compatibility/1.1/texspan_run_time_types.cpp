#include <texspan/any_buffer.hpp>
#include <texspan/any_texture.hpp>
#include <texspan/copy.hpp>
#include <texspan/dlpack.hpp>

#include "../1.0/check.hpp"
#include "foreign_tensor.hpp"

namespace ts = texspan;

int main() {
    std::uint8_t values[]{0, 255};
    std::int64_t shape[]{1, 1, 2};
    const foreign_tensor tensor{values, {1, 0}, 3, {1, 8, 1}, shape, nullptr, 0};

    const ts::any_view voxels = ts::tensor_view(tensor);
    ts::any_array array{ts::tensor_device(tensor), ts::array_shape::array3d, voxels.format(), voxels.extent()};
    ts::copy(voxels, array);
    const ts::any_texture texture{array, {.read = ts::read_mode::normalized, .filter = ts::filter::linear}};

    const auto in = texture.sampler<std::uint8_t, ts::array_shape::array3d, ts::read_mode::normalized>();
    CHECK(in.sample({1.5F, 0.5F, 0.5F}) == 1);
    CHECK(texture.shape() == array.shape() && texture.format() == array.format() && texture.native_handle() == 0);

    ts::any_buffer rows{array.device(), voxels.format(), voxels.extent(), ts::memory_kind::pitched};
    ts::copy(array, rows);
    CHECK(static_cast<const std::uint8_t*>(rows.data())[1] == 255);
    const ts::any_texture_options how{
        .address = ts::address::border, .coordinates = ts::coordinates::normalized, .border = {7}};
    const ts::any_texture image{rows.view(), how};
    CHECK(image.sampler<std::uint8_t, ts::array_shape::array2d>().sample({2.0F, 0.5F}) == 7);
}
