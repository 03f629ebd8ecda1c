#pragma once

#include "check/rules/state.hpp"

namespace texspan::check {

/// One side of a transfer, with what it points into.
struct place {
    const copy_side& given;
    std::string_view role;
    std::shared_ptr<array> in_array;
    /// Live only.
    std::shared_ptr<allocation> in_memory;
    /// With x in bytes.
    xyz position;
    /// Nothing but the copies and memsets that were seen can have written `in_memory`.
    bool history_is_known = false;

    bool is_array() const { return given.array != 0; }
    storage* held() const { return in_array ? static_cast<storage*>(in_array.get()) : in_memory.get(); }
    /// The bytes from the pointer to the end of what it points into, if that is known.
    std::optional<u64> room() const;
    /// Where its memory comes from, if that is known.
    std::vector<note> origins() const;
};

/// A transfer in bytes, whichever units its call counts in.
struct copy_view {
    copy_view(const state& known, const transfer& given);

    const transfer& given;
    place from;
    place to;
    /// Of the array that takes part; zero if there is none or its format is unknown.
    u64 texel_size = 0;
    /// With x in bytes. It is zero if those cannot be known.
    xyz extent;

    /// A memset has only a destination.
    std::vector<const place*> sides() const;
    const place& other(const place& side) const { return &side == &from ? to : from; }
    bool is_empty() const { return given.extent.x == 0 || given.extent.y == 0 || given.extent.z == 0; }
    bool has_rows() const { return extent.y > 1 || extent.z > 1; }
    /// The offsets from a side's pointer of the first byte that is touched, and of the byte after the last.
    u64 first_byte(const place& side) const;
    u64 end_byte(const place& side) const;
};

} // namespace texspan::check
