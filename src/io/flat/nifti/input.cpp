#include "io/flat/nifti/header.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

using namespace nifti;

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
        // Analyze has other fields in these places.
        header.qform_code = header.sform_code = header.intent_code = header.slice_code = 0;
        header.dim_info = 0;
        header.toffset = header.slice_duration = 0;
        header.slice_start = header.slice_end = 0;
        header.xyzt_units = NIFTI_UNITS_MM;
        std::ranges::fill(header.intent_name, '\0');
        constexpr std::size_t originator = 253;
        start.copy(reinterpret_cast<char*>(&header.spm_origin), sizeof header.spm_origin, originator);
        if (big_endian) {
            ::nifti_swap_2bytes(3, &header.spm_origin);
        }
    }
    return header;
}

void read_timing(const any_header& header, description& about, file_header& rest) {
    const int unit = XYZT_TO_TIME(header.xyzt_units);
    const double step = header.pixdim[4];
    // The step must be positive, so a program that does not know it writes 1, with no unit.
    const double second = unit == NIFTI_UNITS_UNKNOWN && step != 1 ? 1 : seconds_in_unit(header);
    if (about.frames > 1 && step > 0 && std::isfinite(step)) {
        about.frame_seconds = step * second;
    }
    const auto carry = [&](bool named, const char* name, needs need, const char* key) {
        rest.fields.push_back({"NIfTI", named ? name : "", need, key, bytes_of<nifti_2_header>(header)});
    };
    if (about.frame_seconds == 0) {
        carry(about.frames > 1 && unit > NIFTI_UNITS_USEC, "spectral axis", needs::nothing, "fourth axis");
    }
    carry(header.toffset != 0, "time offset", needs::nothing, "toffset");
    rest.fields.back().counts_frames = true;
    carry(header.slice_code != 0 || header.slice_duration != 0, "slice timing", needs::voxels, "slices");
}

void read_intent(const any_header& header, description& about, file_header& rest) {
    about.labels = header.intent_code == NIFTI_INTENT_LABEL || header.intent_code == NIFTI_INTENT_NEURONAME;
    about.intent_code = header.intent_code;
    about.intent_parameters = {header.intent_p1, header.intent_p2, header.intent_p3};
    const std::string_view stated{header.intent_name, sizeof header.intent_name};
    std::string name{stated.substr(0, stated.find('\0'))};
    // SPM's Segment and Normalise mark their fields by the description alone.
    const std::string_view remark = trimmed({header.descrip, sizeof header.descrip});
    if (name.empty() && header.intent_code == 0 && about.stored.channels == 3 &&
        (remark == "Deformation" || remark == "Inverse Deformation")) {
        name = remark == "Deformation" ? "Mapping" : "Inverse Mapping";
    }
    if (!name.empty()) {
        rest.fields.push_back({"NIfTI", fmt::format("intent name \"{}\"", name), needs::nothing, "intent name", name});
    }
    const bool ras_by_name = name == "NREG_TRANS" && header.intent_p1 == 1;
    if ((header.intent_code == NIFTI_INTENT_DISPVECT || ras_by_name) &&
        (about.stored.channels == 2 || about.stored.channels == 3)) {
        about.vectors_to_ras = affine{};
    }
}

/// Each extension is its whole size, its code, and its contents.
void read_extensions(const any_header& header, std::string_view start, const path& file, file_header& rest) {
    const auto first = static_cast<std::size_t>(header.sizeof_hdr) + 4;
    if (header.analyze || start.size() < first || start[first - 4] == 0) {
        return;
    }
    if (header.attached && header.vox_offset > longest_text_header) {
        rest.fields.push_back({.name = "header extensions, which are over 16 MiB"});
        return;
    }
    std::string all = read_start(file, header.attached ? header.vox_offset : longest_text_header);
    all.erase(0, first);
    std::size_t end = 0;
    bool only_comments = true;
    for (std::array<std::int32_t, 2> size_and_code{}; end + sizeof size_and_code <= all.size();) {
        if (header.big_endian) {
            ::nifti_swap_4bytes(2, &all[end]);
        }
        all.copy(reinterpret_cast<char*>(&size_and_code), sizeof size_and_code, end);
        const auto [size, code] = size_and_code;
        if (size < 16 || size % 16 != 0 || std::cmp_greater(size, all.size() - end)) {
            break;
        }
        only_comments = only_comments && (code == NIFTI_ECODE_COMMENT || code == NIFTI_ECODE_IGNORE);
        end += static_cast<std::size_t>(size);
    }
    all.resize(end);
    rest.fields.push_back({"NIfTI", only_comments ? "" : "header extensions",
                           only_comments ? needs::nothing : needs::voxels, "extensions", std::move(all)});
    rest.fields.back().counts_frames = !only_comments;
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
    if (color || side(5) > 1) {
        about.color = color;
    }
    payload_size(about);
    file_header rest;
    place(header, file, options, about, rest);
    read_timing(header, about, rest);
    read_intent(header, about, rest);
    read_extensions(header, start, file, rest);
    rest.fields.push_back({"NIfTI", "", needs::nothing, "remarks", bytes_of<nifti_2_header>(header)});
    attach(std::move(rest), about);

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

} // namespace texspan::io
