#include <texspan/volume/hints.hpp>
#include <texspan/volume/planes.hpp>

#include "volume/render/edges.hpp"
#include "volume/render/plane_sampler.hpp"

#include <algorithm>

namespace texspan::volume {
namespace {

using namespace detail;

/// For each pixel of a pane: its values, the search for edges, and its share of a picture of several panes.
constexpr std::int64_t bytes_a_pixel = 32;
constexpr rgb edge_color{1, 0.25F, 0.1F};

bool lies_voxel_for_voxel(const description& over, const description& under) {
    return over.placement == placement::none && over.grid.extent == under.grid.extent;
}

affine voxel_to_overlay(const description& over, const description& under) {
    return lies_voxel_for_voxel(over, under) ? affine{} : over.grid.to_world.inverse() * under.grid.to_world;
}

bool states_its_place(const description& about) {
    return about.placement == placement::world && !about.unknown_orientation;
}

/// Paints on a picture, within the overlay's own box.
struct painter {
    const render_plan& plan;
    plane_values plane;
    const view<pixel>& picture;
    bool has_painted = false;

    void add(index3 at, rgb color, float opacity) {
        if (opacity > 0 && plane.is_inside(at)) {
            paint(picture[at], color, opacity);
            has_painted = true;
        }
    }

    void edges(float opacity) {
        const view<float> values = plane.values.view();
        for_each_pixel(picture.extent(), [&](index3 at) { values[at] = windowed(plan, values[at]); });
        const auto voxel_along = [&](int side) {
            const auto& rows = plane.picture_to_voxel.rows;
            return 1 / std::hypot(rows[0][side], rows[1][side], rows[2][side]);
        };
        const ink lines = edges_of(values, {voxel_along(0), voxel_along(1)});
        for_each_pixel(picture.extent(), [&](index3 at) { add(at, edge_color, opacity * lines.coverage(at)); });
    }

    void blend(float opacity) {
        for_each_pixel(picture.extent(), [&](index3 at) {
            // The darkest of the color map would only dim what is under it.
            if (const float value = plane.values.view()[at]; value > plan.low) {
                add(at, mapped_color(plan, 0.3F + 0.7F * windowed(plan, value)), opacity);
            }
        });
    }

    void labels(float inner_opacity, float border_opacity) {
        const view<float> values = plane.values.view();
        for_each_pixel(picture.extent(), [&](index3 at) {
            const float label = values[at];
            const auto differs = [&](index3 way) {
                return contains(picture.extent(), at + way) &&
                       (values[at + way] != label || !plane.is_inside(at + way));
            };
            if (label != 0 && label >= plan.low && label <= plan.high) {
                const bool border =
                    differs({1, 0, 0}) || differs({-1, 0, 0}) || differs({0, 1, 0}) || differs({0, -1, 0});
                add(at, label_color(label), border ? border_opacity : inner_opacity);
            }
        });
    }
};

} // namespace

struct overlay::state {
    plane_sampler sampler;
    std::optional<value_survey> found{};

    const value_survey& survey() {
        if (!found) {
            sampler.check_memory(0);
            // Atlases number their regions past the 255 that a survey allows for.
            label_detector detector;
            found = sampler.survey([&](const any_view& part) { detector.add(part); });
            found->labels = found->labels || detector.looks_like_labels();
        }
        return *found;
    }
};

overlay::overlay(source& from, const work_options& options)
    : state_(std::make_unique<state>(state{{from, 0, 0, options}})) {}

overlay::overlay(overlay&&) noexcept = default;
overlay& overlay::operator=(overlay&&) noexcept = default;
overlay::~overlay() = default;

std::optional<std::string> overlay::warning(const description& under) const {
    const description& over = state_->sampler.describe();
    if (over.grid == under.grid) {
        return {};
    }
    if (lies_voxel_for_voxel(over, under)) {
        return "the overlay states no geometry and has the volume's size, so it is laid on it voxel for voxel";
    }
    if (const auto box = missed_box(voxel_to_overlay(over, under), under.grid.extent, over.grid.extent)) {
        const auto& [low, high] = *box;
        return fmt::format(
            "the overlay misses the volume, which lies from ({:.4g}, {:.4g}, {:.4g}) to ({:.4g}, {:.4g}, "
            "{:.4g}) in the overlay's {} voxels: they are not in the same space",
            low[0], low[1], low[2], high[0], high[1], high[2], texspan::detail::text(over.grid.extent));
    }
    if (!states_its_place(over) || !states_its_place(under)) {
        return fmt::format("the {} does not state its place in the world, so how the two lie together is assumed",
                           states_its_place(over) ? "volume" : "overlay");
    }
    return {};
}

overlay_look overlay::completed(const overlay_look& wanted) {
    if (wanted.opacity && (std::isnan(*wanted.opacity) || *wanted.opacity <= 0 || *wanted.opacity > 1)) {
        fail("overlay: the opacity is {}. It must be above 0, and at most 1.", *wanted.opacity);
    }
    const value_survey& found = state_->survey();
    const overlay_style style = wanted.style.value_or(found.labels ? overlay_style::labels : overlay_style::edges);
    value_window window = found.labels || style == overlay_style::labels ? found.whole : found.usual;
    if (style == overlay_style::blend && !found.labels) {
        // Leaves the background clear: the noise of a scan, and the 0 around a map of either sign.
        const double low = std::lerp(window.low, found.threshold, 0.75);
        window.low = window.high > 0 ? std::max(low, 0.0) : low;
    }
    const double opacity = style == overlay_style::edges ? 1 : style == overlay_style::blend ? 0.5 : 0.3;
    return {style, wanted.window.value_or(window), wanted.opacity.value_or(opacity)};
}

bool overlay::draw(const overlay_look& wanted, const description& under, const camera& eye,
                   const view<pixel>& picture) {
    plane_sampler& sampler = state_->sampler;
    const description& over = sampler.describe();
    const affine to_voxel = voxel_to_overlay(over, under) * eye.picture_to_voxel(under, picture.extent());
    check_host_picture("overlay", picture);
    const std::int64_t reserved = picture.extent().count() * bytes_a_pixel;
    sampler.check_memory(reserved);

    const overlay_look look = completed(wanted);
    const bool labels = state_->found->labels || look.style == overlay_style::labels;
    const bool label_colors = labels && look.style != overlay_style::blend;
    const render_plan plan = plan_picture(
        {.window = look.window, .colormap = label_colors ? colormap::labels : colormap::hot, .level = 0}, over, {1, 1});
    if (missed_box(to_voxel, picture.extent(), over.grid.extent)) {
        return false;
    }
    painter on{
        plan, sampler.sample(to_voxel, picture.extent(), labels ? filter_mode::nearest : filter_mode::linear, reserved),
        picture};
    const auto opacity = static_cast<float>(*look.opacity);
    switch (*look.style) {
    case overlay_style::edges: labels ? on.labels(0, opacity) : on.edges(opacity); break;
    case overlay_style::blend: on.blend(opacity); break;
    case overlay_style::labels: on.labels(opacity, 1); break;
    }
    return on.has_painted;
}

} // namespace texspan::volume
