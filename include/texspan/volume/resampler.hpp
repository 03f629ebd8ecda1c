#pragma once

#include <texspan/stream.hpp>
#include <texspan/volume/interpolation.hpp>
#include <texspan/volume/transform.hpp>

#include <memory>

namespace texspan::volume {

/// A volume of one channel, made ready once on a device (uploaded, smoothed, prefiltered) for any number of transforms.
/// Use it from one thread, and with one stream, at a time.
class resampler {
public:
    /// `input` is of any type, in any memory. If it already lies on the device as the filter reads it, it is not
    /// copied: keep it alive and unchanged. A spline filter throws if a value is not finite.
    resampler(texspan::device on, const any_view& input, const interpolation& how = {});
    /// The same on a stream's device, after that stream's earlier work. It waits for that stream, and no other.
    resampler(const stream& in, const any_view& input, const interpolation& how = {});
    resampler(resampler&&) noexcept;
    resampler& operator=(resampler&&) noexcept;
    ~resampler();

    /// Takes other voxels, of the same extent and type, and keeps the device memory.
    void load(const any_view& input);
    /// Queues the same in a stream, on the terms of copy_async. It does not look for values that are not finite: a
    /// spline makes NaN of the voxels around them.
    void load_async(const any_view& input, const stream& in);

    /// Gives each voxel of `to` the input's value at `output_to_input` of its index. `to` is of any type, in any
    /// memory, and apart from the input. Integers round half away from zero, and saturate.
    void resample(const transform& output_to_input, const any_view& to);
    /// Queues the same in a stream, on the terms of copy_async. During graph capture it throws unless `to` and any
    /// displacement fields are on the device, and `to` is float32, or for a nearest filter of the input's type.
    void resample_async(const transform& output_to_input, const any_view& to, const stream& in);

    /// The values at points whose coordinates count voxels, with centers at whole numbers. Both sides are one row, of
    /// the same length. A point that is not finite gets the fill value.
    void sample(view<const vector3> points, const any_view& to);
    /// Queues the same in a stream, on the terms of resample_async.
    void sample_async(view<const vector3> points, const any_view& to, const stream& in);

private:
    struct state;
    std::unique_ptr<state> state_;
};

} // namespace texspan::volume
