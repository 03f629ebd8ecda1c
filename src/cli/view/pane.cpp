#include "cli/view/pane.hpp"

#include <texspan/copy.hpp>

#include "cli/progress.hpp"

#include <epoxy/gl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>

namespace texspan::cli {
namespace {

constexpr double seconds_to_draw = 0.03;
constexpr double seconds_to_rest = 0.25;

} // namespace

pane::~pane() {
    texture_.reset();
    glDeleteTextures(1, &name_);
}

void pane::resize(extent3 size) {
    texture_.reset();
    glDeleteTextures(1, &name_);
    glCreateTextures(GL_TEXTURE_2D, 1, &name_);
    glTextureStorage2D(name_, 1, GL_RGBA8, static_cast<int>(size.width), static_cast<int>(size.height));
    glTextureParameteri(name_, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    try {
        texture_.emplace(on_, name_, gl::options{.through_host = through_host_});
    } catch (const usage_error&) {
        texture_.emplace(on_, name_, gl::options{.through_host = through_host_ = true});
        static std::once_flag said;
        std::call_once(
            said, [&] { say("the window is not drawn by " + on_.name() + ", so pictures pass through the host"); });
    }
    // An overlay is added on the host.
    pixels_.emplace(overlay_ ? device::cpu() : on_, size);
    forget();
}

extent3 pane::drawn_size() const {
    const extent3 size = pixels_->extent();
    return {std::max<std::int64_t>(size.width / coarseness_, 1), std::max<std::int64_t>(size.height / coarseness_, 1)};
}

void pane::draw(volume::renderer& from, volume::scene scene, int coarseness) {
    const auto start = std::chrono::steady_clock::now();
    drawn_ = scene;
    coarseness_ = coarseness;
    if (scene.camera.pixel_size) {
        *scene.camera.pixel_size *= coarseness;
    }
    const box3 part{{}, drawn_size()};
    from.draw(scene, pixels_->box(part));
    if (overlay_) {
        overlay_->layer->draw(overlay_->look, *overlay_->under, scene.camera, pixels_->box(part));
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    sharp_seconds_ = taken.count() * coarseness * coarseness;
    copy(pixels_->box(part), texture_->box(part));
}

void pane::show(volume::renderer& from, const volume::scene& scene, ImVec2 corner, extent3 size,
                const std::optional<shown_overlay>& overlay) {
    const bool changes_memory = overlay.has_value() != overlay_.has_value();
    if (overlay != overlay_) {
        overlay_ = overlay;
        forget();
    }
    if (!pixels_ || pixels_->extent() != size || changes_memory) {
        resize(size);
    }
    if (drawn_ != scene) {
        draw(from, scene, std::clamp(static_cast<int>(std::ceil(std::sqrt(sharp_seconds_ / seconds_to_draw))), 1, 8));
        changed_at_ = ImGui::GetTime();
    } else if (!is_sharp() && ImGui::GetTime() > changed_at_ + seconds_to_rest && !ImGui::IsAnyMouseDown()) {
        draw(from, scene, 1);
    }

    const ImVec2 sides{static_cast<float>(size.width), static_cast<float>(size.height)};
    // Past the last drawn texel's center, the filter would reach those of an earlier picture.
    const float inset = is_sharp() ? 0 : 0.5F;
    ImGui::GetWindowDrawList()->AddImage(reinterpret_cast<ImTextureID>(std::uintptr_t{name_}), corner,
                                         {corner.x + sides.x, corner.y + sides.y}, {inset / sides.x, inset / sides.y},
                                         {(static_cast<float>(drawn_size().width) - inset) / sides.x,
                                          (static_cast<float>(drawn_size().height) - inset) / sides.y});
    ImGui::SetCursorScreenPos(corner);
    ImGui::PushID(this);
    ImGui::InvisibleButton("pane", sides, ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight);
    ImGui::PopID();
}

} // namespace texspan::cli
