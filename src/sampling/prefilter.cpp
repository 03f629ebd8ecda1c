#include "sampling/prefilter.hpp"

#include "core/texture/convolution.hpp"

#include <texspan/detail/taps.hpp>

#include <algorithm>

namespace texspan::volume::detail {

// NOLINTNEXTLINE(google-build-using-namespace): volume's internals continue the core's
using namespace texspan::detail;

batch_prefilter::batch_prefilter(const batch_view& shape, const sampling_options& how, bool in_float64,
                                 bool holds_result, workspace_parts& parts)
    : how_(how) {
    const extent3 extent = shape.extent();
    const int most_radius = in_float64 ? convolution<double>::most_radius : convolution<float>::most_radius;
    for (const int a : {1, 0, 2}) {
        // On an axis of one voxel, only a border differs from that voxel.
        const bool matters = !shape.empty() && a < how.axes && (extent[a] > 1 || how.address[a] == address::border);
        if (gaussian_radius(how.smoothing[a], most_radius) > 0 && matters) {
            smoothed_axes_.push_back(a);
        }
        if (is_spline(how.filter) && matters) {
            spline_axes_.push_back(a);
        }
    }
    if (!is_needed()) {
        return;
    }
    const auto take = [&](std::int64_t planes) {
        const std::int64_t count = checked_extent("workspace", {extent.count(), planes}, sizeof(double)).count();
        return in_float64 ? any_view{parts.take<double>(count), {scalar::float64}, extent}
                          : any_view{parts.take<float>(count), {scalar::float32}, extent};
    };
    first_ = take(1);
    second_ = take(1);
    const std::int64_t planes = shape.items() * shape.channels();
    const std::int64_t plane_size = extent.count() * first_.format().size_bytes();
    coefficients_ = batch_view{holds_result && planes > 1 ? take(planes) : first_}
                        .with_channels(shape.channels(), bytes{plane_size})
                        .with_items(shape.items(), bytes{plane_size * shape.channels()});
}

template <class Real>
any_view batch_prefilter::run_passes_in(const any_view& from, const any_view& to, bool transposed,
                                        const stream& in) const {
    std::vector<convolution<Real>> passes;
    passes.reserve(smoothed_axes_.size() + spline_axes_.size());
    const auto border = static_cast<Real>(transposed ? 0 : how_.fill);
    for (const int a : smoothed_axes_) {
        passes.push_back(
            gaussian_pass(a, how_.smoothing[a], continuation(how_.address[a], filter_mode::linear), border));
    }
    for (const int a : spline_axes_) {
        passes.push_back(spline_pass(how_.filter, a, continuation(how_.address[a], how_.filter), border));
    }
    if (transposed) {
        std::ranges::rotate(passes, passes.begin() + std::ssize(smoothed_axes_));
        for (convolution<Real>& pass : passes) {
            pass.transposed = true;
        }
    }
    const bool converts = from.format() != first_.format();
    if (converts) {
        convert_async(from, first_, in);
    }
    // A pass cannot write what it reads.
    const bool ends_in_place = to.format() == first_.format() && to.data() != from.data() && !to.extent().empty();
    return convolve_all<Real>(passes, (converts ? first_ : from).as<const Real>(),
                              {first_.as<Real>(), second_.as<Real>(), ends_in_place ? to.as<Real>() : view<Real>{}},
                              in);
}

any_view batch_prefilter::run_passes(const any_view& from, const any_view& to, bool transposed,
                                     const stream& in) const {
    return first_.format().type == scalar::float64 ? run_passes_in<double>(from, to, transposed, in)
                                                   : run_passes_in<float>(from, to, transposed, in);
}

void batch_prefilter::run(const batch_view& from, const batch_view& to, bool transposed, const stream& in) const {
    for (std::int64_t item = 0; item < from.items() && !from.empty(); ++item) {
        for (std::int64_t channel = 0; channel < from.channels(); ++channel) {
            const any_view source = from.plane(item, channel);
            const any_view destination = to.plane(item, channel);
            const any_view result = is_needed() ? run_passes(source, destination, transposed, in) : source;
            if (result.data() != destination.data()) {
                convert_async(result, destination, in);
            }
        }
    }
}

batch_view batch_prefilter::run(const batch_view& from, const stream& in) const {
    if (!is_needed()) {
        return from;
    }
    if (from.items() * from.channels() == 1) {
        return run_passes(from.plane(0, 0), {}, false, in);
    }
    run(from, coefficients_, false, in);
    return coefficients_;
}

} // namespace texspan::volume::detail
