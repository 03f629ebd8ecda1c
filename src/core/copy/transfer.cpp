#include "core/copy/transfer.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace texspan::detail {
namespace {

bool is_strided(const side& texels) {
    return texels.kind == side::layout::linear || texels.kind == side::layout::constant;
}

void flip(side& texels, int a, std::int64_t length) {
    texels.first += (length - 1) * texels.strides[a].count();
    texels.strides[a] = bytes{-texels.strides[a].count()};
}

transfer merged(transfer job) {
    for (int a = 0; a < 3; ++a) {
        if (job.to.strides[a].count() < 0) {
            flip(job.from, a, job.extent[a]);
            flip(job.to, a, job.extent[a]);
        }
    }
    transfer result = job;
    result.extent = {};
    int last = -1;
    for (const int a : memory_order(job.to, job.extent)) {
        const auto continues = [&](const side& before, const side& after) {
            return before.strides[a].count() == after.strides[last].count() * result.extent[last];
        };
        if (last >= 0 && (job.extent[a] == 1 || (continues(job.from, result.from) && continues(job.to, result.to)))) {
            result.extent[last] *= job.extent[a];
        } else {
            result.extent[++last] = job.extent[a];
            result.from.strides[last] = job.from.strides[a];
            result.to.strides[last] = job.to.strides[a];
        }
    }
    return result;
}

void settle_unit_axes(side& texels, extent3 extent) {
    if (texels.kind != side::layout::linear) {
        return;
    }
    strides3& strides = texels.strides;
    if (extent.width == 1) {
        strides.x = bytes{texels.texel.size_bytes()};
    }
    if (extent.height == 1) {
        strides.y = extent.depth > 1 ? strides.z : bytes{texels.texel.size_bytes() * extent.width};
    }
    if (extent.depth == 1) {
        strides.z = bytes{strides.y.count() * extent.height};
    }
}

} // namespace

side side::from(index3 offset) const {
    side result = *this;
    if (kind == layout::array) {
        result.origin = origin + offset;
    } else if (kind == layout::rows) {
        result.origin.x += offset.x;
        result.first += offset_of({0, offset.y, offset.z}, strides);
    } else {
        result.first += offset_of(offset, strides);
    }
    return result;
}

std::byte* side::row(std::int64_t y, std::int64_t z) const {
    std::byte* place = first + offset_of({0, y, z}, strides);
    return kind == layout::rows ? *reinterpret_cast<std::byte**>(place) + origin.x * strides.x.count() : place;
}

axis_order memory_order(const side& texels, extent3 extent) {
    const auto rank = [&](int a) {
        const std::int64_t stride = texels.kind == side::layout::linear ? std::abs(texels.strides[a].count()) : 0;
        return std::pair{extent[a] == 1 ? std::numeric_limits<std::int64_t>::max() : stride, a};
    };
    axis_order order = x_fastest;
    for (const int i : {0, 1, 0}) {
        if (rank(order[i + 1]) < rank(order[i])) {
            std::swap(order[i], order[i + 1]);
        }
    }
    return order;
}

transfer simplified(transfer job) {
    if (is_strided(job.from) && is_strided(job.to)) {
        job = merged(job);
    }
    settle_unit_axes(job.from, job.extent);
    settle_unit_axes(job.to, job.extent);
    return job;
}

bool is_plain(const side& texels, extent3 extent) {
    if (texels.kind != side::layout::linear) {
        return texels.kind == side::layout::array;
    }
    const std::int64_t pitch = texels.strides.y.count();
    const std::int64_t slice = texels.strides.z.count();
    const bool one_row = extent.height == 1 && extent.depth == 1;
    return texels.strides.x.count() == texels.texel.size_bytes() && pitch >= extent.width * texels.texel.size_bytes() &&
           (one_row || pitch <= std::numeric_limits<std::int32_t>::max()) && slice % pitch == 0 &&
           slice >= pitch * extent.height && slice / pitch <= std::numeric_limits<std::int32_t>::max();
}

std::array<std::int64_t, 2> byte_range(strides3 strides, extent3 extent, std::int64_t texel_size) {
    std::array<std::int64_t, 2> range{0, texel_size};
    for (int a = 0; a < 3; ++a) {
        const std::int64_t reach = (extent[a] - 1) * strides[a].count();
        range[reach < 0 ? 0 : 1] += reach;
    }
    return range;
}

} // namespace texspan::detail
