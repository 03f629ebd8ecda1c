#pragma once

// Cuts a box into slabs or tiles.

#include <texspan/geometry.hpp>

#include <array>
#include <vector>

namespace texspan::detail {

/// The axes, fastest first.
using axis_order = std::array<int, 3>;
inline constexpr axis_order x_fastest{0, 1, 2};

constexpr std::int64_t divide_up(std::int64_t amount, std::int64_t unit) {
    return (amount + unit - 1) / unit;
}

constexpr std::int64_t round_up(std::int64_t amount, std::int64_t unit) {
    return divide_up(amount, unit) * unit;
}

/// Boxes that cover an extent which is not empty. Those at the far edges may be smaller.
class tiling {
public:
    tiling(extent3 whole, extent3 tile, axis_order order);
    /// Slabs of nearly equal size and at most `most_texels`, each contiguous in the given order: whole slices if one
    /// fits, else whole rows, else runs.
    tiling(extent3 whole, axis_order order, std::int64_t most_texels);

    std::int64_t count() const { return counts_.count(); }
    /// The extent of the largest box.
    extent3 tile() const { return tile_; }
    box3 operator[](std::int64_t number) const;

private:
    extent3 whole_;
    axis_order order_;
    extent3 tile_;
    extent3 counts_;
};

// The two tilings as lists, x fastest, of any box.

std::vector<box3> tiles_of(const box3& box, extent3 tile);
std::vector<box3> slabs_of(const box3& box, std::int64_t most_texels);

} // namespace texspan::detail
