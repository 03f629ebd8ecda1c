#pragma once

// A registration's numbers count in the space that its program gave each file.

#include "io/transforms/steps.hpp"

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

inline affine to_coordinates(coordinates kind, const description& about) {
    return kind == coordinates::itk ? to_itk(about) : kind == coordinates::fsl ? to_fsl(about) : affine{};
}

} // namespace texspan::io
