#pragma once

// Lists of numbers and of lengths, as people type them for a flag. A mistake throws a usage error that names the flag.

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace texspan::cli {

/// Numbers between spaces, commas or semicolons, and in brackets, as NumPy and MATLAB print them.
std::vector<double> numbers_in(const char* flag, const std::string& text);

/// Adds a flag that takes from `least` to 3 numbers, which `allowed` accepts.
CLI::Option* add_numbers(CLI::App& command, const char* flag, const char* form, const char* help,
                         std::vector<double>& into, std::size_t least, bool (*allowed)(double), const char* rule);

/// Whether an axis can have this many voxels.
bool is_size(double number);

struct lengths {
    std::vector<double> millimeters{};
    bool has_unit = false;
};

/// From `least` to 3 numbers above 0. They are millimeters, unless a unit follows each of them, or the last.
lengths lengths_in(const char* flag, const std::string& text, std::size_t least);

} // namespace texspan::cli
