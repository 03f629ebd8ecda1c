// The README's example: a volume goes into a 3D texture, a kernel doubles it, and it comes back.

#include <texspan/texspan.hpp>

#include <cstdio>
#include <numeric>
#include <vector>

namespace ts = texspan;

std::vector<float> load() {
    std::vector<float> values(std::size_t{51} * 3 * 3);
    std::iota(values.begin(), values.end(), 0.0F);
    return values;
}

int main() {
    // clang-format off
    ts::device dev = ts::kernel_device();
    std::vector<float> voxels = load();
    ts::view host{voxels,
        {.width = 51, .height = 3, .depth = 3}};

    ts::array3d<float> volume{dev, host.extent()};
    ts::copy(host, volume);
    ts::texture3d<float> field{volume,
        {.filter = ts::filter::linear}};

    ts::buffer<float> doubled{dev, host.extent()};
    auto in = field.sampler();
    auto out = doubled.view();
    ts::for_each(dev, host.extent(),
        [=] TEXSPAN_HOST_DEVICE (ts::index3 i) {
            out[i] = 2 * in.sample(ts::center(i));
        });
    ts::copy(doubled, host);
    // clang-format on

    std::size_t wrong = 0;
    for (std::size_t i = 0; i < voxels.size(); ++i) {
        wrong += voxels[i] == 2.0F * static_cast<float>(i) ? 0 : 1;
    }
    std::printf("%s doubled %zu voxels, %zu wrongly\n", dev.name().c_str(), voxels.size(), wrong);
    return wrong == 0 ? 0 : 1;
}
