#pragma once

// The one frame, and perhaps the one channel, that a picture shows of a source.

#include <texspan/volume/region.hpp>

#include "core/text.hpp"
#include "volume/scratch.hpp"

namespace texspan::volume::detail {

using texspan::detail::fail;

/// Reads boxes of one frame, and keeps the last.
class frame_reader {
public:
    frame_reader(source& from, std::int64_t frame, std::optional<int> channel, bool holds_whole)
        : from_(from), frame_(frame), channel_(channel) {
        if (holds_whole) {
            whole_ = read({{}, from.describe().grid.extent});
            from.verify();
        }
    }

    any_view operator()(const box3& part) { return whole_ ? whole_->box(part) : read(part); }

private:
    any_view read(const box3& part) {
        const any_view voxels = memory_.shaped(from_.describe().stored, part.extent);
        from_.read(frame_, part.origin, voxels);
        return channel_ ? voxels.channel(*channel_) : voxels;
    }

    source& from_;
    std::int64_t frame_;
    std::optional<int> channel_;
    scratch memory_{device::cpu(), memory_kind::host};
    std::optional<any_view> whole_;
};

/// Throws if there is no such frame or channel.
inline description shown_part(description about, std::int64_t frame, std::optional<int> channel) {
    if (frame < 0 || frame >= about.frames) {
        fail("render: there is no frame {}; the frames are 0 to {}", frame, about.frames - 1);
    }
    if (channel && (*channel < 0 || *channel >= about.stored.channels)) {
        fail("render: there is no channel {}; the channels are 0 to {}", *channel, about.stored.channels - 1);
    }
    about.stored.channels = channel ? 1 : about.stored.channels;
    return about;
}

} // namespace texspan::volume::detail
