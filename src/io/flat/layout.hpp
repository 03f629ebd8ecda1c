#pragma once

// Where a box of voxels lies in a dense payload, and its passage between there and memory.

#include "io/voxels.hpp"

namespace texspan::io {

/// The order of a payload's axes, fastest first: the letters c (channel), x, y, z and t (frame), once each.
using axis_order = std::string;
inline constexpr const char* interleaved = "cxyzt";

/// Whether the axes longer than 1 come as in `interleaved`, so that slices in order are bytes in order.
bool is_sequential(const description& about, const axis_order& order);

/// Moves `count` bytes between `memory` and an offset in the payload.
using byte_mover = std::function<void(std::int64_t offset, std::byte* memory, std::int64_t count)>;

/// Fills `to` from the box at `origin`. Offsets rise from call to call of `read`, which may be asked for small gaps.
void gather(const description& about, const axis_order& order, std::int64_t frame, index3 origin, const any_view& to,
            const byte_mover& read);

/// Hands `write` exactly the bytes of the box at `origin`, at rising offsets.
void scatter(const description& about, const axis_order& order, std::int64_t frame, index3 origin, const any_view& from,
             const byte_mover& write);

/// Cuts a volume into boxes of about `most` voxels, in the order of its bytes: whole slices, whole rows, or parts of
/// one.
std::vector<box3> cut(extent3 size, std::int64_t most);

} // namespace texspan::io
