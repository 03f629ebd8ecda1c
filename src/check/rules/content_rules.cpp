// Reading what nothing has written, and writes that look as if they were meant to fill more.

#include "check/rules/rules.hpp"

namespace texspan::check {
namespace {

/// The boxes of its storage that a side touches. If they are not `exact`, they hold more.
struct footprint {
    std::vector<box> boxes;
    bool exact = true;
};

box box_at(const xyz& begin, const xyz& extent) {
    return {begin, {sum(begin.x, extent.x), sum(begin.y, extent.y), sum(begin.z, extent.z)}};
}

/// The bytes from `begin` to `end` of rows that are `pitch` apart, as up to three boxes in one slice.
std::vector<box> run_over_rows(u64 begin, u64 end, u64 pitch) {
    const u64 first = begin / pitch;
    const u64 last = (end - 1) / pitch;
    if (first == last) {
        return {box_at({begin % pitch, first, 0}, {end - begin, 1, 1})};
    }
    return {{{begin % pitch, first, 0}, {pitch, first + 1, 1}},
            {{0, first + 1, 0}, {pitch, last, 1}},
            {{0, last, 0}, {(end - 1) % pitch + 1, last + 1, 1}}};
}

footprint footprint_in_memory(const copy_view& copy, const place& side, const allocation& memory) {
    const u64 offset = side.given.pointer - memory.begin;
    const u64 begin = sum(offset, copy.first_byte(side));
    const u64 end = sum(offset, copy.end_byte(side));
    if (memory.pitch == 0) {
        return {{{{begin, 0, 0}, {end, 1, 1}}}, end - begin == box{{}, copy.extent}.volume()};
    }
    const u64 row = begin / memory.pitch;
    const box part = box_at({begin % memory.pitch, row % memory.size.y, row / memory.size.y}, copy.extent);
    const bool is_box = (!copy.has_rows() || side.given.pitch == memory.pitch) &&
                        (copy.extent.z == 1 || side.given.slice_rows == memory.size.y) && part.end.x <= memory.pitch &&
                        part.end.y <= memory.size.y;
    return is_box ? footprint{{part}} : footprint{{{{}, memory.size}}, false};
}

const coverage& content_of(const state& known, const place& side) {
    return side.in_array ? known.content_of(*side.in_array) : known.content_of(*side.in_memory);
}

std::string describe(const box& hole, const storage& held, u64 texel_size) {
    if (texel_size != 0) {
        return fmt::format("texel ({}, {}, {})", hole.begin.x / texel_size, hole.begin.y, hole.begin.z);
    }
    return held.size.y * held.size.z == 1
               ? fmt::format("byte {}", hole.begin.x)
               : fmt::format("byte {} of row {} of slice {}", hole.begin.x, hole.begin.y, hole.begin.z);
}

bool only_first_slice_written(const coverage& content, const array& held) {
    const box first{{}, {held.size.x, held.size.y, 1}};
    return held.size.z > 1 && content.unwritten_in(first) == 0 &&
           content.unwritten_in({{}, held.size}) == first.volume() * (held.size.z - 1);
}

std::string fill_every_layer(const array& held) {
    return fmt::format("Copy with cudaMemcpy3D and a depth of {}: for a layered array, the depth counts layers.",
                       held.size.z);
}

verdict suspect_width(const state& known, const copy_view& copy) {
    const place& to = copy.to;
    const xyz& size = to.held()->size;
    const u64 width = copy.extent.x;
    // Of an OpenGL texture nothing is known to be unwritten, so the call's own numbers must do.
    const bool rest_is_unwritten =
        to.held()->owner || content_of(known, to).unwritten_in({{}, size}) == (size.x - width) * size.y * size.z;
    if (copy.given.in_texels || width >= size.x || copy.extent.y != size.y || copy.extent.z != size.z ||
        to.position.x != 0 || !rest_is_unwritten) {
        return std::nullopt;
    }
    if (to.in_array && to.in_array->shape.format.bits[3] != 0 && width * 4 == size.x * 3) {
        return warning(
            rule::texel_size,
            fmt::format("Rows of {} bytes would be three channels a texel, but the array has four, in rows of "
                        "{} bytes.",
                        width, size.x),
            "Pad each texel to four channels: CUDA has no arrays of three.", to.origins());
    }
    const u64 factor = size.x % width == 0 ? size.x / width : 0;
    const bool is_element_size = to.in_array ? factor == to.in_array->texel_size()
                                             : to.in_memory->pitch != 0 && to.given.pointer == to.in_memory->begin &&
                                                   (factor == 4 || factor == 8 || factor == 16);
    if (!is_element_size) {
        return std::nullopt;
    }
    return warning(rule::width_unit,
                   fmt::format("The width is {}, so only the first {} of each row's {} bytes are written, and no later "
                               "call writes the rest: this call counts the width in bytes.",
                               width, width, size.x),
                   fmt::format("For {} elements of {} bytes, use {}.", width, factor, size.x), to.origins());
}

/// For a read of `total` bytes, of which the last write may have filled a fraction for want of a sizeof.
verdict blame_units(const storage& held, u64 total, u64 unwritten, const texel_format& format) {
    const u64 written = total - unwritten;
    const u64 factor = total % written == 0 ? total / written : 0;
    const u64 channel = static_cast<u64>(format.bits[0]) / 8;
    const bool is_unit = format.size() == 0
                             ? factor == 4 || factor == 8 || factor == 16
                             : factor == format.size() || factor == channel || factor * channel == format.size();
    if (!held.last_write_is_narrow || !is_unit) {
        return std::nullopt;
    }
    return warning(rule::width_unit,
                   fmt::format("This call leaves only {} of {} bytes written, 1 in {}: its size or width counts bytes.",
                               written, total, factor),
                   fmt::format("Multiply it by {}{}.", factor,
                               format.size() != 0 ? fmt::format(", for texels of {} bytes", format.size()) : ""));
}

/// Puts a finding at the write that fell short. What was suspected of that write at the time says more.
finding at_last_write(finding found, const storage& held, const note& made, const note& reader) {
    if (held.suspicion && held.suspicion->broken != rule::unwritten) {
        found = *held.suspicion;
    }
    found.call = held.last_write.value_or(api_call{});
    found.notes = {made, reader};
    return found;
}

footprint footprint_of(const copy_view& copy, const place& side) {
    if (copy.extent.x == 0 || side.held()->size.x == 0) {
        return {{{{}, side.held()->size}}, false};
    }
    if (side.in_memory) {
        return footprint_in_memory(copy, side, *side.in_memory);
    }
    if (copy.given.dimensions > 1) {
        return {{box_at(side.position, copy.extent)}};
    }
    const u64 begin = side.position.y * side.in_array->size.x + side.position.x;
    return {run_over_rows(begin, begin + copy.extent.x, side.in_array->size.x)};
}

/// Asked once the write is recorded.
verdict suspect_partial_write(const state& known, const copy_view& copy) {
    if (copy.extent.x == 0) {
        return std::nullopt;
    }
    const array* held = copy.to.in_array.get();
    if (held != nullptr && only_first_slice_written(known.content_of(*held), *held) &&
        copy.from.room() == box{{}, held->size}.volume()) {
        return warning(
            rule::one_layer,
            fmt::format("The copy fills the first of {} layers, from memory that holds them all, and no later "
                        "call fills the others.",
                        held->size.z),
            fill_every_layer(*held), copy.to.origins());
    }
    return copy.given.dimensions > 1 ? suspect_width(known, copy) : verdict{};
}

} // namespace

verdict check_source_written(const state& known, const copy_view& copy, const api_call& reader) {
    const storage* held = copy.from.held();
    if (held == nullptr || copy.given.deferred) {
        return std::nullopt;
    }
    const coverage& content = content_of(known, copy.from);
    const footprint read = footprint_of(copy, copy.from);
    u64 total = 0;
    u64 unwritten = 0;
    std::optional<box> hole;
    for (const box& part : read.boxes) {
        total += part.volume();
        unwritten += content.unwritten_in(part);
        hole = hole ? hole : content.first_hole_in(part);
    }
    if (unwritten != 0 && unwritten == total) {
        // A benchmark has no use for what it copies.
        return warning(rule::unwritten, "Nothing has written the memory that is copied from, and no kernel could have.",
                       "Fill it first; check that the earlier copy has this memory as its destination.",
                       copy.from.origins());
    }
    if (unwritten == 0 || !read.exact) {
        return std::nullopt;
    }
    std::vector notes = copy.from.origins();
    if (verdict cause = blame_units(*held, total, unwritten,
                                    copy.from.in_array ? copy.from.in_array->shape.format : texel_format{})) {
        return at_last_write(*cause, *held, notes[0], done_by("All of it is read", reader));
    }
    notes.push_back(done_by("It was last written", held->last_write.value_or(api_call{})));
    return warning(
        rule::unwritten,
        fmt::format("Of the {} bytes that are copied, {} have never been written, from {} on.", total, unwritten,
                    describe(*hole, *held, copy.from.in_array ? copy.from.in_array->texel_size() : 0)),
        "Check the extent of the call that fills it, and that its sizes count bytes where they should.", notes);
}

verdict check_sampled_written(const state& known, const accessor& texture, std::string_view kernel,
                              const api_call& reader) {
    const array* in_array = texture.over_array.get();
    if (in_array == nullptr && !texture.part) {
        return std::nullopt;
    }
    const storage& held = *texture.data();
    const coverage& content =
        in_array != nullptr ? known.content_of(*in_array) : known.content_of(*texture.over_memory);
    const box part = texture.part.value_or(box{{}, held.size});
    const std::optional<box> hole = content.first_hole_in(part);
    if (!hole) {
        return std::nullopt;
    }
    const note made =
        in_array != nullptr ? origin("texture's data", *in_array) : origin("texture's data", *texture.over_memory);
    const std::string user =
        fmt::format("The kernel `{}` seems to {}", kernel, texture.is_reference ? "use" : "be given");
    const u64 unwritten = content.unwritten_in(part);
    if (unwritten == part.volume()) {
        return warning(rule::unwritten, user + " a texture whose data nothing has written.",
                       "Copy the data into it before the launch.", {made});
    }
    const texel_format& format = in_array != nullptr ? in_array->shape.format : texture.source.format;
    verdict found = blame_units(held, part.volume(), unwritten, format);
    if (in_array != nullptr && only_first_slice_written(content, *in_array)) {
        found = warning(rule::one_layer,
                        fmt::format("This call leaves only the first of a texture's {} layers written.", held.size.z),
                        fill_every_layer(*in_array));
    } else if (!found) {
        found = warning(rule::unwritten,
                        fmt::format("This call is the last to write a texture's data, and leaves {} of {} bytes "
                                    "unwritten, from {} on.",
                                    unwritten, part.volume(),
                                    describe(*hole, held, in_array != nullptr ? in_array->texel_size() : 0)),
                        "Check its extent, and that its sizes count bytes where they should.");
    }
    return at_last_write(*found, held, made, {user + " the texture", reader.site});
}

void record_write(const state& known, const copy_view& copy, const api_call& call, bool faulty) {
    storage& held = *copy.to.held();
    (copy.given.is_memset ? held.set : held.copied_into) = true;
    held.suspicion.reset();
    held.last_write = call;
    held.last_write_is_narrow = !copy.given.in_texels && copy.to.position == xyz{} &&
                                (copy.given.dimensions == 1 || copy.extent.x < held.size.x);
    const footprint written = footprint_of(copy, copy.to);
    if (const auto& memory = copy.to.in_memory) {
        memory->padding_written = memory->padding_written || !written.exact || written.boxes[0].end.x > held.size.x;
    }
    // One mistake gets one finding, so what a faulty copy left unwritten is not held against later calls.
    if (faulty) {
        held.content.forget();
        return;
    }
    for (const box& part : written.boxes) {
        held.content.write(part);
    }
    held.suspicion = suspect_partial_write(known, copy);
    if (held.suspicion) {
        held.suspicion->call = call;
    }
    if (const auto& layer = copy.to.in_array; layer && layer->sibling_layers > 1 && layer->owner) {
        layer->owner->first_layer_only = warning(
            rule::one_layer,
            fmt::format("The copy fills sub-resource 0, which is one of the OpenGL texture's {} layers, and "
                        "the program never gets another.",
                        layer->sibling_layers),
            "Take level 0 of cudaGraphicsResourceGetMappedMipmappedArray for all the layers.", copy.to.origins());
        layer->owner->first_layer_only->call = call;
    }
}

} // namespace texspan::check
