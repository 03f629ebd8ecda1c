#pragma once

#include <texspan/io/files.hpp>

#include <CLI/CLI.hpp>

namespace texspan::cli {

/// Adds --raw-size, --raw-type, --input-spacing and --xform. The result is filled in when the flags are read.
std::shared_ptr<io::read_options> add_reading_flags(CLI::App& command);

} // namespace texspan::cli
