// Where a NIfTI or Analyze file lies: for texspan, for ITK and for FSL, which differ on all but clean files.

#include "io/flat/nifti/header.hpp"
#include "io/transforms/matlab.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io::nifti {
namespace {

/// Whether the qform says what the sform does, as nearly as a quaternion can.
bool forms_agree(any_header header, extent3 size) {
    const affine stated = qform_of(header);
    affine expected = sform_of(header);
    if (is_invertible(expected) && !is_perpendicular(expected, 1e-6) && is_perpendicular(expected, most_lean)) {
        set_qform(expected, header);
        expected = qform_of(header);
    }
    // A quaternion near a half turn loses half the digits of its floats.
    const double slack = 1e-3 * static_cast<double>(size.width + size.height);
    return places_alike({size, expected}, stated, std::min(slack, 0.25) + 0.01);
}

/// SPM keeps a full matrix beside the header, for voxels that count from 1. The older one, M, leaves out the flip of x.
void read_spm_matrix(const path& header, const read_options& options, description& about) {
    path file = has_extension(header, ".gz") ? path{header}.replace_extension() : header;
    file.replace_extension(file.extension() == ".HDR" ? ".MAT" : ".mat");
    if (!std::filesystem::exists(file)) {
        return;
    }
    std::vector<matlab_variable> variables;
    std::string fault = "it has no matrix named mat or M";
    try {
        variables = read_matlab(file);
    } catch (const error& problem) {
        fault = problem.what();
    }
    for (const std::string_view name : {"mat", "M"}) {
        const auto found = std::ranges::find(variables, name, &matlab_variable::name);
        if (found == variables.end() || found->numbers.empty() || found->numbers.size() % 16 != 0) {
            continue;
        }
        const std::vector<double>& numbers = found->numbers;
        if (!std::equal(numbers.begin() + 16, numbers.end(), numbers.begin())) {
            warn(options.warn, file, "it has a matrix for each frame, and the first places them all");
        }
        affine map;
        for (int a = 0; a < 4; ++a) {
            const double* const first = numbers.data() + std::ptrdiff_t{4} * a;
            set_column(map, a, {first[0], first[1], first[2]});
        }
        set_column(map, 3, map({1, 1, 1}));
        about.unknown_orientation = name == "M";
        about.grid.to_world = scaling({about.unknown_orientation ? -1.0 : 1.0, 1, 1}) * map;
        about.placement = placement::world;
        return;
    }
    warn(options.warn, file, "it is not used as SPM's matrix of this image: " + fault);
}

/// As SPM and nibabel do: x runs to the left, and the origin is at the middle, unless SPM has named its voxel.
void guess(const any_header& header, description& about) {
    const extent3 size = about.grid.extent;
    const bool has_origin =
        header.spm_origin != decltype(header.spm_origin){} && std::ranges::all_of(std::array{0, 1, 2}, [&](int a) {
            return header.spm_origin[a] > -size[a] && header.spm_origin[a] < 2 * size[a];
        });
    affine map = scaling({-1, 1, 1}) * scaling(stated_spacing(header));
    for (int a = 0; a < 3; ++a) {
        map.rows[a][3] =
            -map.rows[a][a] * (has_origin ? header.spm_origin[a] - 1 : static_cast<double>(size[a] - 1) / 2);
    }
    about.grid.to_world = map;
    about.placement = has_origin ? placement::world : placement::spacing;
    about.unknown_orientation = true;
}

} // namespace

void place(const any_header& header, const path& file, const read_options& options, description& about,
           file_header& rest) {
    const bool has_sform = header.sform_code > 0;
    const bool has_qform = header.qform_code > 0;
    if ((options.xform == xform::sform && !has_sform) || (options.xform == xform::qform && !has_qform)) {
        fail("the header has no {}form: leave out --xform", options.xform == xform::sform ? 's' : 'q');
    }
    const bool use_sform = has_sform && options.xform != xform::qform;
    const int length = XYZT_TO_SPACE(header.xyzt_units);
    about.unit = length == NIFTI_UNITS_METER ? 1e3 : length == NIFTI_UNITS_MICRON ? 1e-3 : 1;
    about.unknown_unit = length == NIFTI_UNITS_UNKNOWN;
    const vector3 pixdim = stated_spacing(header);
    affine fsl = scaling(pixdim);
    for (int a = 0; a < about.axes; ++a) {
        about.unknown_spacing[a] = !use_sform && header.pixdim[a + 1] == 0;
    }
    if (!has_sform && !has_qform) {
        guess(header, about);
        if (header.analyze) {
            read_spm_matrix(file, options, about);
        }
        // ITK takes x toward the left too, but y toward the back, and a negative pixdim for a reversed axis.
        const auto step = [&](int a) { return header.pixdim[a + 1] < 0 ? -pixdim[a] : pixdim[a]; };
        rest.itk_grid = scaling(about.unit) * scaling({step(0), step(1), step(2)});
        rest.fsl_grid = fsl;
    } else {
        const affine map = about.grid.to_world = use_sform ? sform_of(header) : qform_of(header);
        about.placement = placement::world;
        about.space_code = use_sform ? header.sform_code : header.qform_code;
        const bool rescaled = !places_alike({{}, scaling(about.grid.spacing())}, fsl, 1e-5);
        const bool automatic = has_sform && options.xform == xform::automatic;
        if (automatic && (has_qform || rescaled)) {
            rest.fields.push_back({"NIfTI", "", needs::grid, "qform", bytes_of<nifti_2_header>(header)});
        }
        // ITK and FSL both take the size of a voxel from pixdim, and FSL knows no units.
        const bool square = is_perpendicular(map, most_lean);
        if (rescaled && square) {
            rest.itk_grid = scaling(about.unit) * flip_lps() * with_steps(map, pixdim);
        }
        if (automatic && has_qform && !forms_agree(header, about.grid.extent)) {
            // ITK prefers the sform only if that is the scanner's, and has no shear.
            const bool itk_takes_qform = header.sform_code != NIFTI_XFORM_SCANNER_ANAT || !square;
            if (itk_takes_qform && is_invertible(qform_of(header))) {
                rest.itk_grid = scaling(about.unit) * flip_lps() * qform_of(header);
            }
            warn(options.warn, file,
                 fmt::format("the sform and the qform disagree, and the sform is used{}; --xform chooses",
                             itk_takes_qform ? ", except by ITK's transforms" : ""));
        }
        if (rescaled || about.unit != 1) {
            rest.fsl_grid = fsl_grid_of(about.grid, pixdim);
        }
    }
    about.grid.to_world = scaling(about.unit) * about.grid.to_world;
}

} // namespace texspan::io::nifti
