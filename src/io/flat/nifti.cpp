#include "io/formats.hpp"

#include <nifti2_io.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace texspan::io {
namespace {

constexpr std::array<std::pair<int, format>, 12> types{{{DT_UINT8, {scalar::uint8}},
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
constexpr const char* channels_last = "xyztc";
constexpr std::string_view magic_2{"n+2\0\r\n\032\n", 8};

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
#undef TEXSPAN_COPY
    return to;
}

/// The header is packed on disk. A copy at an 8-byte boundary has every field aligned.
struct alignas(8) any_header : nifti_2_header {
    bool big_endian = false;
    bool analyze = false;
    bool attached = false;
};

template <class Header>
Header load(std::string_view start, int version, bool big_endian) {
    Header header{};
    if (start.size() < sizeof header) {
        fail("the file is truncated: it ends after {} of the header's {} bytes", start.size(), sizeof header);
    }
    start.copy(reinterpret_cast<char*>(&header), sizeof header);
    if (big_endian) {
        ::swap_nifti_header(&header, version);
    }
    return header;
}

any_header read_header(std::string_view start) {
    std::uint32_t size = 0;
    start.copy(reinterpret_cast<char*>(&size), sizeof size);
    const bool big_endian = size > 0xffff;
    size = big_endian ? __builtin_bswap32(size) : size;
    if (size == sizeof(nifti_2_header)) {
        const auto header = load<nifti_2_header>(start, 2, big_endian);
        if (NIFTI_VERSION(header) != 2) {
            fail("not a NIfTI file: it has the size of a NIfTI-2 header, but not its magic string");
        }
        if (const std::string_view ends = start.substr(8, 4); ends != magic_2.substr(4) && !trimmed(ends).empty()) {
            fail("its magic string shows that the file was copied as text, which changed its bytes");
        }
        return {header, big_endian, false, NIFTI_ONEFILE(header)};
    }
    if (size != sizeof(nifti_1_header)) {
        fail("not a NIfTI file: it does not start with a NIfTI header");
    }
    const auto old = load<nifti_1_header>(start, 1, big_endian);
    const bool analyze = NIFTI_VERSION(old) == 0;
    any_header header{converted<nifti_2_header>(old), big_endian, analyze, !analyze && NIFTI_ONEFILE(old)};
    if (std::isnan(old.vox_offset) || old.vox_offset < 0 || old.vox_offset > 1e15F) {
        fail("the header puts the voxels at byte {}", old.vox_offset);
    }
    header.sizeof_hdr = old.sizeof_hdr;
    header.vox_offset = static_cast<std::int64_t>(old.vox_offset);
    if (analyze) {
        header.qform_code = header.sform_code = header.intent_code = header.xyzt_units = 0;
    }
    return header;
}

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

void read_geometry(const any_header& header, const path& file, const read_options& options, description& about) {
    const bool has_sform = header.sform_code > 0;
    const bool has_qform = header.qform_code > 0;
    if ((options.xform == xform::sform && !has_sform) || (options.xform == xform::qform && !has_qform)) {
        fail("the header has no {}form: leave out --xform", options.xform == xform::sform ? 's' : 'q');
    }
    const bool use_sform = has_sform && options.xform != xform::qform;
    about.placement = has_sform || has_qform ? placement::world : placement::spacing;
    about.space_code = std::max(use_sform ? header.sform_code : header.qform_code, 0);
    about.grid.to_world = use_sform ? sform_of(header) : has_qform ? qform_of(header) : scaling(stated_spacing(header));
    payload_size(about);
    // A quaternion near a half turn loses half the digits of its floats.
    const double slack = 1e-3 * static_cast<double>(about.grid.extent.width + about.grid.extent.height);
    if (has_sform && has_qform && options.xform == xform::automatic &&
        !places_alike(about.grid, qform_of(header), std::min(slack, 0.25) + 0.01)) {
        warn(options.warn, file, "the sform and the qform disagree, and the sform is used; --xform chooses");
    }
    const int length = XYZT_TO_SPACE(header.xyzt_units);
    about.unit = length == NIFTI_UNITS_METER ? 1e3 : length == NIFTI_UNITS_MICRON ? 1e-3 : 1;
    about.grid.to_world = scaling(about.unit) * about.grid.to_world;

    const int time = XYZT_TO_TIME(header.xyzt_units);
    const double second = time == NIFTI_UNITS_MSEC ? 1e-3 : time == NIFTI_UNITS_USEC ? 1e-6 : 1;
    // The step must be positive, so a program that does not know it writes 1, with no unit.
    const bool timed =
        about.frames > 1 && (time == NIFTI_UNITS_UNKNOWN ? header.pixdim[4] != 1 : time <= NIFTI_UNITS_USEC);
    if (timed && header.pixdim[4] > 0 && std::isfinite(header.pixdim[4])) {
        about.frame_seconds = header.pixdim[4] * second;
    }
}

/// The .img or .img.gz beside a .hdr or .hdr.gz.
path image_beside(const path& header) {
    const path base = has_extension(header, ".gz") ? path{header}.replace_extension() : header;
    for (const char* extension : {".img", ".IMG", ".img.gz", ".IMG.GZ"}) {
        if (path image = path{base}.replace_extension(extension); std::filesystem::exists(image)) {
            return image;
        }
    }
    fail("its data file {} is missing", path{base}.replace_extension(".img").string());
}

void write_geometry(const description& about, any_header& header) {
    const double unit = about.unit < 1 ? 1e-3 : about.unit >= 1e3 ? 1e3 : 1;
    header.xyzt_units = unit < 1 ? NIFTI_UNITS_MICRON : unit > 1 ? NIFTI_UNITS_METER : NIFTI_UNITS_MM;
    header.xyzt_units |= about.frame_seconds > 0 ? NIFTI_UNITS_SEC : 0;
    std::ranges::fill(header.pixdim, 1);
    header.pixdim[4] = about.frame_seconds > 0 ? about.frame_seconds : 1;

    const volume::grid grid{about.grid.extent, scaling(1 / unit) * about.grid.to_world};
    assign(header.srow_x, grid.to_world.rows[0]);
    assign(header.srow_y, grid.to_world.rows[1]);
    assign(header.srow_z, grid.to_world.rows[2]);
    header.sform_code = about.space_code > 0 ? about.space_code : NIFTI_XFORM_SCANNER_ANAT;

    nifti_dmat44 matrix{};
    for (int row = 0; row < 3; ++row) {
        std::ranges::copy(grid.to_world.rows[row], matrix.m[row]);
    }
    ::nifti_dmat44_to_quatern(matrix, &header.quatern_b, &header.quatern_c, &header.quatern_d, &header.qoffset_x,
                              &header.qoffset_y, &header.qoffset_z, &header.pixdim[1], &header.pixdim[2],
                              &header.pixdim[3], &header.pixdim[0]);
    // A quaternion cannot hold shear, and a qform that is nearly right would mislead the programs that prefer it.
    header.qform_code = places_alike(grid, qform_of(header), 0.01) ? header.sform_code : 0;
}

/// Whether the shorts and floats of NIfTI-1 give a usable header with the same meaning.
bool fits_nifti_1(const any_header& header) {
    const any_header rounded{converted<nifti_2_header>(converted<nifti_1_header>(header))};
    return std::ranges::max(header.dim) <= INT16_MAX && rounded.intent_code == header.intent_code &&
           rounded.sform_code == header.sform_code && rounded.scl_slope != 0 &&
           std::isfinite(rounded.scl_slope + rounded.scl_inter) && is_invertible(sform_of(rounded));
}

} // namespace

flat_input parse_nifti(std::string_view start, const path& file, const read_options& options) {
    const any_header header = read_header(start);
    if (header.dim[0] < 1 || header.dim[0] > 7) {
        fail("the header claims {} dimensions, and NIfTI has 1 to 7", header.dim[0]);
    }
    const auto side = [&](int i) { return i <= header.dim[0] ? header.dim[i] : 1; };
    const auto type = std::ranges::find(types, header.datatype, &std::pair<int, format>::first);
    if (type == types.end()) {
        fail("the type {} (code {}) is not supported", ::nifti_datatype_string(header.datatype), header.datatype);
    }
    const bool color = type->second.channels > 1;
    if (side(6) != 1 || side(7) != 1 || (color && side(5) != 1)) {
        fail("dimensions beyond x, y, z, time and channel are not supported");
    }
    flat_input input{.order = color ? interleaved : channels_last, .big_endian = header.big_endian};
    description& about = input.about;
    about.grid.extent = {side(1), side(2), side(3)};
    about.axes = static_cast<int>(std::min<std::int64_t>(header.dim[0], 3));
    about.frames = side(4);
    about.stored = {type->second.type, color ? type->second.channels : channel_count(side(5))};
    if (!color && std::isfinite(header.scl_slope) && header.scl_slope != 0) {
        about.slope = header.scl_slope;
        about.intercept = std::isfinite(header.scl_inter) ? header.scl_inter : 0;
    }
    about.labels = header.intent_code == NIFTI_INTENT_LABEL || header.intent_code == NIFTI_INTENT_NEURONAME;
    about.intent_code = header.intent_code;
    about.intent_parameters = {header.intent_p1, header.intent_p2, header.intent_p3};
    read_geometry(header, file, options, about);

    input.bytes_to_skip = std::max<std::int64_t>(header.vox_offset, header.attached ? header.sizeof_hdr + 4 : 0);
    if (!header.attached) {
        if (!has_extension(file, ".hdr .hdr.gz")) {
            fail("not a NIfTI file: its header lacks the magic string n+1 or n+2");
        }
        input.data_files = {image_beside(file)};
        input.encoding = has_extension(input.data_files[0], ".gz") ? encoding::deflate : encoding::raw;
    }
    return input;
}

affine plan_nifti(flat_plan& plan) {
    const description& about = plan.written;
    const extent3 size = about.grid.extent;
    const bool color = about.stored.type == scalar::uint8 && !is_scaled(about) && about.intent_code == 0 &&
                       (about.stored.channels == 3 || about.stored.channels == 4);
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
        header.intent_code = NIFTI_INTENT_VECTOR;
    }
    header.intent_p1 = about.intent_parameters[0];
    header.intent_p2 = about.intent_parameters[1];
    header.intent_p3 = about.intent_parameters[2];
    write_geometry(about, header);

    const std::string no_extensions(4, '\0');
    if (!fits_nifti_1(header)) {
        header.sizeof_hdr = sizeof(nifti_2_header);
        header.vox_offset = header.sizeof_hdr + std::ssize(no_extensions);
        std::ranges::copy(magic_2, header.magic);
        plan.header = bytes_of<nifti_2_header>(header) + no_extensions;
    } else {
        auto old = converted<nifti_1_header>(header);
        old.sizeof_hdr = sizeof old;
        old.vox_offset = static_cast<float>(sizeof old + no_extensions.size());
        std::ranges::copy("n+1", old.magic);
        plan.header = bytes_of(old) + no_extensions;
    }
    return about.grid.to_world;
}

} // namespace texspan::io
