// Exact trilinear samples of a turned volume on the CPU: a texture's sampler in for_each, against a plain loop.

#include "measure.hpp"

#include <cmath>
#include <random>

namespace ts = texspan;

namespace {

constexpr int side = 192;
constexpr ts::extent3 size{side, side, side};

/// Turns by 30 degrees about (1, 2, 3), through the middle.
ts::point3 turned(ts::index3 i) {
    constexpr float middle = side / 2.0F;
    const ts::point3 p = ts::center(i);
    const float x = p.x - middle;
    const float y = p.y - middle;
    const float z = p.z - middle;
    return {middle + 0.8756F * x - 0.3818F * y + 0.2960F * z, middle + 0.4200F * x + 0.9043F * y - 0.0762F * z,
            middle - 0.2386F * x + 0.1910F * y + 0.9522F * z};
}

float blend(const float* voxels, ts::point3 p) {
    const float at[3]{p.x - 0.5F, p.y - 0.5F, p.z - 0.5F};
    int lower[3];
    int upper[3];
    float t[3];
    for (int a = 0; a < 3; ++a) {
        const float within = std::clamp<float>(at[a], 0, side - 1);
        lower[a] = static_cast<int>(within);
        upper[a] = std::min(lower[a] + 1, side - 1);
        t[a] = within - static_cast<float>(lower[a]);
    }
    const auto mix = [](float a, float b, float share) { return a + share * (b - a); };
    const auto in_row = [&](int y, int z) {
        const float* row = voxels + std::ptrdiff_t{z * side + y} * side;
        return mix(row[lower[0]], row[upper[0]], t[0]);
    };
    const auto in_slice = [&](int z) { return mix(in_row(lower[1], z), in_row(upper[1], z), t[1]); };
    return mix(in_slice(lower[2]), in_slice(upper[2]), t[2]);
}

void compare() {
    const ts::device cpu = ts::device::cpu();
    std::vector<float> voxels(size.count());
    std::ranges::generate(
        voxels, [random = std::mt19937{}]() mutable { return std::uniform_real_distribution<float>{}(random); });
    ts::array3d<float> array{cpu, size};
    ts::copy(voxels, array);
    const ts::texture3d<float> texture{array};
    const auto sampler = texture.sampler(ts::filter::linear, ts::precision::exact);
    std::vector<float> ours(size.count());
    std::vector<float> theirs(size.count());
    const ts::view<float> out{ours, size};
    const bench::timing measured =
        bench::measure([&] { ts::for_each(cpu, size, [=](ts::index3 i) { out[i] = sampler.sample(turned(i)); }); },
                       [&] {
                           // The same threads, each with whole rows.
                           ts::for_each(cpu, {1, side, side}, [&](ts::index3 i) {
                               float* row = theirs.data() + (i.z * side + i.y) * side;
                               for (; i.x < side; ++i.x) {
                                   row[i.x] = blend(voxels.data(), turned(i));
                               }
                           });
                       },
                       0.3);
    if (!std::ranges::equal(ours, theirs, [](float a, float b) { return std::abs(a - b) < 1e-6F; })) {
        throw std::runtime_error{"the sampler and the loop disagree"};
    }
    print(measured);
}

} // namespace

int main() {
    return bench::run_anywhere(compare);
}
