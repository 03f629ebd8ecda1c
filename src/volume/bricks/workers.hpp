#pragma once

// A worker is a thread that takes one brick after another from reading to writing. With two on each device, one brick
// is read and uploaded while another is computed, downloaded and written.

#include "volume/bricks/schedule.hpp"

#include <condition_variable>
#include <mutex>

namespace texspan::volume::detail {

/// One brick of one frame. `turn` counts this process's tasks.
struct task {
    std::int64_t turn;
    std::int64_t frame;
    planned_brick brick;
};

/// Hands out a schedule's tasks, and lets workers use the source and the sink one at a time.
class worker_group {
public:
    worker_group(const schedule& plan, std::int64_t frames, const work_options& options);

    /// Calls `worker` on a thread for each of the schedule's workers. After one throws the others stop at their next
    /// step, and the first exception is thrown here.
    void run(const std::function<void(device)>& worker);

    /// Empty once all are handed out, or a worker has failed.
    std::optional<task> next_task();

    /// Calls `read` while no other worker does.
    void read_alone(const std::function<void()>& read);
    /// Calls `read` once all earlier tasks have called this.
    void read_in_turn(const task& work, const std::function<void()>& read);
    /// Waits until all earlier tasks have called end_writing_turn.
    void await_writing_turn(const task& work);
    void end_writing_turn();
    /// Calls `write`, if there is one, while no other worker does, and counts its voxels as done.
    void deliver(std::int64_t voxels, const std::function<void()>& write);

private:
    void await(const std::int64_t& counter, std::int64_t turn);
    void advance(std::int64_t& counter);

    const schedule& plan_;
    const work_options& options_;
    std::int64_t tasks_;
    std::int64_t voxels_ = 0;

    std::mutex mutex_;
    std::int64_t handed_out_ = 0;
    std::condition_variable changed_;
    std::int64_t reading_turn_ = 0;
    std::int64_t writing_turn_ = 0;
    std::exception_ptr failure_;

    std::mutex reading_mutex_;
    std::mutex delivery_mutex_;
    std::int64_t delivered_ = 0;
};

} // namespace texspan::volume::detail
