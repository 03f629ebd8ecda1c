#include <texspan/volume/regrid.hpp>

#include "core/copy/tiling.hpp"
#include "core/text.hpp"
#include "core/threads/parallel.hpp"
#include "volume/file_header.hpp"
#include "volume/scratch.hpp"

#include <texspan/copy.hpp>
#include <texspan/volume/defaults.hpp>

#include <algorithm>

namespace texspan::volume {
namespace {

using namespace texspan::detail;

/// Of a source that is read by region, about this many numbers are held at a time.
constexpr std::int64_t numbers_a_read = 1 << 20;
constexpr extent3 no_bin{1, 1, 1};

void check(const description& whole, const box3& box, extent3 bin, std::int64_t first_frame, std::int64_t frames) {
    for (int a = 0; a < 3; ++a) {
        const std::int64_t size = whole.grid.extent[a];
        if (box.origin[a] < 0 || box.origin[a] >= size || box.extent[a] < 1 || box.extent[a] > size - box.origin[a]) {
            fail("the box of {} voxels at {} is empty or reaches outside the volume, which is {}", text(box.extent),
                 text(box.origin), text(whole.grid.extent));
        }
        if (bin[a] < 1 || bin[a] > box.extent[a]) {
            fail("blocks of {} voxels do not fit in {}", text(bin), text(box.extent));
        }
    }
    if (first_frame < 0 || first_frame >= whole.frames || frames < 1 || frames > whole.frames - first_frame) {
        fail("the volume has {} frames, counted from 0, and so not {} from frame {} on", whole.frames, frames,
             first_frame);
    }
    if (whole.labels && bin != no_bin) {
        fail("the volume is marked as labels, whose means name nothing. Shrink it with the nearest filter.");
    }
}

description describe_part(const description& whole, const box3& box, extent3 bin) {
    if (box.extent == whole.grid.extent && bin == no_bin) {
        return whole;
    }
    description place = whole;
    affine to_whole;
    for (int a = 0; a < 3; ++a) {
        place.grid.extent[a] = box.extent[a] / bin[a];
        to_whole.rows[a][a] = static_cast<double>(bin[a]);
        to_whole.rows[a][3] = static_cast<double>(box.origin[a]) + static_cast<double>(bin[a] - 1) / 2;
    }
    place.grid.to_world = whole.grid.to_world * to_whole;
    if (whole.unknown_orientation || place.grid.to_world != whole.grid.to_world) {
        place.placement = placement::world;
    }
    return resampled(whole, place, to_whole, bin == no_bin ? filter_mode::nearest : filter_mode::linear);
}

class selected_source final : public source {
public:
    selected_source(source& from, const selection& part)
        : from_(from), box_(part.box.value_or(box3{{}, from.describe().grid.extent})), bin_(part.bin),
          first_frame_(part.first_frame) {
        const description& whole = from.describe();
        const std::int64_t frames = part.frames.value_or(whole.frames - std::max<std::int64_t>(first_frame_, 0));
        check(whole, box_, bin_, first_frame_, frames);
        about_ = detail::with_frames(describe_part(whole, box_, bin_), frames);
    }

    const description& describe() const override { return about_; }
    bool reads_regions() const override { return from_.reads_regions(); }
    void verify() override { from_.verify(); }

    void read(std::int64_t frame, index3 origin, const any_view& to) override {
        check(about_, {origin, to.extent()}, no_bin, frame, 1);
        check_format(to.format(), about_.stored);
        frame += first_frame_;
        if (bin_ == no_bin && (reads_regions() || covers_slices(to.extent()))) {
            from_.read(frame, box_.origin + origin, to);
            return;
        }
        const std::int64_t row = to.extent().width * bin_.width * bin_.height * about_.stored.channels;
        const std::int64_t rows = reads_regions() ? divide_up(numbers_a_read, row) : to.extent().height;
        for (const box3& band : tiles_of({{}, to.extent()}, {to.extent().width, rows, 1})) {
            box3 slice{box_.origin, {band.extent.width * bin_.width, band.extent.height * bin_.height, 1}};
            for (int a = 0; a < 3; ++a) {
                slice.origin[a] += (origin[a] + band.origin[a]) * bin_[a];
            }
            if (bin_ == no_bin) {
                copy(read_slice(frame, slice), to.box(band));
            } else {
                read_means(frame, slice, to.box(band));
            }
        }
    }

private:
    bool covers_slices(extent3 part) const {
        const extent3 whole = from_.describe().grid.extent;
        return part.width == whole.width && part.height == whole.height;
    }

    /// A part of one slice, valid until the next call.
    any_view read_slice(std::int64_t frame, const box3& part) {
        const extent3 whole = from_.describe().grid.extent;
        const box3 box = reads_regions() ? part : box3{{0, 0, part.origin.z}, {whole.width, whole.height, 1}};
        const any_view voxels = stored_.shaped(from_.describe().stored, box.extent);
        from_.read(frame, box.origin, voxels);
        return voxels.box({part.origin - box.origin, part.extent});
    }

    /// Adds the stored values in `rows` to the sums of their blocks.
    void add_blocks(const any_view& rows, double* sums) const {
        const int channels = about_.stored.channels;
        std::vector<double> values(static_cast<std::size_t>(rows.extent().width * channels));
        const any_view wide{values.data(), {scalar::float64, channels}, {rows.extent().width}, memory_space::host};
        for (std::int64_t y = 0; y < rows.extent().height; ++y) {
            copy(converted(rows.box({{0, y, 0}, wide.extent()})), wide);
            for (std::int64_t first = 0, sum = 0; first < std::ssize(values); first += bin_.width * channels) {
                for (int channel = 0; channel < channels; ++channel, ++sum) {
                    for (std::int64_t x = 0; x < bin_.width; ++x) {
                        sums[sum] += values[static_cast<std::size_t>(first + x * channels + channel)];
                    }
                }
            }
        }
    }

    /// `slice` is the first of those that the blocks span.
    void read_means(std::int64_t frame, box3 slice, const any_view& to) {
        const std::int64_t row = to.extent().width * about_.stored.channels;
        sums_.assign(static_cast<std::size_t>(row * to.extent().height), 0);
        for (std::int64_t k = 0; k < bin_.depth; ++k, ++slice.origin.z) {
            const any_view voxels = read_slice(frame, slice);
            parallel_for(to.extent().height, [&](std::int64_t y) {
                add_blocks(voxels.box({{0, y * bin_.height, 0}, {slice.extent.width, bin_.height, 1}}),
                           sums_.data() + y * row);
            });
        }
        const description& whole = from_.describe();
        const any_view sums{sums_.data(), {scalar::float64, about_.stored.channels}, to.extent(), memory_space::host};
        copy(converted(sums, {.scale = whole.slope / static_cast<double>(bin_.count()), .offset = whole.intercept}),
             to);
    }

    source& from_;
    box3 box_;
    extent3 bin_;
    std::int64_t first_frame_;
    description about_;
    detail::scratch stored_{device::cpu(), memory_kind::host};
    std::vector<double> sums_;
};

} // namespace

std::unique_ptr<source> selected(source& from, const selection& part) {
    return std::make_unique<selected_source>(from, part);
}

} // namespace texspan::volume
