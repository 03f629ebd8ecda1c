#include "io/flat/nifti/header.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

using namespace nifti;

/// The input's header, if the fields that go by this key are still true.
std::optional<any_header> earlier(const description& about, std::string_view key) {
    const std::optional<std::string_view> field = field_of(about, key);
    if (!field) {
        return {};
    }
    any_header header{};
    field->copy(reinterpret_cast<char*>(&header), sizeof(nifti_2_header));
    return header;
}

void write_geometry(const description& about, any_header& header) {
    const double unit = about.unit < 1 ? 1e-3 : about.unit >= 1e3 ? 1e3 : 1;
    header.xyzt_units = unit < 1             ? NIFTI_UNITS_MICRON
                        : unit > 1           ? NIFTI_UNITS_METER
                        : about.unknown_unit ? NIFTI_UNITS_UNKNOWN
                                             : NIFTI_UNITS_MM;
    std::ranges::fill(header.pixdim, 1);
    const volume::grid grid{about.grid.extent, scaling(1 / unit) * about.grid.to_world};
    assign(header.srow_x, grid.to_world.rows[0]);
    assign(header.srow_y, grid.to_world.rows[1]);
    assign(header.srow_z, grid.to_world.rows[2]);
    set_qform(grid.to_world, header);
    if (about.unknown_orientation && about.placement != placement::world) {
        header.pixdim[0] = 1;
        return;
    }
    header.sform_code = about.space_code > 0 ? about.space_code : NIFTI_XFORM_SCANNER_ANAT;
    // A qform that left out real shear would mislead the programs that prefer it.
    const bool square = is_perpendicular(grid.to_world, most_lean) || places_alike(grid, qform_of(header), 0.01);
    header.qform_code = square ? header.sform_code : 0;

    const std::optional<any_header> old = earlier(about, "qform");
    if (old && old->sform_code == header.sform_code && XYZT_TO_SPACE(old->xyzt_units) == header.xyzt_units) {
        header.qform_code = old->qform_code;
        std::copy_n(old->pixdim, 1 + std::min<std::int64_t>(old->dim[0], 3), header.pixdim);
        header.quatern_b = old->quatern_b;
        header.quatern_c = old->quatern_c;
        header.quatern_d = old->quatern_d;
        header.qoffset_x = old->qoffset_x;
        header.qoffset_y = old->qoffset_y;
        header.qoffset_z = old->qoffset_z;
    }
}

void write_timing(const description& about, any_header& header) {
    if (about.frame_seconds > 0) {
        header.xyzt_units |= NIFTI_UNITS_SEC;
        header.pixdim[4] = about.frame_seconds;
    } else if (const std::optional<any_header> old = earlier(about, "fourth axis"); old && old->pixdim[4] > 0) {
        header.xyzt_units |= XYZT_TO_TIME(old->xyzt_units);
        header.pixdim[4] = old->pixdim[4];
    } else if (old && about.frames == 1) {
        header.xyzt_units |= XYZT_TO_TIME(old->xyzt_units);
    }
    const auto in_new_unit = [&](const any_header& old, double time) {
        const double from = seconds_in_unit(old);
        const double to = seconds_in_unit(header);
        return time * (from > 0 ? from : 1) / (to > 0 ? to : 1);
    };
    if (const std::optional<any_header> old = earlier(about, "toffset")) {
        header.toffset = in_new_unit(*old, old->toffset);
    }
    if (const std::optional<any_header> old = earlier(about, "slices")) {
        header.dim_info = old->dim_info;
        header.slice_code = old->slice_code;
        header.slice_start = old->slice_start;
        header.slice_end = old->slice_end;
        header.slice_duration = in_new_unit(*old, old->slice_duration);
    }
}

/// Whether the shorts and floats of NIfTI-1 give a usable header with the same meaning.
bool fits_nifti_1(const any_header& header) {
    const any_header rounded{converted<nifti_2_header>(converted<nifti_1_header>(header))};
    return std::ranges::max(header.dim) <= INT16_MAX && rounded.intent_code == header.intent_code &&
           rounded.sform_code == header.sform_code && rounded.scl_slope != 0 &&
           std::isfinite(rounded.scl_slope + rounded.scl_inter) && is_invertible(sform_of(rounded));
}

} // namespace

affine plan_nifti(flat_plan& plan) {
    const description& about = plan.written;
    const extent3 size = about.grid.extent;
    const bool color =
        is_color(about) && about.stored.type == scalar::uint8 && !is_scaled(about) && about.intent_code == 0;
    const int vector_length = color ? 1 : about.stored.channels;
    plan.order = color ? interleaved : channels_last;

    any_header header{};
    const int rank = vector_length > 1 ? 5 : about.frames > 1 ? 4 : is_plane_image(about) ? 2 : 3;
    assign(header.dim,
           std::array<std::int64_t, 8>{rank, size.width, size.height, size.depth, about.frames, vector_length, 1, 1});
    const format element = color ? about.stored : format{about.stored.type};
    assign(header.datatype, std::ranges::find(types, element, &std::pair<int, format>::second)->first);
    assign(header.bitpix, 8 * element.size_bytes());
    header.scl_slope = about.slope;
    header.scl_inter = about.intercept;
    const bool was_labels = about.intent_code == NIFTI_INTENT_LABEL || about.intent_code == NIFTI_INTENT_NEURONAME;
    header.intent_code = about.labels == was_labels ? about.intent_code : about.labels ? NIFTI_INTENT_LABEL : 0;
    if (header.intent_code == 0 && vector_length > 1) {
        header.intent_code = about.vectors_to_ras == affine{} ? NIFTI_INTENT_DISPVECT : NIFTI_INTENT_VECTOR;
    }
    header.intent_p1 = about.intent_parameters[0];
    header.intent_p2 = about.intent_parameters[1];
    header.intent_p3 = about.intent_parameters[2];
    write_geometry(about, header);
    write_timing(about, header);
    field_of(about, "intent name").value_or("").copy(header.intent_name, sizeof header.intent_name);
    if (const std::optional<any_header> old = earlier(about, "remarks")) {
        assign(header.descrip, old->descrip);
        assign(header.aux_file, old->aux_file);
        header.cal_min = old->cal_min;
        header.cal_max = old->cal_max;
    }

    std::string extensions{field_of(about, "extensions").value_or("")};
    extensions.insert(0, bytes_of<std::int32_t>(extensions.empty() ? 0 : 1));
    if (!fits_nifti_1(header)) {
        header.sizeof_hdr = sizeof(nifti_2_header);
        header.vox_offset = header.sizeof_hdr + std::ssize(extensions);
        std::ranges::copy(magic_2, header.magic);
        plan.header = bytes_of<nifti_2_header>(header) + extensions;
    } else {
        auto old = converted<nifti_1_header>(header);
        old.sizeof_hdr = sizeof old;
        old.vox_offset = static_cast<float>(sizeof old + extensions.size());
        std::ranges::copy("n+1", old.magic);
        plan.header = bytes_of(old) + extensions;
    }
    return about.grid.to_world;
}

} // namespace texspan::io
