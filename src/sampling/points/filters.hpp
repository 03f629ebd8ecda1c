#pragma once

// The tuned filters, at one position, on either back end. Each has `anywhere`, which takes the core's taps, and a
// `plain` without branches that gives the same bits wherever `is_plain` holds, unless its result is NaN. The positions
// where it holds are convex.

#include "sampling/points/window.hpp"

namespace texspan::volume::detail {

/// A window's voxels in linear memory, with contiguous rows. Strides count voxels.
template <class T>
struct memory_voxels {
    const T* first;
    int row;
    std::int64_t slice;

    TEXSPAN_INLINE const T* at(int x, int y, int z) const { return first + (z * slice + std::int64_t{y} * row + x); }
    TEXSPAN_INLINE T operator()(int x, int y, int z) const { return read(at(x, y, z)); }

    TEXSPAN_INLINE static T read(const T* voxel) {
#if defined(__CUDA_ARCH__)
        return __ldg(voxel);
#else
        return *voxel;
#endif
    }
};

template <filter_mode Filter, class Voxels>
TEXSPAN_INLINE float blended_at(const window& input, const Voxels& voxels, float fill, const position& p) {
    return blended(input.taps_at<Filter>(0, cell_of(p.on[0])), input.taps_at<Filter>(1, cell_of(p.on[1])),
                   input.taps_at<Filter>(2, cell_of(p.on[2])), fill, false, voxels);
}

/// The same where no edge is near. read(x, y, z) takes the numbers of the taps, from 0.
template <filter_mode Filter, class Read>
TEXSPAN_INLINE float blended_within(float tx, float ty, float tz, const Read& read) {
    constexpr int before = (tap_count(Filter) - 1) / 2;
    const auto x = endless_taps<Filter, float>({before, tx});
    const auto y = endless_taps<Filter, float>({before, ty});
    const auto z = endless_taps<Filter, float>({before, tz});
    if constexpr (Filter == filter_mode::linear) {
        return gather_taps(x, y, z, false, read);
    } else {
        return gather_taps(y, z, x, false, [&](int j, int k, int i) { return read(i, j, k); });
    }
}

/// `Word` is the unsigned integer of a voxel's size.
template <class Word>
struct nearest_filter {
    using value_type = Word;

    window input;
    memory_voxels<Word> voxels;
    Word fill;

    TEXSPAN_INLINE bool is_plain(const position& p) const { return input.clamping.holds(p); }

    TEXSPAN_INLINE Word plain(const position& p) const {
        return voxels(input.clamped(0, nearest_of(p.on[0])), input.clamped(1, nearest_of(p.on[1])),
                      input.clamped(2, nearest_of(p.on[2])));
    }

    TEXSPAN_INLINE Word anywhere(const position& p) const {
        const auto x = input.taps_at<filter_mode::nearest>(0, cell_of(p.on[0]));
        const auto y = input.taps_at<filter_mode::nearest>(1, cell_of(p.on[1]));
        const auto z = input.taps_at<filter_mode::nearest>(2, cell_of(p.on[2]));
        return x.outside || y.outside || z.outside ? fill : voxels(x.index[0], y.index[0], z.index[0]);
    }
};

struct linear_filter {
    using value_type = float;
    static constexpr filter_mode mode = filter_mode::linear;

    window input;
    memory_voxels<float> voxels;
    float fill;

    TEXSPAN_INLINE bool is_plain(const position& p) const { return input.clamping.holds(p); }
    TEXSPAN_INLINE bool is_filled(const position& p) const { return !input.reached.holds(p); }

    TEXSPAN_INLINE float plain(const position& p) const {
        return clamped_blend<std::int64_t>(p, voxels.row, voxels.slice, [&](std::int64_t offset, int x) {
            return voxels.read(voxels.first + offset + x);
        });
    }

    /// read(offset, x) gives the voxel at the sum of the two, where a row and a slice are this many voxels.
    template <class Offset, class Read>
    TEXSPAN_INLINE float clamped_blend(const position& p, Offset row, Offset slice, const Read& read) const {
        const cell<float> at[3]{input.clamped_cell(0, p), input.clamped_cell(1, p), input.clamped_cell(2, p)};
        const Offset first = at[2].index * slice + at[1].index * row + at[0].index;
        const Offset to_row = input.has_upper_corner(1, p) ? row : 0;
        const Offset to_slice = input.has_upper_corner(2, p) ? slice : 0;
        return blended_within<mode>(at[0].fraction, at[1].fraction, at[2].fraction, [&](int x, int y, int z) {
            return x == 0 || input.has_upper_corner(0, p) ? read(first + z * to_slice + y * to_row, x) : 0;
        });
    }

    TEXSPAN_INLINE float anywhere(const position& p) const {
        return is_filled(p) ? fill : blended_at<mode>(input, voxels, fill, p);
    }
};

/// Whether a point is outside by a mode that does not blend with the fill value.
TEXSPAN_INLINE bool is_cut_off(const window& input, const position& p) {
    return input.mode[0] != address::border && input.mode[1] != address::border && input.mode[2] != address::border &&
           !input.reached.holds(p);
}

/// Reads spline coefficients.
template <filter_mode Spline>
struct spline_filter {
    using value_type = float;
    static constexpr filter_mode mode = Spline;

    window input;
    memory_voxels<float> voxels;
    float fill;

    TEXSPAN_INLINE bool is_filled(const position& p) const { return is_cut_off(input, p); }

    TEXSPAN_INLINE float anywhere(const position& p) const {
        return is_filled(p) ? fill : blended_at<mode>(input, voxels, fill, p);
    }
};

struct cubic_filter : spline_filter<filter_mode::cubic> {
    TEXSPAN_INLINE bool is_plain(const position& p) const { return input.surrounds(p, 1); }

    TEXSPAN_INLINE float plain(const position& p) const {
        const cell<float> at[3]{cell_of(p.on[0]), cell_of(p.on[1]), cell_of(p.on[2])};
        const float* first = voxels.at(at[0].index - 1 - input.origin[0], at[1].index - 1 - input.origin[1],
                                       at[2].index - 1 - input.origin[2]);
        return blended_within<mode>(at[0].fraction, at[1].fraction, at[2].fraction, [&](int x, int y, int z) {
            return voxels.read(first + z * voxels.slice + y * std::int64_t{voxels.row} + x);
        });
    }
};

} // namespace texspan::volume::detail
