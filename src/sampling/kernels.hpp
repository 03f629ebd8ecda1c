#pragma once

// The tuned kernels that each back end implements. One reads a window of the input and writes a box of the output.

#include "sampling/general/job.hpp"
#include "sampling/points/texture_filters.hpp"

#include <texspan/stream.hpp>

#include <variant>

namespace texspan::volume::detail {

using any_filter =
    std::variant<linear_filter, cubic_filter, linear_texture_filter, cubic_texture_filter, nearest_filter<std::uint8_t>,
                 nearest_filter<std::uint16_t>, nearest_filter<std::uint32_t>, nearest_filter<std::uint64_t>>;

using any_mapping = std::variant<lattice, chain>;

/// `to` is the box at `origin` of the whole output, and has voxels of the filter's size.
void resample_on_cpu(const any_filter& filter, const any_mapping& mapping, index3 origin, const any_view& to);
void resample_on_gpu(const any_filter& filter, const any_mapping& mapping, index3 origin, const any_view& to,
                     const stream& in);

// Each of these returns false, having done nothing, if no tuned kernel suits the job.

bool gather_on_gpu(const general_job& job, const stream& in);
bool scatter_on_gpu(const general_job& job, const scatter_sums& sums, const stream& in);
/// Each item has places of its own.
bool point_gradient_on_gpu(const general_job& job, const numbers& to, const stream& in);
bool matrix_gradient_on_gpu(const general_job& job, const matrix_sums& sums, const stream& in);

/// For the splines that `any_filter` lacks.
bool resample_spline_on_gpu(filter_mode spline, const window& input, const memory_voxels<float>& coefficients,
                            float fill, const lattice& map, view<float> to, const stream& in);

/// `to` as the filter's own type.
template <class Filter>
view<typename Filter::value_type> output_of(const any_view& to) {
    return {static_cast<typename Filter::value_type*>(to.data()), to.extent(), to.strides()};
}

} // namespace texspan::volume::detail
