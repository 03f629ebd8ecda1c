#include "check/rules/state.hpp"

namespace texspan::check {

std::shared_ptr<allocation> state::allocation_at(u64 pointer) const {
    auto after = allocations.upper_bound(pointer);
    if (after == allocations.begin()) {
        return nullptr;
    }
    const std::shared_ptr<allocation>& nearest = (--after)->second;
    return pointer - nearest->begin < nearest->bytes() ? nearest : nullptr;
}

std::shared_ptr<accessor> find(const accessor_table& table, u64 handle, u64 context) {
    const auto found = table.lower_bound({handle, context});
    const bool matches =
        found != table.end() && found->first.first == handle && (context == 0 || found->first.second == context);
    return matches ? found->second : nullptr;
}

u64 sum(u64 first, u64 second) {
    u64 result = 0;
    return __builtin_add_overflow(first, second, &result) ? ~u64{0} : result;
}

u64 product(u64 first, u64 second) {
    u64 result = 0;
    return __builtin_mul_overflow(first, second, &result) ? ~u64{0} : result;
}

std::string text(const xyz& extent) {
    if (extent.z != 0) {
        return fmt::format("{} x {} x {}", extent.x, extent.y, extent.z);
    }
    return extent.y != 0 ? fmt::format("{} x {}", extent.x, extent.y) : std::to_string(extent.x);
}

note origin(std::string_view role, const array& held) {
    const std::string texels = held.texel_size() != 0 ? " of " + counted(held.texel_size(), "byte") : "";
    return {fmt::format("The {}, {} array of {} texels{}, comes from {}", role, held.shape.layered ? "a layered" : "an",
                        text(held.shape.extent), texels, held.made.name.view()),
            held.made.site};
}

note origin(std::string_view role, const allocation& held) {
    std::string size = fmt::format("{} bytes", held.size.x);
    if (held.pitch != 0) {
        size = fmt::format("{}{} rows of {} at a pitch of {}",
                           held.size.z > 1 ? fmt::format("{} slices of ", held.size.z) : "", held.size.y, size,
                           held.pitch);
    }
    return {fmt::format("The {}, {}, comes from {}", role, size, held.made.name.view()), held.made.site};
}

note origin(std::string_view role, const host_block& block) {
    const auto in = [&](std::string_view what, const char* link) {
        return note{fmt::format("The {} lies in {} of {} bytes", role, what, block.size), block.site, link};
    };
    switch (block.type) {
    case host_block::kind::heap: return in("a heap block", ", allocated at ");
    case host_block::kind::variable:
        return in(fmt::format("the variable `{}`", block.name.view()), ", local to the function around ");
    case host_block::kind::stack_frame: return in("a stack frame", ", that of the function around ");
    case host_block::kind::static_data: return in("a binary's image", "");
    default: return in("a run of readable memory", "");
    }
}

note origin(const imported_memory& memory) {
    return {fmt::format("The external memory, {} bytes, comes from {}", memory.size, memory.made.name.view()),
            memory.made.site};
}

note done_by(std::string_view what, const api_call& call) {
    return {fmt::format("{} by {}", what, call.name.view()), call.site};
}

} // namespace texspan::check
