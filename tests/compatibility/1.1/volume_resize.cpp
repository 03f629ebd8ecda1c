// Resizing of values, scores and labels, and the label filter.

#include <texspan/texspan.hpp>
#include <texspan/volume/resize.hpp>

#include "../1.0/check.hpp"

#include <vector>

namespace ts = texspan;
namespace vol = texspan::volume;

using floats = std::vector<float>;
using integers = std::vector<std::int32_t>;

template <class T>
ts::view<T> row(std::vector<T>& values) {
    return {values.data(), {std::ssize(values)}};
}

void values(ts::device dev, const ts::stream& stream) {
    floats ramp{0, 4};
    floats wider(4);
    vol::resize(dev, row(ramp), row(wider));
    CHECK(wider == floats{0, 1, 3, 4});
    vol::resize_adjoint(dev, row(wider), row(ramp));
    CHECK(ramp == floats{1.5F, 6.5F});

    const vol::resize_options how{.filters = {ts::filter::nearest}, .antialias = true};
    std::vector<std::byte> workspace(
        static_cast<std::size_t>(vol::resize_workspace(row(ramp), row(wider), how).count()));
    vol::resize_async(row(ramp), row(wider), how, row(workspace), stream);
    CHECK(wider == floats{1.5F, 1.5F, 6.5F, 6.5F});
    workspace.resize(static_cast<std::size_t>(vol::resize_adjoint_workspace(row(wider), row(ramp), how).count()));
    vol::resize_adjoint_async(row(wider), row(ramp), how, row(workspace), stream);
    CHECK(ramp == floats{3, 13});

    floats corners{-1, 0, 1, 0.5F};
    vol::gather(dev, row(ramp), vol::places::normalized(row(corners), true), row(wider), {.axes = 1, .smoothing = {}});
    CHECK(wider == floats{3, 8, 13, 10.5F});
}

void labels(ts::device dev, const ts::stream& stream) {
    floats scores{0.9F, 0.2F, 0.1F, 0.8F};
    const auto classes = vol::batch_view{row(scores).box({{}, {2}})}.with_channels(2, ts::bytes{2 * sizeof(float)});
    integers found(5);
    vol::resize_argmax(dev, classes, row(found));
    CHECK(found == integers{0, 0, 0, 1, 1});

    integers atlas{900, 7};
    vol::resize_labels(dev, row(atlas), row(found));
    CHECK(found == integers{900, 900, 7, 7, 7});
    vol::resize_argmax_async(classes, row(found), stream);
    CHECK(found == integers{0, 0, 0, 1, 1});
    vol::resize_labels_async(row(found), row(atlas), stream);
    CHECK(atlas == integers{0, 1});

    integers square{5, 9, 9, 2};
    const ts::view<const std::int32_t> image{square.data(), {2, 2}};
    const auto in_memory = ts::sampler_of<ts::array_shape::array2d>(image, ts::filter::label, ts::address::clamp);
    ts::array2d<std::int32_t> array{dev, image.extent()};
    ts::copy(image, array);
    const ts::texture2d<std::int32_t> texture{array};
    const auto in_texture = texture.sampler(ts::filter::label, ts::precision::exact);
    CHECK(in_memory.sample({0.9F, 0.9F}) == 9 && in_texture.sample({0.9F, 0.9F}) == 9);
    CHECK(in_memory.sample({0.6F, 0.6F}) == 5 && in_texture.sample({1.5F, 1.0F}) == 2);
}

int main() {
    const ts::stream stream{ts::device::cpu()};
    values(stream.device(), stream);
    labels(stream.device(), stream);
}
