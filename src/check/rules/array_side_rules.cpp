// Whether a transfer fits the array on one of its sides.

#include "check/rules/rules.hpp"

namespace texspan::check {
namespace {

finding beyond_one_slice(const place& side) {
    const array& held = *side.in_array;
    return error(
        rule::one_layer,
        fmt::format("This call reaches only the first slice of an array, {} of the {}'s {} bytes, and is asked "
                    "for more.",
                    held.size.x * held.size.y, side.role, held.size.x * held.size.y * held.size.z),
        fmt::format("Use cudaMemcpy3D with an extent of {} x {} x {} texels; packed data has a pitch of {} and "
                    "a ysize of {}.",
                    held.shape.extent.x, held.size.y, held.size.z, held.size.x, held.size.y),
        side.origins());
}

/// A count of bytes runs on from one row to the next.
verdict check_flat(const copy_view& copy, const place& side) {
    const xyz& size = side.in_array->size;
    const u64 begin = sum(product(side.position.y, size.x), side.position.x);
    if (side.position.x < size.x && sum(begin, copy.extent.x) <= size.x * size.y) {
        return std::nullopt;
    }
    if (size.z > 1) {
        return beyond_one_slice(side);
    }
    return error(rule::array_overrun,
                 fmt::format("The copy takes {} bytes from byte {} of row {}, but the {} has {} rows of {} bytes.",
                             copy.extent.x, side.position.x, side.position.y, side.role, size.y, size.x),
                 fmt::format("Copy at most {} bytes from the array's start.", size.x * size.y), side.origins());
}

verdict check_row(const copy_view& copy, const place& side) {
    const array& held = *side.in_array;
    const u64 width = held.shape.extent.x;
    const u64 asked = copy.given.extent.x;
    if (copy.given.in_texels && asked == held.size.x && asked > width) {
        return error(rule::width_unit,
                     fmt::format("The extent's width is {}, the bytes of a row, but when an array takes part it counts "
                                 "texels, and the {} has {}.",
                                 asked, side.role, width),
                     fmt::format("Use a width of {}.", width), side.origins());
    }
    if (!copy.given.in_texels && asked > held.size.x && asked % width == 0 && asked / width <= 16 &&
        copy.extent.y == held.size.y) {
        return error(rule::texel_size,
                     fmt::format("Rows of {} bytes are {} texels of {} bytes, but the {}'s texels have {}.", asked,
                                 width, asked / width, side.role, held.texel_size()),
                     held.owner
                         ? "Give the OpenGL texture a sized internal format that matches the data, such as "
                           "GL_RGBA32F: unsized GL_RGBA holds 4 bytes a texel."
                         : fmt::format("Give the array the data's format, or copy rows of {} bytes.", held.size.x),
                     side.origins());
    }
    return std::nullopt;
}

verdict check_box(const copy_view& copy, const place& side) {
    const array& held = *side.in_array;
    const xyz end{sum(side.position.x, copy.extent.x), sum(side.position.y, copy.extent.y),
                  sum(side.position.z, copy.extent.z)};
    if (end.x <= held.size.x && end.y <= held.size.y && end.z <= held.size.z) {
        return std::nullopt;
    }
    const u64 unit = copy.given.in_texels ? held.texel_size() : 1;
    const xyz whole{held.size.x / unit, held.size.y, held.size.z};
    if (held.sibling_layers > 1 && end.z > 1) {
        return error(
            rule::one_layer,
            fmt::format("The copy's extent is {}, but the {} is a sub-resource: one layer of {} texels, of the "
                        "{} that the OpenGL texture has.",
                        text(copy.given.extent), side.role, text(held.shape.extent), held.sibling_layers),
            fmt::format("Take level 0 of cudaGraphicsResourceGetMappedMipmappedArray, and copy an extent of {} "
                        "(width x height x layers).",
                        text({whole.x, whole.y, held.sibling_layers})),
            side.origins());
    }
    if (copy.given.dimensions == 2 && held.size.z > 1 && end.x <= held.size.x) {
        return beyond_one_slice(side);
    }
    const xyz& asked = copy.given.extent;
    const bool permuted = std::ranges::is_permutation(std::array{copy.extent.x / held.texel_size(), asked.y, asked.z},
                                                      std::array{held.shape.extent.x, whole.y, whole.z});
    const xyz& at = side.given.position;
    return error(rule::array_overrun,
                 fmt::format("The copy takes {} at ({}, {}, {}), but the {} has {} (width in {} x height x depth).",
                             text(asked), at.x, at.y, at.z, side.role, text(whole),
                             copy.given.in_texels ? "texels" : "bytes"),
                 permuted && at == xyz{} ? "The axes look swapped: in float[d][h][w] the last index is the width."
                                         : fmt::format("Keep the position plus the extent within {}.", text(whole)),
                 side.origins());
}

} // namespace

verdict check_array_side(const copy_view& copy, const place& side) {
    if (copy.given.dimensions == 1) {
        return check_flat(copy, side);
    }
    return first_of([&] { return check_row(copy, side); }, [&] { return check_box(copy, side); });
}

verdict check_whole_texels(const copy_view& copy, const place& side) {
    const u64 texel = side.in_array->texel_size();
    const bool splits_start = side.position.x % texel != 0;
    if (!splits_start && copy.extent.x % texel == 0) {
        return std::nullopt;
    }
    const u64 value = splits_start ? side.position.x : copy.extent.x;
    return error(
        rule::width_unit,
        fmt::format("The {} is {}, which splits one of the {}'s texels of {} bytes: this call counts it in bytes.",
                    splits_start ? "x offset" : "width", value, side.role, texel),
        fmt::format("For {}, use {}.", counted(value, "texel"), value * texel), side.origins());
}

} // namespace texspan::check
