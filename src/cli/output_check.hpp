#pragma once

#include "cli/signals.hpp"

#include <texspan/io/outputs.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace texspan::cli {

/// For an output that is written only after all the work: throws now what writing it would throw then.
inline void check_output(const std::string& file, std::string_view extension) {
    if (CLI::detail::to_lower(std::filesystem::path{file}.extension().string()) != extension) {
        throw CLI::ValidationError("OUT", fmt::format("'{}' does not end in {}", file, extension));
    }
    clean_up_on_signals();
    io::check_output_path(file);
}

} // namespace texspan::cli
