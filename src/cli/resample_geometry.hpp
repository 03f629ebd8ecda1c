#pragma once

// The flags of `resample` that say where the output lies, and which place in the input each of its voxels reads.

#include "cli/numbers.hpp"
#include "cli/transform_flags.hpp"

#include <CLI/CLI.hpp>

namespace texspan::cli {

struct geometry {
    /// The input's or the reference's, with the output's grid.
    volume::description place;
    /// One, or one for each frame. They hold the fields that the transform points into.
    std::vector<io::registration> chains;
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

    int warp_count() const { return transforms_->warp_count(); }

private:
    bool has(const char* flag) const { return command_.count(flag) > 0; }
    volume::affine rotation(const volume::grid& input) const;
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
    std::unique_ptr<transform_flags> transforms_;
};

} // namespace texspan::cli
