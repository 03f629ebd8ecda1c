#include "volume/render/plan.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::volume::detail {
namespace {

using texspan::detail::fail;

/// Keeps every sum and difference of positions within 64 bits.
constexpr double farthest_voxel = 0x1p28;
constexpr std::int64_t few_voxels = 1 << 19;

/// Evenly spaced colors of the maps from `bone` to `coolwarm`, as 0xRRGGBB.
constexpr std::uint32_t stops_of[][color_stops]{
    {0x000000, 0x1c1c27, 0x38384e, 0x545474, 0x707b90, 0x8ca1ac, 0xa9c8c8, 0xd4e3e3, 0xffffff},
    {0x9a4a38, 0xc87e62, 0xe2a888, 0xeec2a2, 0xf4d4b8, 0xf8e2ca, 0xfbedda, 0xfdf6ea, 0xffffff},
    {0x000000, 0x550000, 0xaa0000, 0xff0000, 0xff5500, 0xffaa00, 0xffff00, 0xffff80, 0xffffff},
    {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725},
    {0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb9d0f9, 0xdddcdc, 0xf5c4ac, 0xf4987a, 0xdd5f4b, 0xb40426},
};

rgb color_stop(colormap map, int number) {
    if (map == colormap::gray) {
        const float gray = static_cast<float>(number) / (color_stops - 1);
        return {gray, gray, gray};
    }
    const std::uint32_t stop = stops_of[static_cast<int>(map) - static_cast<int>(colormap::bone)][number];
    return {(stop >> 16) / 255.0, (stop >> 8 & 255) / 255.0, (stop & 255) / 255.0};
}

std::int64_t fixed(double voxels) {
    return std::llround(std::ldexp(voxels, fraction_bits));
}

/// Returns the length of a step, in voxels of the mean size.
double place_rays(render_plan& plan, const camera& eye, const description& about, extent3 picture) {
    const affine map = eye.picture_to_voxel(about, picture);
    // Where a voxel covers many pixels, steps of half a voxel would show as terraces.
    const double steps_a_voxel = about.grid.extent.count() < few_voxels ? 4 : 2;
    const double steps_a_pixel = steps_a_voxel * std::hypot(map.rows[0][2], map.rows[1][2], map.rows[2][2]);
    const double mean_scale = std::cbrt(std::abs(map.determinant()));
    if (mean_scale < std::ldexp(1, -fraction_bits)) {
        fail("render: a pixel would be smaller than 2^-{} of a voxel. Zoom out.", fraction_bits);
    }
    for (int a = 0; a < 3; ++a) {
        const auto& [across, down, depth, start] = map.rows[a];
        const double reach = std::abs(start) + std::abs(across) * static_cast<double>(picture.width) +
                             std::abs(down) * static_cast<double>(picture.height);
        if (!(std::max(reach, static_cast<double>(about.grid.extent[a])) < farthest_voxel)) {
            fail("render: the volume and the picture must lie within {:.0f} voxels of the first voxel, and along {} "
                 "they do not. Zoom in, or move the center.",
                 farthest_voxel, "xyz"[a]);
        }
        // Half a cell of the lattice more, so that cutting a position's low bits rounds it.
        plan.origin[a] = fixed(start + 0.5 + std::ldexp(0.5, -weight_bits));
        plan.across[a] = fixed(across);
        plan.down[a] = fixed(down);
        plan.step[a] = fixed(depth / steps_a_pixel);
        plan.steps_per_unit[a] = plan.step[a] == 0 ? 0 : 1 / static_cast<float>(std::abs(plan.step[a]));
        for (int side = 0; side < 3; ++side) {
            plan.gradient_to_picture[side][a] = static_cast<float>(map.rows[a][side] / mean_scale);
        }
    }
    return mean_scale / steps_a_pixel;
}

void set_values(render_plan& plan, const scene& complete) {
    plan.low = static_cast<float>(complete.window->low);
    plan.high = static_cast<float>(complete.window->high);
    plan.gain = static_cast<float>(1 / (double{plan.high} - plan.low));
    plan.level = static_cast<float>(*complete.level);
    const bool rising = plan.labels ? plan.low <= plan.high : plan.low < plan.high && std::isfinite(plan.gain);
    if (!rising || !std::isfinite(plan.low) || !std::isfinite(plan.high)) {
        fail("render: the window is {} to {}. As float32 both ends must be finite, and the first the lower.",
             complete.window->low, complete.window->high);
    }
    if (!std::isfinite(plan.level)) {
        fail("render: the level is {}, which is not a finite float32", *complete.level);
    }
    if (!(complete.opacity > 0) || !std::isfinite(complete.opacity)) {
        fail("render: the opacity is {}. It must be finite and above 0.", complete.opacity);
    }
}

} // namespace

render_plan plan_picture(const scene& complete, const description& about, extent3 picture) {
    if (complete.filter != filter_mode::nearest && complete.filter != filter_mode::linear) {
        fail("render: the filter is nearest or linear, never cubic. Resample the volume to a finer grid first.");
    }
    const bool labels = complete.colormap == colormap::labels;
    render_plan plan{.volume = about.grid.extent,
                     .mode = labels && complete.mode == render_mode::iso ? render_mode::shaded : complete.mode,
                     .labels = labels,
                     .nearest = labels || complete.filter == filter_mode::nearest,
                     .background = complete.background};
    set_values(plan, complete);
    const double step_length = place_rays(plan, complete.camera, about, picture);
    plan.density = static_cast<float>(std::min(complete.opacity * (labels ? 1 : 3 * step_length), 1e6));
    for (int i = 0; i < color_stops && !labels; ++i) {
        plan.stops[i] = color_stop(*complete.colormap, i);
    }
    return plan;
}

} // namespace texspan::volume::detail
