#pragma once

#include "core/copy/transfer.hpp"

namespace texspan::detail {

/// Whether any byte is both read and written. Exact, but for strides so tangled that it gives up and says yes.
bool sides_overlap(const transfer& job);

/// Whether two texels of a side may share a byte.
bool overlaps_itself(const side& texels, extent3 extent);

} // namespace texspan::detail
