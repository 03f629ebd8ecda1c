#pragma once

// The files that registration programs write.

#include <texspan/io/files.hpp>

namespace texspan::io {

/// Reads an ITK or ANTs linear transform, text or .mat, as the map from output point to input point in RAS
/// millimeters. Throws if it is singular or not finite.
volume::affine read_transform(const std::filesystem::path& file);

/// Reads the FSL matrix that registers `input` to `reference` as the same kind of map. FSL's numbers count scaled
/// voxels, so they mean nothing without both grids. Throws if it is singular or not finite.
volume::affine read_flirt(const std::filesystem::path& file, const volume::grid& input, const volume::grid& reference);

/// Opens a displacement field as one frame of 3 x float32, in RAS millimeters.
std::unique_ptr<volume::source> open_displacement(const std::filesystem::path& file, const read_options& options = {});

} // namespace texspan::io
