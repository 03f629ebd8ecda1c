#pragma once

// What each program's files of registrations are read into. Where a function does not say that it names the file,
// errors give the cause, and the caller adds the name.

#include "io/reader.hpp"

#include <texspan/volume/transform.hpp>

namespace texspan::io {

/// The coordinates that a step's numbers count in. See spaces.hpp.
enum class coordinates { world, itk, fsl };

using offset = vec<float, 3>;

/// One step of a chain, from output points to input points.
struct step {
    io::coordinates coordinates = coordinates::world;
    /// One, or one for each frame.
    std::vector<volume::transform> maps{};
    /// What the maps point into.
    std::vector<std::shared_ptr<const void>> fields{};
    /// The maps came from a folder or a list, so even a single one is for a single frame.
    bool gathered = false;
    /// If the file states them: the volume that was registered, and the one that it was registered to.
    std::optional<volume::grid> moving{};
    std::optional<volume::grid> fixed{};

    /// Takes the offsets, one for each voxel of `grid`. Throws unless they are finite.
    volume::displacement_field hold(const volume::grid& grid, std::vector<offset> offsets);
};

/// Zeros. Throws if they do not fit.
std::vector<offset> room_for_field(extent3 size);

/// The map of a 4 x 4 matrix, given by rows. Throws if it is not affine.
affine from_matrix(std::span<const double> numbers);

// These name the file. It may be a folder or a list of files, one for each frame.
step read_transform_step(const path& file);
step read_flirt_step(const path& file);

step parse_itk_text(std::string_view contents);
step read_itk_matlab(const path& file);
step read_itk_hdf5(const path& file);
step parse_lta(std::string_view contents);
step parse_flirt(std::string_view contents);

} // namespace texspan::io
