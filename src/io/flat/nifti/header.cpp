#include "io/flat/nifti/header.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io::nifti {

vector3 stated_spacing(const any_header& header) {
    vector3 spacing{};
    for (int a = 0; a < 3; ++a) {
        const double stated = std::abs(header.pixdim[a + 1]);
        spacing[a] = stated == 0 || (a >= header.dim[0] && !std::isfinite(stated)) ? 1 : stated;
    }
    return spacing;
}

affine qform_of(const any_header& header) {
    const nifti_dmat44 turn =
        ::nifti_quatern_to_dmat44(header.quatern_b, header.quatern_c, header.quatern_d, header.qoffset_x,
                                  header.qoffset_y, header.qoffset_z, 1, 1, 1, header.pixdim[0]);
    affine map;
    for (int row = 0; row < 3; ++row) {
        std::ranges::copy(turn.m[row], map.rows[row].begin());
    }
    return map * scaling(stated_spacing(header));
}

affine sform_of(const any_header& header) {
    affine map;
    std::ranges::copy(header.srow_x, map.rows[0].begin());
    std::ranges::copy(header.srow_y, map.rows[1].begin());
    std::ranges::copy(header.srow_z, map.rows[2].begin());
    if (header.dim[0] < 3 && column(map, 2) == vector3{}) {
        complete_image_affine(map);
    }
    return map;
}

void set_qform(const affine& map, any_header& header) {
    nifti_dmat44 matrix{};
    for (int row = 0; row < 3; ++row) {
        std::ranges::copy(map.rows[row], matrix.m[row]);
    }
    ::nifti_dmat44_to_quatern(matrix, &header.quatern_b, &header.quatern_c, &header.quatern_d, &header.qoffset_x,
                              &header.qoffset_y, &header.qoffset_z, &header.pixdim[1], &header.pixdim[2],
                              &header.pixdim[3], &header.pixdim[0]);
}

double seconds_in_unit(const any_header& header) {
    const int unit = XYZT_TO_TIME(header.xyzt_units);
    return unit == NIFTI_UNITS_SEC ? 1 : unit == NIFTI_UNITS_MSEC ? 1e-3 : unit == NIFTI_UNITS_USEC ? 1e-6 : 0;
}

} // namespace texspan::io::nifti
