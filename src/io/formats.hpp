#pragma once

// What each format's file provides. Errors give the cause, and the caller adds the file's name.

#include "io/flat/input.hpp"
#include "io/flat/output.hpp"

#include <texspan/io/tables.hpp>
#include <texspan/io/units.hpp>

namespace texspan::io {

inline constexpr std::string_view tiff_extensions = ".tif .tiff .btf .tf2 .tf8";
inline constexpr std::string_view ome_extensions = ".ome.tif .ome.tiff";

// These read no voxels. `start` is the first bytes of `file`.
flat_input parse_nifti(std::string_view start, const path& file, const read_options& options);
flat_input parse_nrrd(std::string_view start, const path& file, const read_options& options);
flat_input parse_metaimage(std::string_view start, const path& file, const read_options& options);
flat_input parse_mrc(std::string_view start, const path& file, const read_options& options);
flat_input parse_mgh(std::string_view start, const path& file, const read_options& options);
flat_input parse_npy(std::string_view start, const path& file, const read_options& options);

std::unique_ptr<reader> open_tiff(const path& file, const read_options& options);
std::unique_ptr<reader> open_png(const path& file, const read_options& options);
std::unique_ptr<reader> open_folder(const path& folder, const read_options& options);
/// `opened` is the one file, or the folder of `files`.
std::unique_ptr<reader> open_dicom(const path& opened, const std::vector<path>& files, const read_options& options);
bool is_dicom(const path& file);
point_list read_npy_points(const path& file);

/// The files that hold the voxels of `file`, if it is a readable header that names any.
std::vector<path> data_files_of(const path& file);

// These fill in the header of a plan whose files and descriptions are set. They return the affine that a reader gets.
affine plan_nifti(flat_plan& plan);
affine plan_nrrd(flat_plan& plan);
affine plan_metaimage(flat_plan& plan);
affine plan_mrc(flat_plan& plan);
affine plan_mgh(flat_plan& plan);
affine plan_tiff(flat_plan& plan);
affine plan_npy(flat_plan& plan);

} // namespace texspan::io
