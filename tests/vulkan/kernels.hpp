#pragma once

// All that nvcc must compile for these tests.

#include <texspan/texspan.hpp>

using rgba = texspan::vec<float, 4>;
using counts = texspan::array2d<std::uint32_t>::surface_type<>;

/// Queues `texel = 3 * texel + x` for each.
void triple(counts texels, const texspan::stream& in);
void triple(texspan::view<std::uint32_t> elements, const texspan::stream& in);
/// On a GPU, keeps the stream busy for some tenths of a second.
void dawdle(const texspan::stream& in);

/// The center of each texel of a level of that extent, in normalized coordinates; of a cubemap's, only of its +z face.
template <texspan::array_shape Shape>
std::vector<rgba> sample_centers(const texspan::basic_texture<rgba, Shape>& texture, texspan::extent3 extent,
                                 int level);
/// Each texel by `fetch`, and by the exact linear filter at its center.
std::array<std::vector<rgba>, 2> fetch_all(const texspan::texture2d<rgba>& texture);
