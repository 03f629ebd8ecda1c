#pragma once

// Work on volumes of any size. The output is cut into bricks, and only the input that each needs is in memory.

#include <texspan/stream.hpp>
#include <texspan/volume/interpolation.hpp>
#include <texspan/volume/region.hpp>
#include <texspan/volume/transform.hpp>

#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace texspan::volume {

/// The most memory that work on a device takes: three quarters of what is free. On the host, that is within the limits
/// of the process and its container. A GPU that shares the host's memory has the host's figure, and not that much more.
bytes usable_memory(device on);

struct work_options {
    /// They share the bricks. Empty means device::best().
    std::vector<device> devices{};
    /// The most working memory on the host, and on each GPU. Never more than usable_memory().
    /// A cap too small for one brick throws, with the least that would do.
    std::optional<bytes> memory{};
    /// Hears the share that is done, from 0 to 1, from one thread at a time.
    std::function<void(double)> progress{};
    /// For processes that divide one output among them: each makes the same call, with the same `memory` and as many
    /// devices, and its own number from 0.
    int process = 0;
    int processes = 1;
};

struct work_report {
    /// Of one frame, for all processes.
    std::int64_t bricks = 0;
    /// Values of this process's bricks that lay outside an integer output's range, or were NaN.
    std::int64_t clipped = 0;
};

/// Resamples every frame and channel. `to` was made for `output`, and is left for the caller to commit. Values are
/// after each side's slope and intercept. The fields of `output_to_input` are in host memory. Throws if a fill value
/// other than 0 lies outside the output's range.
work_report resample(source& from, sink& to, const description& output, const transform& output_to_input,
                     const interpolation& how = {}, const work_options& options = {});

/// The same with a transform for each frame, or one for all. Fields that the frames share are read and copied once.
work_report resample_frames(source& from, sink& to, const description& output,
                            std::span<const transform> output_to_input, const interpolation& how = {},
                            const work_options& options = {});

/// The same between two views of host memory that do not overlap, with the same number of channels.
work_report resample(const any_view& from, const any_view& to, const transform& output_to_input,
                     const interpolation& how = {}, const work_options& options = {});

/// The values at points whose coordinates count voxels, with centers at whole numbers: for each point its frames, and
/// for each frame its channels. A point that is not finite gets the fill value. Float rounds labels past 2^24: for
/// those, use sample_into.
std::vector<float> sample(source& from, std::span<const vector3> points, const interpolation& how = {},
                          const work_options& options = {});

/// The same into host memory of any type, with the source's channels: x counts the points, and y the frames. The
/// nearest filter moves integers to integers unchanged; other values round and saturate.
void sample_into(source& from, std::span<const vector3> points, const any_view& to, const interpolation& how = {},
                 const work_options& options = {});

/// One channel of one box of a volume, on a device.
struct brick {
    std::int64_t frame = 0;
    int channel = 0;
    /// The brick's own voxels, in the whole volume.
    box3 box{};
    /// Those voxels and their halo, as far as the volume reaches, after the slope and intercept.
    view<const float> input{};
    /// Where `box` starts in `input`.
    index3 offset{};
    /// Has the extent of `box`; empty if there is no sink.
    view<float> output{};
};

/// Calls `work` for bricks that cover the volume once, from several threads at once. It queues its kernels in the
/// stream. `to` may be null; it takes float32 on the source's grid, and is left for the caller to commit.
work_report for_each_brick(source& from, sink* to, int halo,
                           const std::function<void(const brick&, const stream&)>& work,
                           const work_options& options = {});

} // namespace texspan::volume
