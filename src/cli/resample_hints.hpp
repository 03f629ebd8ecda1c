#pragma once

// What `resample` says of a job that is valid, and most likely not the one that was meant.

#include <texspan/volume/hints.hpp>
#include <texspan/volume/interpolation.hpp>
#include <texspan/volume/region.hpp>

namespace texspan::cli {

/// What --antialias does: nothing along an axis of one voxel, or across the images of a stack.
volume::vector3 smoothing_for(const volume::description& input, const volume::description& output,
                              const volume::transform& output_to_input);

/// Speaks of an output that misses the input, of aliasing, and of a stack's images being mixed.
void say_doubts(const volume::description& input, const volume::description& output,
                const volume::transform& output_to_input, const volume::interpolation& how);

/// Passes a volume's voxels on, and looks for labels among them.
class label_watch final : public volume::source {
public:
    explicit label_watch(volume::source& watched) : watched_(watched) {}

    const volume::description& describe() const override { return watched_.describe(); }
    bool reads_regions() const override { return watched_.reads_regions(); }
    void verify() override { watched_.verify(); }

    void read(std::int64_t frame, index3 origin, const any_view& to) override {
        watched_.read(frame, origin, to);
        if (frame == 0) {
            detector_.add(to);
        }
    }

    /// Speaks if what was read looks like labels, and the map makes values between them.
    void say_if_blended(const volume::transform& output_to_input) const;

private:
    volume::source& watched_;
    volume::label_detector detector_;
};

} // namespace texspan::cli
