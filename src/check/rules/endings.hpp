#pragma once

// The findings that are due when an object, a context or the process ends.

#include "check/rules/state.hpp"

#include <functional>

namespace texspan::check {

using finding_sink = std::function<void(const finding&)>;

/// Raises a guess that nothing has withdrawn, once.
void raise_pending(std::optional<finding>& guess, const finding_sink& raise);
void end_allocation(allocation& memory, const finding_sink& raise);
/// The end is `orderly` unless the process was cut short.
void end_registration(registration& resource, bool orderly, const finding_sink& raise);
/// Ends the objects of one context, or with 0 of all.
void end_context(state& known, u64 context, bool report_leaks, const finding_sink& raise);

} // namespace texspan::check
