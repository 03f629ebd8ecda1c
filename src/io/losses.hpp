#pragma once

// What an output keeps of its description, and the warnings about the rest. `format` is as messages call it.

#include "io/flat/output.hpp"

namespace texspan::io {

/// Whether float32 holds every value that the stored type and the scaling can make.
bool scales_within_float32(const description& about);

/// Leaves in `plan.written` the header fields that are of this format, and still true.
void keep_fields(std::string_view format, flat_plan& plan);

/// `kept` is the affine that a reader of the output gets.
void warn_of_changes(const flat_plan& plan, std::string_view format, bool holds_timing, const affine& kept,
                     const warning_handler& handler);

} // namespace texspan::io
