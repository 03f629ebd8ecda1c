#include "volume/bricks/brick_io.hpp"

#include <algorithm>

namespace texspan::volume::detail {

window_reader::window_reader(const brick_input& from, worker_group& workers, std::int64_t largest_window)
    : from_(from), workers_(workers) {
    if (from.file != nullptr) {
        window_.shaped(from.about.stored, {largest_window});
    }
}

std::vector<window_piece> window_reader::read(const task& work, std::span<const window_part> parts) {
    std::vector<window_piece> pieces;
    if (from_.file == nullptr) {
        for (const window_part& part : parts) {
            pieces.push_back({from_.memory.box(part.source), part.in_window});
        }
        return pieces;
    }
    const any_view window = window_.shaped(from_.about.stored, work.brick.window.extent);
    const auto read_parts = [&] {
        for (const window_part& part : parts) {
            pieces.push_back({window.box({part.in_window, part.source.extent}), part.in_window});
            from_.file->read(work.frame, part.source.origin, pieces.back().voxels);
        }
    };
    from_.reads_regions() ? workers_.read_alone(read_parts) : workers_.read_in_turn(work, read_parts);
    return pieces;
}

std::vector<window_piece> channel_of(std::vector<window_piece> pieces, int channel) {
    for (window_piece& piece : pieces) {
        piece.voxels = piece.voxels.channel(channel);
    }
    return pieces;
}

std::int64_t largest_window(const schedule& plan) {
    std::int64_t largest = 0;
    for (const planned_brick& each : plan.bricks) {
        largest = std::max(largest, each.window.extent.count());
    }
    return largest;
}

brick_limits limits_of(const brick_input& from, const sink* to, bool uses_texture, const work_options& options) {
    const std::vector<device> devices = devices_of(options);
    brick_limits limits{.whole_input = !from.reads_regions(), .whole_slices = to != nullptr && !to->writes_regions()};
    // A source that is read in order gives each frame once, so a process can take only one brick of it.
    limits.least_count = options.processes * (limits.whole_input ? 1 : std::ssize(devices));
    limits.row_cost = from.file != nullptr ? 1024 : limits.row_cost;
    limits.waits_for_files = from.file != nullptr || to != nullptr;
    for (const device& each : uses_texture ? devices : std::vector<device>{}) {
        limits.window_axis = std::min(limits.window_axis, texture_axis(each));
    }
    return limits;
}

void slab_writer::write(const task& work, const box3& slab) {
    if (writing_.valid()) {
        writing_.get();
    }
    if (!to_.writes_regions()) {
        workers_.await_writing_turn(work);
    }
    writing_ = std::async(std::launch::async, [this, frame = work.frame, slab, voxels = next(slab.extent)] {
        workers_.deliver(slab.extent.count(), [&] { to_.write(frame, slab.origin, voxels); });
    });
    turn_ = 1 - turn_;
}

void slab_writer::finish() {
    writing_.get();
    workers_.end_writing_turn();
}

} // namespace texspan::volume::detail
