#pragma once

// Checks on a description, and on the memory that its voxels pass through.

#include "io/errors.hpp"
#include "io/geometry.hpp"

#include <span>

namespace texspan::io {

/// The size of all frames in the stored format. Throws if a side is not positive or the size overflows.
std::int64_t payload_size(const description& about);
/// Throws unless the sizes, the affine and the scaling are usable.
void check_description(const description& about);
/// Throws unless `memory` is what a source or a sink takes for a box at `origin`.
void check_request(const description& about, std::int64_t frame, index3 origin, const any_view& memory);
/// Throws if a header's count of channels is past the limit.
int channel_count(std::int64_t stated);

inline bool is_scaled(const description& about) {
    return about.slope != 1 || about.intercept != 0;
}

inline std::byte* row_of(const any_view& memory, std::int64_t y, std::int64_t z) {
    return static_cast<std::byte*>(memory.data()) + detail::offset_of({0, y, z}, memory.strides());
}

inline bool is_color(const description& about) {
    return (about.stored.channels == 3 || about.stored.channels == 4) &&
           about.color.value_or(about.stored.type == scalar::uint8);
}

/// The bytes of a header struct.
template <class Header>
std::string bytes_of(const Header& header) {
    return {reinterpret_cast<const char*>(&header), sizeof header};
}

} // namespace texspan::io
