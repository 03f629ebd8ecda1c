#include "core/copy/tiling.hpp"

#include <algorithm>

namespace texspan::detail {
namespace {

extent3 slab_of(extent3 whole, axis_order order, std::int64_t most_texels) {
    extent3 slab;
    for (const int a : order) {
        slab[a] = divide_up(whole[a], divide_up(whole[a], std::clamp<std::int64_t>(most_texels, 1, whole[a])));
        most_texels /= whole[a];
    }
    return slab;
}

} // namespace

tiling::tiling(extent3 whole, extent3 tile, axis_order order)
    : whole_(whole), order_(order), tile_(tile),
      counts_{divide_up(whole.width, tile.width), divide_up(whole.height, tile.height),
              divide_up(whole.depth, tile.depth)} {}

tiling::tiling(extent3 whole, axis_order order, std::int64_t most_texels)
    : tiling(whole, slab_of(whole, order, most_texels), order) {}

box3 tiling::operator[](std::int64_t number) const {
    box3 box;
    for (const int a : order_) {
        box.origin[a] = number % counts_[a] * tile_[a];
        box.extent[a] = std::min(tile_[a], whole_[a] - box.origin[a]);
        number /= counts_[a];
    }
    return box;
}

std::vector<box3> tiles_of(const box3& box, extent3 tile) {
    std::vector<box3> boxes;
    if (!box.extent.empty()) {
        const tiling tiles{box.extent, tile, x_fastest};
        for (std::int64_t number = 0; number < tiles.count(); ++number) {
            const box3 each = tiles[number];
            boxes.push_back({box.origin + each.origin, each.extent});
        }
    }
    return boxes;
}

std::vector<box3> slabs_of(const box3& box, std::int64_t most_texels) {
    return box.extent.empty() ? std::vector<box3>{} : tiles_of(box, slab_of(box.extent, x_fastest, most_texels));
}

} // namespace texspan::detail
