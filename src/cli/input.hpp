#pragma once

// What the subcommands that read and write files share.

#include "cli/signals.hpp"

#include <texspan/io/files.hpp>

#include <string>

namespace texspan::cli {

/// Options with no flags set, whose warnings go to standard error.
io::read_options default_reading();

/// io::open. It remembers the file, so that create_output spares its data.
std::unique_ptr<volume::source> open_input(const std::string& file,
                                           const io::read_options& options = default_reading());

/// The same for io::open_joined.
std::unique_ptr<volume::source> open_inputs(const std::vector<std::filesystem::path>& files,
                                            const io::read_options& options);

/// io::create, with warnings to standard error. It calls clean_up_on_signals.
std::unique_ptr<volume::sink> create_output(const std::string& file, const volume::description& about);

} // namespace texspan::cli
