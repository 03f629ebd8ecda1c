#pragma once

#include "core/copy/transfer.hpp"

namespace texspan::detail {

/// Texels on up to five axes.
struct strided_bytes {
    struct run {
        std::int64_t stride = 0;
        std::int64_t count = 1;
    };

    std::int64_t address = 0;
    std::int64_t texel_size = 0;
    std::array<run, 5> axes{};

    static strided_bytes of(const void* first, strides3 strides, extent3 extent, std::int64_t texel_size);
    /// The lowest byte, and the one after the highest, as offsets from the address.
    std::array<std::int64_t, 2> range() const;
};

/// Exact, but for strides so tangled that it gives up and says yes.
bool share_a_byte(const strided_bytes& a, const strided_bytes& b);
bool overlaps_itself(strided_bytes texels);

/// Whether any byte is both read and written.
bool sides_overlap(const transfer& job);

/// Whether two texels of a side may share a byte.
bool overlaps_itself(const side& texels, extent3 extent);

} // namespace texspan::detail
