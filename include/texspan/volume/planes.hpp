#pragma once

// Pictures for checking a result: three planes through a point, and a second volume over a plane. Only the planes are
// sampled, so the volumes may be of any size. Pictures are in host memory.

#include <texspan/volume/render.hpp>

#include <string>

namespace texspan::volume {

/// The side that a direction of a camera points to: R, L, A, P, S or I, whichever is nearest. A volume whose file does
/// not say which way a body lies has its own axes instead: +x, -x, +y, -y, +z or -z.
std::string side_name(const description& about, const vector3& direction);

/// A part of a picture that shows a slice.
struct pane {
    box3 area{};
    volume::camera camera{};
};

struct planes_report {
    /// With its window, its color map and its camera's center set.
    volume::scene scene{};
    /// Axial, coronal and sagittal, from left to right.
    std::array<pane, 3> panes{};
};

/// The size of a picture that a volume's three planes fill, with about a pixel or more for each voxel.
extent3 planes_extent(const description& about);

/// Draws three planes at one scale, with the names of their sides, in a picture of at least 96 x 32 pixels. Of the
/// scene's camera it takes the zoom and the center, where the planes cross: by default the middle voxel. The scene's
/// mode is ignored. The rest is as for render().
planes_report render_planes(source& from, std::int64_t frame, std::optional<int> channel, const scene& wanted,
                            const view<pixel>& picture, const work_options& options = {});

enum class overlay_style {
    edges, ///< lines where values change fastest; of a label map, its borders
    blend, ///< values above the window's low end, from red to white
    labels ///< a color for each whole number but 0, with solid borders
};

/// What is unset is chosen from the overlay's values.
struct overlay_look {
    std::optional<overlay_style> style{};
    std::optional<value_window> window{};
    /// Above 0, and at most 1.
    std::optional<double> opacity{};

    bool operator==(const overlay_look&) const = default;
};

/// The first frame and channel of a second volume, to be drawn over slices of another where it lies in the world. One
/// that states no geometry, and has the other's size, lies on it voxel for voxel. Labels are never blended.
class overlay {
public:
    /// The caller keeps `from` alive. It is first read by completed() or draw().
    explicit overlay(source& from, const work_options& options = {});
    overlay(overlay&&) noexcept;
    overlay& operator=(overlay&&) noexcept;
    ~overlay();

    /// What a user should hear before trusting the picture: that the two do not meet, or that a place is assumed.
    std::optional<std::string> warning(const description& under) const;

    /// The look with all of it set, as draw() would set it.
    overlay_look completed(const overlay_look& wanted);

    /// Adds to a picture of the slice of `under` that the camera sees. Returns whether anything of the overlay shows.
    bool draw(const overlay_look& wanted, const description& under, const camera& eye, const view<pixel>& picture);

private:
    struct state;
    std::unique_ptr<state> state_;
};

} // namespace texspan::volume
