#pragma once

// What a resampling does unless it is told otherwise.

#include <texspan/sampling.hpp>
#include <texspan/volume/region.hpp>
#include <texspan/volume/transform.hpp>

#include <span>

namespace texspan::volume {

/// Nearest for labels, and otherwise linear.
inline filter_mode default_filter(const description& input) {
    return input.labels ? filter_mode::nearest : filter_mode::linear;
}

/// Describes `input` after a resampling onto the grid of `place`, which also gives the unit and all else that belongs
/// with a grid. The type is float32, or for nearest the input's. What is no longer true is left out: labels after
/// blending, say, or diffusion gradients after a turn. Throws if the grid is too large.
/// There is one transform, or one for each frame.
description resampled(const description& input, const description& place, std::span<const transform> output_to_input,
                      filter_mode filter);

inline description resampled(const description& input, const description& place, const transform& output_to_input,
                             filter_mode filter) {
    return resampled(input, place, std::span{&output_to_input, 1}, filter);
}

} // namespace texspan::volume
