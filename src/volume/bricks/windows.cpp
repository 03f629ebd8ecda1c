#include "volume/bricks/windows.hpp"

#include "core/copy/tiling.hpp"

#include <algorithm>

namespace texspan::volume::detail {
namespace {

/// More than a lattice's steps drift from the exact map along the longest axis.
constexpr double slack = 1e-5;
/// A brick is probed in this many boxes an axis.
constexpr std::int64_t probes = 16;

/// From `first` to `last`, both included.
struct interval {
    std::int64_t first;
    std::int64_t last;
};

interval needed_on_axis(double low, double high, std::int64_t size, std::int64_t halo, address_mode mode) {
    const interval whole{0, size - 1};
    if (!(low <= high)) {
        return whole;
    }
    const auto length = static_cast<double>(size);
    const bool periodic = mode == address_mode::wrap || mode == address_mode::mirror;
    if (!periodic) {
        low = std::clamp(low, 0.0, length - 1);
        high = std::clamp(high, 0.0, length - 1);
    } else if (std::abs(low) >= 1e15 || high - low >= 2 * length) {
        return whole;
    }
    const std::int64_t first = static_cast<std::int64_t>(std::floor(low - slack)) - halo;
    const std::int64_t last = static_cast<std::int64_t>(std::floor(high + slack)) + 1 + halo;
    if (!periodic) {
        return {std::max<std::int64_t>(first, 0), std::min(last, size - 1)};
    }
    const std::int64_t span = last - first;
    if (mode == address_mode::wrap) {
        const std::int64_t start = addressed(first, size, address::wrap);
        return span + 1 >= size ? whole : interval{start, start + span};
    }
    const auto passes = [&](std::int64_t phase) { return addressed(phase - first, 2 * size, address::wrap) <= span; };
    const std::int64_t from = addressed(first, size, address::mirror);
    const std::int64_t to = addressed(last, size, address::mirror);
    return {passes(0) ? 0 : std::min(from, to), passes(size) ? size - 1 : std::max(from, to)};
}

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

/// The box that holds all that was added to it.
struct hull {
    index3 first{INT64_MAX, INT64_MAX, INT64_MAX};
    index3 end{};

    void add(const box3& box) {
        for (int a = 0; a < 3; ++a) {
            first[a] = std::min(first[a], box.origin[a]);
            end[a] = std::max(end[a], box.origin[a] + box.extent[a]);
        }
    }

    box3 within(box3 cell) const {
        for (int a = 0; a < 3; ++a) {
            const std::int64_t last = std::min(end[a], cell.origin[a] + cell.extent[a]);
            cell.origin[a] = std::min(std::max(first[a], cell.origin[a]), last);
            cell.extent[a] = last - cell.origin[a];
        }
        return cell;
    }
};

} // namespace

box3 window_of(const footprint& reads, const bounds& positions) {
    box3 window;
    for (int a = 0; a < 3; ++a) {
        const interval needed =
            needed_on_axis(positions.low.on[a], positions.high.on[a], reads.input[a], reads.halo[a], reads.mode);
        window.origin[a] = needed.first;
        window.extent[a] = needed.last - needed.first + 1;
    }
    return window;
}

brick_job job_of(const footprint& reads, std::span<const chain> maps, extent3 output) {
    const auto largest_window = [reads, maps](const box3& box) {
        image_finder image;
        box3 largest = window_of(reads, image(maps.front(), box));
        for (const chain& map : maps.subspan(1)) {
            const extent3 size = window_of(reads, image(map, box)).extent;
            for (int a = 0; a < 3; ++a) {
                largest.extent[a] = std::max(largest.extent[a], size[a]);
            }
        }
        return largest;
    };
    return {.input = reads.input,
            .output = output,
            .window_of = largest_window,
            .may_tear = std::ranges::any_of(maps, [](const chain& map) { return map.field_count > 0; })};
}

std::vector<window_part> all_parts(const box3& window, extent3 input) {
    std::vector<window_part> parts;
    add_parts(parts, window, {{}, window.extent}, input);
    return parts;
}

std::vector<window_part> needed_parts(const footprint& reads, const chain& map, const box3& output, const box3& window,
                                      extent3 bands) {
    extent3 cell;
    extent3 probe;
    for (int a = 0; a < 3; ++a) {
        cell[a] = std::max<std::int64_t>(divide_up(window.extent[a], bands[a]), 8);
        probe[a] = std::max<std::int64_t>(divide_up(output.extent[a], probes), 16);
    }
    cell.width = window.extent.width;
    const tiling cells{window.extent, cell, x_fastest};
    const std::int64_t rows = divide_up(window.extent.height, cell.height);
    std::vector<hull> needed(static_cast<std::size_t>(cells.count()));
    for (const box3& probed : tiles_of(output, probe)) {
        box3 local = window_of(reads, image_of(map, probed));
        for (int a = 0; a < 3; ++a) {
            local.origin[a] = addressed(local.origin[a] - window.origin[a], reads.input[a], address::wrap);
            if (local.origin[a] + local.extent[a] > window.extent[a]) {
                local.origin[a] = 0;
                local.extent[a] = window.extent[a];
            }
        }
        for (std::int64_t z = local.origin.z / cell.depth; z * cell.depth < local.origin.z + local.extent.depth; ++z) {
            for (std::int64_t y = local.origin.y / cell.height; y * cell.height < local.origin.y + local.extent.height;
                 ++y) {
                needed[static_cast<std::size_t>(z * rows + y)].add(local);
            }
        }
    }
    std::vector<window_part> parts;
    std::int64_t voxels = 0;
    for (std::int64_t number = 0; number < cells.count(); ++number) {
        const box3 part = needed[static_cast<std::size_t>(number)].within(cells[number]);
        add_parts(parts, window, part, reads.input);
        voxels += part.extent.count();
    }
    // One long copy is faster than many that save little.
    return voxels > window.extent.count() - window.extent.count() / 5 ? all_parts(window, reads.input) : parts;
}

} // namespace texspan::volume::detail
