#pragma once

#include "sampling/general/stencil.hpp"

namespace texspan::volume::detail {

/// Launches stack their items along z. Returns the item, and leaves `i` within it.
TEXSPAN_INLINE std::int64_t unstack(index3& i, std::int64_t depth) {
    const std::int64_t layer = i.z < depth ? 0 : i.z / depth;
    i.z -= layer * depth;
    return layer;
}

template <class Real>
struct gather_body {
    general_job job;

    TEXSPAN_INLINE void operator()(index3 i) const {
        const std::int64_t item = job.first_item + unstack(i, job.box.extent.depth);
        const stencil<Real> near{job, item, i, false};
        const bool moves_bits = is_nearest(job.filter) && !job.places.has_direction;
        for (std::int64_t channel = 0; channel < job.channels; ++channel) {
            std::byte* to = job.samples.at(item, channel, i);
            if (!moves_bits) {
                job.samples.write(to, near.gathered(job.voxels.at(item, channel, {}), -1));
            } else if (near.is_outside()) {
                job.samples.write(to, job.fill);
            } else {
                const std::uint64_t bits = job.voxels.bits_at(job.voxels.at(item, channel, near.first_tap()));
                job.samples.store(to, convert_channel(bits, job.voxels.type, job.samples.type, {}));
            }
        }
    }
};

} // namespace texspan::volume::detail
