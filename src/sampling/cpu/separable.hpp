#pragma once

#include "sampling/kernels.hpp"

namespace texspan::volume::detail {

/// Returns false, having done nothing, unless the map is separable and the filter is linear or cubic, and exact.
bool resample_separably(const any_filter& filter, const any_mapping& mapping, index3 origin, const any_view& to);

} // namespace texspan::volume::detail
