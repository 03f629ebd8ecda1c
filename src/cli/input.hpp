#pragma once

// What the subcommands that read and write files share.

#include "cli/signals.hpp"

#include <texspan/io/files.hpp>

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace texspan::cli {

/// Options with no flags set, whose warnings go to standard error.
io::read_options default_reading();

/// Adds --raw-size, --raw-type, --input-spacing and --xform. The result is filled in when the flags are read.
std::shared_ptr<io::read_options> add_reading_flags(CLI::App& command);

/// io::open. It remembers the file, so that create_output spares its data.
std::unique_ptr<volume::source> open_input(const std::string& file,
                                           const io::read_options& options = default_reading());

/// io::create, with warnings to standard error. It calls clean_up_on_signals.
std::unique_ptr<volume::sink> create_output(const std::string& file, const volume::description& about);

/// "uint8" to "float64", for CLI::IsMember.
std::vector<std::string> type_names();

/// Throws a usage error unless `name` is one of type_names().
scalar type_named(const std::string& name);

} // namespace texspan::cli
