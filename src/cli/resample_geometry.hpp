#pragma once

// The flags of `resample` that say where the output lies, and which place in the input each of its voxels reads.

#include "cli/numbers.hpp"

#include <texspan/io/transforms.hpp>

#include <CLI/CLI.hpp>

namespace texspan::cli {

struct geometry {
    /// The input's or the reference's, with the output's grid.
    volume::description place;
    /// Holds the fields that the transform points into.
    io::registration chain;
    volume::transform output_to_input{};
};

class geometry_flags {
public:
    /// The flags are read into this object, so it must stay where it is.
    explicit geometry_flags(CLI::App& command);
    geometry_flags(const geometry_flags&) = delete;
    geometry_flags& operator=(const geometry_flags&) = delete;

    /// Opens the files that the flags name. Warnings go to `reading.warn`.
    geometry resolve(const volume::description& input, const io::read_options& reading) const;

    int warp_count() const { return static_cast<int>(warps_.size()); }

private:
    bool has(const char* flag) const { return command_.count(flag) > 0; }
    volume::affine rotation(const volume::grid& input) const;
    void add_steps(const volume::grid& input, io::registration& chain) const;
    volume::vector3 spacing_for(const volume::description& input, const io::warning_handler& warn) const;
    bool relies_on_guess(const volume::description& input, const volume::description& reference) const;

    const CLI::App& command_;
    std::optional<volume::affine> matrix_;
    std::vector<double> size_;
    double degrees_ = 0;
    std::vector<double> axis_{0, 0, 1};
    bool fit_ = false;
    lengths spacing_;
    std::string like_;
    std::string flirt_;
    std::vector<std::string> transforms_;
    std::vector<std::string> inverse_transforms_;
    std::vector<std::string> warps_;
};

} // namespace texspan::cli
