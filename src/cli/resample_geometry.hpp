#pragma once

// The flags of `resample` that say where the output lies, and which place in the input each of its voxels reads.

#include "cli/numbers.hpp"
#include "cli/transform_flags.hpp"

#include <CLI/CLI.hpp>

#include <span>

namespace texspan::cli {

struct geometry {
    /// The input's or the reference's, with the output's grid.
    volume::description place;
    /// One, or one for each frame. They hold the fields that the transforms point into.
    std::vector<io::registration> chains;
    std::vector<volume::transform> output_to_input{};
};

class geometry_flags {
public:
    /// The flags are read into this object, so it must stay where it is.
    explicit geometry_flags(CLI::App& command);
    geometry_flags(const geometry_flags&) = delete;
    geometry_flags& operator=(const geometry_flags&) = delete;

    /// For the `part` of the `input` that starts at `first_frame`. Opens the files that the flags name. Warnings go to
    /// `reading.warn`.
    geometry resolve(const volume::description& input, const volume::description& part, std::int64_t first_frame,
                     const io::read_options& reading) const;

    /// Whether each output voxel lies on one of the input's, or outside it, whatever the files hold.
    bool only_moves() const;
    bool reorders() const { return has("--orient") || has("--pad"); }

    int warp_count() const { return transforms_->warp_count(); }

private:
    bool has(const char* flag) const { return command_.count(flag) > 0; }
    volume::affine rotation(const volume::grid& input) const;
    /// Where the voxels of a part of the input lie, once --deskew has corrected the header.
    volume::grid true_grid(const volume::description& input, const volume::grid& part) const;
    volume::grid fitted(const volume::grid& grid, std::span<const io::registration> chains,
                        const volume::grid& input) const;
    void place_by_matrix(const volume::grid& input, geometry& result) const;
    void place_in_world(const volume::grid& input, geometry& result, const io::warning_handler& warn) const;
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
    std::string orientation_;
    int padding_ = 0;
    double sheet_degrees_ = 0;
    int sheet_axis_ = 0;
    std::unique_ptr<transform_flags> transforms_;
};

} // namespace texspan::cli
