#include "cli/view/viewer.hpp"

#include <texspan/copy.hpp>

#include "cli/scene_names.hpp"
#include "cli/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace texspan::cli {
namespace {

using volume::render_mode;

constexpr ImU32 crosshair_color = IM_COL32(80, 200, 255, 140);
constexpr ImU32 letter_color = IM_COL32(255, 210, 90, 255);
constexpr float gap = 2;
constexpr double degrees_a_pixel = 0.5;

bool can_show_color(const volume::description& about) {
    return about.stored.channels == 3 || about.stored.channels == 4;
}

/// Of the first `count` names. Returns whether the choice changed.
template <class Enumeration>
bool choose(const char* label, Enumeration& choice, const std::vector<std::string>& names, std::size_t count) {
    const Enumeration before = choice;
    if (ImGui::BeginCombo(label, names[static_cast<std::size_t>(choice)].c_str())) {
        for (std::size_t i = 0; i < count; ++i) {
            if (ImGui::Selectable(names[i].c_str(), i == static_cast<std::size_t>(before))) {
                choice = static_cast<Enumeration>(i);
            }
        }
        ImGui::EndCombo();
    }
    return choice != before;
}

bool drag(const char* label, double& value, double usual_range) {
    const bool changed = ImGui::DragScalar(label, ImGuiDataType_Double, &value, static_cast<float>(usual_range / 300),
                                           nullptr, nullptr, "%.5g", ImGuiSliderFlags_NoRoundToFormat);
    value = std::isnan(value) ? 0 : std::clamp(value, -1e37, 1e37);
    return changed;
}

/// A window that the renderer accepts.
volume::value_window window_from(double low, double width) {
    return {low, low + std::max({width, std::abs(low) * 1e-6, 1e-37})};
}

void heading(const char* words) {
    ImGui::Spacing();
    ImGui::Separator();
    ImGui::TextDisabled("%s", words);
}

volume::vector3 point_of(index3 voxel) {
    return {static_cast<double>(voxel.x), static_cast<double>(voxel.y), static_cast<double>(voxel.z)};
}

ImVec2 far_corner(ImVec2 corner, extent3 size) {
    return {corner.x + static_cast<float>(size.width), corner.y + static_cast<float>(size.height)};
}

void draw_crosshair(const volume::vector3& at, ImVec2 corner, extent3 size) {
    const ImVec2 end = far_corner(corner, size);
    const float x = corner.x + static_cast<float>(std::round(at[0]));
    const float y = corner.y + static_cast<float>(std::round(at[1]));
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.PushClipRect(corner, end, true);
    list.AddLine({corner.x, y}, {end.x, y}, crosshair_color);
    list.AddLine({x, corner.y}, {x, end.y}, crosshair_color);
    list.PopClipRect();
}

} // namespace

viewer::viewer(volume::source& file, device on, std::string name, volume::overlay* overlay,
               const volume::overlay_look& look)
    : file_(file), about_(file.describe()), on_(on), name_(std::move(name)),
      stored_(device::cpu(), {about_.grid.extent.count() * about_.stored.size_bytes()}, memory_kind::host),
      channel_(can_show_color(about_) ? -1 : 0),
      crosshair_{about_.grid.extent.width / 2, about_.grid.extent.height / 2, about_.grid.extent.depth / 2} {
    file_.read(frame_, {}, {stored_.data(), about_.stored, about_.grid.extent, memory_space::host});
    choose_channel();
    if (overlay != nullptr) {
        overlay_ = {overlay, &about_, overlay->completed(look)};
    }
}

any_view viewer::voxels() {
    const any_view all{stored_.data(), about_.stored, about_.grid.extent, memory_space::host};
    return channel_ < 0 ? all : all.channel(channel_);
}

void viewer::choose_channel() {
    renderer_.reset();
    renderer_.emplace(on_, voxels(), about_);
    slices_ = renderer_->completed({.mode = render_mode::slice, .filter = slices_.filter});
    rendering_ = renderer_->completed({.mode = rendering_.mode, .camera = rendering_.camera});
    usual_width_ = slices_.window->high - slices_.window->low;
}

bool viewer::is_busy() const {
    return !std::ranges::all_of(panes_, &pane::is_sharp);
}

std::string viewer::value_at(index3 voxel) const {
    const any_view all{stored_.data(), about_.stored, about_.grid.extent, memory_space::host};
    std::vector<double> values(static_cast<std::size_t>(about_.stored.channels));
    copy(converted(all.box({voxel, {}}), {.scale = about_.slope, .offset = about_.intercept}),
         any_view{values.data(), {scalar::float64, about_.stored.channels}, {}, memory_space::host});
    const bool whole = std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
    return whole ? fmt::format("{}", fmt::join(values, " ")) : fmt::format("{:.7g}", fmt::join(values, " "));
}

std::string viewer::title() const {
    const index3 voxel = hovered_.value_or(crosshair_);
    return fmt::format("{} {} = {} - texspan", name_, text(voxel), value_at(voxel));
}

void viewer::move_window(double level, double width) {
    slices_.window = window_from(level - std::max(width, 0.0) / 2, width);
}

void viewer::show_voxel_controls() {
    bool changed = false;
    const int last_frame =
        static_cast<int>(std::min<std::int64_t>(about_.frames - 1, std::numeric_limits<int>::max() / 2));
    if (last_frame > 0 && ImGui::SliderInt("frame", &frame_, 0, last_frame, "%d", ImGuiSliderFlags_AlwaysClamp)) {
        file_.read(frame_, {}, {stored_.data(), about_.stored, about_.grid.extent, memory_space::host});
        renderer_->load(voxels());
        changed = true;
    }
    if (about_.stored.channels > 1 &&
        ImGui::SliderInt("channel", &channel_, can_show_color(about_) ? -1 : 0, about_.stored.channels - 1,
                         channel_ < 0 ? "color" : "%d", ImGuiSliderFlags_AlwaysClamp)) {
        choose_channel();
        changed = true;
    }
    if (changed) {
        std::ranges::for_each(panes_, &pane::forget);
    }
}

void viewer::show_overlay_controls() {
    heading("Overlay");
    ImGui::PushID("overlay");
    ImGui::Checkbox("show", &shows_overlay_);
    volume::overlay_look& look = overlay_->look;
    if (choose("style", *look.style, overlay_style_names, overlay_style_names.size())) {
        look = overlay_->layer->completed({.style = look.style});
    }
    auto [low, high] = *look.window;
    const double width = std::max(high - low, 1e-3 * std::abs(high));
    const bool lowered = drag("low", low, width);
    if (drag("high", high, width) || lowered) {
        look.window = window_from(low, high - low);
    }
    const double range[]{0.05, 1};
    ImGui::SliderScalar("opacity", ImGuiDataType_Double, &*look.opacity, &range[0], &range[1], "%.2f",
                        ImGuiSliderFlags_AlwaysClamp);
    ImGui::PopID();
}

void viewer::show_controls() {
    show_voxel_controls();
    double level = (slices_.window->low + slices_.window->high) / 2;
    double width = slices_.window->high - slices_.window->low;
    const bool leveled = drag("level", level, usual_width_);
    if (drag("window", width, usual_width_) || leveled) {
        move_window(level, width);
    }
    const bool had_labels = slices_.colormap == volume::colormap::labels;
    choose("colors", *slices_.colormap, colormap_names, colormap_names.size());
    const bool labels = slices_.colormap == volume::colormap::labels;
    const auto lit_colors = labels ? volume::colormap::labels : volume::colormap::tissue;
    if (labels != had_labels) {
        slices_.window = renderer_->completed({.mode = render_mode::slice, .colormap = slices_.colormap}).window;
        rendering_.window = renderer_->completed({.colormap = lit_colors}).window;
    }
    rendering_.colormap = lit_colors;
    bool square = slices_.filter == filter_mode::nearest;
    ImGui::Checkbox("square voxels", &square);
    slices_.filter = square ? filter_mode::nearest : filter_mode::linear;

    if (overlay_) {
        show_overlay_controls();
    }
    if (about_.grid.extent.depth > 1) {
        heading("Rendering");
        choose("mode", rendering_.mode, mode_names, mode_names.size() - 1);
        if (rendering_.mode == render_mode::iso && !labels) {
            drag("surface", *rendering_.level, usual_width_);
        } else if (rendering_.mode != render_mode::mip) {
            auto [low, high] = *rendering_.window;
            if (drag("threshold", low, usual_width_)) {
                rendering_.window = window_from(low, high - rendering_.window->low);
            }
            const double range[]{0.01, 10};
            ImGui::SliderScalar("opacity", ImGuiDataType_Double, &rendering_.opacity, &range[0], &range[1], "%.2f",
                                ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp);
        }
    }

    heading(hovered_ ? "Under the mouse" : "At the crosshair");
    const index3 voxel = hovered_.value_or(crosshair_);
    ImGui::TextWrapped("value %s", value_at(voxel).c_str());
    ImGui::TextWrapped("voxel %s", text(voxel).c_str());
    if (about_.placement == volume::placement::world) {
        ImGui::TextWrapped(
            "%s", fmt::format("RAS   ({:.4g}) mm", fmt::join(about_.grid.to_world(point_of(voxel)), ", ")).c_str());
    }
    heading("Volume");
    ImGui::TextWrapped("%s\n%s, %s\non %s", name_.c_str(), text(about_.grid.extent).c_str(),
                       to_string(about_.stored).c_str(), on_.name().c_str());
    heading("Mouse");
    ImGui::TextWrapped("On a slice\n  drag: crosshair\n  wheel: next slice\n  right drag: window, level\n"
                       "On the rendering\n  drag: turn\n  wheel: zoom");
}

void viewer::mark_sides(const volume::camera& eye, ImVec2 corner, extent3 size) const {
    const ImVec2 end = far_corner(corner, size);
    const float line = ImGui::GetFontSize();
    const ImVec2 middle{(corner.x + end.x) / 2 - line, (corner.y + end.y) / 2 - 1.2F * line};
    const auto mark = [&](ImVec2 at, double azimuth, double elevation) {
        const std::string name = volume::side_name(about_, eye.turned(azimuth, elevation).from);
        at.x = std::min(at.x, end.x - ImGui::CalcTextSize(name.c_str()).x - line / 2);
        ImGui::GetWindowDrawList()->AddText(at, letter_color, name.c_str());
    };
    mark({corner.x + line / 2, middle.y}, -90, 0);
    mark({end.x - line, middle.y}, 90, 0);
    mark({middle.x, corner.y + line / 4}, 0, 90);
    mark({middle.x, end.y - 1.25F * line}, 0, -90);
}

void viewer::show_slice(int number, const volume::camera& side, ImVec2 corner, extent3 size) {
    const extent3 slices = about_.grid.extent;
    const volume::affine across = side.facing_slice(about_).picture_to_voxel(about_, size);
    // The axis that does not change across the picture.
    const int axis = std::ranges::max(std::array{0, 1, 2}, {}, [&](int a) {
        return std::abs(across.rows[a][2]) / std::hypot(across.rows[a][0], across.rows[a][1], across.rows[a][2]);
    });
    volume::scene scene = slices_;
    scene.camera = side.facing_slice(about_, crosshair_[axis]);
    panes_[number].show(*renderer_, scene, corner, size, shows_overlay_ ? overlay_ : std::nullopt);

    const volume::affine to_voxel = scene.camera.picture_to_voxel(about_, size);
    draw_crosshair(to_voxel.inverse()(point_of(crosshair_)), corner, size);
    mark_sides(scene.camera, corner, size);
    if (!ImGui::IsItemHovered() && !ImGui::IsItemActive()) {
        return;
    }
    const ImGuiIO& input = ImGui::GetIO();
    if (ImGui::IsMousePosValid()) {
        const volume::vector3 at = to_voxel({input.MousePos.x - corner.x, input.MousePos.y - corner.y, 0});
        index3 voxel{std::llround(at[0]), std::llround(at[1]), std::llround(at[2])};
        hovered_ = contains(slices, voxel) ? std::optional{voxel} : std::nullopt;
        for (int a = 0; a < 3 && ImGui::IsItemActive() && input.MouseDown[ImGuiMouseButton_Left]; ++a) {
            crosshair_[a] = std::clamp<std::int64_t>(voxel[a], 0, slices[a] - 1);
        }
    }
    const auto notches = std::lround(std::copysign(std::ceil(std::abs(input.MouseWheel)), input.MouseWheel));
    crosshair_[axis] = std::clamp<std::int64_t>(crosshair_[axis] + notches, 0, slices[axis] - 1);
    if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Right, 1)) {
        const auto [low, high] = *slices_.window;
        move_window((low + high) / 2 + input.MouseDelta.y * usual_width_ / 300,
                    high - low + input.MouseDelta.x * usual_width_ / 300);
    }
}

void viewer::show_rendering(ImVec2 corner, extent3 size) {
    volume::scene scene = rendering_;
    if (scene.mode == render_mode::mip) {
        scene.window = slices_.window;
        scene.colormap = slices_.colormap;
    }
    scene.camera = rendering_.camera.turned(azimuth_, elevation_);
    // One scale for every angle, so that the volume keeps its size as it turns.
    const volume::vector3 spacing = about_.grid.spacing();
    const volume::vector3 sides =
        point_of({about_.grid.extent.width, about_.grid.extent.height, about_.grid.extent.depth});
    scene.camera.pixel_size = 1.15 * std::max({sides[0] * spacing[0], sides[1] * spacing[1], sides[2] * spacing[2]}) /
                              static_cast<double>(std::min(size.width, size.height));
    panes_[3].show(*renderer_, scene, corner, size);
    mark_sides(scene.camera, corner, size);

    const ImGuiIO& input = ImGui::GetIO();
    if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left, 1)) {
        azimuth_ -= degrees_a_pixel * input.MouseDelta.x;
        elevation_ = std::clamp(elevation_ + degrees_a_pixel * input.MouseDelta.y, -90.0, 90.0);
    }
    if (ImGui::IsItemHovered()) {
        rendering_.camera.zoom = std::clamp(rendering_.camera.zoom * std::pow(1.15, input.MouseWheel), 0.25, 64.0);
    }
}

void viewer::show() {
    constexpr ImGuiWindowFlags fixed =
        ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove;
    const ImVec2 whole = ImGui::GetIO().DisplaySize;
    const float controls = 18 * ImGui::GetFontSize();
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize({controls, whole.y});
    ImGui::Begin("controls", nullptr, fixed);
    show_controls();
    ImGui::End();

    hovered_.reset();
    ImGui::SetNextWindowPos({controls, 0});
    ImGui::SetNextWindowSize({whole.x - controls, whole.y});
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
    ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
    ImGui::PushStyleColor(ImGuiCol_WindowBg, IM_COL32(60, 60, 66, 255));
    ImGui::Begin("panes", nullptr, fixed | ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    const bool image = about_.grid.extent.depth == 1;
    const auto side = [&](float room) {
        return static_cast<std::int64_t>(std::max(image ? room : (room - gap) / 2, 8.0F));
    };
    const extent3 size{side(whole.x - controls), side(whole.y)};
    const ImVec2 second = far_corner({controls + gap, gap}, size);
    if (image) {
        show_slice(0, volume::default_scene(about_).camera, {controls, 0}, size);
    } else {
        show_slice(0, coronal, {controls, 0}, size);
        show_slice(1, sagittal, {second.x, 0}, size);
        show_slice(2, axial, {controls, second.y}, size);
        show_rendering(second, size);
    }
    ImGui::End();
    ImGui::PopStyleColor();
    ImGui::PopStyleVar(2);
}

} // namespace texspan::cli
