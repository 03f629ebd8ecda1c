// libtiff writes pages only in order. Here all the directories come first, so that the pixels are one dense payload.

#include "io/formats.hpp"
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

bool has_spacing(const description& about) {
    return about.placement != placement::none || about.grid.to_world != affine{};
}

vector3 spacing_in_unit(const description& about) {
    return volume::grid{{}, scaling(1 / about.unit) * about.grid.to_world}.spacing();
}

std::string imagej_description(const description& about) {
    const std::int64_t slices = about.grid.extent.depth;
    std::string lines = fmt::format("ImageJ=1.11a\nimages={}\nslices={}\n", slices * about.frames, slices);
    if (about.frames > 1) {
        lines += fmt::format("frames={}\nhyperstack=true\nfinterval={}\n", about.frames, about.frame_seconds);
    }
    if (has_spacing(about)) {
        lines += fmt::format("unit={}\nspacing={}\n", length_unit_name(about.unit), spacing_in_unit(about)[2]);
    }
    return lines;
}

std::string ome_description(const description& about) {
    const scalar type = about.stored.type;
    if (type == scalar::float16 || type == scalar::int64 || type == scalar::uint64) {
        fail("OME-TIFF has no {}: leave .ome out of the name", to_string(type));
    }
    std::string sizes;
    for (int a = 0; a < 3; ++a) {
        sizes += fmt::format(R"( Size{}="{}")", "XYZ"[a], about.grid.extent[a]);
        // Micrometers are the default, and the only unit that every reader knows.
        sizes +=
            has_spacing(about) ? fmt::format(R"( PhysicalSize{}="{}")", "XYZ"[a], about.grid.spacing()[a] * 1e3) : "";
    }
    sizes += about.frame_seconds > 0 ? fmt::format(R"( TimeIncrement="{}")", about.frame_seconds) : "";
    return fmt::format(
        R"(<?xml version="1.0" encoding="UTF-8"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">)"
        R"(<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="{0}"{1} SizeC="{2}" SizeT="{3}" )"
        R"(Interleaved="true" BigEndian="false"><Channel ID="Channel:0:0" SamplesPerPixel="{2}"/>)"
        R"(<TiffData IFD="0" PlaneCount="{4}"/></Pixels></Image></OME>)",
        type == scalar::float32   ? "float"
        : type == scalar::float64 ? "double"
                                  : to_string(type),
        sizes, about.stored.channels, about.frames, about.grid.extent.depth * about.frames);
}

/// In the order of their tags, with the strip's offset still 0.
std::vector<entry> page_entries(const description& about, const std::string& comment, bool big) {
    const extent3 size = about.grid.extent;
    const int samples = about.stored.channels;
    const bool color = samples == 3 || samples == 4;
    const char kind = kind_of(about.stored.type);
    std::vector<entry> entries{
        number(TIFFTAG_IMAGEWIDTH, size.width),
        number(TIFFTAG_IMAGELENGTH, size.height),
        shorts(TIFFTAG_BITSPERSAMPLE, 8 * detail::size_of(about.stored.type), samples),
        shorts(TIFFTAG_COMPRESSION, COMPRESSION_NONE),
        shorts(TIFFTAG_PHOTOMETRIC, color ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK),
        {TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, comment.size() + 1, comment + '\0'},
        number(TIFFTAG_STRIPOFFSETS, 0, big),
        shorts(TIFFTAG_SAMPLESPERPIXEL, samples),
        number(TIFFTAG_ROWSPERSTRIP, size.height),
        number(TIFFTAG_STRIPBYTECOUNTS, size.width * size.height * about.stored.size_bytes(), big),
        rational(TIFFTAG_XRESOLUTION, 1 / spacing_in_unit(about)[0]),
        rational(TIFFTAG_YRESOLUTION, 1 / spacing_in_unit(about)[1]),
        shorts(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE),
        shorts(TIFFTAG_EXTRASAMPLES, samples == 4 ? EXTRASAMPLE_UNASSALPHA : 0, samples - (color ? 3 : 1)),
        shorts(TIFFTAG_SAMPLEFORMAT,
               kind == 'u'   ? SAMPLEFORMAT_UINT
               : kind == 'i' ? SAMPLEFORMAT_INT
                             : SAMPLEFORMAT_IEEEFP,
               samples),
    };
    std::erase_if(entries, [](const entry& each) { return each.count == 0; });
    return entries;
}

std::string header_for(const description& about, const std::string& comment, bool big) {
    const std::size_t word = big ? 8 : 4;
    const auto as_word = [&](std::size_t value) { return bytes_of(value).substr(0, word); };
    std::string header = big ? std::string{"II+\0\x08\0\0\0", 8} : std::string{"II*\0", 4};
    header.append(word, '\0');
    // Every page shares the values that are too long for an entry.
    std::vector<entry> entries = page_entries(about, comment, big);
    for (entry& each : entries) {
        if (each.value.size() > word) {
            header += std::exchange(each.value, as_word(header.size()));
            header.resize(header.size() + header.size() % 2);
        }
        each.value.resize(word);
    }
    header.replace(word, word, as_word(header.size()));

    const auto pages = static_cast<std::size_t>(about.grid.extent.depth * about.frames);
    const std::size_t page_size = static_cast<std::size_t>(payload_size(about)) / pages;
    const std::size_t count_size = big ? 8 : 2;
    const std::size_t entry_size = 4 + 2 * word;
    const std::size_t directory_size = count_size + (entries.size() - 1) * entry_size + word;
    const std::size_t payload = (header.size() + entry_size + pages * directory_size + 63) / 64 * 64;
    for (std::size_t page = 0; page < pages; ++page) {
        header += bytes_of(entries.size()).substr(0, count_size);
        for (const entry& each : entries) {
            header += bytes_of(each.tag) + bytes_of(static_cast<std::uint16_t>(each.type)) + as_word(each.count);
            header += each.tag == TIFFTAG_STRIPOFFSETS ? as_word(payload + page * page_size) : each.value;
        }
        header += as_word(page + 1 < pages ? header.size() + word : 0);
        std::erase_if(entries, [](const entry& each) { return each.tag == TIFFTAG_IMAGEDESCRIPTION; });
    }
    header.resize(payload);
    return header;
}

} // namespace

affine plan_tiff(flat_plan& plan) {
    const description& about = plan.written;
    const extent3 size = about.grid.extent;
    if (std::max(size.width, size.height) > UINT32_MAX || size.depth * about.frames > most_pages) {
        fail("{} in {} frames is past the limits for TIFF: {} pixels a side and {} pages", text(size), about.frames,
             UINT32_MAX, most_pages);
    }
    const bool ome = has_extension(plan.file, ".ome.tif .ome.tiff");
    const std::string comment = ome ? ome_description(about) : imagej_description(about);
    plan.header = header_for(about, comment, false);
    if (std::ssize(plan.header) + payload_size(about) > UINT32_MAX) {
        plan.header = header_for(about, comment, true);
    }
    return scaling(about.grid.spacing());
}

} // namespace texspan::io
