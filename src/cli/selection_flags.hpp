#pragma once

// The flags of `resample` that take a part of the input, before all else is done to it.

#include <texspan/volume/regrid.hpp>

#include <CLI/CLI.hpp>

namespace texspan::cli {

class selection_flags {
public:
    /// `command` must already have --matrix. The flags are read into this object, so it must stay where it is.
    explicit selection_flags(CLI::App& command);
    selection_flags(const selection_flags&) = delete;
    selection_flags& operator=(const selection_flags&) = delete;

    bool any() const { return !crop_.empty() || !bin_.empty() || !frames_.empty(); }

    volume::selection for_input(const volume::description& input) const;

    /// From `first` up to, and without, `end`.
    struct range {
        std::int64_t first = 0;
        std::optional<std::int64_t> end{};
    };

private:
    std::vector<range> crop_;
    std::vector<double> bin_;
    std::vector<range> frames_;
};

} // namespace texspan::cli
