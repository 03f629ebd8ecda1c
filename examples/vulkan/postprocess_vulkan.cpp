// Post-processes a volume in a kernel, straight into a 3D image of Vulkan's, and reads that through a shader.

#include "volume_reader.hpp"

#include <cstdio>
#include <numeric>

namespace ts = texspan;
using rgba = ts::vec<float, 4>;

/// Stores each voxel's gradient beside its value, as a volume renderer wants them for shading.
void postprocess(const ts::buffer<float>& density, const ts::vulkan::image& volume, const ts::stream& in) {
    const ts::vulkan::mapping mapped{in, volume}; // until the end of this scope
    const auto shaded = volume.array<ts::array3d<rgba>>().surface();
    const auto voxels = density.view();
    ts::for_each_async(in, volume.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        const auto fall = [&](ts::index3 back) {
            return contains(voxels.extent(), i + back) ? voxels[i] - voxels[i + back] : 0;
        };
        shaded.write(i, {fall({-1, 0, 0}), fall({0, -1, 0}), fall({0, 0, -1}), voxels[i]});
    });
}

int main() {
    std::optional<headless_device> renderer; // in your program, its own device
    try {
        renderer.emplace();
    } catch (const ts::device_error& absent) {
        std::printf("skipped: %s\n", absent.what());
        return 77;
    }

    const ts::vulkan::context shared{renderer->handles};
    const ts::vulkan::image volume{shared,
                                   {.shape = ts::array_shape::array3d,
                                    .format = VK_FORMAT_R32G32B32A32_SFLOAT,
                                    .extent = {33, 17, 9},
                                    .usage = VK_IMAGE_USAGE_SAMPLED_BIT},
                                   {.layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}};
    const ts::vulkan::buffer<rgba> results{shared, volume.extent(), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    const volume_reader reader{renderer->handles.device, volume.native_handle(), results.native_handle()};

    const ts::stream in{shared.device()};
    std::vector<float> values(volume.extent().count());
    std::iota(values.begin(), values.end(), 0.F);
    ts::buffer<float> density{shared.device(), volume.extent()};
    ts::copy(values, density);
    std::vector<rgba> texels(values.size());

    postprocess(density, volume, in);
    renderer->submit(renderer->record([&](VkCommandBuffer commands) { reader.record(commands, volume.extent()); }));
    ts::copy(results, texels);

    int wrong = 0;
    for (int i = 0; i < std::ssize(texels); ++i) {
        wrong += texels[i] == rgba{i % 33 > 0 ? 1 : 0, i / 33 % 17 > 0 ? 33 : 0, i >= 561 ? 561 : 0, i} ? 0 : 1;
    }
    std::printf("%s, %s: the shader read %zu texels, %d of them wrong\n", shared.device().name().c_str(),
                shared.is_staged() ? shared.why_staged().c_str() : "in shared memory", texels.size(), wrong);
    return wrong == 0 ? 0 : 1;
}
