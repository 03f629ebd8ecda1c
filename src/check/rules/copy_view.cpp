#include "check/rules/copy_view.hpp"

namespace texspan::check {
namespace {

place locate(const state& known, const copy_side& side, std::string_view role) {
    place found{side, role, find(known.arrays, side.array), nullptr, side.position};

    if (const auto memory = known.allocation_at(side.pointer); memory && !memory->freed && side.array == 0) {
        found.in_memory = memory;
        found.history_is_known = memory->epoch == known.epoch_of(*memory);
    }
    return found;
}

bool has_bounds(const host_block& block) {
    return block.type != host_block::kind::unknown && block.type != host_block::kind::unmapped;
}

u64 offset_of(const copy_side& side, u64 x, u64 y, u64 z) {
    return sum(product(sum(product(z, side.slice_rows), y), side.pitch), x);
}

} // namespace

std::optional<u64> place::room() const {
    if (in_memory) {
        return in_memory->begin + in_memory->bytes() - given.pointer;
    }
    if (has_bounds(given.block)) {
        return given.block.begin + given.block.size - given.pointer;
    }
    return std::nullopt;
}

std::vector<note> place::origins() const {
    if (in_array) {
        return {origin(role, *in_array)};
    }
    if (in_memory) {
        return {origin(role, *in_memory)};
    }
    return has_bounds(given.block) ? std::vector{origin(role, given.block)} : std::vector<note>{};
}

copy_view::copy_view(const state& known, const transfer& copy)
    : given{copy}, from{locate(known, copy.from, "source")}, to{locate(known, copy.to, "destination")},
      extent{copy.extent} {
    if (const auto& sized = from.is_array() ? from.in_array : to.in_array) {
        texel_size = sized->texel_size();
    }
    if (copy.in_texels) {
        for (u64* x : {&extent.x, &from.position.x, &to.position.x}) {
            *x = product(*x, texel_size);
        }
    }
}

std::vector<const place*> copy_view::sides() const {
    return given.is_memset ? std::vector{&to} : std::vector{&from, &to};
}

u64 copy_view::first_byte(const place& side) const {
    return offset_of(side.given, side.position.x, side.position.y, side.position.z);
}

u64 copy_view::end_byte(const place& side) const {
    return sum(first_byte(side), offset_of(side.given, extent.x, extent.y - 1, extent.z - 1));
}

} // namespace texspan::check
