#pragma once

// What runs over a window before it is sampled: smoothing, and a spline's prefilter.

#include "core/texture/convolution.hpp"
#include "sampling/kernels.hpp"

#include <texspan/volume/interpolation.hpp>

#include <vector>

namespace texspan::volume::detail {

address address_of(address_mode mode);

bool has_passes(const interpolation& how);

/// For each axis, whether each place in a window is read. An axis with no entries is read everywhere.
using read_places = std::array<std::vector<std::uint8_t>, 3>;

/// For an output far smaller than its window, so that the time to smooth does not grow with the factor of shrinking.
read_places places_read(const window& input, const interpolation& how, const any_mapping& mapping, const box3& output);

/// The passes point into `read`.
std::vector<convolution<float>> passes_for(extent3 input, const interpolation& how, float fill,
                                           const read_places& read);

/// Some of a spline's coefficients, of which one is not finite if any value was not.
view<const float> probes_of(view<const float> coefficients, filter_mode spline);

/// Of the values as float32. Waits for the stream.
std::int64_t count_not_finite(const any_view& voxels, const conversion& change, const stream& in);

} // namespace texspan::volume::detail
