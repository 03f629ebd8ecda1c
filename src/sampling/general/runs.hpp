#pragma once

#include "core/copy/tiling.hpp"

#include <texspan/detail/inlining.hpp>

#include <algorithm>

namespace texspan::volume::detail {

/// Deals the output's voxels to threads. Each takes a run along one axis, the last that is long enough. Runs along x
/// interleave, so that neighboring threads always have neighboring voxels.
class run_layout {
public:
    extent3 threads;
    /// From one voxel of a run to the next.
    index3 step{};

    run_layout(extent3 output, int length) : threads(output) {
        const std::int64_t enough =
            std::min<std::int64_t>(length, std::max({output.width, output.height, output.depth}));
        axis_ = output.depth >= enough ? 2 : output.height >= enough ? 1 : 0;
        const std::int64_t voxels = output[axis_];
        threads[axis_] = texspan::detail::divide_up(voxels, length);
        if (axis_ == 0) {
            step.x = threads.width;
            long_runs_ = voxels % step.x;
            short_count_ = static_cast<int>(voxels / step.x);
            long_count_ = short_count_ + 1;
        } else {
            step[axis_] = 1;
            spacing_[axis_] = length;
            long_runs_ = voxels / length;
            short_count_ = static_cast<int>(voxels % length);
            long_count_ = length;
        }
    }

    /// A kernel whose output allows it asks for an `Integer` of 32 bits, which takes half the instructions.
    template <class Integer = std::int64_t>
    TEXSPAN_INLINE int count(index3 thread) const {
        const auto along = static_cast<Integer>(axis_ == 0 ? thread.x : axis_ == 1 ? thread.y : thread.z);
        return along < static_cast<Integer>(long_runs_) ? long_count_ : short_count_;
    }

    template <class Integer = std::int64_t>
    TEXSPAN_INLINE index3 voxel(index3 thread, int k) const {
        return {static_cast<Integer>(thread.x + k * step.x), static_cast<Integer>(thread.y * spacing_.y + k * step.y),
                static_cast<Integer>(thread.z * spacing_.z + k * step.z)};
    }

private:
    int axis_;
    index3 spacing_{1, 1, 1};
    std::int64_t long_runs_;
    int long_count_;
    int short_count_;
};

} // namespace texspan::volume::detail
