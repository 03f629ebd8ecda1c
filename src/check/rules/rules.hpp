#pragma once

// The rules. Each is a function of the state and one event, and gives at most the first thing wrong, since one mistake
// often breaks several rules. Some conditions are only known to matter once CUDA has `refused` the call.

#include "check/rules/copy_view.hpp"

namespace texspan::check {

using verdict = std::optional<finding>;

/// The first of the checks that finds something.
template <class... Checks>
verdict first_of(Checks... checks) {
    verdict found;
    static_cast<void>(((found = checks()) || ...));
    return found;
}

/// For what only a refusal or an overrun proves wrong.
inline verdict error_only_if(bool certain, verdict found) {
    if (found) {
        found->level = certain ? severity::error : severity::warning;
    }
    return found;
}

// copy_rules.cpp
verdict check_transfer(const state& known, const copy_view& copy, bool refused);
verdict check_writable(const place& to);

// array_side_rules.cpp and memory_side_rules.cpp
verdict check_array_side(const copy_view& copy, const place& side);
verdict check_whole_texels(const copy_view& copy, const place& side);
verdict check_memory_side(const copy_view& copy, const place& side, bool refused);
verdict guess_at_memory_side(const copy_view& copy, const place& side);

// content_rules.cpp
/// These two may point at the write that fell short, and then name the `reader` in a note.
verdict check_source_written(const state& known, const copy_view& copy, const api_call& reader);
verdict check_sampled_written(const state& known, const accessor& texture, std::string_view kernel,
                              const api_call& reader);
/// Notes in the destination what has been written, and what is suspected of the write.
void record_write(const state& known, const copy_view& copy, const api_call& call, bool faulty);

// creation_rules.cpp
verdict check_format(const texel_format& format);
verdict check_refused_array(const device_limits& limits, const array_shape& shape);
verdict check_refused_registration(const registered& settings, int status);
verdict check_surface(const state& known, const surface_created& surface, bool refused);

// import_rules.cpp
verdict check_import_alive(const imported_memory* memory);
verdict check_import_mapping(const state& known, const import_mapped& part, int status);

// texture_data_rules.cpp
/// With a `bind`, the source is a reference's.
verdict check_texture_data(const state& known, const texture_source& source, bool refused,
                           const reference_bound* bind = nullptr);
verdict suspect_short_texture(const allocation& memory, const texture_source& source);

// texture_rules.cpp
verdict check_texture(const state& known, const texture_created& texture, bool refused);
verdict check_texture_settings(const state& known, const texture_created& texture, bool refused);

// reference_rules.cpp
verdict check_bind(const state& known, const reference_bound& bind, const api_call& call);
verdict check_unbound_use(const accessor* earlier, const reference_used& use);
/// Points at the bind.
verdict check_settings_at_launch(const state& known, const accessor& bound, const reference_used& use,
                                 const api_call& launch);

// refusal_rules.cpp
verdict check_refused_launch(const launch_refused& launch, int status);
verdict check_refused_symbol_copy(const symbol_copy_refused& copy, int status);
/// For a refusal that no rule explains. Nothing if the status is not about the call's arguments.
verdict explain_refusal(int status);
/// The same, where texspan::legacy has given a reason.
finding pass_on_refusal(int status, std::string_view reason);

// lifetime_rules.cpp
/// That storage has not been freed, and is mapped if it is OpenGL's.
verdict check_usable(const storage& held, std::string_view role, const note& made);
verdict check_array_handle(const state& known, u64 handle, std::string_view role, bool refused);
verdict check_pointer_is_no_array(const state& known, u64 pointer, std::string_view role, bool refused);
verdict check_launch_argument(const accessor& used, std::string_view kernel);
verdict check_release(const state& known, const released& release, const lifetime* object, bool refused);
verdict check_destroyed_in_use(const state& known, const accessor& used);
verdict check_refused_mapping(const registration* resource, int status);

} // namespace texspan::check
