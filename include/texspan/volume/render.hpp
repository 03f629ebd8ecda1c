#pragma once

// Pictures of volumes. Both back ends draw the same bits.

#include <texspan/detail/access.hpp>
#include <texspan/volume/bricks.hpp>

#include <memory>
#include <optional>

namespace texspan::volume {

/// Red, green, blue and opacity, not premultiplied.
using pixel = vec<std::uint8_t, 4>;

enum class render_mode {
    shaded, ///< lit matter, from clear at the window's low end to dense at its high end
    mip,    ///< the largest value along each ray
    iso,    ///< the lit surface where values first reach a level
    slice   ///< the plane through the camera's center
};

/// `labels` gives each whole number a color of its own, leaves 0 clear, and never blends values.
enum class colormap { gray, bone, tissue, hot, viridis, coolwarm, labels };

/// The values at the two ends of a color map. With labels, the first and the last that are shown.
struct value_window {
    double low = 0;
    double high = 1;

    bool operator==(const value_window&) const = default;
};

/// A parallel projection. Directions are in RAS. A volume with no place in the world counts as LPS, so that from below
/// it looks as it is stored: x to the right and y downward.
struct camera {
    /// From the volume toward the viewer.
    vector3 from{0, 1, 0};
    vector3 up{0, 0, 1};
    /// The point in the middle of the picture, in voxels with centers at whole numbers. Unset, the volume's middle.
    std::optional<vector3> center{};
    /// In millimeters. Unset, the whole volume just fits.
    std::optional<double> pixel_size{};
    /// Divides the size of a pixel.
    double zoom = 1;

    /// The camera after it circles the volume toward its own right, and then climbs, by so many degrees.
    camera turned(double azimuth, double elevation) const;

    /// The camera that squarely faces the stored slices that are most nearly in front of this one, centered on one of
    /// them: by default the middle one. Throws if there is no such slice.
    camera facing_slice(const description& about, std::optional<std::int64_t> number = {}) const;

    /// From a picture's (column, row, pixels behind the center) to voxel coordinates. Throws unless the camera and the
    /// grid are finite and span three dimensions.
    affine picture_to_voxel(const description& about, extent3 picture) const;

    bool operator==(const camera&) const = default;
};

/// What to draw. What is unset is chosen from the volume's values.
struct scene {
    render_mode mode = render_mode::shaded;
    volume::camera camera{};
    std::optional<value_window> window{};
    /// A volume of three or four channels shows its first three as red, green and blue instead.
    std::optional<volume::colormap> colormap{};
    /// Of the surface in iso mode.
    std::optional<double> level{};
    /// Scales the density of shaded matter; with labels, the opacity of each border.
    double opacity = 1;
    /// Linear, or nearest to show voxels as boxes.
    filter_mode filter = filter_mode::linear;
    pixel background{0, 0, 0, 255};

    bool operator==(const scene&) const = default;
};

/// A mode, unless one is given, and a camera that suit the volume's shape.
scene default_scene(const description& about, std::optional<render_mode> mode = {});

/// A volume made ready once on a device, for any number of pictures. Use it from one thread, and with one stream, at
/// a time. Of two channels, or more than four, it shows the first.
class renderer {
public:
    /// Copies `voxels`, which are of any type and in any memory, and have the size of `about.grid`. The slope, the
    /// intercept, the placement and `labels` of `about` apply too.
    renderer(texspan::device on, const any_view& voxels, const description& about);
    renderer(renderer&&) noexcept;
    renderer& operator=(renderer&&) noexcept;
    ~renderer();

    /// Whether the device has the textures and the memory for such a volume, beside one frame of it on the host.
    static bool fits(texspan::device on, const description& about);

    /// Takes other voxels, of the same extent and number of channels. The defaults stay those of the first.
    void load(const any_view& voxels);

    /// The scene with its window, color map and level set, as draw() would set them.
    scene completed(const scene& wanted) const;

    /// Draws into any memory, top row first; into this device's own with no copy. Throws for a picture that
    /// copy() would refuse to write.
    void draw(const scene& wanted, const view<pixel>& picture);
    /// Queues the same in a stream, on the terms of copy_async.
    void draw_async(const scene& wanted, const view<pixel>& picture, const stream& in);

private:
    friend struct texspan::detail::access;

    struct state;
    std::unique_ptr<state> state_;
};

struct render_report {
    /// With its window, color map and level set.
    volume::scene scene{};
    std::int64_t bricks = 0;
};

/// Draws one frame of a volume of any size on the first of the devices, in bricks if need be, and gives the bits that
/// a renderer would. With a `channel`, it shows that one alone. The picture counts against the memory cap.
render_report render(source& from, std::int64_t frame, std::optional<int> channel, const scene& wanted,
                     const view<pixel>& picture, const work_options& options = {});

} // namespace texspan::volume
