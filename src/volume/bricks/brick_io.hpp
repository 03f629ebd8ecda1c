#pragma once

// How one worker gets its windows and gives up its slabs, through a source and a sink or straight from and to memory.

#include "volume/bricks/windows.hpp"
#include "volume/bricks/workers.hpp"
#include "volume/window_sampler.hpp"

#include <future>

namespace texspan::volume::detail {

/// A source, or if that is null, `memory`.
struct brick_input {
    description about;
    source* file = nullptr;
    any_view memory{};

    bool reads_regions() const { return file == nullptr || file->reads_regions(); }
    memory_rate host_memory() const { return {.window = file != nullptr ? about.stored.size_bytes() : 0}; }
};

class window_reader {
public:
    window_reader(const brick_input& from, worker_group& workers, std::int64_t largest_window);

    /// The parts, with all their channels. They are valid until the next call.
    std::vector<window_piece> read(const task& work, std::span<const window_part> parts);

private:
    const brick_input& from_;
    worker_group& workers_;
    scratch window_{device::cpu(), memory_kind::host};
};

std::vector<window_piece> channel_of(std::vector<window_piece> pieces, int channel);

std::int64_t largest_window(const schedule& plan);

/// The limits that the files, the devices and the other processes set, without `window_voxels`.
brick_limits limits_of(const brick_input& from, const sink* to, bool uses_texture, const work_options& options);

/// Writes one slab while the worker fills the next.
class slab_writer {
public:
    slab_writer(sink& to, format stored, worker_group& workers) : to_(to), stored_(stored), workers_(workers) {}

    /// Host memory for the next slab.
    any_view next(extent3 extent) { return slabs_[turn_].shaped(stored_, extent); }
    /// Starts to write what next() returned.
    void write(const task& work, const box3& slab);
    /// Call after a task's last slab.
    void finish();

private:
    sink& to_;
    format stored_;
    worker_group& workers_;
    scratch slabs_[2]{scratch{device::cpu(), memory_kind::host}, scratch{device::cpu(), memory_kind::host}};
    int turn_ = 0;
    /// Last, so that it is waited for before the slabs are freed.
    std::future<void> writing_;
};

} // namespace texspan::volume::detail
