#pragma once

// How a kernel reads a brick, at positions in the whole volume.

#include "sampling/points/texture_voxels.hpp"
#include "volume/render/color.hpp"

namespace texspan::volume::detail {

inline constexpr std::int64_t one_voxel = std::int64_t{1} << fraction_bits;
/// The cells that let rays skip are 2^this voxels wide.
inline constexpr int fine_cell_bits = 2;
inline constexpr int coarse_cell_bits = 4;

/// Bounds every sample within half a voxel of a cell. Where all are NaN, `least` is above `greatest`.
struct alignas(8) cell_range {
    float least = INFINITY;
    float greatest = -INFINITY;
};

TEXSPAN_HOST_DEVICE inline index3 scaled(index3 i, std::int64_t factor) {
    return {i.x * factor, i.y * factor, i.z * factor};
}

TEXSPAN_HOST_DEVICE inline index3 shifted_down(index3 i, int bits) {
    return {i.x >> bits, i.y >> bits, i.z >> bits};
}

struct brick_samples {
    /// With colors, the brightest of them.
    sampler3d<float> values;
    sampler3d<float> colors[3];
    bool has_colors = false;
    view<const cell_range> fine_cells;
    view<const cell_range> coarse_cells;
    /// The position of the textures' corner.
    index3 corner;

    /// A NaN would spread through the filter into its neighbors. It stays within its own voxel.
    TEXSPAN_HOST_DEVICE float read(const sampler3d<float>& from, index3 position, bool nearest) const {
        const index3 local = position - corner;
        if (!nearest) {
            const index3 at = shifted_down(local, fraction_bits - weight_bits);
            const float blend =
                texture_voxels{from}.blend(static_cast<int>(at.x), static_cast<int>(at.y), static_cast<int>(at.z));
            if (!std::isnan(blend)) {
                return blend;
            }
        }
        return from.fetch(shifted_down(local, fraction_bits));
    }

    /// NaN outside the volume.
    TEXSPAN_HOST_DEVICE float value(const render_plan& plan, index3 position) const {
        return contains(plan.volume, shifted_down(position, fraction_bits)) ? read(values, position, plan.nearest)
                                                                            : NAN;
    }

    TEXSPAN_HOST_DEVICE rgb color(const render_plan& plan, index3 position, float value) const {
        if (plan.labels) {
            return label_color(value);
        }
        if (!has_colors) {
            return mapped_color(plan, windowed(plan, value));
        }
        return {windowed(plan, read(colors[0], position, plan.nearest)),
                windowed(plan, read(colors[1], position, plan.nearest)),
                windowed(plan, read(colors[2], position, plan.nearest))};
    }

    /// The color of a lit surface, which must not be so dark that light does not show on it.
    TEXSPAN_HOST_DEVICE rgb paint(const render_plan& plan, index3 position, float value) const {
        if (!has_colors) {
            return mapped_color(plan, plan.mode == render_mode::iso ? 0.65F : 0.1F + 0.9F * windowed(plan, value));
        }
        const rgb hue = color(plan, position, value);
        const float brightest = bounded(hue.x, bounded(hue.y, hue.z, 1), 1);
        return brightest > 1e-6F ? mixed(1 / brightest, hue, 0, hue) : rgb{1, 1, 1};
    }

    /// Central differences, in widths of the window. Values fall away into a NaN and beyond the volume's sides, so
    /// that a cut is lit as a face.
    TEXSPAN_HOST_DEVICE vec<float, 3> gradient(const render_plan& plan, index3 position, float value) const {
        const auto rise = [&](index3 offset, std::int64_t room) {
            const float there = read(values, position + offset, plan.nearest);
            const float outside = bounded(1 - static_cast<float>(room) / static_cast<float>(one_voxel), 0, 1);
            return (std::isnan(there) ? -1 : bounded((there - value) * plan.gain, -1e6F, 1e6F)) - 2 * outside;
        };
        const auto slope = [&](index3 arm, std::int64_t at, std::int64_t voxels) {
            return rise(arm, voxels * one_voxel - at) - rise(index3{} - arm, at);
        };
        return {slope({one_voxel, 0, 0}, position.x, plan.volume.width),
                slope({0, one_voxel, 0}, position.y, plan.volume.height),
                slope({0, 0, one_voxel}, position.z, plan.volume.depth)};
    }
};

} // namespace texspan::volume::detail
