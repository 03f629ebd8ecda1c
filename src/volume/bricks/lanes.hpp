#pragma once

// A lane is a thread that takes one brick after another from reading to writing. With two on each device, one brick is
// read and uploaded while another is computed, downloaded and written.

#include "volume/bricks/planner.hpp"

#include <texspan/volume/bricks.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace texspan::volume::detail {

struct memory_needs {
    /// For each lane.
    memory_rate host{};
    memory_rate device{};
    /// Host memory that all lanes share.
    std::int64_t shared = 0;
    std::int64_t least_window = 1;
    std::int64_t least_slab = 1;
    /// A larger slab would be no faster.
    std::int64_t ample_slab = 1;
    /// Added to a refusal.
    std::string advice{};
};

struct schedule {
    std::vector<device> lanes{};
    std::vector<planned_brick> bricks{};
    std::int64_t slab_voxels = 0;
};

/// `options.devices`, or the default.
std::vector<device> devices_of(const work_options& options);

/// Chooses the lanes, and calls `plan` with the voxels of a window that the memory allows each. Throws if it is too
/// small for one lane. The last call is the one that counts.
schedule make_schedule(const work_options& options, const memory_needs& needs, std::int64_t frames,
                       const std::function<std::vector<planned_brick>(std::int64_t window_voxels)>& plan);

/// What to tell a user whose files keep a volume from being cut freely; empty if they do not.
std::string advice_for(const brick_limits& limits);

/// One brick of one frame. `turn` counts this process's tasks.
struct task {
    std::int64_t turn;
    std::int64_t frame;
    planned_brick brick;
};

/// Hands out a schedule's tasks, and lets lanes use the source and the sink one at a time.
class lane_group {
public:
    lane_group(const schedule& plan, std::int64_t frames, const work_options& options);

    /// Calls `lane` on a thread for each of the schedule's lanes. After one throws the others stop at their next step,
    /// and the first exception is thrown here.
    void run(const std::function<void(device)>& lane);

    std::optional<task> next_task();

    /// Calls `read` once all earlier tasks have read.
    void read_in_turn(const task& work, const std::function<void()>& read);
    /// Waits until all earlier tasks have called end_writing_turn.
    void await_writing_turn(const task& work);
    void end_writing_turn();
    /// Calls `write`, if there is one, while no other lane does, and counts its voxels as done.
    void deliver(std::int64_t voxels, const std::function<void()>& write);

private:
    void await(const std::int64_t& counter, std::int64_t turn);
    void advance(std::int64_t& counter);

    const schedule& plan_;
    const work_options& options_;
    std::int64_t tasks_;
    std::int64_t voxels_ = 0;
    std::atomic<std::int64_t> handed_out_{0};

    std::mutex mutex_;
    std::condition_variable changed_;
    std::int64_t reading_turn_ = 0;
    std::int64_t writing_turn_ = 0;
    std::exception_ptr failure_;

    std::mutex delivery_mutex_;
    std::int64_t delivered_ = 0;
};

} // namespace texspan::volume::detail
