#pragma once

#include <texspan/view.hpp>
#include <texspan/volume/grid.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace texspan::volume {

namespace detail {
struct file_header;
} // namespace detail

/// How much of a grid's affine a file states. The rest is the identity's, but see `description::unknown_orientation`.
enum class placement { none, spacing, world };

/// All that is known of a volume but its values.
struct description {
    volume::grid grid{};
    volume::placement placement = placement::none;
    format stored{};
    std::int64_t frames = 1;
    /// The time from one frame to the next, or 0 when it is not known.
    double frame_seconds = 0;
    /// A voxel's value is stored * slope + intercept.
    double slope = 1;
    double intercept = 0;
    /// The values name regions, and must not be blended.
    bool labels = false;
    /// How many of x, y and z the file has: 2 for an image, whose depth is 1.
    int axes = 3;
    /// The file's unit of length, in millimeters. The grid is in millimeters whatever this is.
    double unit = 1;
    /// NIfTI's code for the world that the grid lies in, such as 4 for MNI 152, or 0. It belongs with the grid.
    int space_code = 0;
    /// NIfTI's code for what the values mean, such as 3 for a t statistic, or 0; and that code's parameters.
    int intent_code = 0;
    std::array<double, 3> intent_parameters{};
    /// The file is a scan that does not say which way the body lies, and programs disagree. The grid holds a guess.
    bool unknown_orientation = false;
    /// The file gives lengths and no unit. They are taken as millimeters.
    bool unknown_unit = false;
    /// The axes for which a file that has a spacing gives none. The grid holds a guess.
    std::array<bool, 3> unknown_spacing{};
    /// z counts separate images, as in a tilt series, which must not be blended.
    bool image_stack = false;
    /// Whether the channels are red, green, blue and perhaps alpha. If not stated, 3 or 4 channels of uint8 are.
    std::optional<bool> color{};
    /// One for each channel, in UTF-8, or none.
    std::vector<std::string> channel_names{};
    /// If the channels are a vector whose frame is stated: from them to its components along R, A and S.
    std::optional<affine> vectors_to_ras{};
    /// The rest of the file's header. An output of the same format keeps it, and any other warns of what it loses.
    std::shared_ptr<const detail::file_header> header{};
};

/// A volume that can be read a box at a time, from one thread at a time.
class source {
public:
    virtual ~source() = default;

    virtual const description& describe() const = 0;

    /// Whether a box costs only its own size to read. If not, read whole slices in order, frame by frame.
    virtual bool reads_regions() const = 0;

    /// Reads the box at `origin` into `to`, which is host memory in the stored format, with contiguous rows.
    virtual void read(std::int64_t frame, index3 origin, const any_view& to) = 0;

    /// Throws if what was read is damaged: a checksum fails, or the file has changed since it was opened. Call it after
    /// the last read, and before an output is committed.
    virtual void verify() {}
};

/// A volume that can be written a box at a time, from one thread at a time. Without commit(), it leaves nothing.
class sink {
public:
    virtual ~sink() = default;

    /// Whether boxes may come in any order. If not, write whole slices in order, frame by frame.
    virtual bool writes_regions() const = 0;

    /// Writes `from`, which is host memory in the stored format, with contiguous rows, to the box at `origin`.
    virtual void write(std::int64_t frame, index3 origin, const any_view& from) = 0;

    virtual void commit() = 0;
};

} // namespace texspan::volume
