#include "io/flat/nrrd/header.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

namespace texspan::io {
namespace {

using namespace nrrd;

// Teem formats its messages into a buffer of 1024 bytes, and quotes the line.
constexpr std::size_t longest_field = 700;

struct header_text {
    /// For Teem, which would open the data files itself, and hand their pattern to printf.
    std::string fields = "NRRD0005\n";
    std::optional<std::string_view> data_file{};
    std::string_view rest{};
    key_value_pairs pairs{};
};

header_text separate_fields(std::string_view start, const path& file, flat_input& input) {
    header_text header{.rest = without_byte_order_mark(start)};
    if (!lower(take_line(header.rest).substr(0, 8)).starts_with("nrrd")) {
        fail("not a NRRD file: it does not start with NRRD000");
    }
    while (!header.rest.empty() && !is_file_list(header.data_file.value_or(""))) {
        const std::string_view line = take_line(header.rest);
        if (line.empty() && (header.data_file || !has_extension(file, ".nhdr"))) {
            input.offset = header.data_file ? 0 : header.rest.data() - start.data();
            return header;
        }
        const std::size_t colon = std::min(line.find(':'), line.size());
        const std::string key = lower(trimmed(line.substr(0, colon)));
        const std::string_view value = trimmed(line.substr(std::min(colon + 1, line.size())));
        if (line.substr(colon).starts_with(":=") || line.find(":=") < line.find(": ")) {
            // 3D Slicer's mark of a segmentation.
            input.about.labels = input.about.labels || key == "segment0_id";
            if (!line.starts_with('#')) {
                header.pairs.add(key, value, line);
            }
        } else if (key == "content" || key == "sample units" || key == "sampleunits") {
            header.pairs.add(key, value, fmt::format("{}: {}", key, value.substr(0, longest_field)));
        } else if (key == "data file" || key == "datafile") {
            header.data_file = value;
        } else if (!line.empty() && !line.starts_with('#') && key != "labels") {
            if (line.size() > longest_field && colon < line.size()) {
                fail("its field \"{}\" has {} characters, past the limit of {}", key.substr(0, 40), line.size(),
                     longest_field);
            }
            if (colon == line.size()) {
                check_header_ends(start, header.rest);
                fail("the header is truncated or damaged at \"{}\"", line.substr(0, 40));
            }
            header.fields += fmt::format("{}: {}\n", key, value);
        }
    }
    check_header_ends(start, is_file_list(header.data_file.value_or("")) ? "" : header.rest);
    if (!header.data_file) {
        fail("the header is truncated, or names no data file");
    }
    return header;
}

using nrrd_pointer = std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)>;

nrrd_pointer parse_fields(const std::string& fields, flat_input& input) {
    nrrd_pointer header{::nrrdNew(), ::nrrdNuke};
    const std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)> state{::nrrdIoStateNew(), ::nrrdIoStateNix};
    state->skipData = 1;
    // Teem keeps its messages in a global.
    static std::mutex teem;
    const std::scoped_lock lock{teem};
    if (::nrrdStringRead(header.get(), fields.c_str(), state.get()) != 0) {
        const std::unique_ptr<char, void (*)(void*)> trace{::biffGetDone(NRRD), std::free};
        std::string causes;
        const std::vector<std::string_view> lines = split(trace.get(), "\n");
        for (const std::string_view line : std::span{lines}.last(std::min<std::size_t>(lines.size(), 2))) {
            causes += line.substr(std::min(line.find(':'), line.size()));
        }
        fail("the NRRD header is not valid{}", causes);
    }
    const std::array<std::pair<const NrrdEncoding*, encoding>, 5> encodings{{{nrrdEncodingRaw, encoding::raw},
                                                                             {nrrdEncodingGzip, encoding::deflate},
                                                                             {nrrdEncodingBzip2, encoding::bzip2},
                                                                             {nrrdEncodingAscii, encoding::text},
                                                                             {nrrdEncodingHex, encoding::hex}}};
    const auto how = std::ranges::find(encodings, state->encoding, [](const auto& pair) { return pair.first; });
    const auto type = std::ranges::find(types, header->type, &std::pair<int, scalar>::first);
    if (how == encodings.end() || type == types.end()) {
        fail("the type {} in the encoding {} is not supported", ::airEnumStr(nrrdType, header->type),
             state->encoding->name);
    }
    input.encoding = how->second;
    input.about.stored.type = type->second;
    input.big_endian = state->endian == airEndianBig && input.encoding != encoding::text;
    input.lines_to_skip = state->lineSkip;
    input.bytes_to_skip = state->byteSkip;
    return header;
}

/// The letter of each axis. A list is of channels if it is the fastest axis, and of frames otherwise.
axis_order assign_axes(const Nrrd& header) {
    const std::span axes{header.axis, header.dim};
    const auto has_direction = [&](const NrrdAxisInfo& axis) {
        return header.spaceDim > 0 && !std::isnan(axis.spaceDirection[0]);
    };
    const bool directed = std::ranges::any_of(axes, has_direction);
    axis_order order;
    for (const NrrdAxisInfo& axis : axes) {
        if (axis.kind == nrrdKindComplex) {
            fail("complex numbers are not supported");
        }
        const bool domain = axis.kind == nrrdKindUnknown || axis.kind == nrrdKindDomain || axis.kind == nrrdKindSpace;
        const bool list = domain || axis.kind == nrrdKindList;
        const std::string_view choices = axis.kind == nrrdKindTime                   ? "t"
                                         : (directed ? has_direction(axis) : domain) ? "xyzt"
                                         : list                                      ? (order.empty() ? "c" : "tc")
                                                                                     : "c";
        const std::size_t free = choices.find_first_not_of(order);
        if (free == std::string_view::npos) {
            fail("its {} axes are more than x, y, z, time and channel, which is all that is supported", header.dim);
        }
        order += choices[free];
    }
    return order;
}

void read_geometry(const Nrrd& header, flat_input& input, file_header& rest) {
    const axis_order& order = input.order;
    description& about = input.about;
    bool has_unit = false;
    const auto unit_of = [&](const char* name) {
        const std::optional<double> unit = length_unit(name != nullptr ? name : "");
        about.unit = unit.value_or(about.unit);
        has_unit = has_unit || unit;
        return unit.value_or(1);
    };
    const unsigned rank = std::min(header.spaceDim, 3U);
    const auto in_millimeters = [&](const double* vector) {
        vector3 result{};
        for (unsigned a = 0; a < rank; ++a) {
            result[a] = vector[a] * unit_of(header.spaceUnits[a]);
        }
        return result;
    };
    affine map;
    for (unsigned i = 0; i < header.dim; ++i) {
        const NrrdAxisInfo& axis = header.axis[i];
        double spacing = NAN;
        std::array<double, NRRD_SPACE_DIM_MAX> direction{};
        const bool directed =
            ::nrrdSpacingCalculate(&header, i, &spacing, direction.data()) == nrrdSpacingStatusDirection;
        if (const auto steps = static_cast<double>(axis.size - (axis.center == nrrdCenterNode ? 1 : 0));
            std::isnan(spacing) && steps > 0) {
            spacing = (axis.max - axis.min) / steps;
        }
        if (order[i] == 't') {
            const char* unit = directed ? header.spaceUnits[3] : axis.units;
            const double seconds = spacing * (unit != nullptr && *unit != '\0' ? time_unit(unit) : 1);
            about.frame_seconds = seconds > 0 && std::isfinite(seconds) ? seconds : 0;
        } else if (const int a = order[i] - 'x'; order[i] != 'c' && directed) {
            set_column(map, a, in_millimeters(axis.spaceDirection));
            about.placement = placement::world;
        } else if (order[i] != 'c' && !std::isnan(spacing)) {
            const double unit = unit_of(axis.units);
            map.rows[a][a] = spacing * unit;
            map.rows[a][3] =
                std::isnan(axis.min) ? 0 : (axis.min + (axis.center == nrrdCenterNode ? 0 : spacing / 2)) * unit;
            about.placement = placement::world;
        } else if (order[i] != 'c') {
            about.unknown_spacing[a] = true;
        }
    }
    if (rank > 0 && !std::isnan(header.spaceOrigin[0])) {
        set_column(map, 3, in_millimeters(header.spaceOrigin));
    }
    if (about.axes == 2 && rank == 3) {
        complete_image_affine(map);
    }
    if (about.placement != placement::world) {
        about.unknown_spacing = {};
        return;
    }
    about.grid.to_world = flip_of(header.space) * map;
    rest.lacks_anatomy = header.space == nrrdSpaceUnknown || header.space > nrrdSpaceLeftPosteriorSuperiorTime;
    // ITK writes no unit: in a space of the body, lengths are millimeters.
    about.unknown_unit = !has_unit && rest.lacks_anatomy;
    count_in_own_unit(about, rest);
}

/// From the frame in which vectors, tensors and gradients were measured to the file's space.
std::optional<affine> measurement_frame(const Nrrd& header) {
    const unsigned rank = std::min(header.spaceDim, 3U);
    if (rank == 0 || std::isnan(header.measurementFrame[0][0])) {
        return {};
    }
    affine frame;
    for (unsigned i = 0; i < rank * rank; ++i) {
        frame.rows[i % rank][i / rank] = header.measurementFrame[i / rank][i % rank];
    }
    return frame;
}

void read_meaning(const Nrrd& header, const header_text& parts, flat_input& input, file_header& rest) {
    description& about = input.about;
    const auto carry = [&](const char* name, needs need, const char* key, const std::string& value) {
        if (!value.empty()) {
            rest.fields.push_back({"NRRD", name, need, key, value});
        }
    };
    parts.pairs.carry("NRRD", rest);
    bool tensor = false;
    for (unsigned i = 0; i < header.dim; ++i) {
        const int kind = header.axis[i].kind;
        if (input.order[i] == 'c' && kind != nrrdKindUnknown) {
            tensor = kind >= nrrdKind2DSymMatrix;
            about.color = kind == nrrdKindRGBColor || kind == nrrdKindRGBAColor || kind == nrrdKind3Color ||
                          kind == nrrdKind4Color;
            carry(tensor ? "layout as a tensor" : "", needs::nothing, "kind", ::airEnumStr(nrrdKind, kind));
        } else if (input.order[i] == 't' && kind == nrrdKindList) {
            carry("", needs::nothing, "list", "list");
        }
    }
    const std::optional<affine> frame = measurement_frame(header);
    const int channels = about.stored.channels;
    if (frame && (channels == 2 || channels == 3) && !tensor && !parts.pairs.has_gradients() && about.color != true) {
        about.vectors_to_ras = flip_of(header.space) * *frame;
    }
    if (frame || tensor || parts.pairs.has_gradients()) {
        carry("", needs::nothing, "space", std::to_string(header.space));
        carry("", needs::nothing, "frame", bytes_of(frame.value_or(affine{})));
    }
}

} // namespace

flat_input parse_nrrd(std::string_view start, const path& file, const read_options&) {
    flat_input input;
    const header_text parts = separate_fields(start, file, input);
    const nrrd_pointer header = parse_fields(parts.fields, input);
    input.order = assign_axes(*header);
    description& about = input.about;
    about.axes = 0;
    std::vector<std::int64_t> sides;
    for (unsigned i = 0; i < header->dim; ++i) {
        const std::int64_t length = sides.emplace_back(header->axis[i].size);
        if (input.order[i] == 'c') {
            about.stored.channels = channel_count(length);
        } else if (input.order[i] == 't') {
            about.frames = length;
        } else {
            about.grid.extent[about.axes++] = length;
        }
    }
    if (parts.data_file) {
        input.data_files = named_data_files(file, *parts.data_file, parts.rest, sides);
    }
    file_header rest;
    read_geometry(*header, input, rest);
    read_meaning(*header, parts, input, rest);
    attach(std::move(rest), about);
    for (const char letter : std::string_view{interleaved}) {
        if (input.order.find(letter) == axis_order::npos) {
            input.order += letter;
        }
    }
    return input;
}

} // namespace texspan::io
