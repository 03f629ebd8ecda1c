// Whether a buffer or an array fits the external memory that it is mapped onto.

#include "check/rules/rules.hpp"

#include <bit>

namespace texspan::check {
namespace {

/// With no padding, so a lower bound on what any tiling needs.
u64 packed_bytes(const array_shape& shape, unsigned levels) {
    const auto& [width, height, depth] = shape.extent;
    const bool has_layers = shape.layered || shape.cubemap;
    const u64 count = std::min<u64>(levels, std::bit_width(std::max({width, height, has_layers ? 0 : depth})));
    u64 total = 0;
    for (u64 level = 0; level < count; ++level) {
        const auto side = [level](u64 size) { return std::max<u64>(size >> level, 1); };
        const u64 slices = has_layers ? depth : side(depth);
        total = sum(total, product(product(side(width), side(height)), product(slices, shape.format.size())));
    }
    return total;
}

} // namespace

verdict check_import_alive(const imported_memory* memory) {
    if (memory == nullptr || !memory->freed) {
        return std::nullopt;
    }
    return error(rule::use_after_free, "The external memory has been destroyed.", "Destroy it after its last use.",
                 {origin(*memory), done_by("It was destroyed", *memory->freed)});
}

verdict check_import_mapping(const state& known, const import_mapped& part, int code) {
    const auto memory = find(known.imports, part.imported);
    const bool is_array = part.levels != 0;
    const bool is_refused_array = is_array && explain_refusal(code);
    if (verdict found = is_refused_array ? check_refused_array(known.limits, part.shape) : verdict{};
        found || !memory) {
        return found;
    }
    constexpr const char* match =
        "Import the size that the other API allocated, such as VkMemoryRequirements::size, and "
        "map what it made there, with the same offset, extent, format and levels.";
    const u64 size = is_array ? packed_bytes(part.shape, part.levels) : part.size;
    const std::string what = is_array ? fmt::format("An array of {} texels with {} needs at least",
                                                    text(part.shape.extent), counted(part.levels, "level"))
                                      : "The buffer takes";
    const std::string numbers = fmt::format("{} {} bytes from byte {}, and the external memory ends after {}.", what,
                                            size, part.offset, memory->size);
    if (part.offset >= memory->size || size > memory->size - part.offset) {
        return error(rule::device_overrun, numbers, match, {origin(*memory)});
    }
    if (is_refused_array && code == status::invalid_value) {
        return error(
            rule::failed_call,
            "CUDA refused the mapping, as it does if the array's tiles do not fit: they pad its rows and its height. " +
                numbers,
            match, {origin(*memory)});
    }
    return std::nullopt;
}

} // namespace texspan::check
