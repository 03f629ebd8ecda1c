#pragma once

#include <texspan/geometry.hpp>

#include <array>

namespace texspan::volume {

using vector3 = std::array<double, 3>;

/// The map p -> M p + t, held as the three rows of [M | t].
struct affine {
    std::array<std::array<double, 4>, 3> rows{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

    vector3 operator()(const vector3& point) const;
    /// The determinant of M.
    double determinant() const;
    /// Throws if the map is singular or not finite.
    affine inverse() const;

    bool operator==(const affine&) const = default;
};

/// The map that applies `inner` and then `outer`.
affine operator*(const affine& outer, const affine& inner);

/// Where a volume's voxels lie.
struct grid {
    extent3 extent{};
    /// From a voxel's index (x, y, z) to its center, in RAS millimeters.
    affine to_world{};

    /// The distance between neighbors on each axis, in millimeters.
    vector3 spacing() const;

    bool operator==(const grid&) const = default;
};

} // namespace texspan::volume
