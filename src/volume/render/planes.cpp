#include <texspan/copy.hpp>
#include <texspan/volume/planes.hpp>

#include "volume/render/ink.hpp"
#include "volume/render/plane_sampler.hpp"

#include <algorithm>

namespace texspan::volume {
namespace {

using namespace detail;
using texspan::detail::text;

/// Radiology's axial, coronal and sagittal views.
constexpr std::array<camera, 3> views{
    {{.from = {0, 0, -1}, .up = {0, 1, 0}}, {.from = {0, 1, 0}}, {.from = {-1, 0, 0}}}};
constexpr extent3 least_picture{96, 32};

// In heights of a letter.
constexpr double tick_start = 0.2;
constexpr double tick_end = 0.6;
constexpr double name_start = 0.8;
constexpr double side_margin = 2.8;
constexpr double top_margin = 2.6;
constexpr double bottom_margin = 4.8;

/// Three channels, twice where there are NaN.
constexpr std::int64_t bytes_a_sampled_pixel = 24;

/// The width and the height, in millimeters, of the volume's outline from each view.
std::array<spot, 3> outlines_of(const description& about) {
    std::array<spot, 3> outlines{};
    for (std::size_t i = 0; i < views.size(); ++i) {
        camera eye = views[i];
        eye.pixel_size = 1;
        const affine to_picture = eye.picture_to_voxel(about, {1, 1}).inverse();
        for (int a = 0; a < 3; ++a) {
            outlines[i].x += std::abs(to_picture.rows[0][a]) * static_cast<double>(about.grid.extent[a]);
            outlines[i].y += std::abs(to_picture.rows[1][a]) * static_cast<double>(about.grid.extent[a]);
        }
    }
    return outlines;
}

spot side_by_side(const std::array<spot, 3>& outlines) {
    return {outlines[0].x + outlines[1].x + outlines[2].x, std::max(outlines[0].y, outlines[1].y)};
}

double letter_height(extent3 picture) {
    const auto width = static_cast<double>(picture.width);
    const auto height = static_cast<double>(picture.height);
    return std::min({std::max(std::max(width, height) / 100, 8.0), width / 40, height / 16});
}

/// Looks at the plane through `crossing`: at the volume's middle if all of it fits, and else as near to `crossing` as
/// keeps the pane within the outline.
camera aimed(camera eye, const description& about, const vector3& crossing, spot outline, extent3 area) {
    const affine to_voxel = eye.picture_to_voxel(about, {1, 1});
    const vector3 at = to_voxel.inverse()(crossing);
    const auto within = [&](double place, double span, std::int64_t pixels) {
        const double slack = std::max(span * eye.zoom / *eye.pixel_size - static_cast<double>(pixels), 0.0) / 2;
        return std::clamp(place, -slack, slack);
    };
    eye.center = to_voxel({within(at[0], outline.x, area.width), within(at[1], outline.y, area.height), at[2]});
    return eye;
}

std::array<pane, 3> lay_out(const description& about, const camera& wanted, extent3 picture) {
    const double letter = letter_height(picture);
    const std::array<spot, 3> outlines = outlines_of(about);
    const spot all = side_by_side(outlines);
    const spot room{static_cast<double>(picture.width) - 6 * side_margin * letter,
                    static_cast<double>(picture.height) - (top_margin + bottom_margin) * letter};
    const double pitch = std::max(all.x / room.x, all.y / room.y);
    const auto pixels = [&](double span) { return std::max<std::int64_t>(std::llround(span / pitch), 1); };

    std::array<pane, 3> panes{};
    double left = (room.x - all.x / pitch) / 2 + side_margin * letter;
    const double top = (room.y - all.y / pitch) / 2 + top_margin * letter;
    for (std::size_t i = 0; i < panes.size(); ++i) {
        const extent3 size{pixels(outlines[i].x), pixels(all.y)};
        camera eye = views[i];
        eye.pixel_size = pitch;
        eye.zoom = wanted.zoom;
        panes[i] = {{{std::llround(left), std::llround(top), 0}, size},
                    aimed(eye, about, *wanted.center, outlines[i], size)};
        left += outlines[i].x / pitch + 2 * side_margin * letter;
    }
    return panes;
}

vector3 crossing_of(const camera& wanted, extent3 volume) {
    vector3 at{};
    for (int a = 0; a < 3; ++a) {
        const std::int64_t middle = volume[a] / 2;
        at[a] = wanted.center ? (*wanted.center)[a] : static_cast<double>(middle);
        if (std::isnan(at[a]) || at[a] < -0.5 || at[a] >= static_cast<double>(volume[a]) - 0.5) {
            fail("render: the planes would cross outside the volume, at voxel {:g} along {}; its voxels are 0 to {}",
                 at[a], "xyz"[a], volume[a] - 1);
        }
    }
    return at;
}

void color_in(const view<pixel>& picture, const plane_values& plane, const render_plan& plan) {
    const view<const float> values = plane.values.view();
    for_each_pixel(picture.extent(), [&](index3 at) {
        const float value = values[at];
        const auto share = [&](int channel) { return windowed(plan, values[{at.x, at.y, channel}]); };
        if (std::isnan(value) || !plane.is_inside(at)) {
            return;
        }
        if (!plan.labels) {
            const bool has_colors = values.extent().depth == 3;
            paint(picture[at], has_colors ? rgb{share(0), share(1), share(2)} : mapped_color(plan, share(0)), 1);
        } else if (value != 0 && value >= plan.low && value <= plan.high) {
            paint(picture[at], label_color(value), 1);
        }
    });
}

/// Names each side of a pane, and points there to where the other two planes cut it.
void mark_sides(ink& on, const pane& shown, const description& about, const vector3& crossing, double letter) {
    const auto& [corner, size] = shown.area;
    const spot half{static_cast<double>(size.width) / 2, static_cast<double>(size.height) / 2};
    const spot first{static_cast<double>(corner.x), static_cast<double>(corner.y)};
    const spot middle{first.x + half.x - 0.5, first.y + half.y - 0.5};
    const vector3 cut = shown.camera.picture_to_voxel(about, size).inverse()(crossing);
    for (const spot way : {spot{-1, 0}, spot{1, 0}, spot{0, -1}, spot{0, 1}}) {
        const auto beyond = [&](spot from, double distance) {
            return way.y == 0 ? spot{middle.x + way.x * (half.x + distance), from.y}
                              : spot{from.x, middle.y + way.y * (half.y + distance)};
        };
        const spot tick{first.x + cut[0], first.y + cut[1]};
        on.line(beyond(tick, tick_start * letter), beyond(tick, tick_end * letter), std::max(letter / 12, 1.0));
        const std::string name = side_name(about, shown.camera.turned(90 * way.x, -90 * way.y).from);
        const double across = way.y == 0 ? width_of(name, letter) : 1.4 * letter;
        write(on, name, beyond(middle, name_start * letter + across / 2), letter);
    }
}

/// In millimeters where the sides have anatomical names, and else in voxels, whose axes name them.
std::string caption_of(const description& about, const vector3& crossing) {
    const bool anatomical = side_name(about, {1, 0, 0}) == "R";
    const double step = anatomical ? std::ranges::min(about.grid.spacing()) : 1;
    const int decimals = static_cast<int>(std::clamp(std::ceil(0.9 - std::log10(step)), 0.0, 9.0));
    vector3 at = anatomical ? about.grid.to_world(crossing) : crossing;
    for (double& each : at) {
        // Adding 0 takes the sign from a zero.
        each = std::round(each * std::pow(10, decimals)) / std::pow(10, decimals) + 0.0;
    }
    return anatomical ? fmt::format("x = {1:.{0}f}    y = {2:.{0}f}    z = {3:.{0}f} mm", decimals, at[0], at[1], at[2])
                      : fmt::format("x = {}    y = {}    z = {}", at[0], at[1], at[2]);
}

void annotate(const view<pixel>& picture, const planes_report& made, const description& about) {
    const extent3 size = picture.extent();
    const double letter = letter_height(size);
    const vector3& crossing = *made.scene.camera.center;
    ink marks{size};
    for (const pane& each : made.panes) {
        mark_sides(marks, each, about, crossing, letter);
    }
    const box3& area = made.panes[0].area;
    const double caption_row = static_cast<double>(area.origin.y + area.extent.height) + (bottom_margin - 1.2) * letter;
    write(marks, caption_of(about, crossing), {static_cast<double>(size.width) / 2, caption_row}, 0.8 * letter);

    const pixel& behind = made.scene.background;
    // What shows through a clear background is not known, and gray can be read on both black and white.
    const float gray = behind.w < 128 ? 0.5F : behind.x + 2 * behind.y + behind.z < 512 ? 0.85F : 0.1F;
    for_each_pixel(size, [&](index3 at) {
        if (const float share = marks.coverage(at); share > 0) {
            paint(picture[at], {gray, gray, gray}, share);
        }
    });
}

} // namespace

extent3 planes_extent(const description& about) {
    const std::array<spot, 3> outlines = outlines_of(about);
    const spot all = side_by_side(outlines);
    const extent3 voxels = about.grid.extent;
    const auto most_voxels = static_cast<double>(std::max({voxels.width, voxels.height, voxels.depth}));
    const double scale = std::clamp(most_voxels, 512.0, 2048.0) / std::max(outlines[0].x, all.y);
    const double letter = std::max(std::max(all.x, all.y) * scale / (100 - 6 * side_margin), 8.0);
    return {std::llround(std::max(all.x * scale + 6 * side_margin * letter, 40 * letter)),
            std::llround(std::max(all.y * scale + (top_margin + bottom_margin) * letter, 16 * letter))};
}

planes_report render_planes(source& from, std::int64_t frame, std::optional<int> channel, const scene& wanted,
                            const view<pixel>& picture, const work_options& options) {
    plane_sampler sampler{from, frame, channel, options};
    const description& about = sampler.describe();
    const extent3 size = picture.extent();
    if (size.width < least_picture.width || size.height < least_picture.height || size.depth != 1) {
        fail("render: the picture is {} pixels. Three planes need at least {}.", text(size), text(least_picture));
    }
    check_host_picture("render_planes", picture);
    planes_report made{wanted};
    made.scene.mode = render_mode::slice;
    made.scene.camera = {.center = crossing_of(wanted.camera, about.grid.extent), .zoom = wanted.camera.zoom};
    // A scene that cannot be drawn is refused before anything is read.
    plan_picture(completed(made.scene, {.labels = !wanted.colormap}), about, size);
    made.panes = lay_out(about, made.scene.camera, size);
    const std::int64_t largest =
        std::ranges::max(made.panes, {}, [](const pane& each) { return each.area.extent.width; }).area.extent.count();
    const std::int64_t reserved = size.count() * std::int64_t{sizeof(pixel) + 1} + largest * bytes_a_sampled_pixel;
    sampler.check_memory(reserved);

    made.scene = completed(made.scene, wanted.window && wanted.colormap ? value_survey{} : sampler.survey());
    const render_plan plan = plan_picture(made.scene, about, size);
    fill(picture, wanted.background);
    double done = 0.7;
    for (const auto& [area, eye] : made.panes) {
        const filter_mode filter = plan.nearest ? filter_mode::nearest : filter_mode::linear;
        color_in(picture.box(area),
                 sampler.sample(eye.picture_to_voxel(about, area.extent), area.extent, filter, reserved), plan);
        if (options.progress) {
            options.progress(done = std::min(done + 0.11, 1.0));
        }
    }
    annotate(picture, made, about);
    return made;
}

} // namespace texspan::volume
