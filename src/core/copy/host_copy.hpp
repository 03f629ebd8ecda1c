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

/// Converts `count` adjacent numbers as copy(converted(...)) does, with none of its checks or threads.
void convert_numbers(scalar from_type, const void* from, scalar to_type, void* to, std::int64_t count,
                     const conversion& how = {});

} // namespace texspan::detail
