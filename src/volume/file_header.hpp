#pragma once

// What a file says beyond the fields of a description.

#include <texspan/volume/region.hpp>

namespace texspan::volume::detail {

/// What must stay as it was for a field to be true: the way the content faces, the grid, or each voxel's place.
enum class needs { nothing, directions, grid, voxels };

/// A part of a header that texspan carries along for the writer of the same format.
struct header_field {
    /// As messages call it, such as "NIfTI". Empty if no format can write the field.
    std::string format{};
    /// What a warning calls the field when it is lost. A remark has no name, and is lost in silence.
    std::string name{};
    detail::needs needs = needs::nothing;
    std::string key{};
    std::string value{};
    /// What it needs has changed.
    bool outdated = false;
    /// It is true only of these frames, as a gradient for each is, or the time of the first.
    bool counts_frames = false;
};

struct file_header {
    std::vector<header_field> fields{};
    /// The grid that the rest speaks of.
    volume::grid grid{};
    /// From a voxel to the point that ITK gives it, if that is not the grid's own point in LPS millimeters.
    std::optional<affine> itk_grid{};
    /// ITK's unit of length for this file, in millimeters.
    double itk_unit = 1;
    /// From a voxel to FSL's coordinates, if the grid alone does not tell.
    std::optional<affine> fsl_grid{};
    /// The grid lies in the world by the format's custom alone: the file names no side of a body.
    bool lacks_anatomy = false;
};

/// The description of some of a volume's frames, or of more than its own.
description with_frames(description about, std::int64_t frames);

} // namespace texspan::volume::detail
