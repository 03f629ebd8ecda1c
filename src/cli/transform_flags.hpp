#pragma once

// The flags of `resample` that name the files of registrations.

#include <texspan/io/transforms.hpp>

#include <CLI/CLI.hpp>

namespace texspan::cli {

class transform_flags {
public:
    /// `command` must already have --matrix.
    explicit transform_flags(CLI::App& command);

    bool any() const;
    /// How many fields a point passes through, as far as the command line shows.
    int warp_count() const;

    /// Reads the files into one chain, or one for each frame. `rotation` is added where the command line has --rotate.
    std::vector<io::registration> chains(const volume::description& input, const volume::description& reference,
                                         const io::read_options& options, const volume::affine& rotation) const;

private:
    /// Each flag of the chain, --rotate too, with its argument, in the order of the command line.
    std::vector<std::pair<std::string, std::string>> steps() const;

    const CLI::App& command_;
};

} // namespace texspan::cli
