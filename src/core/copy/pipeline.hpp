#pragma once

// The routes that pass through staging memory. Each is complete on return.

#include "core/copy/route.hpp"

namespace texspan::detail {

/// Runs an upload or a download.
void run_pipeline(const transfer& job, const plan& chosen);

/// Runs a bounce or a relay.
void run_relay(const transfer& job, const plan& chosen);

} // namespace texspan::detail
