#include "io/voxels.hpp"

#include "io/words.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {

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
