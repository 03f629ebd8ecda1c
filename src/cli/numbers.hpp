#pragma once

// Lists of numbers and of lengths, as people type them for a flag. A mistake throws a usage error that names the flag.

#include <string>
#include <vector>

namespace texspan::cli {

/// Numbers between spaces, commas or semicolons, and in brackets, as NumPy and MATLAB print them.
std::vector<double> numbers_in(const char* flag, const std::string& text);

struct lengths {
    std::vector<double> millimeters{};
    bool has_unit = false;
};

/// From `least` to 3 numbers above 0. They are millimeters, unless a unit follows each of them, or the last.
lengths lengths_in(const char* flag, const std::string& text, std::size_t least);

} // namespace texspan::cli
