#include "io/transforms/steps.hpp"

#include <texspan/volume/bricks.hpp>

#include <cmath>

namespace texspan::io {

volume::displacement_field step::hold(const volume::grid& grid, std::vector<offset> offsets) {
    const auto broken = std::ranges::count_if(offsets, [](const offset& d) { return !std::isfinite(d.x + d.y + d.z); });
    if (broken > 0) {
        fail("{} of its displacements are NaN or infinite", broken);
    }
    const auto held = std::make_shared<const std::vector<offset>>(std::move(offsets));
    fields.push_back(held);
    return {grid.to_world, view{*held, grid.extent}};
}

std::vector<offset> room_for_field(extent3 size) {
    const bytes needed{size.count() * std::int64_t{sizeof(offset)}};
    if (needed.count() > volume::usable_memory(device::cpu()).count()) {
        fail("a displacement field is held whole, and its {} do not fit in memory. Give it on a coarser grid.",
             text(needed));
    }
    return std::vector<offset>(static_cast<std::size_t>(size.count()));
}

affine from_matrix(std::span<const double> numbers) {
    // FreeSurfer inverts in float32, and leaves its rounding in the last row.
    if (!(std::hypot(numbers[12], numbers[13], numbers[14]) + std::abs(numbers[15] - 1) < 1e-5)) {
        fail("the matrix's last row is {}, and must be 0 0 0 1", join(numbers.subspan(12, 4)));
    }
    affine map;
    for (std::size_t i = 0; i < 12; ++i) {
        map.rows[i / 4][i % 4] = numbers[i];
    }
    return map;
}

} // namespace texspan::io
