#pragma once

// How events that make something change the state.

#include "check/rules/state.hpp"

namespace texspan::check {

void track(state& known, const api_call& call, const memory_allocated& made);
void track(state& known, const api_call& call, const array_created& made);
void track(state& known, const api_call& call, const array_part_got& part);
void track(state& known, const api_call& call, const texture_created& texture);
void track(state& known, const api_call& call, const surface_created& surface);
void track(state& known, const api_call& call, const registered& settings);
void track(state& known, const api_call& call, const map_flags_set& flags);
void track(state& known, const api_call& call, const mapped_part_got& part);
void track(state& known, const api_call& call, const memory_imported& memory);
void track(state& known, const api_call& call, const import_mapped& part);

} // namespace texspan::check
