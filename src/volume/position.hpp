#pragma once

// From an output voxel to its place in the input, with the same bits on both back ends and in every brick.

#include <texspan/detail/taps.hpp>
#include <texspan/volume/interpolation.hpp>
#include <texspan/volume/transform.hpp>

#include <cmath>
#include <cstdint>

namespace texspan::volume::detail {

// NOLINTNEXTLINE(google-build-using-namespace): volume's internals continue the core's
using namespace texspan::detail;

constexpr int fraction_bits = 40;
constexpr std::int64_t one_voxel = std::int64_t{1} << fraction_bits;
/// A weight has 24 bits. Every position carries half of the last one, so that dropping the rest rounds to nearest,
/// and the noise of a matrix cannot move a point off a voxel's center.
constexpr std::int64_t rounding_bias = one_voxel >> 25;
constexpr std::int64_t longest_axis = std::int64_t{1} << 21;
/// A position's reach, in voxels: one period of the longest mirrored axis.
constexpr double farthest = 2.0 * longest_axis;

/// A place in the input, with voxel centers at whole numbers, in 64-bit fixed point.
struct position {
    std::int64_t on[3];

    TEXSPAN_HOST_DEVICE position moved(const position& step, std::int64_t times) const {
        return {{on[0] + times * step.on[0], on[1] + times * step.on[1], on[2] + times * step.on[2]}};
    }
};

TEXSPAN_HOST_DEVICE inline cell cell_of(std::int64_t at) {
    const auto fraction = static_cast<int>(at >> (fraction_bits - 24) & 0xffffff);
    return {static_cast<int>(at >> fraction_bits), static_cast<float>(fraction) * 0x1p-24F};
}

TEXSPAN_HOST_DEVICE inline int nearest_of(std::int64_t at) {
    return static_cast<int>((at + one_voxel / 2) >> fraction_bits);
}

/// The part of the input that is in memory. On a wrapped axis it may run past the end, and continue from the start.
struct window {
    int size[3];
    int origin[3];
    /// Without what runs past the end.
    int extent[3];
    address_mode mode;

    TEXSPAN_HOST_DEVICE bool is_periodic() const { return mode == address_mode::wrap || mode == address_mode::mirror; }

    /// Where voxel `i` of the whole volume is in the window.
    TEXSPAN_HOST_DEVICE int local(int a, int i) const { return i - origin[a] + (i < origin[a] ? size[a] : 0); }

    /// The place in the window that is nearest to voxel `i` of the whole volume.
    TEXSPAN_HOST_DEVICE int clamped(int a, int i) const {
        const int above = i - origin[a] > 0 ? i - origin[a] : 0;
        return above < extent[a] - 1 ? above : extent[a] - 1;
    }

    /// Whether the cell of `p`, and `margin` more voxels on each side, are in the window as they stand.
    TEXSPAN_HOST_DEVICE bool surrounds(const position& p, int margin) const {
        bool all = true;
        for (int a = 0; a < 3; ++a) {
            const int i = static_cast<int>(p.on[a] >> fraction_bits) - origin[a];
            all = all && i >= margin && i < extent[a] - 1 - margin;
        }
        return all;
    }

    /// Whether the voxel nearest to `p` is one of the volume's.
    TEXSPAN_HOST_DEVICE bool covers(const position& p) const {
        bool all = true;
        for (int a = 0; a < 3; ++a) {
            all = all && static_cast<unsigned>(nearest_of(p.on[a])) < static_cast<unsigned>(size[a]);
        }
        return all;
    }

    /// Whether the cell of `p` can be read by clamping its corners to the window.
    TEXSPAN_HOST_DEVICE bool clamping_serves(const position& p) const {
        return mode == address_mode::clamp || (mode == address_mode::inside ? covers(p) : surrounds(p, 0));
    }
};

/// An affine map whose results all lie within `farthest`, so that stepping through it is exact.
struct lattice {
    position origin;
    position step[3];

    TEXSPAN_HOST_DEVICE position at(index3 i) const {
        return origin.moved(step[0], i.x).moved(step[1], i.y).moved(step[2], i.z);
    }
};

struct point {
    double on[3];
};

struct matrix {
    double rows[3][4];

    TEXSPAN_HOST_DEVICE point operator()(const point& p) const {
        point q{};
        for (int a = 0; a < 3; ++a) {
            q.on[a] = rows[a][0] * p.on[0] + rows[a][1] * p.on[1] + rows[a][2] * p.on[2] + rows[a][3];
        }
        return q;
    }
};

struct field_step {
    matrix to_field;
    view<const vec<float, 3>> offsets;
    matrix after;

    TEXSPAN_HOST_DEVICE point displaced(point p) const {
        const point at = to_field(p);
        std::int64_t index[3][2];
        double weight[3][2];
        for (int a = 0; a < 3; ++a) {
            const std::int64_t size = offsets.extent()[a];
            // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
            if (!(at.on[a] >= -0.5 && at.on[a] < static_cast<double>(size) - 0.5)) {
                return p;
            }
            const auto above = static_cast<std::int64_t>(at.on[a] + 1);
            index[a][0] = above > 0 ? above - 1 : 0;
            index[a][1] = above < size ? above : size - 1;
            weight[a][0] = static_cast<double>(above) - at.on[a];
            weight[a][1] = 1 - weight[a][0];
        }
        for (int z = 0; z < 2; ++z) {
            for (int y = 0; y < 2; ++y) {
                for (int x = 0; x < 2; ++x) {
                    const vec<float, 3> offset = offsets[{index[0][x], index[1][y], index[2][z]}];
                    const double share = weight[0][x] * weight[1][y] * weight[2][z];
                    p = {{p.on[0] + share * offset.x, p.on[1] + share * offset.y, p.on[2] + share * offset.z}};
                }
            }
        }
        return p;
    }
};

/// Any transform, in double precision.
struct chain {
    matrix first;
    int field_count;
    field_step fields[most_fields];
    /// If not null, output voxel x starts from this list's point x, and not from its own index.
    const point* points;

    /// False for a point that is not finite.
    TEXSPAN_HOST_DEVICE bool locate(index3 i, const window& input, position& found) const {
        point p = first(points != nullptr
                            ? points[i.x]
                            : point{{static_cast<double>(i.x), static_cast<double>(i.y), static_cast<double>(i.z)}});
        for (int k = 0; k < field_count; ++k) {
            p = fields[k].after(fields[k].displaced(p));
        }
        for (int a = 0; a < 3; ++a) {
            double x = p.on[a];
            if (!(fabs(x) < farthest)) {
                if (!(fabs(x) <= 0x1.fffffffffffffp1023)) {
                    return false;
                }
                x = input.is_periodic() ? fmod(x, 2.0 * input.size[a]) : copysign(farthest, x);
            }
            found.on[a] = static_cast<std::int64_t>(x * static_cast<double>(one_voxel)) + rounding_bias;
        }
        return true;
    }
};

} // namespace texspan::volume::detail
