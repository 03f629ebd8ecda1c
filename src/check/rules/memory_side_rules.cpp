// Whether a transfer's pitch, slice height and extent fit the linear memory on one of its sides.

#include "check/rules/rules.hpp"

namespace texspan::check {
namespace {

const allocation* pitched(const place& side) {
    return side.in_memory && side.in_memory->pitch != 0 ? side.in_memory.get() : nullptr;
}

/// Whether rows of this pitch, one after another, fill the side's memory exactly.
bool fills_exactly(const copy_view& copy, const place& side, u64 pitch) {
    return side.room() == product(pitch, product(copy.extent.y, copy.extent.z));
}

/// What a pitch and an xsize in elements say of the element, or 0. An allocation's own xsize is in bytes.
u64 stated_element_size(const place& side) {
    const u64 width = side.given.stated_width;
    const u64 size = width != 0 && side.given.pitch % width == 0 ? side.given.pitch / width : 0;
    const bool is_allocations = pitched(side) != nullptr && pitched(side)->size.x == width;
    return !is_allocations && (size == 4 || size == 8 || size == 16) ? size : 0;
}

std::vector<note> both_origins(const copy_view& copy, const place& side) {
    std::vector<note> notes = side.origins();
    if (const place& other = copy.other(side); other.in_array) {
        notes.push_back(origin(other.role, *other.in_array));
    }
    return notes;
}

verdict check_pitch_holds_row(const copy_view& copy, const place& side) {
    const u64 pitch = side.given.pitch;
    const u64 row_end = sum(side.position.x, copy.extent.x);
    if (pitch >= row_end) {
        return std::nullopt;
    }
    const u64 asked = copy.given.extent.x;
    if (const u64 x = side.given.position.x;
        copy.given.in_texels && x % copy.texel_size == 0 && sum(x, copy.extent.x) <= pitch) {
        return error(rule::width_unit,
                     fmt::format("The {}'s x position is {}, which puts each row's end at byte {} of a pitch of {}: "
                                 "when an array takes part, it counts texels.",
                                 side.role, x, row_end, pitch),
                     fmt::format("For byte {}, use {}.", x, x / copy.texel_size), side.origins());
    }
    const u64 meant_row = pitched(side) != nullptr ? pitched(side)->size.x : pitch;
    if (copy.given.in_texels && asked == meant_row && asked % copy.texel_size == 0 &&
        fills_exactly(copy, side, pitch)) {
        return error(
            rule::width_unit,
            fmt::format("The extent's width is {}, the bytes of a row of the {}, but when an array takes part it "
                        "counts texels, of {} bytes each.",
                        asked, side.role, copy.texel_size),
            fmt::format("Use a width of {}, here and for the array's allocation.", asked / copy.texel_size),
            both_origins(copy, side));
    }
    const auto& other = copy.other(side).in_array;
    if (other && other->shape.format.bits[3] != 0 && product(pitch, 4) == product(copy.extent.x, 3)) {
        return error(
            rule::texel_size,
            fmt::format("The {}'s pitch of {} bytes holds three channels a texel, but the array has four, in rows "
                        "of {} bytes.",
                        side.role, pitch, copy.extent.x),
            "Pad each texel to four channels: CUDA has no arrays of three.", both_origins(copy, side));
    }
    return error(
        rule::pitch,
        fmt::format("The {}'s pitch is {} bytes, but each row that is copied needs {}{}.", side.role, pitch, row_end,
                    copy.given.in_texels ? fmt::format(" ({} texels of {} bytes)", asked, copy.texel_size) : ""),
        pitched(side) != nullptr && pitched(side)->pitch >= row_end
            ? fmt::format("Use the allocation's pitch, {}.", pitched(side)->pitch)
            : fmt::format("The pitch is the bytes from one row to the next: {} for packed rows.", row_end),
        side.origins());
}

finding wrong_slice_height(const copy_view& copy, const place& side, const std::string& because, u64 right) {
    const bool is_depth = side.given.slice_rows == copy.extent.z;
    return error(rule::slice_height,
                 fmt::format("The {}'s slice height (ysize) is {} rows{}, but {}.", side.role, side.given.slice_rows,
                             is_depth ? ", the same as the depth" : "", because),
                 fmt::format("Use {}: it is the number of rows in each slice of the whole buffer.", right),
                 side.origins());
}

verdict check_slice_holds_rows(const copy_view& copy, const place& side) {
    const u64 needed = sum(side.position.y, copy.extent.y);
    if (side.given.slice_rows >= needed) {
        return std::nullopt;
    }
    return wrong_slice_height(copy, side, fmt::format("the copy needs {}", needed),
                              std::max(needed, pitched(side) != nullptr ? pitched(side)->size.y : 0));
}

verdict check_row_width(const copy_view& copy, const place& side, const allocation& memory) {
    const u64 x = sum(side.given.pointer - memory.begin, side.position.x) % memory.pitch;
    const bool takes_padding_too = x == 0 && copy.extent.x % memory.pitch == 0;
    const bool is_one_run = !copy.has_rows() && copy.extent.x > memory.pitch;
    if (sum(x, copy.extent.x) <= memory.size.x || takes_padding_too || is_one_run) {
        return std::nullopt;
    }
    const bool in_elements = x == 0 && copy.extent.x % memory.size.x == 0;
    const bool only_set = &side == &copy.from && memory.set && !memory.copied_into;
    // Most of what is read then lies outside of what was asked for, and holds nothing.
    const bool certain =
        in_elements && &side == &copy.from && side.history_is_known && !memory.padding_written && !copy.given.deferred;
    return error_only_if(
        certain,
        warning(rule::row_width,
                fmt::format("The call takes {} bytes of each row{}, but the {}'s rows were allocated {} bytes wide.{}",
                            copy.extent.x, x != 0 ? fmt::format(" from byte {}", x) : "", side.role, memory.size.x,
                            only_set ? " No data has been copied into it either: it has had only a memset." : ""),
                fmt::format("Allocate rows {} bytes wide{}.", sum(x, copy.extent.x),
                            in_elements ? ": the width of pitched memory counts bytes, not elements" : ""),
                side.origins()));
}

/// Pitched memory is the program's to use in any layout that fits, padding included, so these are mostly guesses.
verdict guess_from_allocation(const copy_view& copy, const place& side) {
    if (copy.given.dimensions == 1 || pitched(side) == nullptr) {
        return std::nullopt;
    }
    const allocation& memory = *pitched(side);
    if (copy.has_rows() && side.given.pitch % memory.pitch != 0) {
        if (!memory.is_mistaken_pitch(side.given.pitch, copy.extent.x)) {
            return std::nullopt;
        }
        return warning(rule::pitch,
                       fmt::format("The {}'s pitch is given as {} bytes, but it was allocated with a pitch of {}.",
                                   side.role, side.given.pitch, memory.pitch),
                       fmt::format("Use the pitch that the allocation returned, {}, in bytes.", memory.pitch),
                       side.origins());
    }
    if ((copy.extent.z > 1 || side.position.z > 0) && memory.size.z > 1 &&
        product(side.given.pitch, side.given.slice_rows) % (memory.pitch * memory.size.y) != 0) {
        return error_only_if(
            false,
            wrong_slice_height(copy, side, fmt::format("it was allocated with {}", memory.size.y), memory.size.y));
    }
    return check_row_width(copy, side, memory);
}

verdict check_bounds(const copy_view& copy, const place& side) {
    const u64 end = copy.end_byte(side);
    const std::optional<u64> room = side.room();
    if (!room || end <= *room) {
        return std::nullopt;
    }
    if (verdict cause = guess_from_allocation(copy, side); cause && cause->broken != rule::row_width) {
        return error_only_if(true, std::move(cause));
    }
    if (side.given.holds_pointer) {
        return error(
            rule::host_overrun,
            fmt::format("The {} holds pointers and not the data, as a float** or a vector of vectors does. The "
                        "call takes {} bytes from there, and the pointers end after {}.",
                        side.role, end, *room),
            "A copy does not follow pointers. Keep all rows in one block and pass its first element, or copy "
            "each row by itself.",
            side.origins());
    }
    const u64 pitch = side.given.pitch;
    const u64 slice = product(copy.extent.x, copy.extent.y);
    const bool packed = copy.has_rows() && fills_exactly(copy, side, copy.extent.x);
    if (packed && (pitch == *room || pitch == slice)) {
        return error(rule::pitch,
                     fmt::format("The {}'s pitch is {} bytes, the size of {}, so the copy runs {} bytes past its end.",
                                 side.role, pitch, pitch == *room ? "all the data" : "a slice", end - *room),
                     fmt::format("The pitch is the bytes from one row to the next: use {}.", copy.extent.x),
                     side.origins());
    }
    if (copy.extent.z > 1 && side.position == xyz{} && fills_exactly(copy, side, pitch)) {
        return wrong_slice_height(copy, side,
                                  fmt::format("that runs {} bytes past the end, and slices of {} rows fit exactly",
                                              end - *room, copy.extent.y),
                                  copy.extent.y);
    }
    std::string fix = fmt::format("Make it {} larger, or copy less.", counted(end - *room, "byte"));
    if (packed && pitch != copy.extent.x) {
        fix = fmt::format("Packed rows would fit exactly: use a pitch of {}.", copy.extent.x);
    } else if (copy.has_rows() && pitch != 0 && *room % pitch == 0) {
        fix = fmt::format("It holds {} of the {} rows. {}", *room / pitch, product(copy.extent.y, copy.extent.z), fix);
    } else if (side.in_memory && side.given.pointer != side.in_memory->begin) {
        fix += fmt::format(" The pointer is {} bytes in: an offset added to a typed pointer counts elements.",
                           side.given.pointer - side.in_memory->begin);
    }
    const bool on_device = side.in_memory && side.in_memory->space != memory_space::pinned;
    return error(on_device ? rule::device_overrun : rule::host_overrun,
                 fmt::format("The call {} up to {} bytes from the {} pointer, but its memory ends after {}.",
                             &side == &copy.from ? "reads" : "writes", end, side.role, *room),
                 fix, side.origins());
}

} // namespace

verdict check_memory_side(const copy_view& copy, const place& side, bool refused) {
    // With one row a pitch of 0 is accepted, and with one slice a height of 0.
    const int dimensions = copy.given.dimensions;
    const bool has_slices = copy.extent.z > 1 || side.position.z > 0;
    return first_of(
        [&] {
            return dimensions > 1 && (copy.has_rows() || (refused && side.given.pitch != 0))
                       ? check_pitch_holds_row(copy, side)
                       : verdict{};
        },
        [&] {
            return dimensions > 2 && (has_slices || (refused && side.given.slice_rows != 0))
                       ? check_slice_holds_rows(copy, side)
                       : verdict{};
        },
        [&] { return check_bounds(copy, side); });
}

verdict guess_at_memory_side(const copy_view& copy, const place& side) {
    if (verdict found = guess_from_allocation(copy, side)) {
        return found;
    }
    const allocation* memory = pitched(side);
    if (copy.given.dimensions == 1 && memory != nullptr && side.given.pointer == memory->begin &&
        memory->pitch != memory->size.x && copy.extent.x > memory->size.x &&
        copy.extent.x == box{{}, memory->size}.volume()) {
        return warning(
            rule::pitch,
            fmt::format("The call takes {} bytes in one run, as if the {}'s rows of {} bytes were packed, but "
                        "they are {} apart.",
                        copy.extent.x, side.role, memory->size.x, memory->pitch),
            fmt::format("Use the 2D or 3D form of the call, with a pitch of {}.", memory->pitch), side.origins());
    }
    if (const u64 element = std::max(stated_element_size(copy.from), stated_element_size(copy.to));
        element != 0 && !copy.given.in_texels && copy.extent.x % element == 0 && side.position.x % element != 0) {
        return warning(rule::width_unit,
                       fmt::format("The {}'s x position is {}, which splits an element of {} bytes: with no array in "
                                   "the copy, it counts bytes.",
                                   side.role, side.position.x, element),
                       fmt::format("For element {}, use {}.", side.position.x, side.position.x * element),
                       side.origins());
    }
    const auto& other = copy.other(side).in_array;
    if (!other) {
        return std::nullopt;
    }
    const u64 row = memory != nullptr ? memory->size.x : side.given.pitch;
    if (other->owner && copy.texel_size == 4 && copy.extent == other->size && row == 4 * copy.extent.x &&
        fills_exactly(copy, side, side.given.pitch)) {
        return warning(rule::texel_size,
                       fmt::format("The {}'s rows of {} bytes would be {} texels of 16 bytes, but the OpenGL texture's "
                                   "have 4, so a quarter of each row is copied.",
                                   side.role, row, other->shape.extent.x),
                       "Give the texture a sized internal format, such as GL_RGBA32F: unsized GL_RGBA holds 4 bytes a "
                       "texel.",
                       both_origins(copy, side));
    }
    return std::nullopt;
}

} // namespace texspan::check
