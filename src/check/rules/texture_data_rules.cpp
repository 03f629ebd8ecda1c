// Whether a texture fits the array or the linear memory under it.

#include "check/rules/rules.hpp"

#include <climits>

namespace texspan::check {
namespace {

using source_kind = texture_source::kind;
constexpr std::string_view role = "texture's data";

u64 row_bytes(const texture_source& source) {
    return source.type == source_kind::linear ? source.width : product(source.width, source.format.size());
}

verdict check_pointer(const texture_source& source) {
    if (source.handle == 0) {
        return error(rule::wrong_handle, "The texture's data is null.", "Check that its allocation succeeded.");
    }
    if (source.found == memory_space::pageable) {
        return error(rule::direction,
                     fmt::format("The texture's data, {:#x}, is not in memory that CUDA has allocated.", source.handle),
                     "Copy the host's data into memory from cudaMalloc, and make the texture over that.");
    }
    return std::nullopt;
}

verdict check_pitch_holds_row(const texture_source& source, const std::vector<note>& notes) {
    if (source.type == source_kind::linear || row_bytes(source) <= source.pitch) {
        return std::nullopt;
    }
    return error(rule::pitch,
                 fmt::format("The texture's pitch is {} bytes, but its rows of {} texels need {}.", source.pitch,
                             source.width, row_bytes(source)),
                 "The pitch counts bytes, and the width texels.", notes);
}

verdict check_refused_layout(const device_limits& limits, const texture_source& source, const reference_bound* bind,
                             const std::vector<note>& notes) {
    const bool is_linear = source.type == source_kind::linear;
    if (limits.base_alignment == 0 || source.format.size() == 0) {
        return std::nullopt;
    }
    if (const u64 past = source.handle % limits.base_alignment;
        past != 0 && (bind == nullptr || !bind->returns_offset)) {
        return error(
            rule::alignment,
            fmt::format("The data starts {} bytes past a multiple of {}, the alignment that textures need.", past,
                        limits.base_alignment),
            bind != nullptr
                ? "Take the offset that the bind can return, and add it to the coordinate in texels."
                : fmt::format("Start the texture {} bytes earlier, and add the offset to the coordinate.", past),
            notes);
    }
    if (const u64 past = source.pitch % limits.pitch_alignment; past != 0) {
        return error(rule::alignment,
                     fmt::format("The pitch is {} bytes, and a texture's must be a multiple of {}.", source.pitch,
                                 limits.pitch_alignment),
                     fmt::format("Use the pitch that cudaMallocPitch returns, or pad the rows to {} bytes.",
                                 source.pitch - past + limits.pitch_alignment),
                     notes);
    }
    if (is_linear && bind != nullptr) {
        return std::nullopt;
    }
    const xyz asked = is_linear ? xyz{source.width / source.format.size()} : xyz{source.width, source.height};
    const xyz most = is_linear ? xyz{limits.linear_texels} : xyz{limits.pitched.x, limits.pitched.y};
    if (asked.x == 0 || source.height == 0 || asked.x > most.x || asked.y > most.y || source.pitch > limits.pitched.z) {
        return error(rule::limit,
                     fmt::format("The texture has {} texels, but over linear memory this device allows from 1 to {}{}.",
                                 text(asked), text(most),
                                 is_linear ? "" : fmt::format(", and a pitch of up to {}", limits.pitched.z)),
                     "Split the data among several textures, or read it through a plain pointer.", notes);
    }
    return std::nullopt;
}

verdict check_bounds(const allocation& memory, const texture_source& source, bool is_bind) {
    const u64 end = sum(product(std::max<u64>(source.height, 1) - 1, source.pitch), row_bytes(source));
    const u64 room = memory.begin + memory.bytes() - source.handle;
    // cudaBindTexture stops at the end of the allocation, which is how its default size works.
    const bool is_cut = is_bind && source.type == source_kind::linear;
    if (end <= room || (is_cut && end == UINT_MAX)) {
        return std::nullopt;
    }
    return error_only_if(!is_cut,
                         error(rule::device_overrun,
                               fmt::format("The texture covers {} bytes, but its memory ends after {}.", end, room),
                               fmt::format("Allocate {} more bytes, or make the texture smaller.", end - room),
                               {origin(role, memory)}));
}

/// Pitched memory may be used again in any layout that fits, so these are guesses.
verdict guess_from_allocation(const allocation& memory, const texture_source& source) {
    const u64 row = row_bytes(source);
    if (source.type != source_kind::pitched || memory.pitch == 0) {
        return std::nullopt;
    }
    if (source.height > 1 && memory.is_mistaken_pitch(source.pitch, row)) {
        return warning(rule::pitch,
                       fmt::format("The texture's pitch is {} bytes, but its data was allocated with a pitch of {}.",
                                   source.pitch, memory.pitch),
                       fmt::format("Use the pitch that the allocation returned, {}.", memory.pitch),
                       {origin(role, memory)});
    }
    if (source.pitch == memory.pitch && row > memory.size.x && row != memory.pitch) {
        return warning(
            rule::row_width,
            fmt::format("The texture's rows are {} texels, {} bytes, but its data's were allocated {} bytes wide.",
                        source.width, row, memory.size.x),
            "The texture's width counts texels, and the allocation's bytes.", {origin(role, memory)});
    }
    return std::nullopt;
}

finding size_in_texels(const texture_source& source, const std::string& because, u64 right, std::vector<note> notes) {
    return warning(
        rule::width_unit,
        fmt::format("The texture's size is {}, {}, so fetches from texel {} on give 0: the size counts bytes.",
                    source.width, because, source.width / source.format.size()),
        fmt::format("Use {}.", right), std::move(notes));
}

verdict guess_from_size(const texture_source& source, const std::vector<note>& notes) {
    const u64 texel = source.format.size();
    if (source.type != source_kind::linear || texel == 0 || source.width % texel == 0) {
        return std::nullopt;
    }
    return size_in_texels(source, fmt::format("which splits a texel of {} bytes", texel), product(source.width, texel),
                          notes);
}

} // namespace

verdict check_texture_data(const state& known, const texture_source& source, bool refused,
                           const reference_bound* bind) {
    if (source.type == source_kind::array) {
        return check_array_handle(known, source.handle, role, refused);
    }
    auto memory = known.allocation_at(source.handle);
    // The address may have been given out again in a way that is not followed.
    if (memory && memory->freed && !refused) {
        memory = nullptr;
    }
    const std::vector<note> notes = memory ? std::vector{origin(role, *memory)} : std::vector<note>{};
    return first_of(
        [&] { return check_format(source.format); },
        [&] { return check_pointer_is_no_array(known, source.handle, role, refused); },
        [&] { return memory ? check_usable(*memory, role, notes[0]) : error_only_if(refused, check_pointer(source)); },
        [&] { return check_pitch_holds_row(source, notes); },
        [&] { return refused ? check_refused_layout(known.limits, source, bind, notes) : verdict{}; },
        [&] {
            const verdict overrun = memory ? check_bounds(*memory, source, bind != nullptr) : verdict{};
            return refused && overrun && overrun->level == severity::warning ? verdict{} : overrun;
        },
        [&] { return memory && !refused ? guess_from_allocation(*memory, source) : verdict{}; },
        [&] { return refused || source.width == UINT_MAX ? verdict{} : guess_from_size(source, notes); });
}

verdict suspect_short_texture(const allocation& memory, const texture_source& source) {
    const u64 texel = source.format.size();
    const auto counts = [&](u64 unit) { return unit > 1 && product(source.width, unit) == memory.size.x; };
    if (source.type != source_kind::linear || source.handle != memory.begin || memory.pitch != 0 || texel == 0 ||
        !(counts(texel) || counts(static_cast<u64>(source.format.bits[0]) / 8))) {
        return std::nullopt;
    }
    return size_in_texels(source, "the number of elements in its memory", memory.size.x, {origin(role, memory)});
}

} // namespace texspan::check
