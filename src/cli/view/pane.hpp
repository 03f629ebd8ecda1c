#pragma once

#include <texspan/buffer.hpp>
#include <texspan/gl/gl.hpp>
#include <texspan/volume/planes.hpp>

#include <imgui.h>

#include <optional>

namespace texspan::cli {

/// An overlay, and how it is to look over the volume.
struct shown_overlay {
    volume::overlay* layer;
    const volume::description* under;
    volume::overlay_look look;

    bool operator==(const shown_overlay&) const = default;
};

/// A rectangle of the window that shows a scene. Where drawing is slow, a changing scene is drawn with fewer pixels
/// until it rests.
class pane {
public:
    explicit pane(device on) : on_(on) {}
    pane(const pane&) = delete;
    pane& operator=(const pane&) = delete;
    ~pane();

    /// Adds the pane to the current Dear ImGui window, as an item that takes the mouse.
    void show(volume::renderer& from, const volume::scene& scene, ImVec2 corner, extent3 size,
              const std::optional<shown_overlay>& overlay = {});

    /// For when the voxels have changed.
    void forget() { drawn_.reset(); }
    bool is_sharp() const { return coarseness_ == 1; }

private:
    void resize(extent3 size);
    void draw(volume::renderer& from, volume::scene scene, int coarseness);
    extent3 drawn_size() const;

    device on_;
    unsigned name_ = 0;
    bool through_host_ = false;
    std::optional<gl::texture> texture_;
    std::optional<buffer<volume::pixel>> pixels_;
    std::optional<volume::scene> drawn_;
    std::optional<shown_overlay> overlay_;
    /// The side of a drawn pixel, in the window's.
    int coarseness_ = 1;
    double sharp_seconds_ = 0;
    double changed_at_ = 0;
};

} // namespace texspan::cli
