#pragma once

// Events as JSON, for the recorded logs. A field that has its default value is left out.

#include "check/observer.hpp"

#include <nlohmann/json.hpp>

namespace texspan::check {

using nlohmann::json;

template <std::size_t Capacity>
void to_json(json& out, const short_text<Capacity>& text) {
    out = text.view();
}

template <std::size_t Capacity>
void from_json(const json& in, short_text<Capacity>& text) {
    text = {in.get<std::string>()};
}

inline void to_json(json& out, const xyz& value) {
    out = {value.x, value.y, value.z};
}

inline void from_json(const json& in, xyz& value) {
    value = {in.at(0), in.at(1), in.at(2)};
}

/// Only the entries in use.
inline void to_json(json& out, const decltype(launched::handles)& handles) {
    for (const auto& [value, typed] : handles) {
        if (value != 0) {
            out.push_back({value, typed});
        }
    }
}

inline void from_json(const json& in, decltype(launched::handles)& handles) {
    std::ranges::transform(in, handles.begin(), [](const json& each) { return handle_argument{each[0], each[1]}; });
}

#define WRITE_FIELD(name)                                                                                              \
    if (value.name != plain.name) {                                                                                    \
        out[#name] = value.name;                                                                                       \
    }
#define READ_FIELD(name)                                                                                               \
    if (in.contains(#name)) {                                                                                          \
        in[#name].get_to(value.name);                                                                                  \
    }
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type.
#define FIELDS(type, ...)                                                                                              \
    inline void to_json(json& out, const type& value) {                                                                \
        const type plain{};                                                                                            \
        out = json::object();                                                                                          \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(WRITE_FIELD, __VA_ARGS__))                                            \
    }                                                                                                                  \
    inline void from_json(const json& in, type& value) {                                                               \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(READ_FIELD, __VA_ARGS__))                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

FIELDS(location, file, line, function)
FIELDS(api_call, name, site, context, status)
FIELDS(host_block, type, begin, size, site, name)
FIELDS(texel_format, type, bits, is_signed)
FIELDS(array_shape, extent, format, layered, cubemap, surface)
FIELDS(copy_side, pointer, array, position, pitch, slice_rows, stated_width, declared, found, block, holds_pointer)
FIELDS(texture_source, type, handle, format, width, height, pitch, found)
FIELDS(memory_allocated, pointer, space, extent, pitch)
FIELDS(array_created, handle, shape, levels)
FIELDS(array_part_got, handle, whole, shape)
FIELDS(released, object, handle)
FIELDS(transfer, dimensions, from, to, extent, is_memset, in_texels, has_garbage, deferred)
FIELDS(texture_created, handle, is_reference, source, address, filter, read_mode, normalized_coordinates, has_view,
       reaches_coarser_levels, source_names_wrap)
FIELDS(surface_created, handle, is_reference, source)
FIELDS(launched, kernel, handles)
FIELDS(device_limits, array1d, array2d, array3d, layered1d, layered2d, cubemap, layered_cubemap, linear_texels, pitched,
       base_alignment, pitch_alignment)
FIELDS(registered, resource, is_buffer, read_only, surface, vendor, renderer, lacks_storage, internal_format)
FIELDS(map_flags_set, resource, read_only)
FIELDS(mapping_changed, resource, mapped)
FIELDS(mapped_part_got, resource, handle, size, shape, layer, layers)
FIELDS(memory_imported, handle, size)
FIELDS(import_used, handle)
FIELDS(import_mapped, imported, handle, offset, size, shape, levels)
FIELDS(symbol_copy_refused, symbol, offset, size)
FIELDS(reference_used, texture, name, kernel, is_certain, is_bound, reason)
FIELDS(reference_bound, texture, is_surface, name, declared, returns_offset, reason)
FIELDS(call_refused, reason)
FIELDS(launch_shape, grid, block, threads, shared_bytes)
FIELDS(launch_refused, kernel, asked, most, plain_shared_bytes)

/// In the order of event::what.
inline constexpr std::array<const char*, std::variant_size_v<decltype(event::what)>> event_names{
    "memory_allocated",  "array_created",   "array_part_got",  "released",       "transfer",
    "texture_created",   "surface_created", "launched",        "unseen_writes",  "synchronized",
    "context_destroyed", "exiting",         "device_limits",   "registered",     "map_flags_set",
    "mapping_changed",   "mapped_part_got", "memory_imported", "import_mapped",  "symbol_copy_refused",
    "reference_bound",   "reference_used",  "call_refused",    "launch_refused", "import_used"};

inline void to_json(json& out, const event& value) {
    out = value.call;
    std::visit(
        [&]<class Body>(const Body& body) {
            json& field = out[event_names[value.what.index()]];
            if constexpr (!std::is_empty_v<Body>) {
                field = body;
            }
        },
        value.what);
}

template <std::size_t Index = 0>
void from_json(const json& in, event& value) {
    if (in.contains(event_names[Index])) {
        in.get_to(value.call);
        [[maybe_unused]] auto& body = value.what.emplace<Index>();
        if constexpr (!std::is_empty_v<std::remove_reference_t<decltype(body)>>) {
            in[event_names[Index]].get_to(body);
        }
    } else if constexpr (Index + 1 < event_names.size()) {
        from_json<Index + 1>(in, value);
    } else {
        throw std::runtime_error{"not an event: " + in.dump()};
    }
}

} // namespace texspan::check
