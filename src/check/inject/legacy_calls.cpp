// What texspan::legacy tells of its own calls, which CUPTI does not see.

#include "check/inject/call.hpp"
#include "check/inject/channel.hpp"
#include "check/inject/driver.hpp"
#include "check/signature.hpp"
#include "legacy/checker_hook.hpp"

#include <texspan/legacy/references.h>

#include <bit>

namespace texspan::check {
namespace {

using legacy::notice;

std::string_view text_of(const char* text) {
    return text != nullptr ? text : "";
}

/// Null for a surface, and for what is no reference.
const textureReference* settings_of(const notice& told) {
    return told.name != nullptr && !told.is_surface ? static_cast<const textureReference*>(told.reference) : nullptr;
}

texture_created texture_of(const notice& told) {
    texture_created texture;
    texture.handle = number(told.reference);
    texture.is_reference = true;
    if (const textureReference* settings = settings_of(told)) {
        texture.address = std::bit_cast<decltype(texture.address)>(settings->addressMode);
        texture.filter = std::bit_cast<int>(settings->filterMode);
        texture.read_mode = told.reads_normalized ? 1 : 0;
        texture.normalized_coordinates = settings->normalized != 0;
        texture.reaches_coarser_levels = settings->maxMipmapLevelClamp > 0;
    }
    return texture;
}

texture_source source_of(const notice& told) {
    using kind = texture_source::kind;
    const u64 data = number(told.data);
    const texel_format format =
        told.format != nullptr ? format_of(*told.format) : texel_format{texel_format::kind::invalid};
    switch (told.what) {
    case notice::kind::bind_linear: return {kind::linear, data, format, told.width, 1, 0, space_of(data)};
    case notice::kind::bind_pitched:
        return {kind::pitched, data, format, told.width, told.height, told.pitch, space_of(data)};
    default: return {kind::array, data, format};
    }
}

void send_bind(current_call& call, const notice& told) {
    const textureReference* settings = settings_of(told);
    reference_bound bound{texture_of(told),    told.is_surface,
                          text_of(told.name),  settings != nullptr ? format_of(settings->channelDesc) : texel_format{},
                          told.returns_offset, text_of(told.reason)};
    bound.texture.source = source_of(told);
    if (call.failed()) {
        call.send_without_site(current_limits());
    }
    call.send(bound);
}

void decode(const notice& told) {
    current_call call{told.call, told.status};
    switch (told.what) {
    case notice::kind::unbind: call.send(released{object_kind::binding, number(told.reference)}); break;
    case notice::kind::use:
        call.send(reference_used{texture_of(told), text_of(told.name),
                                 std::string_view{parse_signature(told.kernel != nullptr ? told.kernel : "").name},
                                 told.is_certain, told.is_bound, text_of(told.reason)});
        break;
    case notice::kind::refusal: call.send(call_refused{text_of(told.reason)}); break;
    default: send_bind(call, told);
    }
}

} // namespace

/// legacy::checker_entry_point. It may be called before the driver has started this library.
extern "C" [[gnu::visibility("default")]] void texspan_check_legacy_1(const notice* told) {
    if (told->what == notice::kind::own_calls_begin) {
        ++own_call_depth;
    } else if (told->what == notice::kind::own_calls_end) {
        --own_call_depth;
    } else if (open_channel()) {
        const own_calls ours;
        decode(*told);
    }
}

} // namespace texspan::check
