#include "io/flat/pairs.hpp"
#include "io/formats.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace texspan::io {
namespace {

// MetaIO's "long" has 32 bits everywhere.
constexpr std::array<std::pair<std::string_view, scalar>, 12> types{{{"MET_UCHAR", scalar::uint8},
                                                                     {"MET_CHAR", scalar::int8},
                                                                     {"MET_USHORT", scalar::uint16},
                                                                     {"MET_SHORT", scalar::int16},
                                                                     {"MET_UINT", scalar::uint32},
                                                                     {"MET_INT", scalar::int32},
                                                                     {"MET_ULONG", scalar::uint32},
                                                                     {"MET_LONG", scalar::int32},
                                                                     {"MET_ULONG_LONG", scalar::uint64},
                                                                     {"MET_LONG_LONG", scalar::int64},
                                                                     {"MET_FLOAT", scalar::float32},
                                                                     {"MET_DOUBLE", scalar::float64}}};
constexpr std::size_t most_fields = 10'000;
/// The fields that say how this one file is stored and placed, which an output states anew.
constexpr std::string_view own_fields =
    "objecttype objectsubtype transformtype ndims dimsize id parentid color binarydata binarydatabyteordermsb "
    "elementbyteordermsb compresseddata compresseddatasize headersize transformmatrix rotation orientation offset "
    "position origin centerofrotation anatomicalorientation distanceunits elementspacing elementsize elementorigin "
    "elementdirection elementnumberofchannels elementtype elementnbits elementmin elementmax sequenceid "
    "elementtointensityfunctionslope elementtointensityfunctionoffset";

/// A field is asked for by its names, between spaces, of which the first that is present counts.
class fields {
public:
    void add(std::string_view key, std::string_view value) {
        static const std::vector<std::string_view> own = split(own_fields);
        // MetaIO would take the next line for the value of a field that has none.
        if (!key.empty() && !value.empty() && std::ranges::count(own, lower(key)) == 0) {
            others.add(lower(key), value, fmt::format("{} = {}", key, value));
        }
        values_[lower(key)] = trimmed(value.substr(0, std::min(value.find('#'), value.find("//"))).substr(0, 4096));
        if (values_.size() > most_fields) {
            fail("not a MetaImage file: it has more than {} fields", most_fields);
        }
    }

    std::string_view word(std::string_view names, std::string_view absent = {}) const {
        for (const std::string_view name : split(names)) {
            if (const auto found = values_.find(lower(name)); found != values_.end()) {
                return found->second;
            }
        }
        return absent;
    }

    bool flag(std::string_view names, bool absent) const {
        const std::string value = lower(word(names));
        return value.empty() ? absent : value[0] == 't' || value[0] == '1';
    }

    std::int64_t integer(std::string_view name, std::string_view absent) const {
        return parse_integer(word(name, absent), name);
    }

    /// None if the field is absent.
    std::vector<double> numbers(std::string_view names, std::size_t count) const {
        std::vector<double> found = parse_numbers(word(names), split(names).front());
        if (!found.empty() && found.size() < count) {
            fail("{} has {} numbers, and needs {}", split(names).front(), found.size(), count);
        }
        return found;
    }

    /// ElementDataFile's value, and the text after its line.
    std::string_view data_file;
    std::string_view rest;
    key_value_pairs others;

private:
    std::map<std::string, std::string_view> values_;
};

fields read_fields(std::string_view start) {
    fields header;
    std::string_view rest = without_byte_order_mark(start);
    while (!rest.empty()) {
        const std::string_view line = take_line(rest);
        const std::size_t equals = line.find_first_of("=:");
        if (equals == std::string_view::npos || line.starts_with('#') || line.starts_with("//")) {
            continue;
        }
        const std::string_view key = trimmed(line.substr(0, equals));
        const std::string_view value = trimmed(line.substr(equals + 1));
        if (lower(key) != "elementdatafile") {
            header.add(key, value);
            continue;
        }
        header.data_file = value;
        header.rest = rest;
        if (lower(value) == "local" || is_file_list(value)) {
            break;
        }
    }
    check_header_ends(start, is_file_list(header.data_file) ? "" : rest);
    if (header.data_file.empty()) {
        fail("not a MetaImage file, or a truncated one: it has no ElementDataFile line");
    }
    return header;
}

/// A pattern's numbers start at 1 and end at the last slice, unless it says otherwise.
std::string with_whole_range(const path& file, std::string_view name, std::int64_t slices) {
    const std::size_t percent = std::min(name.find('%'), name.size());
    const std::vector<std::string_view> words = split(name.substr(percent));
    std::error_code unknown;
    if (words.empty() || words.size() > 2 || std::filesystem::exists(beside(file, name), unknown)) {
        return std::string{name};
    }
    const std::int64_t first =
        words.size() == 2
            ? std::clamp<std::int64_t>(parse_integer(words[1], "the data files' range"), INT32_MIN, INT32_MAX)
            : 1;
    return fmt::format("{}{} {} {}", name.substr(0, percent), words[0], first, first + slices - 1);
}

void read_geometry(const fields& header, std::size_t rank, description& about) {
    const std::vector<double> spacing = header.numbers("ElementSpacing ElementSize", rank);
    const std::vector<double> origin = header.numbers("Offset Position Origin", rank);
    const std::vector<double> axes = header.numbers("TransformMatrix Rotation Orientation", rank * rank);
    const std::string_view unit = header.word("DistanceUnits");
    about.unit = unit == "?" ? 1 : length_unit(unit).value_or(1);
    affine map;
    for (std::size_t a = 0; a < std::min<std::size_t>(rank, 3); ++a) {
        for (std::size_t row = 0; row < std::min<std::size_t>(rank, 3); ++row) {
            const double direction = axes.empty() ? map.rows[row][a] : axes[a * rank + row];
            map.rows[row][a] = direction * (spacing.empty() ? 1 : spacing[a]);
        }
        map.rows[a][3] = origin.empty() ? 0 : origin[a];
    }
    about.grid.to_world = scaling(about.unit) * flip_lps() * map;
    about.placement = placement::world;
    file_header rest{.lacks_anatomy = axes.empty()};
    count_in_own_unit(about, rest);
    header.others.carry("MetaImage", rest);
    attach(std::move(rest), about);
    if (rank == 4 && !spacing.empty() && spacing[3] > 0 && std::isfinite(spacing[3])) {
        about.frame_seconds = spacing[3];
    }
}

} // namespace

flat_input parse_metaimage(std::string_view start, const path& file, const read_options&) {
    flat_input input;
    const fields header = read_fields(start);
    description& about = input.about;

    const std::vector<std::string_view> sides = split(header.word("DimSize"));
    const std::int64_t rank = header.integer("NDims", "0");
    if (rank < 1 || rank > 4 || std::ssize(sides) < rank) {
        fail("NDims is {} and DimSize has {} numbers: they must agree, and be 1 to 4", rank, sides.size());
    }
    std::vector<std::int64_t> lengths;
    for (int a = 0; a < rank; ++a) {
        lengths.push_back(parse_integer(sides[static_cast<std::size_t>(a)], "DimSize"));
        (a < 3 ? about.grid.extent[a] : about.frames) = lengths.back();
    }
    about.axes = std::min(static_cast<int>(rank), 3);

    const std::string name = lower(header.word("ElementType"));
    const auto type = std::ranges::find_if(
        types, [&](const auto& pair) { return name == lower(pair.first) || name == lower(pair.first) + "_array"; });
    if (type == types.end()) {
        fail("the ElementType \"{}\" is not supported", header.word("ElementType").substr(0, 40));
    }
    about.stored = {type->second, channel_count(header.integer("ElementNumberOfChannels", "1"))};
    about.labels = !header.word("Segment0_ID").empty();
    about.slope = parse_number(header.word("ElementToIntensityFunctionSlope", "1"), "the slope");
    about.intercept = parse_number(header.word("ElementToIntensityFunctionOffset", "0"), "the intercept");
    read_geometry(header, static_cast<std::size_t>(rank), about);

    payload_size(about);
    if (lower(header.data_file) == "local") {
        input.offset = header.rest.data() - start.data();
    } else {
        input.data_files =
            named_data_files(file, with_whole_range(file, header.data_file, lengths.back()), header.rest, lengths);
    }
    input.encoding = header.flag("CompressedData", false) ? encoding::deflate
                     : header.flag("BinaryData", true)    ? encoding::raw
                                                          : encoding::text;
    input.big_endian =
        header.flag("BinaryDataByteOrderMSB ElementByteOrderMSB", false) && input.encoding != encoding::text;
    if (const std::int64_t skipped = header.integer("HeaderSize", "0"); skipped > 0) {
        input.offset = skipped;
    } else {
        input.bytes_to_skip = skipped;
    }
    return input;
}

affine plan_metaimage(flat_plan& plan) {
    const description& about = plan.written;
    const std::size_t rank = about.frames > 1 ? 4 : is_plane_image(about) ? 2 : 3;
    const affine map = flip_lps() * about.grid.to_world;
    const vector3 steps = about.grid.spacing();
    const std::array lengths{about.grid.extent.width, about.grid.extent.height, about.grid.extent.depth, about.frames};
    std::string sizes;
    std::vector<double> axes;
    std::vector<double> spacing;
    std::vector<double> origin;
    for (std::size_t a = 0; a < rank; ++a) {
        sizes += fmt::format(" {}", lengths.at(a));
        spacing.push_back(a < 3 ? steps[a] : about.frame_seconds > 0 ? about.frame_seconds : 1);
        origin.push_back(a < 3 ? map.rows[a][3] : 0);
        for (std::size_t row = 0; row < rank; ++row) {
            axes.push_back(a < 3 && row < 3 ? map.rows[row][a] / steps[a] : a == row ? 1 : 0);
        }
    }
    plan.header = fmt::format(
        "ObjectType = Image\nNDims = {}\nBinaryData = True\nBinaryDataByteOrderMSB = False\nCompressedData = False\n"
        "TransformMatrix = {}\nOffset = {}\nElementSpacing = {}\n{}DimSize ={}\nElementNumberOfChannels = {}\n"
        "ElementType = {}\nElementDataFile = {}\n",
        rank, join(axes), join(origin), join(spacing), kept_pairs(about), sizes, about.stored.channels,
        std::ranges::find(types, about.stored.type, [](const auto& pair) { return pair.second; })->first,
        plan.data_file.empty() ? "LOCAL" : plan.data_file.filename().string());
    return about.grid.to_world;
}

} // namespace texspan::io
