// The adjoint of a linear rotation, against the kernel that one would write by hand. Both start by clearing.

#include "../measure.hpp"

#include <texspan/volume/sampling.hpp>

#include <cmath>
#include <random>

namespace ts = texspan;

namespace {

constexpr int side = 256;
constexpr ts::extent3 size{side, side, side};

struct float_matrix {
    float rows[3][4];
};

__global__ void add_floats(const float* samples, float_matrix map, float* voxels) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    const int z = static_cast<int>(blockIdx.z * blockDim.z + threadIdx.z);
    const float value = samples[(z * side + y) * side + x];
    int lower[3];
    float t[3];
    for (int a = 0; a < 3; ++a) {
        const float* row = map.rows[a];
        const float at = fmaf(row[0], static_cast<float>(x),
                              fmaf(row[1], static_cast<float>(y), fmaf(row[2], static_cast<float>(z), row[3])));
        lower[a] = __float2int_rd(at);
        t[a] = at - floorf(at);
    }
#pragma unroll
    for (int corner = 0; corner < 8; ++corner) {
        int offset = 0;
        float share = value;
        bool inside = true;
        for (int a = 2; a >= 0; --a) {
            const int upper = corner >> a & 1;
            inside = inside && static_cast<unsigned>(lower[a] + upper) < side;
            offset = offset * side + lower[a] + upper;
            share *= upper != 0 ? t[a] : 1 - t[a];
        }
        if (inside) {
            atomicAdd(voxels + offset, share);
        }
    }
}

void compare(ts::device gpu) {
    std::vector<float> values(size.count());
    std::ranges::generate(
        values, [random = std::mt19937{}]() mutable { return std::uniform_real_distribution<float>{}(random); });
    ts::buffer<float> samples{gpu, size};
    ts::buffer<float> ours{gpu, size};
    ts::buffer<float> theirs{gpu, size};
    ts::copy(values, samples);
    const ts::volume::affine turn = ts::volume::rotation({.extent = size}, -30, {1, 2, 3});
    float_matrix narrow{};
    for (int entry = 0; entry < 12; ++entry) {
        narrow.rows[entry / 4][entry % 4] = static_cast<float>(turn.rows[entry / 4][entry % 4]);
    }
    const ts::volume::sampling_options how{.address = ts::address::border};
    ts::buffer<std::byte> workspace{gpu, {ts::volume::scatter_workspace(samples.view(), ours.view(), how).count()}};
    const ts::stream in{gpu};
    const bench::timing measured = bench::measure(
        [&] {
            ts::volume::scatter_async(samples.view(), turn, ours.view(), how, workspace.view(), in);
            in.synchronize();
        },
        [&] {
            bench::check(cudaMemsetAsync(theirs.data(), 0, size.count() * sizeof(float), in.native_handle()));
            add_floats<<<dim3{side / 32, side / 4, side / 2}, dim3{32, 4, 2}, 0, in.native_handle()>>>(
                samples.data(), narrow, theirs.data());
            in.synchronize();
        });
    std::vector<float> expected(size.count());
    ts::copy(ours, values);
    ts::copy(theirs, expected);
    // The baseline's coordinates are float32.
    if (!std::ranges::equal(values, expected, [](float a, float b) { return std::abs(a - b) < 3e-4F; })) {
        throw std::runtime_error{"the two adjoints disagree"};
    }
    print(measured);
}

} // namespace

int main() {
    return bench::run(compare);
}
