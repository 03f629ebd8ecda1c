// A TIFF file, or OME's set of them, as a volume.

#include "io/formats.hpp"
#include "io/tiff/stack.hpp"

#include <cmath>
#include <map>

namespace texspan::io {
namespace {

void read_resolution(const tiff_pages& pages, tiff_stack& planes) {
    const auto [x, y] = pages.resolution;
    // Programs that know no resolution write a screen's.
    const bool filler = pages.resolution_unit > 10 && x == y && (x == 1 || x == 72 || x == 96);
    if (pages.resolution_unit > 0 && x > 0 && y > 0 && !filler) {
        planes.set_spacing({pages.resolution_unit / x, pages.resolution_unit / y, 1}, 1);
        planes.about.unknown_spacing[2] = planes.about.grid.extent.depth > 1;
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
    tiff_reader(tiff_stack planes, std::unique_ptr<tiff_pages> first)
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
    int planes_a_page() const { return planes_.splits_samples ? shape_.pixel.channels : 1; }

    page_address address(std::int64_t plane) const {
        return planes_.addresses.empty() ? page_address{0, plane / planes_a_page()}
                                         : planes_.addresses[static_cast<std::size_t>(plane)];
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
        const format pixel{shape_.pixel.type, shape_.pixel.channels / planes_a_page()};
        for (std::int64_t z = 0; z < to.extent().depth; ++z) {
            for (std::int64_t group = 0; group < planes_.groups; ++group) {
                const std::int64_t plane = planes_.plane(group, origin.z + z, frame);
                const page_address at = address(plane);
                const any_view part{row_of(to, 0, z) + group * pixel.size_bytes(), pixel, slice, to.strides()};
                pages_of(at.file).read(at.page, static_cast<int>(plane % planes_a_page()), origin, part);
            }
        }
    }

    tiff_stack planes_;
    page_shape shape_;
    std::unique_ptr<tiff_pages> open_;
    std::size_t current_ = 0;
};

} // namespace

std::unique_ptr<reader> open_tiff(const path& file, const read_options& options) {
    auto pages = std::make_unique<tiff_pages>(file);
    tiff_stack planes{.files = {file}};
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
        read_shape(*pages, options, planes);
        read_resolution(*pages, planes);
    }
    const std::int64_t count = planes.plane_count();
    const int samples = planes.splits_samples ? 1 : pages->shape.pixel.channels;
    about.stored = {pages->shape.pixel.type, channel_count(planes.groups * samples)};
    about.color = pages->color && planes.groups == 1 && (samples == 3 || samples == 4);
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
