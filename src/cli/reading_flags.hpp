#pragma once

#include <texspan/io/files.hpp>

#include <CLI/CLI.hpp>

namespace texspan::cli {

/// Adds the flags that say how the input is read. The result is filled in when they are parsed.
std::shared_ptr<io::read_options> add_reading_flags(CLI::App& command);

} // namespace texspan::cli
