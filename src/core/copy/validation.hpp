#pragma once

// From what the user passed to a transfer that is safe to run. Every refusal of a copy is thrown here.

#include "core/copy/transfer.hpp"

#include <texspan/copy.hpp>

namespace texspan::detail {

/// The extent of both sides, which a flat range takes from the other. `what` starts each message.
extent3 common_extent(const char* what, const operand& from, const operand& to);

/// Finds out where an operand's memory lives. The side points into the operand. `in` is the stream of
/// an _async call.
side resolve(const char* what, const char* role, const operand& described, extent3 extent, const stream* in = nullptr);

/// Nothing if there are no texels to copy.
std::optional<transfer> validate_copy(const converted_operand& from, const operand& to, const stream* in = nullptr);
std::optional<transfer> validate_fill(const void* value, format texel, const operand& to, const stream* in = nullptr);

/// The same as resolve, and it throws unless each texel can be written by itself.
side resolve_destination(const char* what, const operand& to, extent3 extent, const stream* in = nullptr);

} // namespace texspan::detail
