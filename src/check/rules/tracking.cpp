#include "check/rules/tracking.hpp"

namespace texspan::check {
namespace {

allocation& add_allocation(state& known, const api_call& call, const memory_allocated& made) {
    auto added = std::make_shared<allocation>();
    added->made = call;
    added->begin = made.pointer;
    added->space = made.space;
    added->size = made.extent;
    added->pitch = made.pitch;
    added->epoch = known.epoch_of(*added);
    if (const auto earlier = known.allocation_at(made.pointer)) {
        known.allocations.erase(earlier->begin);
    }
    known.allocations.erase(known.allocations.lower_bound(made.pointer),
                            known.allocations.lower_bound(made.pointer + added->bytes()));
    return *(known.allocations[made.pointer] = added);
}

array& add_array(state& known, const api_call& call, u64 handle, const array_shape& shape) {
    auto added = std::make_shared<array>();
    added->made = call;
    added->shape = shape;
    added->size = {shape.extent.x * shape.format.size(), std::max<u64>(shape.extent.y, 1),
                   std::max<u64>(shape.extent.z, 1)};
    added->epoch = known.epoch_of(*added);
    return *(known.arrays[handle] = added);
}

std::optional<box> part_of(const allocation& memory, const texture_source& source) {
    const u64 offset = source.handle - memory.begin;
    if (source.type == texture_source::kind::linear && memory.pitch == 0) {
        return box{{offset, 0, 0}, {std::min(sum(offset, source.width), memory.size.x), 1, 1}};
    }
    if (source.type == texture_source::kind::pitched && offset == 0 && source.pitch == memory.pitch) {
        return box{
            {},
            {std::min(source.width * source.format.size(), memory.size.x), std::min(source.height, memory.size.y), 1}};
    }
    return std::nullopt;
}

std::shared_ptr<accessor> make_accessor(const state& known, const api_call& call, const texture_source& source,
                                        bool is_reference) {
    auto made = std::make_shared<accessor>();
    made->made = call;
    made->is_reference = is_reference;
    made->source = source;
    if (source.type == texture_source::kind::array) {
        made->over_array = find(known.arrays, source.handle);
    } else if (const auto memory = known.allocation_at(source.handle); memory && !memory->freed) {
        made->over_memory = memory;
        made->part = part_of(*memory, source);
    }
    return made;
}

} // namespace

void track(state& known, const api_call& call, const memory_allocated& made) {
    if (box{{}, made.extent}.volume() == 0) {
        return;
    }
    allocation& added = add_allocation(known, call, made);
    // The host's own writes to pinned and managed memory cannot be seen.
    if (made.space == memory_space::device) {
        added.content = coverage{added.size};
    }
}

void track(state& known, const api_call& call, const array_created& made) {
    array& added = add_array(known, call, made.handle, made.shape);
    added.owned = true;
    added.levels = made.levels;
    added.content = coverage{added.size};
}

void track(state& known, const api_call& call, const array_part_got& part) {
    const auto whole = find(known.arrays, part.whole);
    array& added = add_array(known, call, part.handle, part.shape);
    if (whole) {
        whole->content.forget();
        whole->suspicion.reset();
        added.whole = whole;
        added.owner = whole->owner;
        added.imported = whole->imported;
    }
}

void track(state& known, const api_call& call, const texture_created& texture) {
    known.accessors[{texture.handle, call.context}] = make_accessor(known, call, texture.source, texture.is_reference);
}

void track(state& known, const api_call& call, const surface_created& surface) {
    const auto made = make_accessor(known, call, surface.source, surface.is_reference);
    made->is_surface = true;
    known.accessors[{surface.handle, call.context}] = made;
    known.new_surfaces.push_back(made);
}

void track(state& known, const api_call& call, const registered& settings) {
    registration& added = *(known.registrations[settings.resource] = std::make_shared<registration>());
    added.made = call;
    added.settings = settings;
}

void track(state& known, const api_call& call, const map_flags_set& flags) {
    if (const auto resource = find(known.registrations, flags.resource)) {
        resource->maps_read_only = flags.read_only ? std::optional{call} : std::nullopt;
    }
}

void track(state& known, const api_call& call, const mapped_part_got& part) {
    const auto owner = find(known.registrations, part.resource);
    if (part.size != 0) {
        // With no owner, nothing would tell when the address stops being this buffer's.
        if (owner) {
            if (const auto earlier = owner->memory.lock()) {
                earlier->freed = call;
            }
            add_allocation(known, call, {part.handle, memory_space::device, {part.size, 1, 1}}).owner = owner;
            owner->memory = known.allocations[part.handle];
        }
        return;
    }
    array& added = add_array(known, call, part.handle, part.shape);
    added.owner = owner;
    added.sibling_layers = part.layers;
    if (owner && (part.layer != 0 || part.layers == 0)) {
        owner->other_layers_got = true;
    }
}

void track(state& known, const api_call& call, const memory_imported& memory) {
    imported_memory& added = *(known.imports[memory.handle] = std::make_shared<imported_memory>());
    added.made = call;
    added.size = memory.size;
}

void track(state& known, const api_call& call, const import_mapped& part) {
    const auto imported = find(known.imports, part.imported);
    if (part.levels != 0) {
        array& added = add_array(known, call, part.handle, part.shape);
        added.owned = true;
        added.levels = part.levels;
        added.imported = imported;
    } else if (part.size != 0) {
        add_allocation(known, call, {part.handle, memory_space::device, {part.size, 1, 1}}).imported = imported;
    }
}

} // namespace texspan::check
