#pragma once

// A symmetric filter along one axis. Every back end sums its taps in the order of symmetric_sum, so all give the same
// bits, however the work is divided.

#include <texspan/array.hpp>
#include <texspan/detail/filters.hpp>
#include <texspan/stream.hpp>
#include <texspan/view.hpp>

#include <span>
#include <variant>

namespace texspan::detail {

constexpr int cubic_radius = prefilter_radius(filter_mode::cubic, false);

/// A prefilter spreads a value that is not finite over its radius, so probes this far apart find any.
TEXSPAN_HOST_DEVICE constexpr int probe_spacing(int radius) {
    return 2 * radius + 1;
}

TEXSPAN_HOST_DEVICE constexpr std::int64_t first_probe(std::int64_t size, int radius) {
    return (size - 1) % probe_spacing(radius) / 2;
}

/// Both sides are in the device's memory, have one extent, and do not overlap.
template <class Real>
struct convolution {
    /// As many weights as a kernel's parameters hold.
    static constexpr int most_radius = 3840 / sizeof(Real);

    view<const Real> from{};
    view<Real> to{};
    int axis = 0;
    /// A mode that addressed() takes.
    address beyond = address::clamp;
    Real border = 0;
    /// Applies the filter's transpose. That is the filter itself unless the mode is clamp or center_mirror.
    bool transposed = false;
    /// For a GPU, along y, if is_spline_sized(): the same filter along x follows, in the same pass.
    bool then_along_x = false;
    /// For a GPU, along z, with cubic_radius: a 3D surface that takes the result. `to` then gets only the slices that
    /// hold probes.
    unsigned long long surface = 0;
    /// For the CPU: if not null, whether each place along the axis will be read. The others may get zero.
    const std::uint8_t* wanted = nullptr;
    int radius = 0;
    /// The weight of a texel at each distance.
    Real weights[most_radius + 1]{};

    TEXSPAN_HOST_DEVICE bool is_lopsided() const {
        return transposed && (beyond == address::clamp || beyond == address::center_mirror);
    }

    /// Whether GPUs have a tuned kernel for it.
    bool is_spline_sized() const {
        const auto has_radius_of = [&](filter_mode spline) { return radius == prefilter_radius(spline, false); };
        return std::is_same_v<Real, float> && !is_lopsided() &&
               (has_radius_of(filter_mode::quadratic) || has_radius_of(filter_mode::cubic) ||
                has_radius_of(filter_mode::quartic) || has_radius_of(filter_mode::quintic));
    }

    /// The result at one texel.
    TEXSPAN_INLINE Real at(index3 i) const {
        const std::int64_t here = axis == 0 ? i.x : axis == 1 ? i.y : i.z;
        const std::int64_t size = from.extent()[axis];
        const std::int64_t step = from.strides()[axis].count() / std::int64_t{sizeof(Real)};
        const Real* center = &from[i];
        const auto is_edge = [size](std::int64_t place) { return place == 0 || place == size - 1; };
        if (transposed && beyond == address::clamp && is_edge(here)) {
            // An outer texel was read for all that lies beyond it.
            Real tail = 0;
            Real sum = 0;
            for (int distance = radius; distance >= 0; --distance) {
                tail += weights[distance];
                sum = distance < size ? fused(tail, center[(here == 0 ? distance : -distance) * step], sum) : sum;
            }
            return sum;
        }
        // The outer texels are read once in a period of center_mirror, and the others twice.
        const bool rescaled = transposed && beyond == address::center_mirror;
        const address mode = transposed && beyond == address::clamp ? address::border : beyond;
        const Real sum = symmetric_sum([&](int offset) {
            const std::int64_t place = addressed(here + offset, size, mode);
            return place < 0 ? border : center[(place - here) * step] * (rescaled && is_edge(place) ? 2 : 1);
        });
        return rescaled && is_edge(here) ? sum / 2 : sum;
    }

    template <class Neighbor>
    TEXSPAN_INLINE Real symmetric_sum(const Neighbor& neighbor) const {
        Real sum = 0;
        for (int distance = radius; distance > 0; --distance) {
            sum = fused(weights[distance], neighbor(-distance) + neighbor(distance), sum);
        }
        return fused(weights[0], neighbor(0), sum);
    }
};

struct any_convolution {
    std::variant<const convolution<float>*, const convolution<double>*> job;
};

/// The inverse of sampling a B-spline at the integers.
template <class Real>
convolution<Real> spline_pass(filter_mode spline, int axis, address beyond, Real border);

/// Four standard deviations, as in SciPy. Throws if `deviation` is negative or too large.
int gaussian_radius(double deviation, int most_radius = convolution<float>::most_radius);
template <class Real>
convolution<Real> gaussian_pass(int axis, double deviation, address beyond, Real border);

/// Where the passes of convolve_all() write.
template <class Real>
struct convolution_memory {
    /// They take turns. The input may be either.
    view<Real> first{};
    view<Real> second{};
    /// If not empty, it takes the result.
    view<Real> last{};
    /// If not null, it takes the result, and what is returned holds only the probes.
    array3d<float>* array = nullptr;
};

/// Queues the passes, whose own `from` and `to` are ignored, and returns where the result will be. A spline's passes
/// are fastest in the order y, x, z.
template <class Real>
view<const Real> convolve_all(std::span<const convolution<Real>> passes, view<const Real> from,
                              const convolution_memory<Real>& memory, const stream& in);

} // namespace texspan::detail
