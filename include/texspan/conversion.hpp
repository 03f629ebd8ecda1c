#pragma once

#include <texspan/config.hpp>

#include <bit>

namespace texspan {

/// How converted() changes each channel: to = from * scale + offset, in the destination's type.
///
/// The product and sum are one fused operation in double. An integer destination rounds half away from zero and
/// saturates, and takes NaN as 0; a float destination rounds to nearest, ties to even. With no scale or offset,
/// integers convert to integers exactly, 64-bit ones too, and a channel that keeps its type keeps its bits.
struct conversion {
    double scale = 1;
    double offset = 0;
    /// The fourth channel when three become four, in the destination's units. When four become three it is dropped.
    double pad = 0;
    std::endian from_order = std::endian::native;
    std::endian to_order = std::endian::native;
};

} // namespace texspan
