#pragma once

// The files that registration programs write.

#include <texspan/io/files.hpp>
#include <texspan/volume/transform.hpp>

namespace texspan::io {

/// Reads a linear transform of ITK, ANTs (text, .mat or .h5) or FreeSurfer (.lta) as the map from output point to input
/// point in RAS millimeters. Throws if it is singular or not finite.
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
    /// ITK's text, .mat or .h5, with any fields that it holds, or FreeSurfer's .lta; or a folder or a list of them, one
    /// for each frame. Throws for the inverse of a field.
    void add_transform(const std::filesystem::path& file, bool inverse = false);
    /// FSL's matrix; or a folder or a list of them, one for each frame.
    void add_flirt(const std::filesystem::path& file);
    /// A field whose header says what it is. Reads it whole, and throws if it does not fit in memory, or is not finite.
    void add_warp(const std::filesystem::path& file);
    /// FSL's field, whatever its header says: displacements, or positions if `absolute`.
    void add_fnirt(const std::filesystem::path& file, bool absolute = false);
    /// Names the volume that the last step leads to, and the next starts from. FSL's coordinates count its voxels, so
    /// a step that joins an FSL matrix to another program's transform throws without it.
    void add_via(volume::description between);

    /// From output points to input points. Its fields last as long as this object, or a copy of it. Throws if a step
    /// has a transform for each frame.
    const volume::transform& in_world() const;
    /// One chain for each frame if a step has a transform for each, and otherwise one. They share their fields.
    std::vector<registration> each_frame() const;

private:
    struct state;
    /// Parts the state from that of any copies.
    state& own_state();

    std::shared_ptr<state> state_;
};

} // namespace texspan::io
