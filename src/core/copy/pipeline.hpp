#pragma once

// The routes that pass through staging memory. Each is complete on return.

#include "core/copy/route.hpp"

#include <span>

namespace texspan::detail {

/// Runs uploads or downloads that have one plan.
void run_pipeline(std::span<const transfer> jobs, const plan& chosen);

/// Runs a bounce or a relay.
void run_relay(const transfer& job, const plan& chosen);

} // namespace texspan::detail
