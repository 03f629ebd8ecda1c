#pragma once

// The filters whose weights are the texture unit's. Their texture is linear, in texel coordinates, and clamps unless
// the mode is border. All axes have one mode: inside, or a texture's.

#include "sampling/points/filters.hpp"
#include "sampling/points/texture_voxels.hpp"

namespace texspan::volume::detail {

struct linear_texture_filter {
    using value_type = float;

    window input;
    texture_voxels voxels;
    float fill;

    TEXSPAN_INLINE bool is_plain(const position& p) const {
        return period_of(input.mode[0], 1) != 0 ? input.surrounds(p, 0)
                                                : input.mode[0] == address::border || input.clamping.holds(p);
    }

    TEXSPAN_INLINE float plain(const position& p) const {
        int from_edge[3];
        for (int a = 0; a < 3; ++a) {
            from_edge[a] = in_256ths(p.on[a]) - 256 * input.origin[a];
        }
        return voxels.blend(from_edge[0], from_edge[1], from_edge[2]);
    }

    TEXSPAN_INLINE float anywhere(const position& p) const {
        if (period_of(input.mode[0], 1) == 0) {
            return is_cut_off(input, p) ? fill : plain(p);
        }
        int from_edge[3];
        for (int a = 0; a < 3; ++a) {
            const int length = 256 * input.size[a];
            const int at =
                addressed(in_256ths(p.on[a]), input.mode[0] == address::wrap ? length : 2 * length, address::wrap);
            if (input.mode[0] == address::wrap && (at < 128 || at > length - 128)) {
                return blended_at<filter_mode::linear>(input, voxels, fill,
                                                       p); // the neighbors across the seam are far apart
            }
            from_edge[a] = (at > length ? 2 * length - at : at) - 256 * input.origin[a];
            from_edge[a] += from_edge[a] < 0 ? length : 0;
        }
        return voxels.blend(from_edge[0], from_edge[1], from_edge[2]);
    }

private:
    /// The distance from the volume's lower edge.
    TEXSPAN_INLINE static int in_256ths(std::int64_t at) {
        return static_cast<int>((at + one_voxel / 2 + one_voxel / 512) >> (fraction_bits - 8));
    }
};

/// One linear fetch blends each pair of neighboring taps, so eight fetches read the 64 coefficients.
struct cubic_texture_filter {
    using value_type = float;

    window input;
    texture_voxels voxels;
    float fill;

    TEXSPAN_INLINE bool is_plain(const position& p) const { return input.surrounds(p, 1); }

    TEXSPAN_INLINE float plain(const position& p) const {
        paired_taps<2> axes[3];
        for (int a = 0; a < 3; ++a) {
            const cell<float> at = cell_of(p.on[a]);
            axes[a] = paired(endless_taps<filter_mode::cubic, float>({at.index - input.origin[a], at.fraction}));
        }
        return blend(axes);
    }

    /// Whether in_pairs() serves everywhere.
    TEXSPAN_INLINE bool mirrors() const { return input.mode[0] == address::mirror || input.mode[0] == address::inside; }

    TEXSPAN_INLINE float in_pairs(const position& p) const {
        paired_taps<2> axes[3];
        TEXSPAN_UNROLL
        for (int a = 0; a < 3; ++a) {
            auto along = endless_taps<filter_mode::cubic>(cell_of(p.on[a]));
            TEXSPAN_UNROLL
            for (int& i : along.index) {
                i = input.local(a, addressed(i, input.size[a], continuation(input.mode[0], filter_mode::cubic)));
            }
            axes[a] = paired(along);
        }
        return blend(axes);
    }

    TEXSPAN_INLINE float anywhere(const position& p) const {
        if (is_cut_off(input, p)) {
            return fill;
        }
        // The taps at a clamped or bordered edge have weights of both signs, and those across a seam are far apart.
        bool is_at_edge = false;
        for (int a = 0; a < 3; ++a) {
            const int index = cell_of(p.on[a]).index;
            const int i = input.mode[0] == address::wrap ? addressed(index, input.size[a], address::wrap) : index;
            is_at_edge = is_at_edge || i < 1 || i + 2 >= input.size[a];
        }
        return mirrors() || !is_at_edge ? in_pairs(p) : blended_at<filter_mode::cubic>(input, voxels, fill, p);
    }

private:
    TEXSPAN_INLINE static paired_taps<2> paired(const taps<float, 4>& axis) {
        paired_taps<2> result{};
        for (int pair = 0; pair < 2; ++pair) {
            const int first = 2 * pair;
            result.weight[pair] = axis.weight[first] + axis.weight[first + 1];
            // Floats near 2^15 are 256ths.
            const float fraction = (axis.weight[first + 1] / result.weight[pair] + 0x1p15F) - 0x1p15F;
            result.place(pair, axis.index[first], axis.index[first + 1], fraction);
        }
        return result;
    }

    TEXSPAN_INLINE float blend(const paired_taps<2> (&axes)[3]) const {
        float sum = 0;
        for (int z = 0; z < 2; ++z) {
            for (int y = 0; y < 2; ++y) {
                const float weight = axes[1].weight[y] * axes[2].weight[z];
                for (int x = 0; x < 2; ++x) {
                    const float value = voxels.texture.sample({axes[0].index[x], axes[1].index[y], axes[2].index[z]});
                    sum = fmaf(axes[0].weight[x] * weight, value, sum);
                }
            }
        }
        return sum;
    }
};

} // namespace texspan::volume::detail
