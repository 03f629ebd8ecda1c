#pragma once

// A symmetric filter along one axis. Every back end sums its taps in the order of weighted_sum, so all give the same
// bits, however the work is divided.

#include <texspan/array.hpp>
#include <texspan/sampling.hpp>
#include <texspan/stream.hpp>
#include <texspan/view.hpp>

#include <cmath>
#include <span>

namespace texspan::detail {

/// What a filter finds beyond an edge: the address modes, and ITK's c b | a b c | b a.
enum class extension { clamp, wrap, mirror, border, center_mirror };

TEXSPAN_HOST_DEVICE constexpr extension extension_of(address mode) {
    return static_cast<extension>(mode);
}

/// The texel that stands at `i` on an axis of `size`, or -1 for the border.
TEXSPAN_HOST_DEVICE inline std::int64_t extended(std::int64_t i, std::int64_t size, extension beyond) {
    if (beyond != extension::center_mirror) {
        return addressed(i, size, static_cast<address>(beyond));
    }
    const std::int64_t period = size > 1 ? 2 * size - 2 : 1;
    const std::int64_t phase = addressed(i, period, address::wrap);
    return phase < size ? phase : period - phase;
}

/// Past this many texels the weights of the spline's prefilter are below float's precision. Cutting it there makes a
/// texel's coefficient depend on its neighborhood alone.
constexpr int spline_radius = 12;

/// The prefilter spreads a value that is not finite over its radius, so probes this far apart find any.
constexpr int probe_spacing = 2 * spline_radius + 1;

TEXSPAN_HOST_DEVICE constexpr std::int64_t first_probe(std::int64_t size) {
    return (size - 1) % probe_spacing / 2;
}

/// Both sides are in the device's memory, have one extent, and do not overlap.
struct convolution {
    /// As many weights as a kernel's parameters hold.
    static constexpr int most_radius = 960;

    view<const float> from{};
    view<float> to{};
    int axis = 0;
    extension beyond = extension::clamp;
    float border = 0;
    /// For a GPU, along y, with the spline's radius: the same filter along x follows, in the same pass.
    bool then_along_x = false;
    /// For a GPU, along z, with the spline's radius: a 3D surface that takes the result. `to` then gets only the slices
    /// that hold probes.
    unsigned long long surface = 0;
    int radius = 0;
    /// The weight of a texel at each distance.
    float weights[most_radius + 1]{};
};

template <class Neighbor>
TEXSPAN_HOST_DEVICE float weighted_sum(const float* weights, int radius, const Neighbor& neighbor) {
    float sum = 0;
    for (int distance = radius; distance > 0; --distance) {
        sum = fmaf(weights[distance], neighbor(-distance) + neighbor(distance), sum);
    }
    return fmaf(weights[0], neighbor(0), sum);
}

/// The inverse of sampling a cubic B-spline at the integers.
convolution spline_pass(int axis, extension beyond, float border);

/// Four standard deviations, as in SciPy. Throws if `deviation` is negative or too large.
int gaussian_radius(double deviation);
convolution gaussian_pass(int axis, double deviation, extension beyond, float border);

/// Queues the passes, whose own `from` and `to` are ignored, and returns where the result will be. `from` may be
/// `first`. A spline's passes are fastest in the order y, x, z. With `array`, the result goes there, and what is
/// returned holds only its probes.
view<const float> convolve_all(std::span<const convolution> passes, view<const float> from, view<float> first,
                               view<float> second, const stream& in, array3d<float>* array = nullptr);

} // namespace texspan::detail
