#include "core/texture/convolution.hpp"

#include "core/backend.hpp"
#include "core/text.hpp"

#include <algorithm>

#include <texspan/copy.hpp>

namespace texspan::detail {
namespace {

template <class Real>
bool can_fuse(const convolution<Real>& first, const convolution<Real>& second) {
    return first.axis == 1 && second.axis == 0 && first.is_spline_sized() && second.is_spline_sized() &&
           first.radius == second.radius && first.beyond == second.beyond &&
           !std::islessgreater(first.border, second.border) &&
           std::equal(first.weights, first.weights + first.radius + 1, second.weights);
}

} // namespace

template <class Real>
convolution<Real> spline_pass(filter_mode spline, int axis, address beyond, Real border) {
    convolution<Real> pass{
        .axis = axis, .beyond = beyond, .border = border, .radius = prefilter_radius(spline, sizeof(Real) == 8)};
    // The product of the two poles' filters, as partial fractions. A pole of zero changes nothing.
    const double p = spline_pole(spline, 0);
    const double q = spline_pole(spline, 1);
    const double gain = (1 - p) * (1 - p) * (1 - q) * (1 - q) / ((p - q) * (1 - p * q));
    for (int k = 0; k <= pass.radius; ++k) {
        pass.weights[k] =
            static_cast<Real>(gain * (std::pow(p, k + 1) / (1 - p * p) - std::pow(q, k + 1) / (1 - q * q)));
    }
    return pass;
}

template convolution<float> spline_pass(filter_mode, int, address, float);
template convolution<double> spline_pass(filter_mode, int, address, double);

int gaussian_radius(double deviation, int most_radius) {
    // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
    if (!(deviation >= 0 && 4 * deviation <= most_radius)) {
        fail("the Gaussian's standard deviation is {:g} voxels, and must be from 0 to {}. Shrink in two steps.",
             deviation, most_radius / 4);
    }
    return static_cast<int>(std::lround(4 * deviation));
}

template <class Real>
convolution<Real> gaussian_pass(int axis, double deviation, address beyond, Real border) {
    convolution<Real> pass{.axis = axis,
                           .beyond = beyond,
                           .border = border,
                           .radius = gaussian_radius(deviation, convolution<Real>::most_radius)};
    const auto height = [&](int k) { return k == 0 ? 1 : std::exp(-0.5 * k * k / (deviation * deviation)); };
    double total = 0;
    for (int k = -pass.radius; k <= pass.radius; ++k) {
        total += height(k);
    }
    for (int k = 0; k <= pass.radius; ++k) {
        pass.weights[k] = static_cast<Real>(height(k) / total);
    }
    return pass;
}

template convolution<float> gaussian_pass(int, double, address, float);
template convolution<double> gaussian_pass(int, double, address, double);

template <class Real>
view<const Real> convolve_all(std::span<const convolution<Real>> passes, view<const Real> from,
                              const convolution_memory<Real>& memory, const stream& in) {
    array3d<float>* array = memory.array;
    for (std::size_t i = 0; i < passes.size(); ++i) {
        convolution<Real> job = passes[i];
        job.then_along_x = in.device().is_cuda() && i + 1 < passes.size() && can_fuse(job, passes[i + 1]);
        i += job.then_along_x ? 1 : 0;
        const bool ends = i + 1 == passes.size();
        job.from = from;
        job.to = ends && !memory.last.extent().empty() ? memory.last
                 : from.data() == memory.first.data()  ? memory.second
                                                       : memory.first;
        if (array != nullptr && in.device().is_cuda() && ends && job.axis == 2 && job.radius == cubic_radius &&
            job.is_spline_sized()) {
            job.surface = std::exchange(array, nullptr)->surface().native_handle();
        }
        backend::of(in.device()).convolve({&job}, in.native_handle());
        from = job.to;
    }
    if (array != nullptr) {
        copy_async(any_view{from}, *array, in);
    }
    return from;
}

template view<const float> convolve_all(std::span<const convolution<float>>, view<const float>,
                                        const convolution_memory<float>&, const stream&);
template view<const double> convolve_all(std::span<const convolution<double>>, view<const double>,
                                         const convolution_memory<double>&, const stream&);

} // namespace texspan::detail
