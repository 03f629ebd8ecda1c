#pragma once

// Other grids for the same content, and parts of a volume. Nothing here moves in the world, except by deskewed().

#include <texspan/volume/region.hpp>
#include <texspan/volume/transform.hpp>

#include <span>
#include <string_view>

namespace texspan::volume {

/// The voxels of a box, which may reach beyond the grid.
grid part_of(const grid& volume, const box3& box);

/// The same voxels, with the axes exchanged and reversed so that x, y and z run as nearly as they can toward three
/// letters: one of R and L, one of A and P, and one of S and I, in any order.
grid reoriented(const grid& volume, std::string_view toward);

/// The least grid with perpendicular axes that holds the volume, and has its rows' direction and its slices' planes.
grid squared(const grid& volume);

/// Where the slices of a stage-scanned light sheet truly lie. The z spacing is the stage's step, which meets the sheet
/// at `degrees`. Each slice lies farther along `axis`, 0 or 1, than the one before, or less far if the angle is
/// negative.
grid deskewed(const grid& stack, double degrees, int axis = 0);

/// The least box of output voxels that holds all of the input under each map. Throws if one has a displacement field.
box3 box_to_fit(std::span<const transform> output_to_input, extent3 input);

struct selection {
    /// Default all voxels.
    std::optional<box3> box{};
    /// The means of such blocks become the voxels. What is left over at the box's far sides is dropped.
    extent3 bin{1, 1, 1};
    std::int64_t first_frame = 0;
    /// Default all from the first on.
    std::optional<std::int64_t> frames{};
};

/// A part of `from`, which must outlive it. Means are float32; other values stay as they are stored. Throws if the part
/// is empty or reaches outside, or if labels are to be binned.
std::unique_ptr<source> selected(source& from, const selection& part);

} // namespace texspan::volume
