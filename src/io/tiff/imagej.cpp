// ImageJ's description, which is lines of key=value, and its labels of planes.

#include "io/formats.hpp"
#include "io/tiff/stack.hpp"

#include <cmath>
#include <map>

namespace texspan::io {
namespace {

// The private tag's first part is a signature, and then the kind and the count of each run of further parts.
constexpr std::uint32_t signature = 0x494a494a;
constexpr std::uint32_t labels_kind = 0x6c61626c;

std::vector<std::u16string> labels_of(const tiff_pages& pages) {
    const std::vector<std::string>& parts = pages.imagej_parts;
    const auto number = [&](const std::string& part, std::size_t index, std::size_t size) {
        std::size_t value = 0;
        for (std::size_t i = 0; i < size; ++i) {
            value = value << 8 | static_cast<unsigned char>(part[index * size + (pages.big_endian ? i : size - 1 - i)]);
        }
        return value;
    };
    std::vector<std::u16string> labels;
    if (parts.empty() || parts[0].size() < 4 || number(parts[0], 0, 4) != signature) {
        return labels;
    }
    for (std::size_t word = 1, part = 1; word + 1 < parts[0].size() / 4; word += 2) {
        const std::size_t end = std::min(part + number(parts[0], word + 1, 4), parts.size());
        for (; part < end && number(parts[0], word, 4) == labels_kind; ++part) {
            std::u16string& label = labels.emplace_back();
            while (label.size() < parts[part].size() / 2) {
                label += static_cast<char16_t>(number(parts[part], label.size(), 2));
            }
        }
        part = end;
    }
    return labels;
}

/// Labels name the channels only if the planes of each channel share theirs.
std::vector<std::string> names_among(const std::vector<std::u16string>& labels, const tiff_stack& planes) {
    const std::int64_t depth = planes.about.grid.extent.depth;
    std::vector<std::string> names;
    for (std::int64_t group = 0; group < planes.groups; ++group) {
        const auto first = static_cast<std::size_t>(planes.plane(group, 0, 0));
        if (first >= labels.size()) {
            return {};
        }
        for (std::int64_t i = 1; i < depth * planes.about.frames; ++i) {
            const auto other = static_cast<std::size_t>(planes.plane(group, i % depth, i / depth));
            if (other < labels.size() && labels[other] != labels[first]) {
                return {};
            }
        }
        names.push_back(to_utf8(labels[first]));
    }
    return std::ranges::all_of(names, &std::string::empty) ? std::vector<std::string>{} : names;
}

} // namespace

void read_imagej(const tiff_pages& pages, const read_options& options, tiff_stack& planes) {
    std::map<std::string, std::string_view> keys;
    for (const std::string_view line : split(pages.comment, "\r\n")) {
        keys[lower(line.substr(0, line.find('=')))] = trimmed(line.substr(line.find('=') + 1));
    }
    const auto word = [&](const char* key, std::string_view absent) { return keys.contains(key) ? keys[key] : absent; };
    const auto count = [&](const char* key) { return parse_integer(word(key, "1"), key); };
    const auto number = [&](const char* key, const char* absent) { return parse_number(word(key, absent), key); };
    description& about = planes.about;
    planes.groups = count("channels");
    about.frames = count("frames");
    about.grid.extent.depth = count("slices");
    if (planes.plane_count() == 1) {
        about.grid.extent.depth = std::max(count("images"), pages.count());
    }
    // An RGB stack's "channels" may be just its samples.
    if (planes.groups == pages.shape.pixel.channels && planes.plane_count() / planes.groups == count("images")) {
        planes.groups = 1;
    }
    about.frame_seconds = number("finterval", "0") * time_unit(word("tunit", "s"));
    if (const std::string order = lower(word("order", "")); std::ranges::is_permutation(order, planes.order)) {
        planes.order = order;
    }
    // The calibration function is 0 for a line, and 20 for none.
    if (const std::string_view function = word("cf", "20"); function == "0") {
        about.intercept = number("c0", "0");
        about.slope = number("c1", "1");
    } else if (function != "20") {
        warn(options.warn, planes.files[0], "its calibration curve is not a straight line, and is not applied");
    }
    const std::string_view name = word("unit", "");
    const std::optional<double> unit = length_unit(name);
    const auto step = [&](std::size_t a) { return pages.resolution.at(a) > 0 ? 1 / pages.resolution.at(a) : 1; };
    const double gap = number("spacing", "1");
    const vector3 steps{step(0), step(1), gap == 0 ? 1 : std::abs(gap)};
    if (unit || steps != vector3{1, 1, 1}) {
        planes.set_spacing({steps[0] * unit.value_or(1), steps[1] * length_unit(word("yunit", name)).value_or(1),
                            steps[2] * length_unit(word("zunit", name)).value_or(1)},
                           unit.value_or(1));
        about.unknown_unit = !unit;
    }
    if (planes.groups > 1 && pages.shape.pixel.channels == 1) {
        about.channel_names = names_among(labels_of(pages), planes);
    }
}

std::string imagej_description(const tiff_stack& planes) {
    const description& about = planes.about;
    std::string lines =
        fmt::format("ImageJ=1.11a\nimages={}\nslices={}\n", planes.plane_count(), about.grid.extent.depth);
    if (planes.groups > 1) {
        lines += fmt::format("channels={}\nmode=composite\n", planes.groups);
    }
    if (about.frames > 1) {
        lines += fmt::format("frames={}\nfinterval={}\n", about.frames, about.frame_seconds);
    }
    lines += planes.groups > 1 || about.frames > 1 ? "hyperstack=true\n" : "";
    if (about.placement != placement::none) {
        lines += about.unknown_unit ? "" : fmt::format("unit={}\n", length_unit_name(about.unit));
        lines += fmt::format("spacing={}\n", about.grid.spacing()[2] * (1 / about.unit));
    }
    return lines;
}

std::vector<std::string> imagej_labels(const tiff_stack& planes) {
    std::vector<std::string> parts;
    if (planes.about.channel_names.empty()) {
        return parts;
    }
    parts.push_back(bytes_of(std::array{signature, labels_kind, static_cast<std::uint32_t>(planes.plane_count())}));
    for (std::int64_t plane = 0; plane < planes.plane_count(); ++plane) {
        const auto label = to_utf16(planes.about.channel_names.at(static_cast<std::size_t>(plane % planes.groups)));
        parts.emplace_back(reinterpret_cast<const char*>(label.data()), 2 * label.size());
    }
    return parts;
}

// A path is the standard library's one converter of encodings that is not deprecated.
std::u16string to_utf16(const std::string& name) try {
    return path{std::u8string{name.begin(), name.end()}}.u16string();
} catch (const std::system_error&) {
    std::u16string wide(name.size(), u' ');
    std::ranges::transform(name, wide.begin(), [](unsigned char letter) { return letter; });
    return wide;
}

std::string to_utf8(const std::u16string& name) try {
    const std::u8string narrow = path{name}.u8string();
    return {narrow.begin(), narrow.end()};
} catch (const std::system_error&) {
    return {};
}

} // namespace texspan::io
