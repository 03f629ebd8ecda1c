#pragma once

// The tuned kernels that each back end implements. One reads a window of the input and writes a box of the output.

#include "sampling/points/chain.hpp"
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

struct scatter_sums;

/// The linear filter's scatter of one plane. Returns false, having done nothing, if the tuned kernel does not suit it.
bool scatter_on_gpu(const window& input, const lattice& map, view<const float> samples, const scatter_sums& sums,
                    std::int64_t plane, const stream& in);

/// `to` as the filter's own type.
template <class Filter>
view<typename Filter::value_type> output_of(const any_view& to) {
    return {static_cast<typename Filter::value_type*>(to.data()), to.extent(), to.strides()};
}

} // namespace texspan::volume::detail
