// The program of docs/tutorial.md: from a host array to a sampled texture.

#include <cmath>
#include <cstdio>
#include <vector>

// clang-format off
#include <texspan/texspan.hpp>
namespace ts = texspan;
// clang-format on

int main() {
    const ts::extent3 extent{.width = 7, .height = 5, .depth = 3};
    std::vector<float> voxels(extent.count());
    const ts::view host{voxels, extent};
    ts::for_each(ts::device::cpu(), extent, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        host[i] = static_cast<float>(i.x + 10 * i.y + 100 * i.z); // as voxels[z][y][x] would be
    });

    const ts::device dev = ts::kernel_device();
    ts::array3d<float> volume{dev, extent};
    ts::copy(host, volume);

    try {
        ts::copy(ts::view{voxels, {.width = 3, .height = 5, .depth = 7}}, volume);
        return 1;
    } catch (const ts::usage_error& refusal) {
        std::puts(refusal.what());
    }

    const ts::texture3d<float> field{volume, {.filter = ts::filter::linear, .address = ts::address::clamp}};

    const std::vector<ts::point3> points{ts::center({2, 1, 1}), {3.0F, 1.5F, 1.5F}, {-9.0F, 1.5F, 1.5F}};
    ts::buffer<ts::point3> where{dev, {.width = 3}};
    ts::buffer<float> found{dev, where.extent()};
    ts::copy(points, where);

    const auto in = field.sampler();
    const auto at = where.view();
    const auto out = found.view();
    ts::for_each(dev, at.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { out[i] = in.sample(at[i]); });

    std::vector<float> values(3);
    ts::copy(found, values);
    std::printf("%s: %g %g %g\n", dev.name().c_str(), values[0], values[1], values[2]); // 112 112.5 110
    if (values != std::vector{112.0F, 112.5F, 110.0F}) {
        return 1;
    }

    const auto exact = field.sampler(ts::filter::linear, ts::precision::exact);
    ts::for_each(dev, {.width = 1}, [=] TEXSPAN_HOST_DEVICE(ts::index3) {
        out[{0}] = in.sample({0.6F, 0.5F, 0.5F});    // 26/256
        out[{1}] = exact.sample({0.6F, 0.5F, 0.5F}); // 0.1
    });

    ts::copy(found, values);
    return values[0] == 26.0F / 256 && std::abs(values[1] - 0.1F) < 1e-6F ? 0 : 1;
}
