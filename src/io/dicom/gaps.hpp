#pragma once

// From slices in order to the evenly spaced planes of a volume.

#include "io/dicom/order.hpp"

namespace texspan::io {

/// A plane lies on a slice, or this share of the way from it to the next.
struct dicom_plane {
    std::size_t slice = 0;
    double share = 0;
};

struct even_planes {
    /// From plane to plane. It leans away from the normal if the gantry was tilted.
    vector3 step{};
    std::vector<dicom_plane> planes{};
};

std::vector<dicom_plane> one_plane_each(std::size_t slices);

/// For two or more slices. Throws unless they lie on a line and, without `may_blend`, at even gaps.
even_planes planes_through(std::span<const dicom_slice> stack, bool may_blend, const remark_handler& remark);

} // namespace texspan::io
