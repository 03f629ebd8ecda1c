#pragma once

// Freeing an array, or pinned or managed memory, waits for the whole device, and meanwhile blocks every other thread's
// launches. So those that are released in a stream are kept for the next allocation of their kind.

#include "cuda/release.hpp"

namespace texspan::cuda {

/// Allocations of equal kind can stand in for each other.
struct allocation_kind {
    /// For linear memory; `device` for an array.
    memory_kind memory = memory_kind::device;
    std::int64_t size = 0;
    array_shape shape{};
    format texel{};
    extent3 extent{};
    /// 0 unless it is mipmapped.
    std::size_t levels = 0;
    std::optional<detail::compression> compressed{};

    bool operator==(const allocation_kind&) const = default;
};

/// Calls `allocate`, and if memory is out, once more after freeing what tied owners have left.
cudaError_t allocate_with_retry(const std::function<cudaError_t()>& allocate);

/// Sets `handle` to a spare of that kind from the current context, or else calls allocate_with_retry.
cudaError_t reuse_or_allocate(const birthplace& home, const allocation_kind& kind, void*& handle,
                              const std::function<cudaError_t()>& allocate);

/// With a tie it becomes a spare, in that stream's order. Without, it is freed now.
void spare_or_free(const birthplace& home, const stream_tie& tie, const allocation_kind& kind, void* handle,
                   cudaError_t (*free)(void*)) noexcept;

} // namespace texspan::cuda
