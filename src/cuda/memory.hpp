#pragma once

// Linear memory of the scope's context: backend::allocate and backend::allocate_from.

#include "cuda/release.hpp"

namespace texspan::cuda {

std::shared_ptr<void> allocate(device on, const context_scope& scope, memory_kind kind, std::int64_t size);
std::shared_ptr<void> allocate_from(device on, const context_scope& scope,
                                    const std::shared_ptr<const allocator>& source, std::int64_t size,
                                    const stream_tie& tie);

} // namespace texspan::cuda
