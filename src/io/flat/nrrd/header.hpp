#pragma once

// What reading and writing NRRD share.

#include "io/flat/pairs.hpp"
#include "io/formats.hpp"

#include <teem/nrrd.h>

namespace texspan::io::nrrd {

inline constexpr std::array<std::pair<int, scalar>, 10> types{{{nrrdTypeUChar, scalar::uint8},
                                                               {nrrdTypeChar, scalar::int8},
                                                               {nrrdTypeUShort, scalar::uint16},
                                                               {nrrdTypeShort, scalar::int16},
                                                               {nrrdTypeUInt, scalar::uint32},
                                                               {nrrdTypeInt, scalar::int32},
                                                               {nrrdTypeULLong, scalar::uint64},
                                                               {nrrdTypeLLong, scalar::int64},
                                                               {nrrdTypeFloat, scalar::float32},
                                                               {nrrdTypeDouble, scalar::float64}}};

/// From a space to RAS, and back. As in ITK, a space that names no sides of the body is LPS.
inline affine flip_of(int space) {
    const bool ras = space == nrrdSpaceRightAnteriorSuperior || space == nrrdSpaceRightAnteriorSuperiorTime;
    const bool las = space == nrrdSpaceLeftAnteriorSuperior || space == nrrdSpaceLeftAnteriorSuperiorTime;
    return ras ? affine{} : las ? scaling({-1, 1, 1}) : flip_lps();
}

} // namespace texspan::io::nrrd
