#pragma once

// All that is asked of CUDA. A call that is given a file descriptor takes it over, even if it throws.

#include "core/backend.hpp"

#include <array>

struct CUexternalSemaphore_st;

namespace texspan::vulkan::detail {

using namespace texspan::detail;

using uuid = std::array<std::uint8_t, 16>;

/// An exported allocation, and the place of an object in it.
struct exported_allocation {
    int descriptor = -1;
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    bool dedicated = false;
};

uuid uuid_of(device gpu);

std::shared_ptr<mipmap_storage> import_levels(device gpu, const exported_allocation& memory,
                                              const std::vector<array_layout>& levels, bool color_attachment);
/// Points at the object.
std::shared_ptr<void> import_bytes(device gpu, const exported_allocation& memory);
std::shared_ptr<CUexternalSemaphore_st> import_timeline(device gpu, int descriptor);

void wait_in_stream(device gpu, native_stream in, CUexternalSemaphore_st* timeline, std::uint64_t value);
void signal_in_stream(device gpu, native_stream in, CUexternalSemaphore_st* timeline, std::uint64_t value);

} // namespace texspan::vulkan::detail
