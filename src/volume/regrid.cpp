#include <texspan/volume/regrid.hpp>

#include "core/text.hpp"
#include "sampling/mapping.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numbers>

namespace texspan::volume {
namespace {

using detail::fail;

double dot(const affine& map, int first, int second) {
    const auto& [x, y, z] = map.rows;
    return x[first] * x[second] + y[first] * y[second] + z[first] * z[second];
}

/// For each of the world's axes, the grid's axis that runs most nearly along it.
std::array<int, 3> nearest_axes(const grid& volume) {
    std::array<int, 3> tried{0, 1, 2};
    std::array<int, 3> best = tried;
    double closest = 0;
    const auto& [x, y, z] = volume.to_world.rows;
    do {
        // Each product holds each spacing once, so they compare as the cosines' would.
        if (const double closeness = std::abs(x[tried[0]] * y[tried[1]] * z[tried[2]]); closeness > closest) {
            closest = closeness;
            best = tried;
        }
    } while (std::ranges::next_permutation(tried).found);
    return best;
}

} // namespace

grid part_of(const grid& volume, const box3& box) {
    affine shift;
    for (int a = 0; a < 3; ++a) {
        shift.rows[a][3] = static_cast<double>(box.origin[a]);
    }
    return {box.extent, volume.to_world * shift};
}

grid reoriented(const grid& volume, std::string_view toward) {
    const std::array<int, 3> along = nearest_axes(volume);
    grid result;
    affine to_old{.rows = {}};
    for (int a = 0; a < 3 && toward.size() == 3; ++a) {
        const auto letter = static_cast<char>(std::toupper(static_cast<unsigned char>(toward[a])));
        if (const std::size_t found = std::string_view{"RLAPSI"}.find(letter); found != std::string_view::npos) {
            const int old = along[found / 2];
            const bool reversed = (volume.to_world.rows[found / 2][old] < 0) != (found % 2 == 1);
            result.extent[a] = volume.extent[old];
            to_old.rows[old][a] = reversed ? -1 : 1;
            to_old.rows[old][3] = reversed ? static_cast<double>(volume.extent[old] - 1) : 0;
        }
    }
    if (to_old.determinant() == 0) {
        fail("an orientation is three letters, such as RAS or LPS: one of R and L, one of A and P, and one of S and I");
    }
    result.to_world = volume.to_world * to_old;
    return result;
}

grid squared(const grid& volume) {
    grid result = volume;
    affine& map = result.to_world;
    for (const auto& [axis, earlier] : {std::pair{1, 0}, std::pair{2, 0}, std::pair{2, 1}}) {
        const double shift = dot(map, axis, earlier) / dot(map, earlier, earlier);
        for (auto& row : map.rows) {
            row[axis] -= shift * row[earlier];
        }
    }
    // What counts is where the rows and slices lie. They have no thickness that would lean out at the sides.
    const affine to_result = map.inverse() * volume.to_world;
    box3 box{{}, volume.extent};
    for (const auto& [axis, later] : {std::pair{0, 1}, std::pair{0, 2}, std::pair{1, 2}}) {
        const double lean = to_result.rows[axis][later] * static_cast<double>(volume.extent[later] - 1);
        if (!(std::abs(lean) < static_cast<double>(detail::longest_axis))) {
            fail("the grid leans by {:.0f} voxels, and the most on one axis is {}", lean, detail::longest_axis);
        }
        const auto more = static_cast<std::int64_t>(std::ceil(std::abs(lean) - 0.01));
        box.origin[axis] -= lean < 0 ? more : 0;
        box.extent[axis] += more;
    }
    return part_of(result, box);
}

grid deskewed(const grid& stack, double degrees, int axis) {
    if (std::isnan(degrees) || degrees == 0 || std::abs(degrees) >= 180 || (axis != 0 && axis != 1)) {
        fail(
            "cannot deskew by {} degrees along axis {}: the angle lies between -180 and 180 and is not 0, and the axis "
            "is 0 or 1",
            degrees, axis);
    }
    const double angle = degrees * std::numbers::pi / 180;
    const vector3 spacing = stack.spacing();
    affine shear;
    shear.rows[axis][2] = (degrees < 0 ? -1 : 1) * std::cos(angle) * spacing[2] / spacing[axis];
    shear.rows[2][2] = std::abs(std::sin(angle));
    return {stack.extent, stack.to_world * shear};
}

box3 box_to_fit(std::span<const transform> output_to_input, extent3 input) {
    if (output_to_input.empty()) {
        fail("there is no transform to fit the output to");
    }
    vector3 low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
    vector3 high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (const transform& map : output_to_input) {
        if (!detail::steps_of(map).warps.empty()) {
            fail("only an affine map can be fitted, and this one has a displacement field");
        }
        const affine to_output = detail::steps_of(map).first.inverse();
        for (int corner = 0; corner < 8; ++corner) {
            const auto edge = [&](int a) { return ((corner >> a & 1) != 0 ? static_cast<double>(input[a]) : 0) - 0.5; };
            const vector3 reached = to_output({edge(0), edge(1), edge(2)});
            for (int a = 0; a < 3; ++a) {
                low[a] = std::min(low[a], reached[a]);
                high[a] = std::max(high[a], reached[a]);
            }
        }
    }
    box3 box;
    for (int a = 0; a < 3; ++a) {
        constexpr double header_noise = 1e-4;
        const double first = std::ceil(low[a] - header_noise);
        const double count = std::max(std::floor(high[a] + header_noise) - first + 1, 1.0);
        if (count > static_cast<double>(detail::longest_axis) || std::abs(first) > 1e15) {
            fail("the output would have {:.0f} voxels from voxel {:.0f} on, and the most on one axis is {}", count,
                 first, detail::longest_axis);
        }
        box.origin[a] = static_cast<std::int64_t>(first);
        box.extent[a] = static_cast<std::int64_t>(count);
    }
    return box;
}

} // namespace texspan::volume
