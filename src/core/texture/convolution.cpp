#include "core/texture/convolution.hpp"

#include "core/backend.hpp"
#include "core/text.hpp"

#include <algorithm>

#include <texspan/copy.hpp>

namespace texspan::detail {
namespace {

bool can_fuse(const convolution& first, const convolution& second) {
    return first.axis == 1 && second.axis == 0 && first.radius == spline_radius && second.radius == spline_radius &&
           first.beyond == second.beyond && !std::islessgreater(first.border, second.border) &&
           std::equal(first.weights, first.weights + spline_radius + 1, second.weights);
}

} // namespace

convolution spline_pass(int axis, extension beyond, float border) {
    convolution pass{.axis = axis, .beyond = beyond, .border = border, .radius = spline_radius};
    double weight = std::sqrt(3.0);
    for (int k = 0; k <= pass.radius; ++k) {
        pass.weights[k] = static_cast<float>(weight);
        weight *= std::sqrt(3.0) - 2;
    }
    return pass;
}

int gaussian_radius(double deviation) {
    // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
    if (!(deviation >= 0 && 4 * deviation <= convolution::most_radius)) {
        fail("the Gaussian's standard deviation is {:g} voxels, and must be from 0 to {}. Shrink in two steps.",
             deviation, convolution::most_radius / 4);
    }
    return static_cast<int>(std::lround(4 * deviation));
}

convolution gaussian_pass(int axis, double deviation, extension beyond, float border) {
    convolution pass{.axis = axis, .beyond = beyond, .border = border, .radius = gaussian_radius(deviation)};
    const auto height = [&](int k) { return k == 0 ? 1 : std::exp(-0.5 * k * k / (deviation * deviation)); };
    double total = 0;
    for (int k = -pass.radius; k <= pass.radius; ++k) {
        total += height(k);
    }
    for (int k = 0; k <= pass.radius; ++k) {
        pass.weights[k] = static_cast<float>(height(k) / total);
    }
    return pass;
}

view<const float> convolve_all(std::span<const convolution> passes, view<const float> from, view<float> first,
                               view<float> second, const stream& in, array3d<float>* array) {
    for (std::size_t i = 0; i < passes.size(); ++i) {
        convolution job = passes[i];
        job.from = from;
        job.to = from.data() == first.data() ? second : first;
        job.then_along_x = in.device().is_cuda() && i + 1 < passes.size() && can_fuse(job, passes[i + 1]);
        i += job.then_along_x ? 1 : 0;
        if (array != nullptr && in.device().is_cuda() && i + 1 == passes.size() && job.axis == 2 &&
            job.radius == spline_radius) {
            job.surface = std::exchange(array, nullptr)->surface().native_handle();
        }
        backend::of(in.device()).convolve(job, in.native_handle());
        from = job.to;
    }
    if (array != nullptr) {
        copy_async(from, *array, in);
    }
    return from;
}

} // namespace texspan::detail
