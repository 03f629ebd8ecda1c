#include <texspan/gl/copy.hpp>

#include "core/copy/validation.hpp"
#include "core/text.hpp"
#include "gl/loan.hpp"

namespace texspan::gl::detail {
namespace {

enum class use { inspect, read, overwrite };

/// The two sides of one call as the core's operands, with each object that no mapping holds borrowed meanwhile.
class lowered {
public:
    lowered(const char* what, const copy_side& a, use of_a, const copy_side& b, use of_b, const stream* in) {
        std::vector<request> requests;
        for (const auto& [side, purpose] : {std::pair{&a, of_a}, std::pair{&b, of_b}}) {
            if (side->object && side->object->lent == nullptr && !side->part.extent.empty()) {
                requests.push_back({side->object, side->part, purpose == use::read, purpose == use::overwrite});
            }
        }
        if (requests.size() == 2 && a.object == b.object) {
            requests = {{a.object, a.object->whole(), of_a == use::read, of_b == use::overwrite}};
        }
        loan_.emplace(what, requests, in);
        first = lower(a, requests);
        second = lower(b, requests);
    }

    // A surface ends before its array is unmapped.
    ~lowered() { first = second = {}; }

    void settle() {
        first = second = {};
        loan_->settle();
    }

    operand first;
    operand second;

private:
    static operand lower(const copy_side& side, const std::vector<request>& borrowed) {
        if (!side.object) {
            return side.side;
        }
        if (side.part.extent.empty()) {
            return {.texel = side.object->object.texel, .extent = side.part.extent};
        }
        operand texels = *side.object->lent;
        if (!texels.array) {
            texels.kind = operand::layout::flat;
            return texels;
        }
        texels.origin = texels.origin + side.part.origin;
        texels.extent = side.part.extent;
        for (const request& asked : borrowed) {
            if (asked.wrapped == side.object) {
                texels.origin = texels.origin - asked.part.origin;
                texels.borrowed = true;
            }
        }
        return texels;
    }

    std::optional<loan> loan_;
};

format texel_of(const copy_side& side) {
    return side.object ? side.object->object.texel : side.side.texel;
}

/// The core would refuse these too, but could not name the OpenGL object and its internal format.
void check_copy(const copy_side& from, const copy_side& to) {
    constexpr const char* way_out = "Make the two agree, or write copy(converted(from), to).";
    if (to.object) {
        check_writable("copy", *to.object);
    }
    if (to.object && !from.change) {
        check_texel("copy", *to.object, texel_of(from), "the source holds", way_out);
    }
    if (from.object && !from.change) {
        check_texel("copy", *from.object, texel_of(to), "the destination holds", way_out);
    }
}

/// A resize that CUDA's registration blocked shows only here, as extents that disagree.
void check_extents(const copy_side& from, const copy_side& to, const lowered& sides) {
    try {
        common_extent("copy", sides.first, sides.second);
    } catch (const usage_error& refusal) {
        for (const copy_side* side : {&from, &to}) {
            if (side->object && side->object->registered && side->object->object.kind == object_kind::texture) {
                fail("{}\nIf {} was resized since it was wrapped, OpenGL refused that: end the wrapper, resize, and "
                     "wrap it again.",
                     refusal.what(), name_of(side->object->object));
            }
        }
        throw;
    }
}

std::string describe_way(const copy_side& side) {
    if (!side.object) {
        return "";
    }
    static constexpr std::array ways{"is mapped in place", "is copied on the GPU through a pixel buffer",
                                     "passes through the host"};
    return fmt::format("; {} {}", name_of(side.object->object), ways.at(static_cast<std::size_t>(side.object->way)));
}

} // namespace

void copy_sides(const copy_side& from, const copy_side& to, const stream* in) {
    check_copy(from, to);
    lowered sides{"copy", from, use::read, to, use::overwrite, in};
    check_extents(from, to, sides);
    run_copy({sides.first, from.change}, sides.second, in);
    sides.settle();
}

void fill_side(const void* value, format texel, const copy_side& to, const stream* in) {
    check_writable("fill", *to.object);
    check_texel("fill", *to.object, texel, "the value is", "Pass a value of the destination's type.");
    lowered sides{"fill", {}, use::inspect, to, use::overwrite, in};
    run_fill(value, texel, sides.second, in);
    sides.settle();
}

std::string explain_sides(const copy_side& from, const copy_side& to) {
    check_copy(from, to);
    const lowered sides{"copy", from, use::inspect, to, use::inspect, nullptr};
    return explain_copy({sides.first, from.change}, sides.second) + describe_way(from) + describe_way(to);
}

std::optional<index3> compare_sides(const copy_side& a, const copy_side& b) {
    if (a.change || b.change) {
        fail("first_difference: it compares bits, and cannot convert.\nCopy the converted side to a buffer first.");
    }
    const lowered sides{"first_difference", a, use::read, b, use::read, nullptr};
    return find_difference(sides.first, sides.second);
}

} // namespace texspan::gl::detail
