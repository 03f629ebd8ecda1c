#pragma once

// What `sample` and `resample` share.

#include <texspan/volume/bricks.hpp>

#include <CLI/CLI.hpp>

#include <memory>
#include <optional>

namespace texspan::cli {

inline bool blends(filter_mode filter) {
    return filter != filter_mode::nearest && filter != filter_mode::label;
}

struct sampling_flags {
    std::optional<filter_mode> filter;
    volume::interpolation rest;
    std::optional<bytes> memory;

    /// With the default filter for this input. With `speaks`, it says so where that is nearest.
    volume::interpolation for_input(const volume::description& input, bool speaks = true) const;
};

/// Adds --filter, --address, --fill, --precision and --memory. The result is filled in when the flags are read.
std::shared_ptr<sampling_flags> add_sampling_flags(CLI::App& command);

CLI::Option* add_memory_flag(CLI::App& command, const std::function<void(bytes)>& use);

/// Adds a flag that takes one of `names`, in any letter case, and calls `use` with its place among them.
CLI::Option* add_choice(CLI::App& command, const char* flag, const std::vector<std::string>& names, const char* help,
                        const std::function<void(int)>& use);

/// About how long one CPU core takes for `outputs` values in each frame and channel, through so many warps.
double core_seconds(const volume::description& input, const volume::interpolation& how, double outputs, int warps);

/// Keeps the library's staging memory small beside a cap.
void limit_staging(const std::optional<bytes>& memory);

} // namespace texspan::cli
