#include "volume/bricks/planner.hpp"

#include <algorithm>

namespace texspan::volume::detail {
namespace {

/// A brick is probed in this many cells an axis, and its window is read in this many bands.
constexpr std::int64_t cells = 16;
constexpr std::int64_t bands = 12;

/// Appends the box `local` of a window.
void add_parts(std::vector<window_part>& parts, const box3& window, const box3& local, extent3 input) {
    for (int side = 0; side < 8; ++side) {
        window_part part{{window.origin + local.origin, local.extent}, local.origin};
        for (int a = 0; a < 3; ++a) {
            const std::int64_t before_end =
                std::clamp<std::int64_t>(input[a] - part.source.origin[a], 0, local.extent[a]);
            if ((side >> a & 1) == 0) {
                part.source.extent[a] = before_end;
            } else {
                part.source.origin[a] += before_end - input[a];
                part.source.extent[a] -= before_end;
                part.in_window[a] += before_end;
            }
        }
        if (!part.source.extent.empty()) {
            parts.push_back(part);
        }
    }
}

} // namespace

std::vector<window_part> all_parts(const box3& window, extent3 input) {
    std::vector<window_part> parts;
    add_parts(parts, window, {{}, window.extent}, input);
    return parts;
}

std::vector<window_part> needed_parts(const footprint& reads, const chain& map, const planned_brick& whole) {
    const extent3 window = whole.window.extent;
    const std::int64_t thickness = divide_up(window.depth, bands);
    struct rectangle {
        index3 first{longest_axis, longest_axis, 0};
        index3 end{};
    };
    std::vector<rectangle> needed(static_cast<std::size_t>(divide_up(window.depth, thickness)));
    extent3 cell;
    for (int a = 0; a < 3; ++a) {
        cell[a] = std::max<std::int64_t>(divide_up(whole.output.extent[a], cells), 16);
    }
    for (const box3& probe : tiles_of(whole.output, cell)) {
        box3 local = window_of(reads, image_of(map, probe));
        for (int a = 0; a < 3; ++a) {
            local.origin[a] = addressed(local.origin[a] - whole.window.origin[a], reads.input[a], address::wrap);
            if (local.origin[a] + local.extent[a] > window[a]) {
                local.origin[a] = 0;
                local.extent[a] = window[a];
            }
        }
        for (std::int64_t band = local.origin.z / thickness; band * thickness < local.origin.z + local.extent.depth;
             ++band) {
            rectangle& held = needed[static_cast<std::size_t>(band)];
            for (int a = 0; a < 2; ++a) {
                held.first[a] = std::min(held.first[a], local.origin[a]);
                held.end[a] = std::max(held.end[a], local.origin[a] + local.extent[a]);
            }
        }
    }
    std::vector<window_part> parts;
    std::int64_t voxels = 0;
    std::int64_t z = 0;
    for (const auto& [first, end] : needed) {
        const box3 band{{first.x, first.y, z},
                        {end.x - first.x, end.y - first.y, std::min(thickness, window.depth - z)}};
        if (end.x > first.x) {
            add_parts(parts, whole.window, band, reads.input);
            voxels += band.extent.count();
        }
        z += thickness;
    }
    // One long copy is faster than many that save little.
    return voxels > window.count() - window.count() / 5 ? all_parts(whole.window, reads.input) : parts;
}

} // namespace texspan::volume::detail
