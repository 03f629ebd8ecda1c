// What a TIFF file's pages mean. ImageJ, OME and tifffile each say so in the first page's description.

#include "io/formats.hpp"
#include "io/tiff/pages.hpp"

#include <pugixml.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace texspan::io {
namespace {

constexpr std::int64_t most_planes = 1 << 22;

struct page_address {
    std::size_t file = 0;
    std::int64_t page = -1;
};

/// The planes of a volume: one for each group of channels, slice and frame.
struct stack {
    description about{};
    std::int64_t groups = 1;
    /// The order of c, z and t among the planes, fastest first.
    std::string order = "czt";
    std::vector<path> files{};
    /// Empty if plane i is page i of the one file.
    std::vector<page_address> addresses{};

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

void set_spacing(description& about, const vector3& millimeters, double unit) {
    about.grid.to_world = scaling(millimeters);
    about.placement = placement::spacing;
    about.unit = unit;
}

void read_imagej(const tiff_pages& pages, const read_options& options, stack& planes) {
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
        set_spacing(about,
                    {steps[0] * unit.value_or(1), steps[1] * length_unit(word("yunit", name)).value_or(1),
                     steps[2] * length_unit(word("zunit", name)).value_or(1)},
                    unit.value_or(1));
    }
}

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

void read_ome_addresses(const pugi::xml_node& root, const pugi::xml_node& pixels, std::int64_t pages, stack& planes) {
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
                    planes.files.push_back(planes.files[0].parent_path() / name);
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

void read_ome(const tiff_pages& pages, const read_options& options, stack& planes) {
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
        }
        set_spacing(about, steps, units[0]);
    }
    if (!children(pixels, "TiffData").empty()) {
        read_ome_addresses(root, pixels, pages.count(), planes);
    }
}

/// tifffile writes the array's shape. The axes before a page's own are z; t and z; or t, c and z, as in a .npy file.
void read_shape(const tiff_pages& pages, stack& planes) {
    const std::string_view comment = pages.comment;
    const std::string_view sides = comment.substr(std::min(comment.find_first_of("[("), comment.size()));
    std::vector<std::int64_t> shape;
    for (const std::string_view side : split(sides.substr(0, sides.find_first_of("])")), "[(, ")) {
        shape.push_back(parse_integer(side, "the shape"));
    }
    std::int64_t left = pages.shape.width * pages.shape.height * pages.shape.pixel.channels;
    for (; left > 1 && !shape.empty() && shape.back() > 0 && left % shape.back() == 0; shape.pop_back()) {
        left /= shape.back();
    }
    if (left != 1 || shape.empty() || shape.size() > 3) {
        return;
    }
    stack shaped = planes;
    shaped.about.grid.extent.depth = shape.back();
    shaped.about.frames = shape.size() > 1 ? shape[0] : 1;
    shaped.groups = shape.size() > 2 ? shape[1] : 1;
    shaped.order = "zct";
    // Pages appended one at a time each have a shape of their own.
    if (shaped.plane_count() >= pages.count()) {
        planes = std::move(shaped);
    }
}

void read_resolution(const tiff_pages& pages, const read_options& options, stack& planes) {
    const auto [x, y] = pages.resolution;
    // Programs that know no resolution write a screen's.
    const bool filler = pages.resolution_unit > 10 && x == y && (x == 1 || x == 72 || x == 96);
    if (pages.resolution_unit > 0 && x > 0 && y > 0 && !filler) {
        set_spacing(planes.about, {pages.resolution_unit / x, pages.resolution_unit / y, 1}, 1);
        if (planes.about.grid.extent.depth > 1 && !options.spacing) {
            warn(options.warn, planes.files[0],
                 "it states no distance between slices, so 1 mm is used; --input-spacing gives another");
        }
    }
}

/// ITK reads no description, and takes any resolution in inches or centimeters at its word.
file_header as_itk_reads(const tiff_pages& pages, const description& about) {
    const auto [x, y] = pages.resolution;
    if (pages.resolution_unit > 0 && x > 0 && y > 0) {
        return {.itk_grid = scaling({pages.resolution_unit / x, pages.resolution_unit / y, 1})};
    }
    return {.itk_grid = affine{}, .itk_unit = about.unit};
}

class tiff_reader final : public reader {
public:
    tiff_reader(stack planes, std::unique_ptr<tiff_pages> first)
        : reader(planes.files[0], planes.about), planes_(std::move(planes)), shape_(first->shape),
          open_(std::move(first)) {
        std::vector<std::int64_t> counts(planes_.files.size());
        std::vector<std::map<std::int64_t, std::string>> faults(counts.size());
        for (std::size_t i = 0; i < planes_.files.size(); ++i) {
            watch(planes_.files[i]);
            counts[i] = pages_of(i).count();
            faults[i] = pages_of(i).faults;
        }
        for (std::int64_t plane = 0; plane < planes_.plane_count(); ++plane) {
            const page_address at = address(plane);
            if (faults[at.file].contains(at.page)) {
                throw file_error{about_file(planes_.files[at.file], faults[at.file][at.page])};
            }
            if (at.page < 0 || at.page >= counts[at.file]) {
                fail("its description claims {} planes, and plane {} is missing: it is truncated, or the description "
                     "is wrong",
                     planes_.plane_count(), plane + 1);
            }
        }
    }

    bool reads_regions() const override { return true; }

private:
    page_address address(std::int64_t plane) const {
        return planes_.addresses.empty() ? page_address{0, plane} : planes_.addresses[static_cast<std::size_t>(plane)];
    }

    tiff_pages& pages_of(std::size_t index) {
        if (index != current_) {
            const path& name = planes_.files[index];
            open_ = naming(name, [&] {
                auto pages = std::make_unique<tiff_pages>(name);
                if (pages->shape != shape_) {
                    fail("it has {}, and {} has {}", text(pages->shape), file.string(), text(shape_));
                }
                return pages;
            });
            current_ = index;
        }
        return *open_;
    }

    void read_box(std::int64_t frame, index3 origin, const any_view& to) override {
        const extent3 slice{to.extent().width, to.extent().height};
        for (std::int64_t z = 0; z < to.extent().depth; ++z) {
            for (std::int64_t group = 0; group < planes_.groups; ++group) {
                const page_address at = address(planes_.plane(group, origin.z + z, frame));
                const any_view part{row_of(to, 0, z) + group * shape_.pixel.size_bytes(), shape_.pixel, slice,
                                    to.strides()};
                pages_of(at.file).read(at.page, origin, part);
            }
        }
    }

    stack planes_;
    page_shape shape_;
    std::unique_ptr<tiff_pages> open_;
    std::size_t current_ = 0;
};

} // namespace

std::unique_ptr<reader> open_tiff(const path& file, const read_options& options) {
    auto pages = std::make_unique<tiff_pages>(file);
    stack planes{.files = {file}};
    description& about = planes.about;
    about.grid.extent = {pages->shape.width, pages->shape.height, pages->count()};
    const std::string_view comment = pages->comment;
    const bool ome = pages->is_ome();
    if (pages->turned) {
        warn(options.warn, file, "its Orientation is not applied: rows and columns are as they are stored");
    }
    if (ome) {
        read_ome(*pages, options, planes);
    } else if (comment.starts_with("ImageJ=") || comment.starts_with("SCIFIO=")) {
        read_imagej(*pages, options, planes);
    } else {
        if (comment.starts_with("{\"shape\":") || comment.starts_with("shape=")) {
            read_shape(*pages, planes);
        }
        read_resolution(*pages, options, planes);
    }
    const std::int64_t count = planes.plane_count();
    const int samples = pages->shape.pixel.channels;
    about.stored = {pages->shape.pixel.type, channel_count(planes.groups * samples)};
    about.axes = about.grid.extent.depth == 1 ? 2 : 3;
    about.frame_seconds = about.frame_seconds > 0 && std::isfinite(about.frame_seconds) ? about.frame_seconds : 0;
    attach(as_itk_reads(*pages, about), about);
    // Past 4 GiB, ImageJ writes one directory, and every plane after the first one's.
    if (!ome && pages->count() == 1 && count > 1 && pages->dense_offset && (samples == 1 || planes.groups == 1)) {
        return open_flat(file, {.about = about,
                                .order = samples > 1 ? interleaved : "xy" + planes.order,
                                .big_endian = pages->big_endian,
                                .offset = *pages->dense_offset});
    }
    if (!ome && count < pages->count()) {
        fail("its description claims {} planes, and it has {} pages", count, pages->count());
    }
    return std::make_unique<tiff_reader>(std::move(planes), std::move(pages));
}

} // namespace texspan::io
