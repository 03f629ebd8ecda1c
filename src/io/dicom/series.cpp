// From DICOM frames, in one file or many, to a volume: which of them belong to it, its grid and its scaling.

#include "core/threads/parallel.hpp"
#include "io/dicom/choice.hpp"
#include "io/dicom/gaps.hpp"
#include "io/formats.hpp"
#include "io/values.hpp"

#include <algorithm>
#include <cstring>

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

void check_alike(const std::vector<dicom_slice>& slices) {
    const dicom_file& first = *slices[0].file;
    for (const dicom_slice& each : slices) {
        const dicom_file& file = *each.file;
        const std::string pair =
            fmt::format("{} and {}", first.name.filename().string(), file.name.filename().string());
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
    dicom_reader(const path& opened, std::vector<dicom_file> files, bool even_gaps, const remark_handler& remark)
        : reader(opened, {}), files_(std::move(files)) {
        for (const dicom_file& each : files_) {
            watch(each.name);
            std::ranges::move(slices_of(each), std::back_inserter(slices_));
        }
        drop_unplaced(slices_, remark);
        check_alike(slices_);
        drop_duplicates(slices_, remark);
        arrange(remark);
        describe_grid(even_gaps, remark);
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

    void describe_grid(bool even_gaps, const remark_handler& remark) {
        const dicom_slice& first = slices_[0];
        const dicom_file& holder = *first.file;
        const std::int64_t depth = about.grid.extent.depth;
        const bool placed = about.placement == placement::world;
        const bool one_file = &holder == slices_[static_cast<std::size_t>(depth - 1)].file;
        about.axes = slices_.size() == 1 && !placed ? 2 : 3;
        affine map = first.place * scaling({1, 1, first.nominal_gap > 0 ? first.nominal_gap : 1});
        planes_ = one_plane_each(static_cast<std::size_t>(depth));
        if (depth > 1 && (placed || one_file)) {
            even_planes even = planes_through(std::span{slices_}.first(planes_.size()), even_gaps, remark);
            set_column(map, 2, even.step);
            planes_ = std::move(even.planes);
            about.grid.extent.depth = std::ssize(planes_);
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
        const bool blends = std::ranges::any_of(planes_, [](const dicom_plane& each) { return each.share != 0; });
        computes_ = blends || std::ranges::any_of(slices_, [&](const dicom_slice& each) {
                        return each.slope != about.slope || each.intercept != about.intercept;
                    });
        if (computes_) {
            about.stored.type = detail::size_of(about.stored.type) > 2 ? scalar::float64 : scalar::float32;
            about.slope = 1;
            about.intercept = 0;
        }
        if (first.file->word(tag::photometric) == "PALETTE COLOR") {
            if (blends) {
                fail("its values are indices into a palette, which --even-gaps must not blend");
            }
            remark("the values are indices into a palette, which is not applied");
        }
    }

    /// Fills `to`, whose planes all lie on one slice or between it and the next, so that each is decoded once.
    void read_run(std::int64_t frame, index3 origin, const any_view& to) const {
        const extent3 size = to.extent();
        const auto planes =
            std::span{planes_}.subspan(static_cast<std::size_t>(origin.z), static_cast<std::size_t>(size.depth));
        const std::int64_t first = frame * (std::ssize(slices_) / about.frames);
        const auto pair = std::span{slices_}.subspan(static_cast<std::size_t>(first) + planes[0].slice,
                                                     planes.back().share == 0 ? 1 : 2);
        const format pixel = pair[0].file->pixel;
        const std::int64_t count = size.width * pixel.channels;
        std::array<std::vector<std::byte>, 2> pixels;
        std::array<std::vector<double>, 2> values;
        for (std::size_t i = 0; i < pair.size(); ++i) {
            pixels[i] = read_dicom_frame(*pair[i].file, pair[i].frame);
            values[i].resize(static_cast<std::size_t>(count));
        }
        std::vector<double> blended(values[0].size());
        for (std::int64_t y = 0; y < size.height; ++y) {
            const std::int64_t row = ((origin.y + y) * about.grid.extent.width + origin.x) * pixel.size_bytes();
            for (std::size_t i = 0; computes_ && i < pair.size(); ++i) {
                load_values(pixel.type, pixels[i].data() + row, count, values[i].data(), pair[i].slope,
                            pair[i].intercept);
            }
            for (std::int64_t z = 0; z < size.depth; ++z) {
                const double share = planes[static_cast<std::size_t>(z)].share;
                if (share != 0) {
                    std::ranges::transform(values[0], values[1], blended.begin(),
                                           [&](double low, double high) { return (1 - share) * low + share * high; });
                }
                if (computes_) {
                    store_values(about.stored.type, (share == 0 ? values[0] : blended).data(), count, row_of(to, y, z));
                } else {
                    std::memcpy(row_of(to, y, z), pixels[0].data() + row,
                                static_cast<std::size_t>(size.width * pixel.size_bytes()));
                }
            }
        }
    }

    void read_box(std::int64_t frame, index3 origin, const any_view& to) override {
        const extent3 size = to.extent();
        const auto slice_at = [&](std::int64_t z) { return planes_[static_cast<std::size_t>(origin.z + z)].slice; };
        std::vector<box3> runs;
        for (std::int64_t z = 0; z < size.depth; ++z) {
            if (z == 0 || slice_at(z) != slice_at(z - 1)) {
                runs.push_back({{0, 0, z}, {size.width, size.height, 0}});
            }
            ++runs.back().extent.depth;
        }
        detail::parallel_for(std::ssize(runs), [&](std::int64_t i) {
            const box3& run = runs[static_cast<std::size_t>(i)];
            read_run(frame, origin + run.origin, to.box(run));
        });
    }

    std::vector<dicom_file> files_;
    std::vector<dicom_slice> slices_;
    std::vector<dicom_plane> planes_;
    /// Whether values are scaled slice by slice or blended, and not the stored ones.
    bool computes_ = false;
};

} // namespace

std::unique_ptr<reader> open_dicom(const path& opened, const std::vector<path>& files, const read_options& options) {
    std::vector<dicom_file> images;
    std::vector<dicom_file> no_images;
    for (const path& file : files) {
        if (dicom_file parsed = parse_dicom(file); !parsed.pixels.empty() || !parsed.fault.empty()) {
            images.push_back(std::move(parsed));
        } else {
            no_images.push_back(std::move(parsed));
        }
    }
    if (images.empty()) {
        fail("it is DICOM, but holds no image, or is truncated before it");
    }
    const remark_handler remark = [&](const std::string& words) { warn(options.warn, opened, words); };
    const std::string_view wanted = trimmed(options.series);
    images = choose_series(std::move(images), wanted, remark);
    for (const dicom_file& each : no_images) {
        if (wanted.empty() || each.word(tag::series) == images[0].word(tag::series)) {
            warn(options.warn, each.name, "it holds no image, and is left out");
        }
    }
    return std::make_unique<dicom_reader>(opened, std::move(images), options.even_gaps, remark);
}

} // namespace texspan::io
