#include <texspan/error.hpp>
#include <texspan/volume/dlpack.hpp>

#include "../1.0/check.hpp"
#include "foreign_tensor.hpp"

#include <numeric>

namespace ts = texspan;

int main() {
    float values[2 * 3 * 5 * 7];
    std::iota(std::begin(values), std::end(values), 0.0F);
    std::int64_t shape[]{2, 3, 5, 7};
    foreign_tensor tensor{values, {1, 0}, 4, {2, 32, 1}, shape, nullptr, 0};

    const ts::volume::batch_view dense = ts::volume::tensor_batch(tensor);
    CHECK(dense.items() == 2 && dense.channels() == 3 && dense.extent() == ts::extent3{7, 5});
    CHECK(dense.plane(1, 1).as<float>()[{3, 2}] == 157);

    std::int64_t channels_last[]{105, 1, 21, 3};
    tensor.strides = channels_last;
    CHECK(ts::volume::tensor_batch(tensor).plane(1, 2).as<float>()[{3, 2}] == 158);

    channels_last[0] = INT64_MAX;
    CHECK(throws<ts::usage_error>([&] { ts::volume::tensor_batch(tensor); }));
    tensor.ndim = 2;
    CHECK(throws<ts::usage_error>([&] { ts::volume::tensor_batch(tensor); }));
}
