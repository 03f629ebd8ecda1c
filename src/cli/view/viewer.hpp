#pragma once

#include "cli/view/pane.hpp"

#include <array>
#include <string>

namespace texspan::cli {

/// What the window shows: controls, three slices through one voxel, and a rendering.
class viewer {
public:
    /// `overlay` may be null.
    viewer(volume::source& file, device on, std::string name, volume::overlay* overlay,
           const volume::overlay_look& look);

    /// Draws one frame of the window, and answers the mouse.
    void show();
    /// Whether it needs more frames even with no input.
    bool is_busy() const;
    /// The file's name, and the voxel under the mouse or else the crosshair.
    std::string title() const;

private:
    any_view voxels();
    void choose_channel();
    void show_controls();
    void show_voxel_controls();
    void show_overlay_controls();
    void show_slice(int number, const volume::camera& side, ImVec2 corner, extent3 size);
    void show_rendering(ImVec2 corner, extent3 size);
    void mark_sides(const volume::camera& eye, ImVec2 corner, extent3 size) const;
    void move_window(double level, double width);
    std::string value_at(index3 voxel) const;

    volume::source& file_;
    const volume::description& about_;
    device on_;
    std::string name_;
    buffer<std::uint8_t> stored_;
    int frame_ = 0;
    /// -1 shows three or four channels as color.
    int channel_;
    std::optional<volume::renderer> renderer_;

    std::optional<shown_overlay> overlay_;
    bool shows_overlay_ = true;

    volume::scene slices_;
    volume::scene rendering_;
    /// The width of the default window, which sets how fast a drag changes values.
    double usual_width_ = 1;
    double azimuth_ = 35;
    double elevation_ = 15;
    index3 crosshair_;
    std::optional<index3> hovered_;
    std::array<pane, 4> panes_{pane{on_}, pane{on_}, pane{on_}, pane{on_}};
};

} // namespace texspan::cli
