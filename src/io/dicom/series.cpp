// From DICOM frames, in one file or many, to a volume: their order, their place and their scaling.

#include "core/threads/parallel.hpp"
#include "io/dicom/file.hpp"
#include "io/formats.hpp"
#include "io/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

namespace texspan::io {
namespace {

namespace tag = dicom_tag;

/// None if the element is absent.
std::vector<double> numbers(const dicom_file& file, std::int64_t frame, std::uint32_t number, std::size_t least) {
    return naming(file.name, [&] {
        const std::string name = fmt::format("element ({:04X},{:04X})", number >> 16, number & 0xffff);
        std::vector<double> values;
        for (const std::string_view word : split(file.word(number, frame), "\\")) {
            values.push_back(parse_number(word, name));
        }
        if ((!values.empty() && values.size() < least) ||
            !std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
            fail("{} holds {}, and needs {} finite numbers", name, join(values).substr(0, 200), least);
        }
        return values;
    });
}

double distance(const vector3& a, const vector3& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

struct slice {
    const dicom_file* file;
    std::int64_t frame;
    /// From a pixel to LPS; z is the unit normal.
    affine place{};
    volume::placement placement = volume::placement::none;
    double slope = 1;
    double intercept = 0;
    double instance = 0;
    /// Along the normal of the first slice.
    double height = 0;

    double number(std::uint32_t element, double absent) const {
        const std::vector<double> values = numbers(*file, frame, element, 1);
        return values.empty() ? absent : values[0];
    }

    double nominal_gap() const {
        const double gap = std::abs(number(tag::slice_spacing, number(tag::slice_thickness, 1)));
        return gap > 0 ? gap : 1;
    }

    auto numbering() const { return std::tuple{instance, file, frame}; }
    vector3 origin() const { return column(place, 3); }

    std::string name() const {
        const std::string stem = file->name.filename().string();
        return file->size.depth == 1 ? stem : fmt::format("frame {} of {}", frame + 1, stem);
    }
};

/// `offsets` are a dose grid's distances of its frames from the first.
slice slice_of(const dicom_file& file, std::int64_t frame, const std::vector<double>& offsets) {
    slice result{&file, frame};
    result.slope = result.number(tag::dose_scaling, result.number(tag::slope, 1));
    result.intercept = result.number(tag::intercept, 0);
    result.instance = result.number(tag::instance_number, 0);
    std::vector<double> spacing = numbers(file, frame, tag::pixel_spacing, 2);
    spacing = spacing.empty() ? numbers(file, frame, tag::imager_spacing, 2) : spacing;
    const std::vector<double> axes = numbers(file, frame, tag::orientation, 6);
    const std::vector<double> position = numbers(file, frame, tag::position, 3);
    if (!axes.empty() && !position.empty()) {
        result.placement = placement::world;
        set_column(result.place, 0, {axes[0], axes[1], axes[2]});
        set_column(result.place, 1, {axes[3], axes[4], axes[5]});
        set_column(result.place, 3, {position[0], position[1], position[2]});
        complete_image_affine(result.place);
    }
    if (!spacing.empty() && spacing[0] > 0 && spacing[1] > 0) {
        result.placement = std::max(result.placement, placement::spacing);
        // The first number is the distance between rows.
        result.place = result.place * scaling({spacing[1], spacing[0], 1});
    }
    const auto index = static_cast<std::size_t>(frame);
    if (frame > 0 && (index >= file.frame_elements.size() || !file.frame_elements[index].contains(tag::position))) {
        const double height =
            offsets.empty() ? static_cast<double>(frame) * result.nominal_gap() : offsets[index] - offsets[0];
        set_column(result.place, 3, result.place({0, 0, height}));
    }
    return result;
}

void check_one_series(const std::vector<dicom_file>& files) {
    std::set<std::string_view> series;
    for (const dicom_file& file : files) {
        series.insert(file.word(tag::series));
    }
    for (const dicom_file& file : files) {
        const std::string pair =
            fmt::format("{} and {}", files[0].name.filename().string(), file.name.filename().string());
        if (file.word(tag::series) != files[0].word(tag::series)) {
            fail("it holds {} series, such as those of {}: put each in a folder of its own", series.size(), pair);
        }
        if (file.size.width != files[0].size.width || file.size.height != files[0].size.height ||
            file.pixel != files[0].pixel) {
            fail("the slices {} differ in size or type", pair);
        }
        if (file.word(tag::image_type).find("MOSAIC") != std::string_view::npos) {
            fail("Siemens mosaics are not supported: convert them with dcm2niix");
        }
        if (file.elements.contains(tag::modality_table) && file.word(tag::slope).empty()) {
            fail("a Modality LUT in place of a slope and an intercept is not supported");
        }
    }
}

/// Sorts by frame and then along the normal. Slices at one place are frames, in the order of their instance numbers.
std::int64_t sort_by_place(std::vector<slice>& slices) {
    const slice first = slices[0];
    const vector3 normal = column(first.place, 2);
    for (slice& each : slices) {
        affine moved = each.place;
        set_column(moved, 3, first.origin());
        if (!places_alike({{first.file->size.width, first.file->size.height, 0}, first.place}, moved, 0.25)) {
            fail("the slices {} and {} differ in orientation or pixel spacing", first.name(), each.name());
        }
        const vector3 at = each.origin();
        each.height = at[0] * normal[0] + at[1] * normal[1] + at[2] * normal[2];
    }
    std::ranges::sort(slices, {}, &slice::height);
    const double same = 0.01 * std::ranges::min(volume::grid{{}, first.place}.spacing());
    std::vector<std::span<slice>> places;
    for (auto start = slices.begin(); start != slices.end();) {
        const auto end =
            std::find_if(start, slices.end(), [&](const slice& s) { return s.height > start->height + same; });
        places.emplace_back(start, end);
        std::ranges::sort(places.back(), {}, &slice::numbering);
        if (places.back().size() != places[0].size()) {
            fail("a slice is missing or repeated: the place of {} has {} slices, and that of {} has {}", start->name(),
                 places.back().size(), slices[0].name(), places[0].size());
        }
        start = end;
    }
    std::vector<slice> ordered;
    for (std::size_t frame = 0; frame < places[0].size(); ++frame) {
        for (const std::span<slice> place : places) {
            ordered.push_back(place[frame]);
        }
    }
    const std::int64_t depth = std::ssize(places);
    slices = std::move(ordered);
    return depth;
}

void sort_by_number(std::vector<slice>& slices) {
    std::ranges::sort(slices, {}, &slice::numbering);
    for (std::size_t i = 1; i < slices.size(); ++i) {
        if (slices[i].file != slices[i - 1].file && slices[i].instance != slices[i - 1].instance + 1) {
            fail("the slices state no positions, and one is missing or repeated between the instance numbers of {} and "
                 "{}",
                 slices[i - 1].name(), slices[i].name());
        }
    }
}

/// The step from slice to slice. It leans away from the normal if the gantry was tilted.
vector3 even_step(std::span<const slice> stack) {
    const auto gap = [&](std::size_t i) { return distance(stack[i - 1].origin(), stack[i].origin()); };
    std::size_t narrowest = 1;
    std::size_t widest = 1;
    for (std::size_t i = 1; i < stack.size(); ++i) {
        narrowest = gap(i) < gap(narrowest) ? i : narrowest;
        widest = gap(i) > gap(widest) ? i : widest;
    }
    affine line = stack[0].place;
    for (int a = 0; a < 3; ++a) {
        line.rows[a][2] = (stack.back().origin()[a] - line.rows[a][3]) / static_cast<double>(stack.size() - 1);
    }
    // Scanners round positions to as few as one decimal.
    const double allowed = std::clamp(0.1, 0.01 * gap(narrowest), 0.1 * gap(narrowest));
    for (std::size_t i = 0; i < stack.size(); ++i) {
        if (distance(stack[i].origin(), line({0, 0, static_cast<double>(i)})) > allowed) {
            fail("{}: {} and {} are {:g} mm apart, and others {:g} mm",
                 gap(widest) > 1.9 * gap(narrowest) ? "a slice is missing, or the gaps are uneven"
                                                    : "the gaps between slices are uneven, or they are not in line",
                 stack[widest - 1].name(), stack[widest].name(), gap(widest), gap(narrowest));
        }
    }
    return column(line, 2);
}

class dicom_reader final : public reader {
public:
    dicom_reader(const path& opened, std::vector<dicom_file> files) : reader(opened, {}), files_(std::move(files)) {
        check_one_series(files_);
        for (const dicom_file& each : files_) {
            const auto offsets = numbers(each, 0, tag::frame_offsets, static_cast<std::size_t>(each.size.depth));
            for (std::int64_t frame = 0; frame < each.size.depth; ++frame) {
                slices_.push_back(slice_of(each, frame, offsets));
            }
        }
        place();
        about.stored = files_[0].pixel;
        about.slope = slices_[0].slope;
        about.intercept = slices_[0].intercept;
        scales_slices_ = std::ranges::any_of(
            slices_, [&](const slice& each) { return each.slope != about.slope || each.intercept != about.intercept; });
        if (scales_slices_) {
            about.stored.type = detail::size_of(about.stored.type) > 2 ? scalar::float64 : scalar::float32;
            about.slope = 1;
            about.intercept = 0;
        }
    }

    bool reads_regions() const override { return false; }

private:
    void place() {
        about.placement = std::ranges::min(slices_, {}, &slice::placement).placement;
        const bool placed = about.placement == placement::world;
        std::int64_t depth = std::ssize(slices_);
        if (placed) {
            depth = sort_by_place(slices_);
        } else {
            sort_by_number(slices_);
        }
        const slice& first = slices_[0];
        about.grid.extent = {first.file->size.width, first.file->size.height, depth};
        about.frames = std::ssize(slices_) / depth;
        about.axes = slices_.size() == 1 && !placed ? 2 : 3;
        about.frame_seconds = about.frames > 1 ? std::max(first.number(tag::repetition_time, 0), 0.0) / 1000 : 0;
        affine map = first.place * scaling({1, 1, first.nominal_gap()});
        if (depth > 1 && (placed || files_.size() == 1)) {
            set_column(map, 2, even_step(std::span{slices_}.first(static_cast<std::size_t>(depth))));
        }
        if (about.placement != placement::none) {
            about.grid.to_world = placed ? flip_lps() * map : scaling(volume::grid{{}, map}.spacing());
        }
    }

    void read_box(std::int64_t frame, index3 origin, const any_view& to) override {
        const format pixel = files_[0].pixel;
        const extent3 size = to.extent();
        detail::parallel_for(size.depth, [&](std::int64_t z) {
            const slice& each = slices_[static_cast<std::size_t>(frame * about.grid.extent.depth + origin.z + z)];
            const std::vector<std::byte> pixels = read_dicom_frame(*each.file, each.frame);
            std::vector<double> values(static_cast<std::size_t>(size.width * pixel.channels));
            for (std::int64_t y = 0; y < size.height; ++y) {
                const std::byte* row =
                    pixels.data() + ((origin.y + y) * about.grid.extent.width + origin.x) * pixel.size_bytes();
                if (scales_slices_) {
                    load_values(pixel.type, row, std::ssize(values), values.data(), each.slope, each.intercept);
                    store_values(about.stored.type, values.data(), std::ssize(values), row_of(to, y, z));
                } else {
                    std::memcpy(row_of(to, y, z), row, static_cast<std::size_t>(size.width * pixel.size_bytes()));
                }
            }
        });
    }

    std::vector<dicom_file> files_;
    std::vector<slice> slices_;
    bool scales_slices_ = false;
};

} // namespace

std::unique_ptr<reader> open_dicom(const path& opened, const std::vector<path>& files, const read_options& options) {
    std::vector<dicom_file> images;
    for (const path& file : files) {
        if (dicom_file parsed = parse_dicom(file); !parsed.pixels.empty()) {
            images.push_back(std::move(parsed));
        } else {
            warn(options.warn, file, "it holds no image, and is left out");
        }
    }
    if (images.empty()) {
        fail("it is DICOM, but holds no image, or is truncated before it");
    }
    if (images[0].word(tag::photometric) == "PALETTE COLOR") {
        warn(options.warn, opened, "the values are indices into a palette, which is not applied");
    }
    return std::make_unique<dicom_reader>(opened, std::move(images));
}

} // namespace texspan::io
