// What must hold of a transfer as a whole, and the order in which its rules apply.

#include "check/rules/rules.hpp"

namespace texspan::check {
namespace {

verdict check_descriptor(const copy_view& copy) {
    constexpr const char* zero_it = "Zero the descriptor before filling it in, as in `cudaMemcpy3DParms copy = {};`.";
    for (const place* side : copy.sides()) {
        if (side->given.array != 0 && side->given.pointer != 0) {
            return error(rule::descriptor,
                         fmt::format("The {} is given both as an array ({:#x}) and as a pointer ({:#x}).", side->role,
                                     side->given.array, side->given.pointer),
                         zero_it);
        }
        const xyz& at = side->given.position;
        if (std::max({at.x, at.y, at.z}) >> 44 != 0) {
            return error(rule::descriptor,
                         fmt::format("The {}'s position is ({}, {}, {}).", side->role, at.x, at.y, at.z), zero_it);
        }
    }
    if (copy.given.has_garbage) {
        return error(rule::descriptor, "The copy's kind or level of detail has a value that CUDA does not define.",
                     "Zero the descriptor before filling it in, and give a kind such as cudaMemcpyDefault.");
    }
    return std::nullopt;
}

verdict check_empty(const copy_view& copy) {
    const xyz& extent = copy.given.extent;
    const bool has_array = copy.from.is_array() || copy.to.is_array();
    // Correct programs copy empty vectors.
    if (extent == xyz{} || (copy.given.dimensions == 1 && !has_array)) {
        return std::nullopt;
    }
    const char* axis = extent.x == 0 ? "width" : extent.y == 0 ? "height" : "depth";
    finding found = warning(rule::empty_copy,
                            fmt::format("The {} is 0, so the call moves nothing: its extent is {} x {} x {}.", axis,
                                        extent.x, extent.y, extent.z),
                            "Give the size of the data, or skip the call.", copy.to.origins());
    if (extent.x != 0 && copy.given.dimensions == 3) {
        // An axis that the array has may be zero in the last slab of a loop.
        const auto lacks_axis = [&](const place* side) {
            return side->in_array &&
                   (extent.y == 0 ? side->in_array->shape.extent.y : side->in_array->shape.extent.z) == 0;
        };
        found.level = std::ranges::any_of(copy.sides(), lacks_axis) ? severity::error : severity::warning;
        found.fix =
            fmt::format("Use {} x {} x {}: an axis that an array lacks is 0 when allocating, but 1 when copying.",
                        extent.x, std::max<u64>(extent.y, 1), std::max<u64>(extent.z, 1));
    }
    return found;
}

verdict check_freed_memory(const state& known, const copy_view& copy, const place& side, bool refused) {
    const auto memory = known.allocation_at(side.given.pointer);
    if (!memory || !memory->freed || side.room()) {
        return std::nullopt;
    }
    // The address may have been given out again in a way that is not followed, such as mmap or a graph's allocation.
    verdict found = check_usable(*memory, side.role, origin(side.role, *memory));
    if (refused || side.given.block.type == host_block::kind::unmapped) {
        return found;
    }
    if (memory->freed->name.view().ends_with("Async") && memory->unseen_writes_at_free == known.unseen_writes &&
        !copy.given.deferred) {
        found->level = severity::warning;
        return found;
    }
    return std::nullopt;
}

verdict check_handle(const state& known, const copy_view& copy, const place& side, bool refused) {
    if (side.is_array()) {
        return check_array_handle(known, side.given.array, side.role, refused);
    }
    if (side.in_memory) {
        return check_usable(*side.in_memory, side.role, origin(side.role, *side.in_memory));
    }
    if (side.given.pointer == 0) {
        return error(rule::wrong_handle, fmt::format("The {} is null, or its memory type is not set.", side.role),
                     "Check that its allocation succeeded, and that the descriptor names it.");
    }
    return first_of([&] { return check_pointer_is_no_array(known, side.given.pointer, side.role, refused); },
                    [&] { return check_freed_memory(known, copy, side, refused); },
                    [&]() -> verdict {
                        if (side.given.block.type != host_block::kind::unmapped || copy.given.deferred) {
                            return std::nullopt;
                        }
                        return error(rule::wrong_handle,
                                     fmt::format("The {}, {:#x}, points at no memory of the host or of a device.",
                                                 side.role, side.given.pointer),
                                     "Check that the pointer is initialized, and that offsets added to it count "
                                     "elements and not bytes.");
                    });
}

verdict check_direction(const copy_view& copy, const place& side) {
    const bool on_device = side.is_array() || side.given.found == memory_space::device;
    const bool on_host = side.given.found == memory_space::pageable;
    if (on_device ? side.given.declared != memory_space::pageable
                  : !on_host || side.given.declared != memory_space::device) {
        return std::nullopt;
    }
    return error(rule::direction,
                 fmt::format("The call takes the {} for {} memory, but it is on the {}.", side.role,
                             on_device ? "host" : "device", on_device ? "device" : "host"),
                 copy.given.is_memset ? "Use memset for host memory."
                                      : "Check the order of the arguments, and use the kind cudaMemcpyDefault.",
                 side.origins());
}

verdict check_texel_sizes_agree(const copy_view& copy) {
    const auto& from = copy.from.in_array;
    const auto& to = copy.to.in_array;
    if (!from || !to || from->texel_size() == to->texel_size()) {
        return std::nullopt;
    }
    return error(rule::texel_size,
                 fmt::format("The source's texels have {} bytes and the destination's {}.", from->texel_size(),
                             to->texel_size()),
                 "Give both arrays one format: a copy does not convert.",
                 {origin("source", *from), origin("destination", *to)});
}

verdict check_overlap(const copy_view& copy) {
    constexpr const char* go_around = "Copy to a buffer of its own first, and from there to the destination.";
    const auto meet = [](u64 a, u64 b, u64 length) { return std::max(a, b) - std::min(a, b) < length; };
    const xyz& from = copy.from.position;
    const xyz& to = copy.to.position;
    if (!copy.from.is_array() && !copy.to.is_array()) {
        // Correct programs copy a buffer onto itself.
        const u64 source = copy.from.given.pointer;
        const u64 destination = copy.to.given.pointer;
        if (copy.given.is_memset || copy.given.dimensions != 1 || source == destination ||
            !meet(source, destination, copy.extent.x)) {
            return std::nullopt;
        }
        return error(rule::overlap,
                     fmt::format("The copy takes {} bytes, and its source and destination start {} apart.",
                                 copy.extent.x, std::max(source, destination) - std::min(source, destination)),
                     go_around, copy.to.origins());
    }
    if (!copy.to.in_array || copy.from.in_array != copy.to.in_array || from == to) {
        return std::nullopt;
    }
    const array_shape& shape = copy.to.in_array->shape;
    if ((shape.layered || shape.cubemap) && shape.extent.y != 0 && from.z != to.z) {
        return error(rule::overlap,
                     fmt::format("The copy goes from layer {} to layer {} of one array. CUDA reports success, and does "
                                 "not move texels from one of an array's layers to another.",
                                 from.z, to.z),
                     go_around, copy.to.origins());
    }
    if (!meet(from.x, to.x, copy.extent.x) || !meet(from.y, to.y, copy.extent.y) ||
        !meet(from.z, to.z, copy.extent.z)) {
        return std::nullopt;
    }
    return error(rule::overlap,
                 fmt::format("The source and the destination are boxes of {} in one array, and overlap.",
                             text(copy.given.extent)),
                 go_around, copy.to.origins());
}

} // namespace

verdict check_transfer(const state& known, const copy_view& copy, bool refused) {
    if (copy.is_empty()) {
        return check_empty(copy);
    }
    const auto on_sides = [&](auto check) {
        return [&copy, check]() -> verdict {
            for (const place* side : copy.sides()) {
                if (verdict found = check(*side)) {
                    return found;
                }
            }
            return std::nullopt;
        };
    };
    const bool sized = copy.extent.x != 0;
    const auto is_sized_array = [&](const place& side) { return sized && side.in_array && side.in_array->size.x != 0; };
    return first_of(
        [&] { return check_descriptor(copy); },
        on_sides([&](const place& side) { return check_handle(known, copy, side, refused); }),
        on_sides([&](const place& side) { return refused ? check_direction(copy, side) : verdict{}; }),
        [&] { return refused && copy.given.in_texels ? check_texel_sizes_agree(copy) : verdict{}; },
        on_sides([&](const place& side) { return is_sized_array(side) ? check_array_side(copy, side) : verdict{}; }),
        on_sides([&](const place& side) {
            return sized && !side.is_array() ? check_memory_side(copy, side, refused) : verdict{};
        }),
        [&] { return check_overlap(copy); }, on_sides([&](const place& side) {
            // CUDA copies part of a texel, such as one channel, where it is asked to.
            return is_sized_array(side) ? error_only_if(refused, check_whole_texels(copy, side)) : verdict{};
        }),
        on_sides([&](const place& side) {
            return sized && !side.is_array() ? guess_at_memory_side(copy, side) : verdict{};
        }));
}

verdict check_writable(const place& to) {
    const registration* owner = to.held() != nullptr ? to.held()->owner.get() : nullptr;
    if (owner == nullptr || (!owner->settings.read_only && !owner->maps_read_only)) {
        return std::nullopt;
    }
    return error(rule::read_only,
                 "The destination is shared with OpenGL as read-only, so OpenGL need never see what is written.",
                 "Use cudaGraphicsRegisterFlagsNone or cudaGraphicsRegisterFlagsWriteDiscard, and map flags to match.",
                 {done_by("It was made read-only", owner->maps_read_only.value_or(owner->made))});
}

} // namespace texspan::check
