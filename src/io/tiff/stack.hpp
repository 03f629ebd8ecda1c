#pragma once

// What a TIFF file's pages mean. ImageJ, OME and tifffile each say so in the first page's description.

#include "io/tiff/pages.hpp"

#include <algorithm>

namespace texspan::io {

inline constexpr std::int64_t most_planes = 1 << 22;

struct page_address {
    std::size_t file = 0;
    std::int64_t page = -1;
};

/// The planes of a volume: one for each group of channels, slice and frame.
struct tiff_stack {
    description about{};
    std::int64_t groups = 1;
    /// The order of c, z and t among the planes, fastest first.
    std::string order = "czt";
    std::vector<path> files{};
    /// Empty if plane i is page i of the one file.
    std::vector<page_address> addresses{};

    /// Whether each sample of a page is a plane, and not a channel.
    bool splits_samples = false;

    void set_spacing(const vector3& millimeters, double unit) {
        about.grid.to_world = scaling(millimeters);
        about.placement = placement::spacing;
        about.unit = unit;
    }

    std::int64_t plane_count() const {
        const double count = static_cast<double>(groups) * static_cast<double>(about.grid.extent.depth) *
                             static_cast<double>(about.frames);
        if (std::min({groups, about.grid.extent.depth, about.frames}) < 1 || count > most_planes) {
            fail("its description claims {} channels, {} slices and {} frames, and 1 to {} planes are supported",
                 groups, about.grid.extent.depth, about.frames, most_planes);
        }
        return static_cast<std::int64_t>(count);
    }

    std::int64_t plane(std::int64_t group, std::int64_t z, std::int64_t frame) const {
        std::int64_t index = 0;
        for (const char letter : {order[2], order[1], order[0]}) {
            index = letter == 'c'   ? index * groups + group
                    : letter == 'z' ? index * about.grid.extent.depth + z
                                    : index * about.frames + frame;
        }
        return index;
    }
};

// These start from a stack in which every page is a slice.
void read_imagej(const tiff_pages& pages, const read_options& options, tiff_stack& planes);
void read_ome(const tiff_pages& pages, const read_options& options, tiff_stack& planes);
/// Does nothing unless the description is tifffile's.
void read_shape(const tiff_pages& pages, const read_options& options, tiff_stack& planes);

// The descriptions of planes in the order "czt", whose grid is along the axes.
std::string imagej_description(const tiff_stack& planes);
std::string ome_description(const tiff_stack& planes);

/// The parts of ImageJ's private tag that label each plane with its channel's name. None if there are no names.
std::vector<std::string> imagej_labels(const tiff_stack& planes);

/// A name as ImageJ holds it. Bytes that are not UTF-8 are taken as Latin-1.
std::u16string to_utf16(const std::string& name);
/// Empty if a surrogate lacks its partner.
std::string to_utf8(const std::u16string& name);

} // namespace texspan::io
