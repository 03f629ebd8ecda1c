#pragma once

// From an output voxel to its place in the input by any transform, in double precision.

#include "sampling/points/numbers.hpp"
#include "sampling/points/window.hpp"

#include <texspan/volume/transform.hpp>

namespace texspan::volume::detail {

struct field_step {
    matrix to_field;
    view<const vec<float, 3>> offsets;
    matrix after;

    TEXSPAN_INLINE point displaced(point p) const {
        const point at = to_field(p);
        taps<double, 2> axes[3];
        TEXSPAN_UNROLL
        for (int a = 0; a < 3; ++a) {
            const auto size = static_cast<int>(offsets.extent()[a]);
            // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
            if (!(at.on[a] >= -0.5 && at.on[a] < size - 0.5)) {
                return p;
            }
            const auto above = static_cast<int>(at.on[a] + 1);
            axes[a] = taps_of<filter_mode::linear, double>({above - 1, 1 - (above - at.on[a])}, size, address::clamp);
        }
        for_each_tap(axes[0], axes[1], axes[2], [&](int x, int y, int z, double share) {
            const vec<float, 3> offset = offsets[{x, y, z}];
            p = {{p.on[0] + share * offset.x, p.on[1] + share * offset.y, p.on[2] + share * offset.z}};
        });
        return p;
    }
};

/// Coordinates, x first, as the channels of an output voxel.
struct coordinate_list {
    numbers values;
    int axes = 3;

    TEXSPAN_INLINE point at(std::int64_t item, index3 i) const {
        const std::byte* x = values.at(item, 0, i);
        point p{};
        TEXSPAN_UNROLL
        for (int a = 0; a < 3; ++a) {
            p.on[a] = a < axes ? values.read<double>(x + a * values.channel_stride) : 0;
        }
        return p;
    }
};

/// PyTorch's order of operations, whose roundings decide ties and which side of a kink has the slope.
template <class Real>
TEXSPAN_INLINE Real from_normalized(const matrix& scaling, int a, Real coordinate) {
    return (coordinate + 1) * static_cast<Real>(scaling.rows[a][a]) + static_cast<Real>(scaling.rows[a][3]);
}

struct chain {
    matrix first{};
    int field_count = 0;
    field_step fields[most_fields]{};
    /// If there are any, an output voxel starts from its own of these, and not from its index.
    coordinate_list points{};
    /// It starts from the sum of both.
    bool displaces = false;
    /// `first` is diagonal, and takes them by from_normalized().
    bool normalized = false;

    /// Before any field.
    TEXSPAN_INLINE point start(std::int64_t item, index3 i) const {
        point p = points.values ? points.at(item, i) : point_at(i);
        if (displaces) {
            p = {{p.on[0] + point_at(i).on[0], p.on[1] + point_at(i).on[1], p.on[2] + point_at(i).on[2]}};
        }
        if (!normalized) {
            return first(p);
        }
        TEXSPAN_UNROLL
        for (int a = 0; a < 3; ++a) {
            p.on[a] = points.values.type == scalar::float64 ? from_normalized<double>(first, a, p.on[a])
                                                            : from_normalized(first, a, static_cast<float>(p.on[a]));
        }
        return p;
    }

    TEXSPAN_INLINE point place(std::int64_t item, index3 i) const {
        point p = start(item, i);
        TEXSPAN_ROLLED
        for (int k = 0; k < field_count; ++k) {
            p = fields[k].after(fields[k].displaced(p));
        }
        return p;
    }

    /// False for a point that is not finite.
    TEXSPAN_INLINE bool locate(index3 i, const window& input, position& found) const {
        return input.locate(place(0, i), found);
    }
};

} // namespace texspan::volume::detail
