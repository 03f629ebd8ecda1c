#pragma once

// What a file says beyond the fields of a description.

#include <texspan/volume/region.hpp>

namespace texspan::volume::detail {

/// A part of a header that texspan carries along and does not interpret.
struct header_field {
    /// What must stay as it was for the field to be true.
    enum class needs { nothing, directions, voxels };

    /// What a warning calls it when it is lost. Remarks have no name, and are lost in silence.
    std::string name{};
    needs holds_with = needs::nothing;
    /// These mean what the format's reader and writer agree on.
    std::string key{};
    std::string value{};
};

struct file_header {
    /// As messages call it, such as "NIfTI". Only this format's writer gets the fields.
    std::string format{};
    std::vector<header_field> fields{};
    /// From a voxel to the point that ITK gives it, if that is not the grid's point in LPS millimeters.
    std::optional<affine> itk_grid{};
    /// From a voxel to FSL's coordinates, if the grid alone does not tell.
    std::optional<affine> fsl_grid{};
    /// The grid as it was read.
    volume::grid grid{};
    /// A resampling has moved the content, or has also turned it.
    bool moved = false;
    bool turned = false;
};

} // namespace texspan::volume::detail
