#pragma once

#include <texspan/geometry.hpp>

namespace texspan {

/// What texspan may keep between calls. Each starts on first use.
struct resource_limits {
    /// Pinned host memory for staged copies, for each GPU; at least 1 MiB. As much device memory is kept beside it.
    bytes staging{std::int64_t{128} << 20};
    /// Threads that work on one call, the caller's included. 0 is one for each core that the process may use.
    int threads = 0;
    /// Arrays, pinned and managed memory that were released in a stream, and wait for a new owner of their size: CUDA
    /// cannot free them without waiting for the device. Past this, the next such allocation frees the oldest.
    bytes spare{std::int64_t{1} << 30};
};

/// Releases what is held, and keeps to these limits from now on.
void set_resource_limits(const resource_limits& limits);

/// The most threads that work on one call now, the caller's included.
int thread_count();

/// The pinned memory that is held now, for all GPUs.
bytes staging_in_use();

/// Frees the staging and spare memory, and ends the worker threads, once the calls that use them have returned.
void release_resources();

} // namespace texspan
