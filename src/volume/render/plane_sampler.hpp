#pragma once

// The values of one frame on the plane of a picture, by resampling in bricks.

#include "volume/render/frame_reader.hpp"
#include "volume/render/survey.hpp"

namespace texspan::volume::detail {

/// Calls `visit` with each pixel's place, top row first.
template <class Visit>
void for_each_pixel(extent3 picture, const Visit& visit) {
    for (std::int64_t row = 0; row < picture.height; ++row) {
        for (std::int64_t column = 0; column < picture.width; ++column) {
            visit(index3{column, row, 0});
        }
    }
}

/// Throws unless the host can write the picture.
void check_host_picture(const char* what, const view<pixel>& picture);

struct plane_values {
    affine picture_to_voxel;
    extent3 volume;
    /// A layer for each channel. Beyond the volume, its edge's values go on.
    buffer<float> values;

    bool is_inside(index3 at) const;
};

/// As a source it is the shown frame alone, with one channel or the three of a color, and can be read by region.
class plane_sampler final : private source {
public:
    /// Throws if there is no such frame or channel. It reads nothing yet.
    plane_sampler(source& from, std::int64_t frame, std::optional<int> channel, const work_options& options);

    const description& describe() const override { return shown_; }

    /// Throws unless the memory allows for the frame, if it must be held, and for so many bytes of the caller's.
    void check_memory(std::int64_t reserved) const;

    /// `also` is shown each part that is read.
    value_survey survey(const std::function<void(const any_view&)>& also = {});

    /// The caller holds `reserved` bytes meanwhile, the result among them.
    plane_values sample(const affine& picture_to_voxel, extent3 picture, filter_mode filter, std::int64_t reserved);

private:
    bool reads_regions() const override { return true; }
    void read(std::int64_t frame, index3 origin, const any_view& to) override;
    void verify() override;

    any_view voxels(const box3& part);
    std::int64_t reader_bytes() const;
    buffer<float> resampled(const affine& picture_to_voxel, extent3 picture, filter_mode filter, std::int64_t reserved);

    source& from_;
    std::int64_t frame_;
    std::optional<int> channel_;
    work_options options_;
    description shown_;
    bool holds_whole_;
    std::optional<frame_reader> reader_;
};

} // namespace texspan::volume::detail
