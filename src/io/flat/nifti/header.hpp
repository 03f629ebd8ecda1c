#pragma once

// What reading and writing NIfTI share. Every version of the header is held as NIfTI-2's.

#include "io/formats.hpp"

#include <nifti2_io.h>

namespace texspan::io::nifti {

inline constexpr std::array<std::pair<int, format>, 12> types{{{DT_UINT8, {scalar::uint8}},
                                                               {DT_INT8, {scalar::int8}},
                                                               {DT_UINT16, {scalar::uint16}},
                                                               {DT_INT16, {scalar::int16}},
                                                               {DT_UINT32, {scalar::uint32}},
                                                               {DT_INT32, {scalar::int32}},
                                                               {DT_UINT64, {scalar::uint64}},
                                                               {DT_INT64, {scalar::int64}},
                                                               {DT_FLOAT32, {scalar::float32}},
                                                               {DT_FLOAT64, {scalar::float64}},
                                                               {DT_RGB24, {scalar::uint8, 3}},
                                                               {DT_RGBA32, {scalar::uint8, 4}}}};
inline constexpr const char* channels_last = "xyztc";
inline constexpr std::string_view magic_2{"n+2\0\r\n\032\n", 8};

template <class To, class From>
void assign(To& to, const From& from) {
    if constexpr (std::is_array_v<To>) {
        for (std::size_t i = 0; i < std::size(to); ++i) {
            assign(to[i], from[i]);
        }
    } else {
        to = static_cast<To>(from); // NOLINT(bugprone-signed-char-misuse): NIfTI-1 keeps small codes in chars
    }
}

/// Copies the fields in use from one version of the header to the other.
template <class To, class From>
To converted(const From& from) {
    To to{};
#define TEXSPAN_COPY(field) assign(to.field, from.field)
    TEXSPAN_COPY(dim), TEXSPAN_COPY(pixdim), TEXSPAN_COPY(datatype), TEXSPAN_COPY(bitpix), TEXSPAN_COPY(xyzt_units);
    TEXSPAN_COPY(scl_slope), TEXSPAN_COPY(scl_inter), TEXSPAN_COPY(qform_code), TEXSPAN_COPY(sform_code);
    TEXSPAN_COPY(intent_code), TEXSPAN_COPY(intent_p1), TEXSPAN_COPY(intent_p2), TEXSPAN_COPY(intent_p3);
    TEXSPAN_COPY(quatern_b), TEXSPAN_COPY(quatern_c), TEXSPAN_COPY(quatern_d);
    TEXSPAN_COPY(qoffset_x), TEXSPAN_COPY(qoffset_y), TEXSPAN_COPY(qoffset_z);
    TEXSPAN_COPY(srow_x), TEXSPAN_COPY(srow_y), TEXSPAN_COPY(srow_z);
    TEXSPAN_COPY(toffset), TEXSPAN_COPY(dim_info), TEXSPAN_COPY(slice_code), TEXSPAN_COPY(slice_duration);
    TEXSPAN_COPY(slice_start), TEXSPAN_COPY(slice_end), TEXSPAN_COPY(cal_min), TEXSPAN_COPY(cal_max);
    TEXSPAN_COPY(descrip), TEXSPAN_COPY(aux_file), TEXSPAN_COPY(intent_name);
#undef TEXSPAN_COPY
    return to;
}

/// The header is packed on disk. A copy at an 8-byte boundary has every field aligned.
struct alignas(8) any_header : nifti_2_header {
    bool big_endian = false;
    bool analyze = false;
    bool attached = false;
    /// In an Analyze header, the voxel that SPM puts at the origin, from 1.
    std::array<std::int16_t, 3> spm_origin{};
};

/// Programs that round the sform leave its axes this far from perpendicular. More is shear, which no qform holds.
inline constexpr double most_lean = 2e-3;

/// From pixdim, with 1 where that is 0.
vector3 stated_spacing(const any_header& header);
affine qform_of(const any_header& header);
affine sform_of(const any_header& header);
/// Sets the quaternion, its offset and pixdim to the nearest that they come to `map`.
void set_qform(const affine& map, any_header& header);
/// The header's unit of time, or 0 if it names none.
double seconds_in_unit(const any_header& header);

/// Sets the grid's affine and all that belongs with it.
void place(const any_header& header, const path& file, const read_options& options, description& about,
           file_header& rest);

} // namespace texspan::io::nifti
