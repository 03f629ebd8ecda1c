#include "io/geometry.hpp"

#include <texspan/error.hpp>

#include <algorithm>
#include <cmath>

namespace texspan::io {

affine scaling(const vector3& factors) {
    affine map;
    for (int a = 0; a < 3; ++a) {
        map.rows[a][a] = factors[a];
    }
    return map;
}

affine with_steps(const affine& map, const vector3& lengths) {
    const vector3 old = volume::grid{{}, map}.spacing();
    return map * scaling({lengths[0] / old[0], lengths[1] / old[1], lengths[2] / old[2]});
}

affine fsl_grid_of(const volume::grid& grid, const vector3& spacing) {
    affine map = scaling(spacing);
    if (grid.to_world.determinant() > 0) {
        map.rows[0][3] = spacing[0] * static_cast<double>(grid.extent.width - 1);
        map.rows[0][0] *= -1;
    }
    return map;
}

double distance(const vector3& a, const vector3& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

vector3 column(const affine& map, int index) {
    return {map.rows[0][index], map.rows[1][index], map.rows[2][index]};
}

void set_column(affine& map, int index, const vector3& values) {
    for (int row = 0; row < 3; ++row) {
        map.rows[row][index] = values[row];
    }
}

void complete_image_affine(affine& map) {
    const vector3 x = column(map, 0);
    const vector3 y = column(map, 1);
    const vector3 normal{x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]};
    const double length = std::hypot(normal[0], normal[1], normal[2]);
    if (length > 0) {
        set_column(map, 2, {normal[0] / length, normal[1] / length, normal[2] / length});
    }
}

bool is_perpendicular(const affine& map, double radians) {
    const vector3 lengths = volume::grid{{}, map}.spacing();
    return std::ranges::all_of(std::array{0, 1, 2}, [&](int a) {
        const int b = (a + 1) % 3;
        const vector3 u = column(map, a);
        const vector3 v = column(map, b);
        return std::abs(u[0] * v[0] + u[1] * v[1] + u[2] * v[2]) <= radians * lengths[a] * lengths[b];
    });
}

bool is_invertible(const affine& map) {
    try {
        map.inverse();
        return true;
    } catch (const error&) {
        return false;
    }
}

bool places_alike(const volume::grid& grid, const affine& other, double voxels) {
    const double allowed = voxels * std::ranges::min(grid.spacing());
    for (int corner = 0; corner < 8; ++corner) {
        vector3 index{};
        for (int a = 0; a < 3; ++a) {
            index[a] = ((corner >> a) & 1) != 0 ? static_cast<double>(grid.extent[a]) : 0;
        }
        if (!(distance(grid.to_world(index), other(index)) <= allowed)) {
            return false;
        }
    }
    return true;
}

bool is_plane_image(const description& about) {
    const auto& rows = about.grid.to_world.rows;
    return about.axes < 3 && about.grid.extent.depth == 1 && about.frames == 1 && rows[2][0] == 0 && rows[2][1] == 0 &&
           rows[2][3] == 0;
}

} // namespace texspan::io
