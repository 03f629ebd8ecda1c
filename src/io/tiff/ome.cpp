// OME's description, which is XML.

#include "io/formats.hpp"
#include "io/tiff/stack.hpp"

#include <pugixml.hpp>

#include <map>
#include <sstream>

namespace texspan::io {
namespace {

/// The children with a name, under any prefix of a namespace.
std::vector<pugi::xml_node> children(const pugi::xml_node& parent, std::string_view name) {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node& child : parent) {
        if (const std::string_view full = child.name(); full.substr(full.find(':') + 1) == name) {
            found.push_back(child);
        }
    }
    return found;
}

void read_ome_addresses(const pugi::xml_node& root, const pugi::xml_node& pixels, std::int64_t pages,
                        tiff_stack& planes) {
    std::map<std::string, std::size_t> known;
    planes.addresses.resize(static_cast<std::size_t>(planes.plane_count()));
    for (const pugi::xml_node& run : children(pixels, "TiffData")) {
        std::size_t file = 0;
        for (const pugi::xml_node& uuid : children(run, "UUID")) {
            const std::string name = uuid.attribute("FileName").value();
            const std::string_view own = trimmed(root.attribute("UUID").value());
            if (trimmed(uuid.child_value()) != own && (!name.empty() || !own.empty())) {
                if (name.empty()) {
                    fail("its OME-XML puts planes in another file, and gives no FileName");
                }
                const auto [entry, added] = known.try_emplace(name, planes.files.size());
                if (added) {
                    planes.files.push_back(beside(planes.files[0], name));
                }
                file = entry->second;
            }
        }
        const auto index = [&](const char* name) {
            return std::min<std::int64_t>(run.attribute(name).as_uint(), most_planes);
        };
        const std::int64_t first = planes.plane(index("FirstC"), index("FirstZ"), index("FirstT"));
        const std::int64_t count = !run.attribute("PlaneCount").empty() ? index("PlaneCount")
                                   : !run.attribute("IFD").empty()      ? 1
                                                                        : pages;
        for (std::int64_t i = 0; i < count && first + i < std::ssize(planes.addresses); ++i) {
            planes.addresses[static_cast<std::size_t>(first + i)] = {file, index("IFD") + i};
        }
    }
}

std::vector<std::string> channel_names(const pugi::xml_node& pixels, std::int64_t channels) {
    std::vector<std::string> names;
    for (const pugi::xml_node& channel : children(pixels, "Channel")) {
        names.push_back(to_utf8(to_utf16(channel.attribute("Name").value())));
    }
    const bool named = std::ssize(names) == channels && !std::ranges::all_of(names, &std::string::empty);
    return named && channels > 1 ? names : std::vector<std::string>{};
}

std::string channel_element(const tiff_stack& planes, std::int64_t group) {
    pugi::xml_document document;
    pugi::xml_node channel = document.append_child("Channel");
    channel.append_attribute("ID") = fmt::format("Channel:0:{}", group).c_str();
    channel.append_attribute("SamplesPerPixel") = planes.about.stored.channels / planes.groups;
    if (!planes.about.channel_names.empty()) {
        std::u16string name = to_utf16(planes.about.channel_names.at(static_cast<std::size_t>(group)));
        // XML has no way to write these.
        std::ranges::replace_if(
            name, [](char16_t c) { return (c < ' ' && c != '\t' && c != '\n' && c != '\r') || c >= 0xfffe; }, ' ');
        channel.append_attribute("Name") = to_utf8(name).c_str();
    }
    std::ostringstream element;
    channel.print(element, "", pugi::format_raw);
    return element.str();
}

} // namespace

void read_ome(const tiff_pages& pages, const read_options& options, tiff_stack& planes) {
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_string(pages.comment.c_str()); !parsed) {
        fail("its OME-XML is not valid: {}", parsed.description());
    }
    const pugi::xml_node root = document.document_element();
    const std::vector<pugi::xml_node> images = children(root, "Image");
    if (images.empty() || children(images[0], "Pixels").empty()) {
        fail("its OME-XML describes no image: open the file of the set that does");
    }
    if (images.size() > 1) {
        warn(options.warn, planes.files[0], fmt::format("it holds {} images, and the first is read", images.size()));
    }
    const pugi::xml_node pixels = children(images[0], "Pixels")[0];
    description& about = planes.about;
    about.grid.extent.depth = pixels.attribute("SizeZ").as_llong(1);
    about.frames = pixels.attribute("SizeT").as_llong(1);
    planes.groups = std::max(pixels.attribute("SizeC").as_llong(1) / pages.shape.pixel.channels, 1LL);
    const std::string order = lower(pixels.attribute("DimensionOrder").value());
    if (!order.starts_with("xy") || !std::ranges::is_permutation(order, std::string_view{interleaved})) {
        fail("its OME-XML has the DimensionOrder \"{}\"", order.substr(0, 20));
    }
    planes.order = order.substr(2);
    about.frame_seconds =
        pixels.attribute("TimeIncrement").as_double() * time_unit(pixels.attribute("TimeIncrementUnit").as_string("s"));
    if (pixels.find_attribute([](const pugi::xml_attribute& each) {
            return std::string_view{each.name()}.starts_with("PhysicalSize");
        })) {
        vector3 steps{};
        vector3 units{};
        for (std::size_t a = 0; a < 3; ++a) {
            const std::string name = fmt::format("PhysicalSize{}", "XYZ"[a]);
            units[a] = length_unit(pixels.attribute((name + "Unit").c_str()).as_string("um")).value_or(1);
            steps[a] = parse_number(pixels.attribute(name.c_str()).as_string("1"), name) * units[a];
            about.unknown_spacing[a] =
                pixels.attribute(name.c_str()).empty() && about.grid.extent[static_cast<int>(a)] > 1;
        }
        planes.set_spacing(steps, units[0]);
    }
    about.channel_names = channel_names(pixels, planes.groups * pages.shape.pixel.channels);
    if (!children(pixels, "TiffData").empty()) {
        read_ome_addresses(root, pixels, pages.count(), planes);
    }
}

std::string ome_description(const tiff_stack& planes) {
    const description& about = planes.about;
    const scalar type = about.stored.type;
    if (type == scalar::int64 || type == scalar::uint64) {
        fail("OME-TIFF has no {}: leave .ome out of the name", to_string(type));
    }
    std::string sizes;
    for (int a = 0; a < 3; ++a) {
        sizes += fmt::format(R"( Size{}="{}")", "XYZ"[a], about.grid.extent[a]);
        // Micrometers are the default, and the only unit that every reader knows.
        if (about.placement != placement::none && !about.unknown_spacing[a]) {
            sizes += fmt::format(R"( PhysicalSize{}="{}")", "XYZ"[a], about.grid.spacing()[a] * 1e3);
        }
    }
    sizes += about.frame_seconds > 0 ? fmt::format(R"( TimeIncrement="{}")", about.frame_seconds) : "";
    std::string channels;
    for (std::int64_t group = 0; group < planes.groups; ++group) {
        channels += channel_element(planes, group);
    }
    return fmt::format(
        R"(<?xml version="1.0" encoding="UTF-8"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">)"
        R"(<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="{}"{} SizeC="{}" SizeT="{}" )"
        R"(Interleaved="{}" BigEndian="false">{}<TiffData IFD="0" PlaneCount="{}"/></Pixels></Image></OME>)",
        type == scalar::float32   ? "float"
        : type == scalar::float64 ? "double"
                                  : to_string(type),
        sizes, about.stored.channels, about.frames, planes.groups == 1, channels, planes.plane_count());
}

} // namespace texspan::io
