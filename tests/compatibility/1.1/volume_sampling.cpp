// The stateless calls, on a ramp whose samples and slopes are known.

#include <texspan/buffer.hpp>
#include <texspan/copy.hpp>
#include <texspan/volume/batch.hpp>
#include <texspan/volume/resampler.hpp>
#include <texspan/volume/sampling.hpp>

#include "../1.0/check.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace ts = texspan;
namespace vol = texspan::volume;

using floats = std::vector<float>;

ts::view<float> row(floats& values) {
    return {values.data(), {std::ssize(values)}};
}

void forward_and_backward() {
    const ts::device dev = ts::device::cpu();
    floats ramp{0, 10, 20, 30};
    floats points{0.5F, 2.25F};
    floats samples(2);
    const vol::sampling_options how{.filter = ts::filter::linear, .address = ts::address::clamp, .axes = 1};
    const vol::places at = vol::places::points(row(points));

    vol::gather(dev, row(ramp), at, row(samples), how);
    CHECK(samples == floats{5, 22.5F});

    floats weights{2, 4};
    floats voxels(4);
    vol::scatter(dev, row(weights), at, row(voxels), how);
    CHECK(voxels == floats{1, 1, 3, 1});

    floats slopes(2);
    vol::gradient(dev, row(ramp), at, row(weights), row(slopes), how);
    CHECK(slopes == floats{20, 40});

    vol::gather(dev, row(ramp), at.along(row(weights)), row(samples), how);
    CHECK(samples == floats{20, 40});
    vol::gather(dev, row(ramp), vol::places::displacements(row(points)), row(samples), how);
    CHECK(samples == floats{5, 30});
    floats matrix{2, 0.5F};
    vol::gather(dev, row(ramp), vol::places::matrices(row(matrix)), row(samples), how);
    CHECK(samples == floats{5, 25});
    vol::gather(dev, row(ramp), vol::affine{}, row(samples), {.fill = 7, .axes = 1, .prefilter = false});
    CHECK(samples == floats{0, 10});

    const ts::stream in{dev};
    const ts::bytes needed = std::max({vol::gather_workspace(row(ramp), row(samples), how),
                                       vol::scatter_workspace(row(weights), row(voxels), how),
                                       vol::gradient_workspace(row(ramp), at, row(weights), how)});
    ts::buffer<std::byte> workspace{dev, {needed.count()}};
    vol::gather_async(row(ramp), at, row(samples), how, workspace.view(), in);
    vol::scatter_async(row(samples), at, row(voxels), how, workspace.view(), in);
    vol::gradient_async(row(ramp), at, row(samples), row(slopes), how, workspace.view(), in);
    in.synchronize();
    CHECK(voxels == floats{2.5F, 2.5F, 16.875F, 5.625F} && slopes == floats{50, 225});
}

/// Between mirrored ends, the cubic B-spline of the coefficients a and b has the value (2 a + b) / 3 at a.
void prefilters() {
    const ts::device dev = ts::device::cpu();
    floats values{1, 0};
    floats result(2);
    const vol::sampling_options how{.filter = ts::filter::cubic, .address = ts::address::center_mirror, .axes = 1};
    const auto is_right = [&] {
        const bool right = std::abs(result[0] - 2) < 1e-5 && std::abs(result[1] + 1) < 1e-5;
        ts::fill(result, 0);
        return right;
    };
    vol::prefilter(dev, row(values), row(result), how);
    CHECK(is_right());
    vol::prefilter_adjoint(dev, row(values), row(result), how);
    CHECK(is_right());

    const ts::stream in{dev};
    ts::buffer<std::byte> workspace{dev, {vol::prefilter_workspace(row(values), row(result), how).count()}};
    vol::prefilter_async(row(values), row(result), how, workspace.view(), in);
    in.synchronize();
    CHECK(is_right());
    vol::prefilter_adjoint_async(row(values), row(result), how, workspace.view(), in);
    in.synchronize();
    CHECK(is_right());
}

void batches() {
    floats values{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const vol::batch_view batch =
        vol::batch_view{row(values).box({{}, {2}})}.with_channels(3, ts::bytes{8}).with_items(2, ts::bytes{24});
    CHECK(batch.type() == ts::scalar::float32 && !batch.empty() && vol::batch_view{}.empty());
    CHECK(batch.channel_stride() == ts::bytes{8} && batch.item_stride() == ts::bytes{24});
    CHECK(batch.plane(1, 2).as<float>()[{1}] == 11);
}

void resampler_in_a_stream() {
    const ts::stream in{ts::device::cpu()};
    floats first{0, 10};
    floats second{20, 40};
    const vol::vector3 point{0.5, 0, 0};
    floats sample(1);
    vol::resampler plan{in, row(first)};
    plan.load_async(row(second), in);
    plan.sample_async({&point, {1}}, row(sample), in);
    in.synchronize();
    CHECK(sample[0] == 30);
}

int main() {
    forward_and_backward();
    prefilters();
    batches();
    resampler_in_a_stream();
}
