#pragma once

// The flags for a second volume, which `render` and `view` share.

#include <texspan/io/files.hpp>
#include <texspan/volume/planes.hpp>

#include <CLI/CLI.hpp>

namespace texspan::cli {

struct opened_overlay {
    std::unique_ptr<volume::source> file;
    volume::overlay layer;
};

struct overlay_flags {
    std::optional<std::string> file;
    volume::overlay_look look;

    /// Empty without --overlay. Says what the user should know of how it lies on `under`.
    std::optional<opened_overlay> open(const volume::description& under, const io::read_options& reading,
                                       const volume::work_options& options) const;
};

/// Adds --overlay, --overlay-style and --overlay-window. The result is filled in when the flags are read.
std::shared_ptr<overlay_flags> add_overlay_flags(CLI::App& command);

} // namespace texspan::cli
