#pragma once

// Coordinates as SciPy and PyTorch compute them. SciPy's rounding errors decide ties and edges.

#include <texspan/sampling.hpp>
#include <texspan/stream.hpp>
#include <texspan/volume/batch.hpp>

namespace texspan::python {

/// On one axis of the input: first + (z + before.z) * factor.z + (y + ...) * factor.y + (x + ...) * factor.x + last.
struct coordinate_formula {
    double first = 0;
    /// x first.
    double before[3]{};
    double factor[3]{};
    double last = 0;
    /// Of the whole axis.
    std::int64_t length = 1;
    /// From the whole axis to the window of it that is in memory.
    std::int64_t shift = 0;
};

/// Queues the coordinate of each voxel of a box of the output that starts at `origin`, in a window that has `padding`
/// more voxels before it. `for_float32` rounds to the 24 bits of a weight, so that the library's own rounding cannot
/// depend on the window.
void list_coordinates(const coordinate_formula& formula, index3 origin, double padding, bool for_float32,
                      view<double> to, const stream& in);

/// The coordinates of a box of the output, x first.
struct box_coordinates {
    coordinate_formula formulas[3]{};
    index3 origin{};
    /// If not null, a dense list for each axis stands for its formula's sum.
    const double* listed = nullptr;
};

/// Queues a copy of the voxel that SciPy picks for each place. Both sides have one type, of which `fill` is the bits.
void pick_nearest(const volume::batch_view& from, int axes, const box_coordinates& at, address mode, std::uint64_t fill,
                  const volume::batch_view& to, const stream& in);

/// What a matrix of PyTorch's affine_grid is made into, or for a gradient made from.
enum class matrix_role { map, direction, gradient };

/// Queues the change between such matrices and those from the output's voxels to the input's. A row has a
/// factor for each axis and a shift; z counts the matrices.
void convert_matrices(const any_view& from, const any_view& to, extent3 input, extent3 output, bool align_corners,
                      matrix_role role, const stream& in);

} // namespace texspan::python
