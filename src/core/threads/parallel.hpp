#pragma once

// The library's one thread pool. It starts on first use, has a thread for each core, and restarts after a fork.

#include <texspan/resources.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>

namespace texspan::detail {

using texspan::thread_count;

/// Sets thread_count(); 0 means one for each core.
void set_thread_count(int count);

/// Ends the workers once they are idle. They start again when needed.
void stop_workers();

/// Waking a sleeping thread costs as much as copying a megabyte, so threads poll for a moment before they sleep.
template <class Condition>
void poll(const Condition& met) {
    if (met()) {
        return;
    }
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds{200};
    while (!met() && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
    }
}

void run_in_parallel(std::int64_t count, int most_threads, void (*task)(const void*, std::int64_t), const void* state);

/// Calls task(0) to task(count - 1) on the caller's thread and on idle workers, in rising order of start, and returns
/// when all have ended. Calls may nest and may come from many threads. A task may wait only for earlier ones. After a
/// task throws no other starts, and the first exception is thrown here.
template <class Task>
void parallel_for(std::int64_t count, const Task& task, int most_threads = 0) {
    run_in_parallel(
        count, most_threads, [](const void* state, std::int64_t i) { (*static_cast<const Task*>(state))(i); },
        std::addressof(task));
}

} // namespace texspan::detail
