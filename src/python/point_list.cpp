// nvcc compiles this file where there is one.

#include "python/point_list.hpp"

#include <texspan/for_each.hpp>

#include <cmath>

namespace texspan::python {
namespace {

/// SciPy brings a place into the array and adds a half, each with a rounding. A place that stops a quarter short of
/// its voxel stays on its side of an edge or a seam.
TEXSPAN_HOST_DEVICE double settled(double place, nearest_axis axis) {
    const auto length = static_cast<double>(axis.length);
    double voxel = floor(place + 0.5);
    if (axis.mode == address::wrap || axis.mode == address::center_wrap) {
        const double period = axis.mode == address::wrap ? length : length - 1;
        const double moved = place < 0 && period > 0 ? ceil(-place / period) * period : 0;
        voxel = floor(place + moved + 0.5) - moved;
    } else if (axis.mode == address::center_mirror && place < 0 && place > -0.5) {
        voxel = -floor(0.5 - place);
    } else if (axis.mode == address::center_mirror || axis.mode == address::reflect) {
        // A mirror image is exact, and the library settles its ties. SciPy takes none just past the last center.
        const bool rounds_up = axis.mode == address::center_mirror && fmod(place, 2 * length - 2) == length - 0.5;
        voxel = rounds_up || (place > 0 && place < 0.5) ? voxel : place;
    }
    return voxel + (place > voxel ? 0.25 : place < voxel ? -0.25 : 0);
}

struct tie_settler {
    view<double> coordinates;
    nearest_axis axis;

    TEXSPAN_HOST_DEVICE void operator()(index3 i) const { coordinates[i] = settled(coordinates[i], axis); }
};

struct coordinate_writer {
    coordinate_formula formula;
    index3 origin;
    view<double> to;

    TEXSPAN_HOST_DEVICE double term(int a, std::int64_t i) const {
        return (static_cast<double>(i) + formula.before[a]) * formula.factor[a];
    }

    TEXSPAN_HOST_DEVICE void operator()(index3 i) const {
        const index3 at = origin + i;
        const double sum = formula.first + term(2, at.z) + term(1, at.y) + term(0, at.x) + formula.last;
        const double whole = formula.nearest.length > 0 ? settled(sum, formula.nearest) : sum + formula.padding;
        const double place = whole + formula.into_window;
        to[i] = formula.for_float32 ? floor(place * 0x1p24 + 0.5) * 0x1p-24 : place;
    }
};

} // namespace

void list_coordinates(const coordinate_formula& formula, index3 origin, view<double> to, const stream& in) {
    for_each_async(in, to.extent(), coordinate_writer{formula, origin, to});
}

void settle_ties(view<double> coordinates, nearest_axis axis, const stream& in) {
    for_each_async(in, coordinates.extent(), tie_settler{coordinates, axis});
}

} // namespace texspan::python
