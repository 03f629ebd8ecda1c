#pragma once

// A registration's numbers count in the space that its program gave each file.

#include "io/reader.hpp"

namespace texspan::io {

/// From a file's world to ITK's space for it, with x and y reversed: the identity for a file that states RAS
/// millimeters. ITK takes the axes of a file that states no orientation as LPS.
inline affine to_itk(const description& about) {
    if (about.header && about.header->itk_grid) {
        return flip_lps() * *about.header->itk_grid * about.header->grid.to_world.inverse();
    }
    return about.placement == placement::world || about.unknown_orientation ? affine{} : flip_lps();
}

/// From a file's world to FSL's coordinates for it.
inline affine to_fsl(const description& about) {
    if (about.header && about.header->fsl_grid) {
        return *about.header->fsl_grid * about.header->grid.to_world.inverse();
    }
    return fsl_grid_of(about.grid, about.grid.spacing()) * about.grid.to_world.inverse();
}

affine read_flirt_between(const path& file, const description& input, const description& reference);

struct opened_field {
    /// One frame of 3 x float32: displacements in the file's own world.
    std::unique_ptr<reader> offsets;
    /// The file's to_itk(), unless the field is SPM's or NiftyReg's, which act in the world itself.
    std::optional<affine> to_itk;
};

opened_field open_field(const path& file, const read_options& options);

} // namespace texspan::io
