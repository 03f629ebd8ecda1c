// Texture and surface objects, and the references that came before them.

#include "check/inject/call.hpp"
#include "check/inject/driver.hpp"

#include <bit>
#include <map>
#include <mutex>
#include <utility>

namespace texspan::check {
namespace {

using source_kind = texture_source::kind;

texture_source array_source(const void* array) {
    return {source_kind::array, number(array), {}};
}

// A descriptor that was not zeroed holds values outside its enumerations, hence the bit casts.
texture_source source_of(const cudaResourceDesc& given) {
    const auto& linear = given.res.linear;
    const auto& rows = given.res.pitch2D;
    switch (std::bit_cast<unsigned>(given.resType)) {
    case cudaResourceTypeArray: return array_source(given.res.array.array);
    case cudaResourceTypeMipmappedArray: return array_source(given.res.mipmap.mipmap);
    case cudaResourceTypeLinear:
        return {source_kind::linear, number(linear.devPtr), format_of(linear.desc), linear.sizeInBytes, 1};
    case cudaResourceTypePitch2D:
        return {source_kind::pitched, number(rows.devPtr), format_of(rows.desc),
                rows.width,           rows.height,         rows.pitchInBytes};
    default: return {};
    }
}

texture_source source_of(const CUDA_RESOURCE_DESC& given) {
    const auto& linear = given.res.linear;
    const auto& rows = given.res.pitch2D;
    switch (std::bit_cast<unsigned>(given.resType)) {
    case CU_RESOURCE_TYPE_ARRAY: return array_source(given.res.array.hArray);
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY: return array_source(given.res.mipmap.hMipmappedArray);
    case CU_RESOURCE_TYPE_LINEAR:
        return {source_kind::linear, linear.devPtr, format_of(linear.format, linear.numChannels), linear.sizeInBytes,
                1};
    case CU_RESOURCE_TYPE_PITCH2D:
        return {source_kind::pitched, rows.devPtr, format_of(rows.format, rows.numChannels),
                rows.width,           rows.height, rows.pitchInBytes};
    default: return {};
    }
}

void read_flags(texture_created& texture, unsigned flags) {
    texture.read_mode = (flags & CU_TRSF_READ_AS_INTEGER) != 0 ? 0 : texture_created::default_read_mode;
    texture.normalized_coordinates = (flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
}

void read_modes(texture_created& texture, const CUDA_TEXTURE_DESC& given) {
    read_flags(texture, given.flags);
}

void read_modes(texture_created& texture, const cudaTextureDesc& given) {
    texture.read_mode = std::bit_cast<int>(given.readMode);
    texture.normalized_coordinates = given.normalizedCoords != 0;
}

void send_texture(current_call& call, const texture_created& texture) {
    if (call.failed()) {
        call.send_without_site(current_limits());
    }
    call.send(texture);
}

template <class Arguments>
void create_texture(current_call& call) {
    const auto& [made, source, settings, view] = call.arguments<Arguments>();
    if (source == nullptr || settings == nullptr) {
        return;
    }
    texture_created texture;
    texture.source = source_of(*source);
    if (texture.source.type == source_kind::linear || texture.source.type == source_kind::pitched) {
        texture.source.found = space_of(texture.source.handle);
    }
    texture.address = std::bit_cast<decltype(texture.address)>(settings->addressMode);
    texture.filter = std::bit_cast<int>(settings->filterMode);
    texture.has_view = view != nullptr;
    texture.reaches_coarser_levels = settings->maxMipmapLevelClamp > 0;
    read_modes(texture, *settings);
    if (!call.failed()) {
        watch_handle(texture.handle = *made);
    }
    send_texture(call, texture);
}

template <class Arguments>
void create_surface(current_call& call) {
    const auto& [made, source] = call.arguments<Arguments>();
    if (source == nullptr) {
        return;
    }
    if (!call.failed()) {
        watch_handle(*made);
    }
    call.send(surface_created{call.failed() ? 0 : *made, false, source_of(*source)});
}

/// A reference is set piece by piece, so it is judged only at the next launch.
struct reference_table {
    std::mutex mutex;
    std::map<u64, texture_created> all;
    std::vector<u64> changed;
};

reference_table& references = *new reference_table;

template <class Change>
void change_reference(current_call& call, CUtexref reference, Change change) {
    std::unique_lock lock{references.mutex};
    const auto [entry, is_new] = references.all.try_emplace(number(reference));
    texture_created texture = entry->second;
    if (is_new) {
        texture.handle = number(reference);
        texture.is_reference = true;
        texture.address.fill(address_mode::clamp);
        texture.read_mode = texture_created::default_read_mode;
        texture.reaches_coarser_levels = true;
        entry->second = texture;
    }
    change(texture);
    if (call.failed()) {
        lock.unlock();
        send_texture(call, texture);
        return;
    }
    entry->second = texture;
    if (std::ranges::find(references.changed, texture.handle) == references.changed.end()) {
        references.changed.push_back(texture.handle);
    }
}

void bind_array(current_call& call) {
    const auto& given = call.arguments<cuTexRefSetArray_params>();
    change_reference(call, given.hTexRef, [&](texture_created& to) { to.source = array_source(given.hArray); });
}

void bind_linear(current_call& call) {
    const auto& given = call.arguments<cuTexRefSetAddress_v2_params>();
    change_reference(call, given.hTexRef, [&](texture_created& to) {
        to.source = {source_kind::linear, given.dptr, to.source.format, given.bytes, 1};
    });
}

void bind_pitched(current_call& call) {
    const auto& given = call.arguments<cuTexRefSetAddress2D_v3_params>();
    if (const CUDA_ARRAY_DESCRIPTOR* rows = given.desc) {
        change_reference(call, given.hTexRef, [&](texture_created& to) {
            to.source = {source_kind::pitched, given.dptr,   format_of(rows->Format, rows->NumChannels),
                         rows->Width,          rows->Height, given.Pitch};
        });
    }
}

void set_format(current_call& call) {
    const auto& given = call.arguments<cuTexRefSetFormat_params>();
    change_reference(call, given.hTexRef,
                     [&](texture_created& to) { to.source.format = format_of(given.fmt, given.NumPackedComponents); });
}

void set_address_mode(current_call& call) {
    const auto& given = call.arguments<cuTexRefSetAddressMode_params>();
    change_reference(call, given.hTexRef, [&](texture_created& to) {
        to.address[std::clamp(given.dim, 0, 2)] = std::bit_cast<address_mode>(given.am);
    });
}

void set_filter(current_call& call) {
    const auto& given = call.arguments<cuTexRefSetFilterMode_params>();
    change_reference(call, given.hTexRef, [&](texture_created& to) { to.filter = std::bit_cast<int>(given.fm); });
}

void set_flags(current_call& call) {
    const auto& given = call.arguments<cuTexRefSetFlags_params>();
    change_reference(call, given.hTexRef, [&](texture_created& to) { read_flags(to, given.Flags); });
}

void bind_surface(current_call& call) {
    const auto& given = call.arguments<cuSurfRefSetArray_params>();
    call.send(surface_created{number(given.hSurfRef), true, array_source(given.hArray)});
}

} // namespace

std::vector<u64> send_changed_references(current_call& launch) {
    std::vector<texture_created> textures;
    {
        const std::lock_guard lock{references.mutex};
        for (const u64 handle : std::exchange(references.changed, {})) {
            textures.push_back(references.all[handle]);
        }
    }
    std::vector<u64> handles;
    for (const texture_created& texture : textures) {
        if (texture.source.handle != 0) {
            launch.send(texture);
            handles.push_back(texture.handle);
        }
    }
    return handles;
}

std::vector<decoder> texture_decoders() {
    constexpr auto when = decoder::moment::after;
    return {
        {{"cudaCreateTextureObject"}, when, create_texture<cudaCreateTextureObject_v5000_params>},
        {{"cuTexObjectCreate"}, when, create_texture<cuTexObjectCreate_params>},
        {{"cudaCreateSurfaceObject"}, when, create_surface<cudaCreateSurfaceObject_v5000_params>},
        {{"cuSurfObjectCreate"}, when, create_surface<cuSurfObjectCreate_params>},
        {{"cuTexRefSetArray", "cuTexRefSetMipmappedArray"}, when, bind_array},
        {{"cuTexRefSetAddress_v2"}, when, bind_linear},
        {{"cuTexRefSetAddress2D_v3", "cuTexRefSetAddress2D_v2"}, when, bind_pitched},
        {{"cuTexRefSetFormat"}, when, set_format},
        {{"cuTexRefSetAddressMode"}, when, set_address_mode},
        {{"cuTexRefSetFilterMode"}, when, set_filter},
        {{"cuTexRefSetFlags"}, when, set_flags},
        {{"cuSurfRefSetArray"}, when, bind_surface},
    };
}

} // namespace texspan::check
