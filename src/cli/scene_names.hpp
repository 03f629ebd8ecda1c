#pragma once

// The words that `render` and `view` share.

#include <texspan/volume/render.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace texspan::cli {

/// In the order of their enumerations.
inline const std::vector<std::string> mode_names{"shaded", "mip", "iso", "slice"};
inline const std::vector<std::string> colormap_names{"gray", "bone", "tissue", "hot", "viridis", "coolwarm", "labels"};

/// Radiology's three views.
inline constexpr volume::camera axial{.from = {0, 0, -1}, .up = {0, 1, 0}};
inline constexpr volume::camera coronal{.from = {0, 1, 0}};
inline constexpr volume::camera sagittal{.from = {-1, 0, 0}};

/// R, L, A, P, S or I: the nearest to a direction in RAS.
inline char anatomical_letter(const volume::vector3& direction) {
    const int axis = std::ranges::max(std::array{0, 1, 2}, {}, [&](int a) { return std::abs(direction[a]); });
    return (direction[axis] > 0 ? "RAS" : "LPI")[axis];
}

} // namespace texspan::cli
