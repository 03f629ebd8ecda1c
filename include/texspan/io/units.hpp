#pragma once

// The names that files give to units of length.

#include <optional>
#include <string>
#include <string_view>

namespace texspan::io {

/// A unit of length in millimeters, or nothing for a word such as "pixel". Throws for a word that it does not know.
std::optional<double> length_unit(std::string_view name);
/// The usual short name of a value that length_unit returns, such as a description's `unit`.
std::string length_unit_name(double millimeters);

} // namespace texspan::io
