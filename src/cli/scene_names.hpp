#pragma once

// The words that `render` and `view` share.

#include <texspan/volume/render.hpp>

#include <string>
#include <vector>

namespace texspan::cli {

/// In the order of their enumerations.
inline const std::vector<std::string> mode_names{"shaded", "mip", "iso", "slice"};
inline const std::vector<std::string> colormap_names{"gray", "bone", "tissue", "hot", "viridis", "coolwarm", "labels"};
inline const std::vector<std::string> overlay_style_names{"edges", "blend", "labels"};

/// Radiology's three views.
inline constexpr volume::camera axial{.from = {0, 0, -1}, .up = {0, 1, 0}};
inline constexpr volume::camera coronal{.from = {0, 1, 0}};
inline constexpr volume::camera sagittal{.from = {-1, 0, 0}};

} // namespace texspan::cli
