#include "volume/bricks/workers.hpp"

#include <thread>

namespace texspan::volume::detail {
namespace {

/// Ends a worker once another has failed.
struct worker_stopped : std::exception {};

} // namespace

worker_group::worker_group(const schedule& plan, std::int64_t frames, const work_options& options)
    : plan_(plan), options_(options), tasks_(frames * std::ssize(plan.bricks)) {
    while (const std::optional<task> work = next_task()) {
        voxels_ += work->brick.output.extent.count();
    }
    handed_out_ = 0;
}

void worker_group::run(const std::function<void(device)>& worker) {
    const auto guarded = [this](const auto& step) {
        try {
            step();
        } catch (...) {
            const std::scoped_lock lock{mutex_};
            failure_ = failure_ ? failure_ : std::current_exception();
            changed_.notify_all();
        }
    };
    {
        std::vector<std::jthread> threads;
        guarded([&] {
            for (std::size_t i = 1; i < plan_.workers.size(); ++i) {
                threads.emplace_back([&, i] { guarded([&] { worker(plan_.workers[i]); }); });
            }
            worker(plan_.workers.front());
        });
    }
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

std::optional<task> worker_group::next_task() {
    const std::scoped_lock lock{mutex_};
    const std::int64_t turn = handed_out_++;
    const std::int64_t number = turn * options_.processes + options_.process;
    if (number >= tasks_ || failure_) {
        return std::nullopt;
    }
    const std::int64_t bricks = std::ssize(plan_.bricks);
    return task{turn, number / bricks, plan_.bricks[static_cast<std::size_t>(number % bricks)]};
}

void worker_group::await(const std::int64_t& counter, std::int64_t turn) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return failure_ || counter == turn; });
    if (failure_) {
        throw worker_stopped{};
    }
}

void worker_group::advance(std::int64_t& counter) {
    const std::scoped_lock lock{mutex_};
    ++counter;
    changed_.notify_all();
}

void worker_group::read_alone(const std::function<void()>& read) {
    const std::scoped_lock lock{reading_mutex_};
    read();
}

void worker_group::read_in_turn(const task& work, const std::function<void()>& read) {
    await(reading_turn_, work.turn);
    read();
    advance(reading_turn_);
}

void worker_group::await_writing_turn(const task& work) {
    await(writing_turn_, work.turn);
}

void worker_group::end_writing_turn() {
    advance(writing_turn_);
}

void worker_group::deliver(std::int64_t voxels, const std::function<void()>& write) {
    const std::scoped_lock lock{delivery_mutex_};
    if (write) {
        write();
    }
    delivered_ += voxels;
    if (options_.progress) {
        options_.progress(static_cast<double>(delivered_) / static_cast<double>(voxels_));
    }
}

} // namespace texspan::volume::detail
