#pragma once

// Displacement fields that are kept as volumes. Errors give the cause, and the caller adds the file's name.

#include "io/transforms/steps.hpp"

namespace texspan::io {

/// The NIfTI intent of FNIRT's relative displacements.
inline constexpr int fnirt_intent = 2006;

inline vector3 as_point(index3 voxel) {
    return {static_cast<double>(voxel.x), static_cast<double>(voxel.y), static_cast<double>(voxel.z)};
}

/// ITK's, SPM's or NiftyReg's.
step read_field(std::unique_ptr<reader> field);

step read_fnirt(reader& field, bool absolute, const warning_handler& handler);

/// Throws if the file holds FNIRT's or TOPUP's coefficients.
void refuse_fsl_coefficients(const description& about);

} // namespace texspan::io
