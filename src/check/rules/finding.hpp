#pragma once

#include "check/event.hpp"

#include <string>
#include <vector>

namespace texspan::check {

enum class rule {
    pitch,
    slice_height,
    row_width,
    width_unit,
    texel_size,
    empty_copy,
    one_layer,
    direction,
    host_overrun,
    device_overrun,
    array_overrun,
    overlap,
    unwritten,
    format,
    limit,
    alignment,
    descriptor,
    ignored_setting,
    surface_flag,
    wrong_handle,
    use_after_free,
    destroyed_in_use,
    leak,
    not_bound,
    read_only,
    not_mapped,
    still_mapped,
    gl_storage,
    gl_context,
    failed_call
};

/// In the order of `rule`. Users' scripts name these, so none may change.
inline constexpr std::array<std::string_view, static_cast<std::size_t>(rule::failed_call) + 1> rule_names{
    "pitch",        "slice_height", "row_width",      "width_unit",       "texel_size",    "empty_copy",
    "one_layer",    "direction",    "host_overrun",   "device_overrun",   "array_overrun", "overlap",
    "unwritten",    "format",       "limit",          "alignment",        "descriptor",    "ignored_setting",
    "surface_flag", "wrong_handle", "use_after_free", "destroyed_in_use", "leak",          "not_bound",
    "read_only",    "not_mapped",   "still_mapped",   "gl_storage",       "gl_context",    "failed_call"};

/// An error is certain: CUDA refused the call, or the call leaves its memory, breaks a condition of CUDA's manual or
/// does not do what it says. What a correct program might do is at most a warning.
enum class severity { warning, error };

/// A sentence, which the report ends with `link` and the site's file and line if those are known.
struct note {
    std::string text;
    site_id site = 0;
    const char* link = " at ";
};

struct finding {
    rule broken = rule::failed_call;
    severity level = severity::error;
    std::string problem;
    std::string fix;
    std::vector<note> notes;
    /// Left empty for the call at hand.
    api_call call;
};

/// "1 byte", "2 bytes"
inline std::string counted(u64 count, const std::string& noun) {
    return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

inline finding error(rule broken, std::string problem, std::string fix, std::vector<note> notes = {}) {
    return {broken, severity::error, std::move(problem), std::move(fix), std::move(notes), {}};
}

inline finding warning(rule broken, std::string problem, std::string fix, std::vector<note> notes = {}) {
    return {broken, severity::warning, std::move(problem), std::move(fix), std::move(notes), {}};
}

} // namespace texspan::check
