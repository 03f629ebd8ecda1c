#pragma once

#include <texspan/sampling.hpp>
#include <texspan/stream.hpp>
#include <texspan/view.hpp>

namespace texspan::python {

/// An axis that the nearest filter reads. Near a tie, SciPy's own rounding errors decide which voxel it picks.
struct nearest_axis {
    std::int64_t length = 0;
    address mode = address::clamp;
};

/// A coordinate in the input, in SciPy's order of operations, whose rounding settles ties and edges:
/// first + (z + before.z) * factor.z + (y + before.y) * factor.y + (x + before.x) * factor.x + last.
struct coordinate_formula {
    double first = 0;
    /// x first.
    double before[3]{};
    double factor[3]{};
    double last = 0;
    /// Its length is 0 for any other filter.
    nearest_axis nearest{};
    /// Whole numbers of voxels, added in this order.
    double padding = 0;
    double into_window = 0;
    /// Rounds to the 24 bits of a float32 weight, so that the library's own rounding cannot depend on the window.
    bool for_float32 = false;
};

/// Queues the coordinate of each voxel of a box of the output that starts at `origin`.
void list_coordinates(const coordinate_formula& formula, index3 origin, view<double> to, const stream& in);

/// Queues a move of each coordinate toward the voxel that SciPy picks for it.
void settle_ties(view<double> coordinates, nearest_axis axis, const stream& in);

} // namespace texspan::python
