// What holds of texspan::legacy's references, beyond what holds of any texture or surface.

#include "check/rules/rules.hpp"

namespace texspan::check {
namespace {

std::string text(const texel_format& format) {
    const char* type = format.type == texel_format::kind::floating ? "float" : format.is_signed ? "signed" : "unsigned";
    return fmt::format("{} of {}-bit {}", counted(4 - std::ranges::count(format.bits, 0), "channel"), format.bits[0],
                       type);
}

bool can_read(const texel_format& declared, texel_format stored) {
    if (declared.type == texel_format::kind::floating && declared.bits[0] == 32) {
        std::ranges::replace(stored.bits, 16, 32);
    }
    return declared == stored;
}

verdict check_formats_agree(const state& known, const reference_bound& bind) {
    const texture_source& source = bind.texture.source;
    const auto held = source.type == texture_source::kind::array ? find(known.arrays, source.handle) : nullptr;
    const texel_format& stored = held ? held->shape.format : source.format;
    const std::vector<note> notes = held ? std::vector{origin("texture's data", *held)} : std::vector<note>{};
    if (stored.size() == 0 || bind.declared.size() == 0) {
        return std::nullopt;
    }
    if (!can_read(bind.declared, stored)) {
        return error(rule::format,
                     fmt::format("The reference `{}` is declared with {}, but the data has {}.", bind.name.view(),
                                 text(bind.declared), text(stored)),
                     "Declare it with the data's own type; cudaReadModeNormalizedFloat then reads integers as floats.",
                     notes);
    }
    if (source.format != stored) {
        return error(rule::format,
                     fmt::format("The bind's format is {}, but the array has {}.", text(source.format), text(stored)),
                     "Leave the format out, so that the array's is taken.", notes);
    }
    return std::nullopt;
}

} // namespace

verdict check_bind(const state& known, const reference_bound& bind, const api_call& call) {
    const bool refused = call.status != 0;
    if (refused && !explain_refusal(call.status)) {
        return std::nullopt;
    }
    if (bind.name.view().empty()) {
        return error(rule::wrong_handle, "What is bound is no reference of this executable or library.",
                     "Pass the variable that the kernel uses and not a copy, from the binary that declares it.");
    }
    const texture_source& source = bind.texture.source;
    const verdict found = bind.is_surface
                              ? check_surface(known, {bind.texture.handle, true, source}, refused)
                              : first_of([&] { return check_texture_data(known, source, refused, &bind); },
                                         [&] { return refused ? check_format(source.format) : verdict{}; },
                                         [&] { return refused ? check_format(bind.declared) : verdict{}; },
                                         [&] { return refused ? check_formats_agree(known, bind) : verdict{}; });
    return refused && !found && !bind.reason.view().empty() ? pass_on_refusal(call.status, bind.reason.view()) : found;
}

verdict check_unbound_use(const accessor* earlier, const reference_used& use) {
    if (!use.is_certain) {
        return std::nullopt;
    }
    // The kernel need not reach the code that uses it.
    return warning(rule::not_bound,
                   fmt::format("The kernel `{}` uses the reference `{}`, which is not bound on this device.",
                               use.kernel.view(), use.name.view()),
                   "Bind it before the launch. A static reference in a header is a separate one in each file.",
                   earlier != nullptr && earlier->freed ? std::vector{done_by("It was unbound", *earlier->freed)}
                                                        : std::vector<note>{});
}

verdict check_settings_at_launch(const state& known, const accessor& bound, const reference_used& use,
                                 const api_call& launch) {
    const bool refused = launch.status != 0;
    texture_created texture = use.texture;
    texture.source = bound.source;
    verdict found = check_texture_settings(known, texture, refused);
    if (refused && !found) {
        found = pass_on_refusal(launch.status, use.reason.view());
    }
    if (found) {
        found->call = bound.made;
        found->notes.push_back(
            {refused ? fmt::format("These settings of `{}` stop the launch of `{}`", use.name.view(), use.kernel.view())
                     : fmt::format("The kernel `{}` is launched with these settings of `{}`", use.kernel.view(),
                                   use.name.view()),
             launch.site});
    }
    return found;
}

} // namespace texspan::check
