// Cone-beam CT. A kernel projects a volume along rays, and the same rays with an accumulator are its exact transpose,
// which is what conjugate gradients need. The measurements are a phantom's line integrals in closed form. It leaves
// cone_beam.pgm: the middle slice of the phantom, and of the reconstruction.

#include <texspan/texspan.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <numbers>

namespace ts = texspan;

using float3_t = ts::vec<float, 3>;

constexpr ts::extent3 volume_size{48, 48, 16};
/// Columns, rows and views.
constexpr ts::extent3 scan_size{64, 24, 72};
constexpr float source_distance = 120;
/// The distance between pixels, where their rays pass the axis.
constexpr float pixel = 0.85F;
constexpr int steps = 64;
constexpr int iterations = 7;

struct ball {
    float3_t center;
    float radius;
    float density;
};

/// In voxels from the middle of the volume. Densities add.
constexpr ball phantom[]{{{-13, -10, 0}, 6.5F, 1}, {{10, -12, 0}, 6, 0.5F}, {{11, -11, 0}, 3, 0.5F},
                         {{12, 9, 1}, 5, 0.8F},    {{-8, 11, 0}, 7, 0.7F},  {{-9, 12, 0}, 3.5F, -0.7F}};

struct ray {
    /// Where it passes the axis, from the middle of the volume.
    float3_t middle;
    float3_t direction;

    TEXSPAN_HOST_DEVICE explicit ray(ts::index3 i) {
        const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(i.z) / scan_size.depth;
        const float u = pixel * (ts::center(i).x - scan_size.width / 2.0F);
        const float v = pixel * (ts::center(i).y - scan_size.height / 2.0F);
        const float length = sqrtf(source_distance * source_distance + u * u + v * v);
        middle = {-u * sinf(angle), u * cosf(angle), v};
        direction = {(middle.x - source_distance * cosf(angle)) / length,
                     (middle.y - source_distance * sinf(angle)) / length, v / length};
    }

    /// In the volume's texel coordinates. Steps are one voxel long.
    TEXSPAN_HOST_DEVICE ts::point3 at(int step) const {
        const float t = static_cast<float>(step) - (steps - 1) / 2.0F;
        return {volume_size.width / 2.0F + middle.x + t * direction.x,
                volume_size.height / 2.0F + middle.y + t * direction.y,
                volume_size.depth / 2.0F + middle.z + t * direction.z};
    }
};

void project(ts::device dev, ts::view<const float> volume, ts::view<float> scan) {
    const auto voxels = ts::sampler_of(volume, ts::filter::linear, ts::address::border);
    ts::for_each(dev, scan.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        const ray beam{i};
        float sum = 0;
        for (int step = 0; step < steps; ++step) {
            sum += voxels.sample(beam.at(step));
        }
        scan[i] = sum;
    });
}

void back_project(ts::device dev, ts::view<const float> scan, ts::texel_sums& sums, ts::view<float> volume) {
    sums.clear();
    const auto voxels = sums.accumulator(ts::filter::linear, ts::address::border);
    ts::for_each(dev, scan.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        const ray beam{i};
        for (int step = 0; step < steps; ++step) {
            voxels.add(beam.at(step), scan[i]);
        }
    });
    ts::for_each(dev, volume.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { volume[i] = voxels.sum(i); });
}

/// to = a + factor * b
void combine(ts::device dev, ts::view<float> to, ts::view<const float> a, double factor, ts::view<const float> b) {
    ts::for_each(dev, to.extent(),
                 [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { to[i] = a[i] + static_cast<float>(factor) * b[i]; });
}

std::vector<float> on_host(const ts::buffer<float>& values) {
    std::vector<float> result(values.extent().count());
    ts::copy(values, result);
    return result;
}

double squared_length(const std::vector<float>& values) {
    double sum = 0;
    for (const double value : values) {
        sum += value * value;
    }
    return sum;
}

template <class Value>
std::vector<float> tabulated(ts::extent3 size, const Value& value) {
    std::vector<float> result(size.count());
    for (std::int64_t n = 0; n < size.count(); ++n) {
        result[n] = value(ts::index3{n % size.width, n / size.width % size.height, n / size.width / size.height});
    }
    return result;
}

float measured(ts::index3 i) {
    const ray beam{i};
    float sum = 0;
    for (const auto& [center, radius, density] : phantom) {
        const float3_t to{center.x - beam.middle.x, center.y - beam.middle.y, center.z - beam.middle.z};
        const float along = to.x * beam.direction.x + to.y * beam.direction.y + to.z * beam.direction.z;
        const float miss = to.x * to.x + to.y * to.y + to.z * to.z - along * along;
        sum += 2 * density * std::sqrt(std::max(radius * radius - miss, 0.0F));
    }
    return sum;
}

/// A voxel on a ball's surface is partly filled.
float density_at(ts::index3 i) {
    const ts::point3 p = ts::center(i);
    float sum = 0;
    for (const auto& [center, radius, density] : phantom) {
        const float distance =
            std::hypot(p.x - volume_size.width / 2.0F - center.x, p.y - volume_size.height / 2.0F - center.y,
                       p.z - volume_size.depth / 2.0F - center.z);
        sum += density * std::clamp(radius - distance + 0.5F, 0.0F, 1.0F);
    }
    return sum;
}

void write_picture(const std::vector<float>& left, const std::vector<float>& right) {
    constexpr std::int64_t zoom = 6;
    const auto [width, height, depth] = volume_size;
    std::ofstream file{"cone_beam.pgm", std::ios::binary};
    file << "P5\n" << 2 * width * zoom << ' ' << height * zoom << "\n255\n";
    for (std::int64_t y = 0; y < height * zoom; ++y) {
        for (std::int64_t x = 0; x < 2 * width * zoom; ++x) {
            const float value =
                (x / zoom < width ? left : right)[(depth / 2 * height + y / zoom) * width + x / zoom % width];
            file.put(static_cast<char>(std::lround(std::clamp(25 + 210 * value, 0.0F, 255.0F))));
        }
    }
}

int main() {
    const ts::device dev = ts::kernel_device();
    ts::buffer<float> volume{dev, volume_size};
    ts::buffer<float> descent{dev, volume_size};
    ts::buffer<float> direction{dev, volume_size};
    ts::buffer<float> residual{dev, scan_size};
    ts::buffer<float> projected{dev, scan_size};
    ts::fill(volume, 0);
    ts::fill(direction, 0);
    ts::copy(tabulated(scan_size, measured), residual);
    // No ray measures more than 50, and its weights on one voxel sum to less than 2.
    ts::texel_sums sums{dev, volume_size, 100.0F * scan_size.count()};

    double last_slope = 1;
    for (int iteration = 0; iteration < iterations; ++iteration) {
        back_project(dev, residual.view(), sums, descent.view());
        const double slope = squared_length(on_host(descent));
        combine(dev, direction.view(), descent.view(), slope / last_slope, direction.view());
        project(dev, direction.view(), projected.view());
        const double step = slope / squared_length(on_host(projected));
        combine(dev, volume.view(), volume.view(), step, direction.view());
        combine(dev, residual.view(), residual.view(), -step, projected.view());
        last_slope = slope;
    }

    const std::vector<float> truth = tabulated(volume_size, density_at);
    std::vector<float> result = on_host(volume);
    write_picture(truth, result);
    std::ranges::transform(result, truth, result.begin(), std::minus{});
    const double error = std::sqrt(squared_length(result) / squared_length(truth));
    std::printf(
        "%s reconstructed the phantom from %d views in %d iterations, with an error of %.1f%%; see cone_beam.pgm\n",
        dev.name().c_str(), static_cast<int>(scan_size.depth), iterations, 100 * error);
    return error < 0.15 ? 0 : 1;
}
