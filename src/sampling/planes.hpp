#pragma once

// Sampling one channel of one item, by a tuned kernel where there is one.

#include "sampling/general/job.hpp"
#include "sampling/kernels.hpp"

#include <optional>

namespace texspan::volume::detail {

struct plane {
    filter_mode filter = filter_mode::linear;
    window input{};
    /// The window's voxels, or a spline's coefficients: float32 unless the filter picks a texel. See suits_kernels().
    any_view voxels{};
    /// If there is one, it holds them, and the weights are the texture unit's.
    std::optional<sampler3d<float>> texture{};
    double fill = 0;
};

/// Whether rows are contiguous, and strides as the tuned kernels count them.
bool suits_kernels(const any_view& voxels);

/// `to` is the box at `origin` of the whole output, has the type of the voxels, and is on the stream's device.
void sample_plane(const plane& from, const any_mapping& mapping, index3 origin, const any_view& to, const stream& in);

} // namespace texspan::volume::detail
