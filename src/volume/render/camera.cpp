#include <texspan/volume/planes.hpp>

#include "core/text.hpp"
#include "volume/file_header.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace texspan::volume {
namespace {

using texspan::detail::fail;

/// With fewer slices than this, a volume is shown as a slice.
constexpr std::int64_t least_depth_of_a_solid = 16;

double dot(const vector3& a, const vector3& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

vector3 cross(const vector3& a, const vector3& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

vector3 mixed(double of_a, const vector3& a, double of_b, const vector3& b) {
    return {of_a * a[0] + of_b * b[0], of_a * a[1] + of_b * b[1], of_a * a[2] + of_b * b[2]};
}

vector3 unit(const vector3& v) {
    const double length = std::hypot(v[0], v[1], v[2]);
    if (!(length > 0) || !std::isfinite(length)) {
        fail("render: the camera's `from` and `up` must be finite, not zero, and not parallel");
    }
    return {v[0] / length, v[1] / length, v[2] / length};
}

struct basis {
    explicit basis(const camera& eye)
        : from(unit(eye.from)), right(unit(cross(eye.up, from))), up(cross(from, right)) {}

    vector3 from;
    vector3 right;
    vector3 up;
};

/// From the world that cameras live in to voxels.
affine world_to_voxel(const description& about) {
    const affine lps{{{{-1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, 1, 0}}}};
    return (about.placement == placement::world || about.unknown_orientation ? about.grid.to_world
                                                                             : lps * about.grid.to_world)
        .inverse();
}

vector3 row_of(const affine& map, int row) {
    return {map.rows[row][0], map.rows[row][1], map.rows[row][2]};
}

vector3 middle_of(extent3 size) {
    return {static_cast<double>(size.width - 1) / 2, static_cast<double>(size.height - 1) / 2,
            static_cast<double>(size.depth - 1) / 2};
}

/// The camera of the standard slice (axial, coronal or sagittal) that is nearest to a plane with this normal.
camera standard_camera(const vector3& normal) {
    if (std::abs(normal[2]) >= std::max(std::abs(normal[0]), std::abs(normal[1]))) {
        return {.from = {0, 0, -1}, .up = {0, 1, 0}};
    }
    return std::abs(normal[1]) >= std::abs(normal[0]) ? camera{} : camera{.from = {-1, 0, 0}};
}

camera facing_axis(camera eye, const description& about, int axis, std::optional<std::int64_t> number) {
    const std::int64_t slices = about.grid.extent[axis];
    if (number && (*number < 0 || *number >= slices)) {
        fail("render: there is no slice {} along {}; its slices are 0 to {}", *number, "xyz"[axis], slices - 1);
    }
    const vector3 normal = unit(row_of(world_to_voxel(about), axis));
    eye.from = mixed(dot(normal, eye.from) < 0 ? -1 : 1, normal, 0, {});
    eye.center = eye.center.value_or(middle_of(about.grid.extent));
    (*eye.center)[axis] = static_cast<double>(number.value_or(slices / 2));
    return eye;
}

} // namespace

camera camera::turned(double azimuth, double elevation) const {
    const basis start{*this};
    const double around = azimuth * std::numbers::pi / 180;
    const double above = elevation * std::numbers::pi / 180;
    const vector3 level = mixed(std::cos(around), start.from, std::sin(around), start.right);
    camera result = *this;
    result.from = mixed(std::cos(above), level, std::sin(above), start.up);
    result.up = mixed(-std::sin(above), level, std::cos(above), start.up);
    return result;
}

camera camera::facing_slice(const description& about, std::optional<std::int64_t> number) const {
    const affine to_voxel = world_to_voxel(about);
    const auto facing = [&](int axis) { return std::abs(dot(unit(row_of(to_voxel, axis)), unit(from))); };
    return facing_axis(*this, about, std::ranges::max(std::array{2, 1, 0}, {}, facing), number);
}

affine camera::picture_to_voxel(const description& about, extent3 picture) const {
    if (picture.width < 1 || picture.height < 1 || picture.depth != 1) {
        fail("render: the picture is {} pixels. It needs a width, a height and a depth of 1.",
             texspan::detail::text(picture));
    }
    const basis eye{*this};
    const affine to_voxel = world_to_voxel(about);
    affine map;
    for (int a = 0; a < 3; ++a) {
        const vector3 row = row_of(to_voxel, a);
        map.rows[a] = {dot(row, eye.right), -dot(row, eye.up), -dot(row, eye.from), 0};
    }

    const affine to_millimeters = map.inverse();
    double fitting = 0;
    for (int side = 0; side < 2; ++side) {
        double span = 0;
        for (int a = 0; a < 3; ++a) {
            span += std::abs(to_millimeters.rows[side][a]) * static_cast<double>(about.grid.extent[a]);
        }
        fitting = std::max(fitting, span / static_cast<double>(picture[side]));
    }
    const double pitch = pixel_size.value_or(fitting) / zoom;
    if (!(pitch > 0) || !std::isfinite(pitch) || zoom < 0) {
        fail("render: the camera's zoom ({}) and pixel size ({}) must be finite and above 0", zoom,
             pixel_size.value_or(fitting));
    }

    const vector3 target = center.value_or(middle_of(about.grid.extent));
    for (int a = 0; a < 3; ++a) {
        if (!std::isfinite(target[a])) {
            fail("render: the camera's center holds {}, which is not a finite number", target[a]);
        }
        for (int side = 0; side < 3; ++side) {
            map.rows[a][side] *= pitch;
        }
        map.rows[a][3] = target[a] - dot(row_of(map, a), middle_of(picture));
    }
    return map;
}

std::string side_name(const description& about, const vector3& direction) {
    const bool anatomical = about.placement == placement::world && !about.unknown_orientation &&
                            !(about.header && about.header->lacks_anatomy);
    vector3 along = direction;
    for (int a = 0; a < 3 && !anatomical; ++a) {
        along[a] = dot(unit(row_of(world_to_voxel(about), a)), direction);
    }
    const int axis = std::ranges::max(std::array{0, 1, 2}, {}, [&](int a) { return std::abs(along[a]); });
    const bool forward = along[axis] > 0;
    return anatomical ? std::string{(forward ? "RAS" : "LPI")[axis]} : std::string{forward ? '+' : '-', "xyz"[axis]};
}

scene default_scene(const description& about, std::optional<render_mode> mode) {
    const extent3 size = about.grid.extent;
    // Slices are stacked along z, unless another axis is far shorter.
    const int thinnest = std::ranges::min(std::array{2, 1, 0}, {}, [&](int a) { return size[a] * (a == 2 ? 1 : 2); });
    const bool thin = size[thinnest] < least_depth_of_a_solid;

    scene result{.mode = mode.value_or(thin ? render_mode::slice : render_mode::shaded)};
    if (thin) {
        result.camera = facing_axis(standard_camera(row_of(world_to_voxel(about), thinnest)), about, thinnest, {});
    } else if (result.mode == render_mode::slice) {
        result.camera = standard_camera({0, 0, 1});
    } else if (result.mode != render_mode::mip) {
        result.camera = camera{}.turned(35, 15);
    }
    return result;
}

} // namespace texspan::volume
