#pragma once

#include "core/copy/transfer.hpp"

namespace texspan::detail {

/// Gathers, converts and scatters within host memory, on this thread. With `bypass_cache`, long runs are written
/// around the cache, which pays when the destination is far larger than it.
void copy_on_this_thread(const transfer& job, bool bypass_cache);

/// The same on the library's threads.
void copy_on_host(const transfer& job);

/// Whether a destination of this many bytes is best written around the cache.
bool outgrows_cache(std::int64_t size);

} // namespace texspan::detail
