// From DICOM frames, in one file or many, to a volume: which of them belong to it, its grid and its scaling.

#include "core/threads/parallel.hpp"
#include "io/dicom/order.hpp"
#include "io/formats.hpp"
#include "io/values.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace texspan::io {
namespace {

namespace tag = dicom_tag;

/// Scanners put screen captures and reports among a series' slices.
void drop_unplaced(std::vector<dicom_slice>& slices, const remark_handler& remark) {
    const auto unplaced = [](const dicom_slice& each) { return each.placement != placement::world; };
    const std::int64_t count = std::ranges::count_if(slices, unplaced);
    if (count == 0 || count == std::ssize(slices)) {
        return;
    }
    const std::string example = std::ranges::find_if(slices, unplaced)->name();
    if (2 * count > std::ssize(slices)) {
        fail("only {} of its {} images state a position, and {} does not: put each kind in a folder of its own",
             std::ssize(slices) - count, slices.size(), example);
    }
    remark(fmt::format("images that state no position are left out: {} of them, such as {}", count, example));
    std::erase_if(slices, unplaced);
}

void check_one_series(const std::vector<dicom_slice>& slices) {
    std::set<std::string_view> series;
    for (const dicom_slice& each : slices) {
        series.insert(each.file->word(tag::series));
    }
    const dicom_file& first = *slices[0].file;
    for (const dicom_slice& each : slices) {
        const dicom_file& file = *each.file;
        const std::string pair =
            fmt::format("{} and {}", first.name.filename().string(), file.name.filename().string());
        if (file.word(tag::series) != first.word(tag::series)) {
            fail("it holds {} series, such as those of {}: put each in a folder of its own", series.size(), pair);
        }
        if (file.size.width != first.size.width || file.size.height != first.size.height || file.pixel != first.pixel) {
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

class dicom_reader final : public reader {
public:
    dicom_reader(const path& opened, std::vector<dicom_file> files, const read_options& options)
        : reader(opened, {}), files_(std::move(files)) {
        const remark_handler remark = [&](const std::string& words) { warn(options.warn, opened, words); };
        for (const dicom_file& each : files_) {
            watch(each.name);
            std::ranges::move(slices_of(each), std::back_inserter(slices_));
        }
        drop_unplaced(slices_, remark);
        check_one_series(slices_);
        drop_duplicates(slices_, remark);
        arrange(remark);
        describe_grid(remark);
        describe_values(remark);
    }

    bool reads_regions() const override { return false; }

private:
    void arrange(const remark_handler& remark) {
        const bool unmeasured = std::ranges::count(slices_, placement::none, &dicom_slice::placement) > 0;
        about.placement = unmeasured ? placement::none : slices_[0].placement;
        std::int64_t depth = std::ssize(slices_);
        if (about.placement == placement::world) {
            depth = sort_by_place(slices_, remark);
        } else {
            sort_by_number(slices_);
        }
        const dicom_slice& first = slices_[0];
        about.grid.extent = {first.file->size.width, first.file->size.height, depth};
        about.frames = std::ssize(slices_) / depth;
        if (about.frames > 1 && first.contrast == slices_[slices_.size() - static_cast<std::size_t>(depth)].contrast) {
            about.frame_seconds = std::max(dicom_number(*first.file, first.frame, tag::repetition_time, 0), 0.0) / 1000;
        }
    }

    void describe_grid(const remark_handler& remark) {
        const dicom_slice& first = slices_[0];
        const dicom_file& holder = *first.file;
        const std::int64_t depth = about.grid.extent.depth;
        const bool placed = about.placement == placement::world;
        const bool one_file = &holder == slices_[static_cast<std::size_t>(depth - 1)].file;
        about.axes = slices_.size() == 1 && !placed ? 2 : 3;
        affine map = first.place * scaling({1, 1, first.nominal_gap > 0 ? first.nominal_gap : 1});
        if (depth > 1 && (placed || one_file)) {
            set_column(map, 2, even_step(std::span{slices_}.first(static_cast<std::size_t>(depth))));
        }
        if (about.placement != placement::none) {
            about.grid.to_world = placed ? flip_lps() * map : scaling(volume::grid{{}, map}.spacing());
        }
        const bool projections = holder.word(tag::modality) == "NM" && !holder.is_reconstruction();
        about.image_stack = !placed && depth > 1 && (projections || holder.elements.contains(tag::film_frame_time));
        if (depth == 1 || about.image_stack) {
            return;
        }
        const bool measured =
            one_file ? (placed && !holder.frame_elements.empty()) || holder.elements.contains(tag::frame_offsets)
                     : placed;
        about.unknown_spacing[2] = about.placement != placement::none && first.nominal_gap == 0 && !measured;
        if (!placed) {
            remark("it does not state how its slices lie in the body: check left and right");
        }
    }

    void describe_values(const remark_handler& remark) {
        const dicom_slice& first = slices_[0];
        about.stored = first.file->pixel;
        about.color = about.stored.channels == 3;
        about.slope = first.slope;
        about.intercept = first.intercept;
        scales_slices_ = std::ranges::any_of(slices_, [&](const dicom_slice& each) {
            return each.slope != about.slope || each.intercept != about.intercept;
        });
        if (scales_slices_) {
            about.stored.type = detail::size_of(about.stored.type) > 2 ? scalar::float64 : scalar::float32;
            about.slope = 1;
            about.intercept = 0;
        }
        if (first.file->word(tag::photometric) == "PALETTE COLOR") {
            remark("the values are indices into a palette, which is not applied");
        }
    }

    void read_box(std::int64_t frame, index3 origin, const any_view& to) override {
        const format pixel = slices_[0].file->pixel;
        const extent3 size = to.extent();
        detail::parallel_for(size.depth, [&](std::int64_t z) {
            const dicom_slice& each = slices_[static_cast<std::size_t>(frame * about.grid.extent.depth + origin.z + z)];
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
    std::vector<dicom_slice> slices_;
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
    return std::make_unique<dicom_reader>(opened, std::move(images), options);
}

} // namespace texspan::io
