#pragma once

#include "sampling/general/stencil.hpp"

namespace texspan::volume::detail {

/// Launches stack their items along z. Returns the item, and leaves `i` within it.
TEXSPAN_INLINE std::int64_t unstack(index3& i, std::int64_t depth) {
    const std::int64_t item = i.z < depth ? 0 : i.z < 2 * depth ? 1 : i.z / depth;
    i.z -= item * depth;
    return item;
}

/// Calls visit(item, voxel, stencil) for each voxel of `count` threads along x.
template <class Stencil, class Visit>
TEXSPAN_INLINE void for_each_stencil(const general_job& job, index3 thread, std::int64_t count, bool differentiated,
                                     const Visit& visit) {
    const std::int64_t item = job.first_item + unstack(thread, job.box.extent.depth);
    const typename Stencil::source places{job, item};
    index3 i{thread.x, thread.y * Stencil::rows, thread.z};
    TEXSPAN_ROLLED
    for (int k = 0; k < Stencil::rows && i.y < job.box.extent.height; ++k, ++i.y) {
        for (std::int64_t n = 0; n < count; ++n) {
            i.x = thread.x + n;
            visit(item, i, Stencil{places, i, differentiated});
        }
    }
}

template <class Stencil>
struct gather_body {
    general_job job;

    TEXSPAN_INLINE void operator()(index3 thread, std::int64_t count = 1) const {
        for_each_stencil<Stencil>(job, thread, count, false, [&](std::int64_t item, index3 i, const Stencil& near) {
            const std::byte* plane = job.voxels.at(item, 0, {});
            std::byte* to = job.samples.at(item, 0, i);
            for (std::int64_t channel = 0; channel < job.channels; ++channel) {
                write(near, plane, to);
                plane += job.voxels.channel_stride;
                to += job.samples.channel_stride;
            }
        });
    }

    TEXSPAN_INLINE void write(const Stencil& near, const std::byte* plane, std::byte* to) const {
        if constexpr (Stencil::is_general) {
            if (picks_a_texel(job.filter) && !job.places.has_direction) {
                job.samples.store(to, near.is_outside()
                                          ? channel_bits(job.fill, job.samples.type)
                                          : convert_channel(near.picked(plane), job.voxels.type, job.samples.type, {}));
                return;
            }
        }
        job.samples.write(to, near.gathered(near.read(plane), -1));
    }
};

} // namespace texspan::volume::detail
