#pragma once

// The flags of `resample` that name the files of registrations.

#include <texspan/io/transforms.hpp>

#include <CLI/CLI.hpp>

namespace texspan::cli {

class transform_flags {
public:
    /// `command` must already have --matrix. The flags are read into this object, so it must stay where it is.
    explicit transform_flags(CLI::App& command);
    transform_flags(const transform_flags&) = delete;
    transform_flags& operator=(const transform_flags&) = delete;

    bool any() const;
    int warp_count() const { return static_cast<int>(warps_.size()); }

    /// Reads the files into one chain, or one for each frame. `rotation` is added where the command line has --rotate.
    std::vector<io::registration> chains(const volume::description& input, const volume::description& reference,
                                         const io::read_options& options, const volume::affine& rotation) const;

private:
    const CLI::App& command_;
    std::string flirt_;
    std::vector<std::string> transforms_;
    std::vector<std::string> inverse_transforms_;
    std::vector<std::string> warps_;
};

} // namespace texspan::cli
