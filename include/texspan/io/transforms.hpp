#pragma once

// The files that registration programs write.

#include <texspan/io/files.hpp>
#include <texspan/volume/transform.hpp>

namespace texspan::io {

/// Reads an ITK or ANTs linear transform, text or .mat, as the map from output point to input point in RAS
/// millimeters. Throws if it is singular or not finite.
volume::affine read_transform(const std::filesystem::path& file);

/// Reads the FSL matrix that registers `input` to `reference` as the same kind of map. FSL's numbers count scaled
/// voxels, so they mean nothing without both grids. Throws if it is singular or not finite.
volume::affine read_flirt(const std::filesystem::path& file, const volume::grid& input, const volume::grid& reference);

/// Opens a displacement field as one frame of 3 x float32, in RAS millimeters.
std::unique_ptr<volume::source> open_displacement(const std::filesystem::path& file, const read_options& options = {});

/// A chain of registrations between two volumes, added in the order that an output point passes through them.
///
/// ITK and FSL each place some files in their own way: those in microns, say, or with no orientation. The functions
/// above cannot know of that. Here each registration acts in the space that its program gave those files.
class registration {
public:
    /// The output lies in the world of `reference`. `options` are for the files that are added.
    registration(volume::description input, volume::description reference, read_options options = {});

    /// A map in RAS millimeters.
    void add(const volume::affine& map);
    void add_itk(const std::filesystem::path& file, bool inverse = false);
    void add_flirt(const std::filesystem::path& file);
    /// Reads the whole field. Throws if it does not fit in memory, or is not finite.
    void add_warp(const std::filesystem::path& file);

    /// From output points to input points. Its fields last as long as this object, or a copy of it.
    const volume::transform& in_world() const { return chain_; }

private:
    void enter_itk(const std::filesystem::path& file);
    void leave_itk();

    volume::description input_;
    /// The volume in whose world the chain has left its points.
    volume::description reached_;
    read_options options_;
    volume::transform chain_;
    std::vector<std::shared_ptr<const void>> fields_;
    bool spoke_of_spacing_ = false;
};

} // namespace texspan::io
