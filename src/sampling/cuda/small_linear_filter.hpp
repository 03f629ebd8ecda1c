#pragma once

#include "sampling/points/filters.hpp"

namespace texspan::volume::detail {

/// linear_filter for a window of fewer than 2^32 voxels, whose offsets take half the instructions. Its loads ask the L2
/// cache for whole lines, of which the neighboring blocks need the rest.
struct small_linear_filter : linear_filter {
    static bool suits(const linear_filter& filter) {
        const int (&extent)[3] = filter.input.extent;
        return extent[2] * filter.voxels.slice + std::int64_t{extent[1]} * filter.voxels.row + extent[0] < UINT32_MAX;
    }

    __device__ static float read(const float* voxel) {
        float value = 0;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
        asm("ld.global.nc.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(voxel));
#else
        value = *voxel;
#endif
        return value;
    }

    __device__ float plain(const position& p) const {
        return clamped_blend<std::uint32_t>(
            p, voxels.row, static_cast<std::uint32_t>(voxels.slice),
            [&](std::uint32_t offset, int x) { return read(voxels.first + offset + x); });
    }
};

} // namespace texspan::volume::detail
