#include "io/common.hpp"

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
        const vector3 here = grid.to_world(index);
        const vector3 there = other(index);
        if (!(std::hypot(here[0] - there[0], here[1] - there[1], here[2] - there[2]) <= allowed)) {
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

std::int64_t payload_size(const description& about) {
    const extent3 size = about.grid.extent;
    // Room is left to add a header's size, and to widen the type.
    constexpr std::int64_t most = std::int64_t{1} << 56;
    std::int64_t total = about.stored.size_bytes();
    for (const std::int64_t side : {size.width, size.height, size.depth, about.frames}) {
        if (side < 1 || total < 1) {
            fail("the size is {} with {} frames and {} channels, and each must be at least 1", text(size), about.frames,
                 about.stored.channels);
        }
        if (__builtin_mul_overflow(total, side, &total) || total > most) {
            fail("the header claims {} voxels in {} frames, more than the limit of {}", text(size), about.frames,
                 text(bytes{most}));
        }
    }
    return total;
}

void check_description(const description& about) {
    payload_size(about);
    if (about.stored.type == scalar::opaque) {
        fail("a volume holds numbers, not {}", to_string(about.stored));
    }
    if (!std::isfinite(about.slope) || !std::isfinite(about.intercept) || about.slope == 0) {
        fail("a slope of {} and an intercept of {} give no usable values", about.slope, about.intercept);
    }
    try {
        about.grid.to_world.inverse();
    } catch (const error& problem) {
        fail("the voxels have no place in space: {}", problem.what());
    }
    // Within these, every format's unit and float32 hold the geometry.
    const vector3 spacing = about.grid.spacing();
    const vector3 origin = column(about.grid.to_world, 3);
    if (std::ranges::min(spacing) < 1e-15 || std::ranges::max(spacing) > 1e15 ||
        std::hypot(origin[0], origin[1], origin[2]) > 1e24) {
        fail("voxels of {} mm at {} are past the limits: 1e-15 to 1e15 mm a side, within 1e24 mm of the origin",
             join(spacing, " x "), join(origin, ", "));
    }
}

void check_request(const description& about, std::int64_t frame, index3 origin, const any_view& memory) {
    detail::check_format(memory.format(), about.stored);
    detail::check_box({origin, memory.extent()}, about.grid.extent);
    if (frame < 0 || frame >= about.frames) {
        fail("There is no frame {} among {}. Frames count from 0.", frame, about.frames);
    }
    if (memory.space() == memory_space::device ||
        (memory.extent().width > 1 && memory.strides().x.count() != about.stored.size_bytes())) {
        fail("A file's voxels pass through host memory with contiguous rows. Copy to or from such a buffer.");
    }
}

int channel_count(std::int64_t stated) {
    constexpr int most = 65535;
    if (stated < 1 || stated > most) {
        fail("the header claims {} channels, and 1 to {} are supported", stated, most);
    }
    return static_cast<int>(stated);
}

} // namespace texspan::io
