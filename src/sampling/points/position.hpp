#pragma once

// Places in the input, with the same bits on both back ends and in every brick.

#include <texspan/detail/tap_sums.hpp>
#include <texspan/geometry.hpp>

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

    TEXSPAN_INLINE position moved(const position& step, std::int64_t times) const {
        return {{on[0] + times * step.on[0], on[1] + times * step.on[1], on[2] + times * step.on[2]}};
    }
};

TEXSPAN_INLINE cell<float> cell_of(std::int64_t at) {
    const auto fraction = static_cast<int>(at >> (fraction_bits - 24) & 0xffffff);
#if defined(__CUDA_ARCH__)
    // These bits are the float fraction * 2^-149, and a product is four times as fast as a conversion.
    return {static_cast<int>(at >> fraction_bits), __int_as_float(fraction) * 0x1p125F};
#else
    return {static_cast<int>(at >> fraction_bits), static_cast<float>(fraction) * 0x1p-24F};
#endif
}

/// `coordinate` is within `farthest`. A float gives the same as its double.
template <class Real>
TEXSPAN_INLINE std::int64_t fixed_point_of(Real coordinate) {
    return static_cast<std::int64_t>(coordinate * static_cast<Real>(one_voxel)) + rounding_bias;
}

TEXSPAN_INLINE int nearest_of(std::int64_t at) {
    return static_cast<int>((at + one_voxel / 2) >> fraction_bits);
}

/// A box of positions, from `low` up to but not including `high`. It counts 256ths of a voxel, as a position's upper
/// word does.
struct zone {
    int low[3];
    int high[3];

    TEXSPAN_INLINE static int coarse(std::int64_t at) { return static_cast<int>(at >> (fraction_bits - 8)); }

    TEXSPAN_INLINE bool holds(const position& p) const {
        bool all = true;
        for (int a = 0; a < 3; ++a) {
            all = all && coarse(p.on[a]) >= low[a] && coarse(p.on[a]) < high[a];
        }
        return all;
    }
};

struct point {
    double on[3];
};

struct matrix {
    double rows[3][4];

    TEXSPAN_INLINE point operator()(const point& p) const {
        point q{};
        for (int a = 0; a < 3; ++a) {
            q.on[a] = rows[a][0] * p.on[0] + rows[a][1] * p.on[1] + rows[a][2] * p.on[2] + rows[a][3];
        }
        return q;
    }
};

TEXSPAN_INLINE point point_at(index3 i) {
    return {{static_cast<double>(i.x), static_cast<double>(i.y), static_cast<double>(i.z)}};
}

/// An affine map whose results all lie within `farthest`, so that stepping through it is exact.
struct lattice {
    position origin;
    position step[3];

    TEXSPAN_INLINE position at(index3 i) const {
        return origin.moved(step[0], i.x).moved(step[1], i.y).moved(step[2], i.z);
    }
};

/// False if no lattice can stand for the map. The answer depends on the whole output, never on a brick.
TEXSPAN_INLINE bool make_lattice(const matrix& map, extent3 whole_output, lattice& made) {
    const auto fixed = [](double x) { return static_cast<std::int64_t>(llround(x * static_cast<double>(one_voxel))); };
    for (int a = 0; a < 3; ++a) {
        double low = map.rows[a][3];
        double high = low;
        for (int b = 0; b < 3; ++b) {
            const double reach = map.rows[a][b] * static_cast<double>(whole_output[b] - 1);
            low += reach < 0 ? reach : 0;
            high += reach < 0 ? 0 : reach;
        }
        // Half the reach, so that the distance between two positions is a position too.
        // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
        if (!(low > -farthest / 2 && high < farthest / 2) || whole_output[a] > longest_axis) {
            return false;
        }
        made.origin.on[a] = fixed(map.rows[a][3]) + rounding_bias;
        for (int b = 0; b < 3; ++b) {
            made.step[b].on[a] = whole_output[b] > 1 ? fixed(map.rows[a][b]) : 0;
        }
    }
    return true;
}

} // namespace texspan::volume::detail
