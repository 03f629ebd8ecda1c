#pragma once

// How the resampler and the renderer read a linear texture. Their coordinates are the 256ths that the texture unit
// resolves: a float holds those exactly, so a brick's origin changes no bit.

#include <texspan/detail/inlining.hpp>
#include <texspan/sampler.hpp>

namespace texspan::volume::detail {

struct texture_voxels {
    sampler3d<float> texture;

    TEXSPAN_INLINE float operator()(int x, int y, int z) const { return texture.sample(center({x, y, z})); }

    /// The texture unit's blend at a place that counts 256ths from the texture's corner.
    TEXSPAN_INLINE float blend(int x, int y, int z) const {
        return texture.sample(
            {static_cast<float>(x) * 0x1p-8F, static_cast<float>(y) * 0x1p-8F, static_cast<float>(z) * 0x1p-8F});
    }
};

} // namespace texspan::volume::detail
