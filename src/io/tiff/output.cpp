// libtiff writes pages only in order. Here all the directories come first, so that the pixels are one dense payload.

#include "io/formats.hpp"
#include "io/tiff/stack.hpp"
#include "io/values.hpp"

#include <tiff.h>

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

constexpr std::int64_t most_pages = 1'000'000;

struct entry {
    std::uint16_t tag;
    TIFFDataType type;
    std::uint64_t count;
    std::string value;
};

entry shorts(std::uint16_t tag, int value, int count = 1) {
    std::string values;
    for (int i = 0; i < count; ++i) {
        values += bytes_of(static_cast<std::uint16_t>(value));
    }
    return {tag, TIFF_SHORT, static_cast<std::uint64_t>(count), values};
}

entry number(std::uint16_t tag, std::int64_t value, bool wide = false) {
    return {tag, wide ? TIFF_LONG8 : TIFF_LONG, 1, bytes_of(value).substr(0, wide ? 8 : 4)};
}

entry rational(std::uint16_t tag, double value) {
    const double denominator = std::clamp(std::exp2(std::floor(std::log2(0x1p31 / value))), 1.0, 0x1p31);
    const std::array parts{static_cast<std::uint32_t>(std::min(std::round(value * denominator), 0x1p31)),
                           static_cast<std::uint32_t>(denominator)};
    return {tag, TIFF_RATIONAL, 1, bytes_of(parts)};
}

/// The distances between columns, between rows and between planes. A shear makes the steps longer than those.
vector3 distances(const volume::grid& grid) {
    const vector3 steps = grid.spacing();
    affine plane = grid.to_world;
    complete_image_affine(plane);
    const double area = std::abs(plane.determinant());
    vector3 apart{steps[0], area / steps[0], std::abs(grid.to_world.determinant()) / area};
    for (int a = 1; a < 3; ++a) {
        apart[a] = apart[a] > steps[a] * (1 - 1e-6) ? steps[a] : apart[a];
    }
    return apart;
}

/// ImageJ takes the samples of a page for red, green and blue, and only in uint8, or in a single image of uint16.
tiff_stack arrange(const description& written, bool ome) {
    const scalar type = written.stored.type;
    const bool single = written.grid.extent.depth * written.frames == 1;
    const bool samples = is_color(written) && (ome || type == scalar::uint8 || (single && type == scalar::uint16));
    tiff_stack planes{.about = written, .groups = samples ? 1 : written.stored.channels};
    description& about = planes.about;
    about.grid.to_world = scaling(distances(written.grid));
    if (written.grid.to_world != affine{}) {
        about.placement = placement::spacing;
    }
    if (samples || std::ssize(about.channel_names) != planes.groups) {
        about.channel_names.clear();
    }
    return planes;
}

std::string type_warning(const flat_plan& plan) {
    const scalar type = plan.written.stored.type;
    if (detail::size_of(type) > 4) {
        return fmt::format("ImageJ has no {}, so it cannot open this file: texspan resample --type float32 makes one "
                           "that it can",
                           to_string(type));
    }
    return type == plan.given.stored.type || is_scaled(plan.given)
               ? ""
               : fmt::format("ImageJ has no {}, so the values are written as {}", to_string(plan.given.stored.type),
                             to_string(type));
}

/// What only the first page has.
std::vector<entry> describing_entries(const tiff_stack& planes, bool ome) {
    const std::string comment = ome ? ome_description(planes) : imagej_description(planes);
    std::vector<entry> entries{{TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, comment.size() + 1, comment + '\0'}};
    if (const auto parts = ome ? std::vector<std::string>{} : imagej_labels(planes); !parts.empty()) {
        std::string sizes;
        std::string joined;
        for (const std::string& part : parts) {
            sizes += bytes_of(static_cast<std::uint32_t>(part.size()));
            joined += part;
        }
        entries.push_back({imagej_sizes_tag, TIFF_LONG, parts.size(), sizes});
        entries.push_back({imagej_parts_tag, TIFF_BYTE, joined.size(), joined});
    }
    return entries;
}

/// With the strip's offset still 0.
std::vector<entry> page_entries(const tiff_stack& planes, bool big) {
    const description& about = planes.about;
    const extent3 size = about.grid.extent;
    const int samples = about.stored.channels / static_cast<int>(planes.groups);
    const bool color = samples > 1;
    const vector3 spacing = volume::grid{{}, scaling(1 / about.unit) * about.grid.to_world}.spacing();
    const char kind = kind_of(about.stored.type);
    std::vector<entry> entries{
        number(TIFFTAG_IMAGEWIDTH, size.width),
        number(TIFFTAG_IMAGELENGTH, size.height),
        shorts(TIFFTAG_BITSPERSAMPLE, 8 * detail::size_of(about.stored.type), samples),
        shorts(TIFFTAG_COMPRESSION, COMPRESSION_NONE),
        shorts(TIFFTAG_PHOTOMETRIC, color ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK),
        number(TIFFTAG_STRIPOFFSETS, 0, big),
        shorts(TIFFTAG_SAMPLESPERPIXEL, samples),
        number(TIFFTAG_ROWSPERSTRIP, size.height),
        number(TIFFTAG_STRIPBYTECOUNTS, payload_size(about) / planes.plane_count(), big),
        rational(TIFFTAG_XRESOLUTION, 1 / spacing[0]),
        rational(TIFFTAG_YRESOLUTION, 1 / spacing[1]),
        shorts(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE),
        shorts(TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_UNASSALPHA, samples == 4 ? 1 : 0),
        shorts(TIFFTAG_SAMPLEFORMAT,
               kind == 'u'   ? SAMPLEFORMAT_UINT
               : kind == 'i' ? SAMPLEFORMAT_INT
                             : SAMPLEFORMAT_IEEEFP,
               samples),
    };
    std::erase_if(entries, [](const entry& each) { return each.count == 0; });
    return entries;
}

std::string header_for(const tiff_stack& planes, const std::vector<entry>& describing, bool big) {
    const std::size_t word = big ? 8 : 4;
    const auto as_word = [&](std::size_t value) { return bytes_of(value).substr(0, word); };
    std::string header = big ? std::string{"II+\0\x08\0\0\0", 8} : std::string{"II*\0", 4};
    header.append(word, '\0');
    // Every page shares the values that are too long for an entry.
    std::vector<entry> entries = page_entries(planes, big);
    const std::size_t shared_count = entries.size();
    entries.insert(entries.end(), describing.begin(), describing.end());
    std::ranges::sort(entries, {}, &entry::tag);
    for (entry& each : entries) {
        if (each.value.size() > word) {
            header += std::exchange(each.value, as_word(header.size()));
            header.resize(header.size() + header.size() % 2);
        }
        each.value.resize(word);
    }
    header.replace(word, word, as_word(header.size()));

    const auto pages = static_cast<std::size_t>(planes.plane_count());
    const std::size_t page_size = static_cast<std::size_t>(payload_size(planes.about)) / pages;
    const std::size_t count_size = big ? 8 : 2;
    const std::size_t entry_size = 4 + 2 * word;
    const std::size_t directory_size = count_size + shared_count * entry_size + word;
    const std::size_t payload =
        (header.size() + describing.size() * entry_size + pages * directory_size + 63) / 64 * 64;
    for (std::size_t page = 0; page < pages; ++page) {
        header += bytes_of(entries.size()).substr(0, count_size);
        for (const entry& each : entries) {
            header += bytes_of(each.tag) + bytes_of(static_cast<std::uint16_t>(each.type)) + as_word(each.count);
            header += each.tag == TIFFTAG_STRIPOFFSETS ? as_word(payload + page * page_size) : each.value;
        }
        header += as_word(page + 1 < pages ? header.size() + word : 0);
        std::erase_if(entries,
                      [&](const entry& each) { return std::ranges::count(describing, each.tag, &entry::tag) > 0; });
    }
    header.resize(payload);
    return header;
}

} // namespace

affine plan_tiff(flat_plan& plan) {
    const description& about = plan.written;
    const extent3 size = about.grid.extent;
    const bool ome = has_extension(plan.file, ome_extensions);
    const tiff_stack planes = arrange(about, ome);
    if (std::max(size.width, size.height) > UINT32_MAX || size.depth * about.frames * planes.groups > most_pages) {
        fail("{} in {} frames and {} channels is past the limits for TIFF: {} pixels a side and {} pages", text(size),
             about.frames, about.stored.channels, UINT32_MAX, most_pages);
    }
    if (planes.about.channel_names != about.channel_names) {
        plan.lost.emplace_back("channel names");
    }
    plan.type_warning = ome ? "" : type_warning(plan);
    plan.order = planes.groups > 1 ? "xyczt" : interleaved;
    const std::vector<entry> describing = describing_entries(planes, ome);
    plan.header = header_for(planes, describing, false);
    if (std::ssize(plan.header) + payload_size(about) > UINT32_MAX) {
        plan.header = header_for(planes, describing, true);
    }
    // What a shear loses is the directions, so the warning need not name the spacing too.
    return scaling(about.grid.spacing());
}

} // namespace texspan::io
