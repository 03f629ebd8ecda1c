#pragma once

// Releasing in a stream's order. Nothing here has a thread: what is due is released by the next call that comes by.

#include "core/backend.hpp"
#include "cuda/context.hpp"

namespace texspan::cuda {

using detail::stream_tie;

/// Whether work can be queued in the tie's stream from this thread, and would not be captured.
bool can_queue(const stream_tie& tie);

/// Calls `release` with `home` current, once the work that is now in the tie's stream has run, or the graph that it
/// is captured into is gone. With no tie, it first waits for the device. After a reset, it only drops `release`.
void release_in_order(const birthplace& home, const stream_tie& tie, std::function<cudaError_t()> release) noexcept;

/// Runs the releases that are due. With `wait`, it first waits for each device that has any, so that all are due but
/// those that graphs hold.
void run_due_releases(bool wait = false) noexcept;

/// A stream of the current context for allocating and freeing, in which nothing else is queued.
cudaStream_t memory_stream(const birthplace& home);

} // namespace texspan::cuda
