// Whether a texture's settings suit its data.

#include "check/rules/rules.hpp"

namespace texspan::check {
namespace {

using source_kind = texture_source::kind;

verdict check_descriptor(const texture_created& texture) {
    const auto undefined = [](std::string_view field, int value) {
        return error(rule::descriptor,
                     fmt::format("The descriptor's {} is {}, which CUDA does not define.", field, value),
                     "Zero the descriptor before filling it in, as in `cudaTextureDesc settings = {};`.");
    };
    if (texture.source.type == source_kind::invalid) {
        return error(rule::descriptor, "The resource's type is none that CUDA defines.",
                     "Zero the descriptor before filling it in, and set resType.");
    }
    for (const address_mode mode : texture.address) {
        if (mode < address_mode::wrap || mode > address_mode::border) {
            return undefined("address mode", static_cast<int>(mode));
        }
    }
    if (texture.filter != 0 && texture.filter != 1) {
        return undefined("filter mode", texture.filter);
    }
    if (texture.read_mode != 0 && texture.read_mode != 1 && texture.read_mode != texture_created::default_read_mode) {
        return undefined("read mode", texture.read_mode);
    }
    return std::nullopt;
}

verdict check_reads(const texture_created& texture, const texel_format& format, bool refused) {
    if (refused && !texture.is_reference && texture.read_mode == 1 && format.type == texel_format::kind::floating) {
        return error(rule::format, "Normalized reads need integers, and these texels are floats.",
                     "Use cudaReadModeElementType.");
    }
    if (format.type != texel_format::kind::integer) {
        return std::nullopt;
    }
    if (texture.read_mode == 1 && format.bits[0] == 32) {
        return error(rule::format, "Normalized reads need integers of 8 or 16 bits, and these have 32.",
                     "Use cudaReadModeElementType, or store the data as float.");
    }
    if (texture.filter == 1 && (texture.read_mode == 0 || format.bits[0] == 32) &&
        (refused || texture.source.type != source_kind::linear)) {
        return error(rule::format,
                     fmt::format("Linear filtering needs float results, and this texture returns {}-bit integers.",
                                 format.bits[0]),
                     format.bits[0] == 32 ? "Use cudaFilterModePoint, or store the data as float."
                                          : "Use cudaReadModeNormalizedFloat, or cudaFilterModePoint.");
    }
    return std::nullopt;
}

int addressed_axes(const array_shape& shape) {
    if (shape.cubemap) {
        return 0;
    }
    return 1 + static_cast<int>(shape.extent.y != 0) + static_cast<int>(shape.extent.z != 0 && !shape.layered);
}

verdict check_ignored(const texture_created& texture, const array* held, const texel_format& format) {
    // Correct programs share one set of settings among textures that need only some of them.
    const auto ignored = [](std::string problem, std::string fix) {
        return warning(rule::ignored_setting, std::move(problem), std::move(fix));
    };
    if (texture.source.type == source_kind::linear) {
        if (texture.filter == 0 && !texture.normalized_coordinates) {
            return std::nullopt;
        }
        return ignored(fmt::format("A texture over linear memory is read with tex1Dfetch, which ignores {}.",
                                   texture.filter != 0 ? "linear filtering" : "normalized coordinates"),
                       "Put the data in an array and use tex1D, or drop the setting.");
    }
    const int axes = held != nullptr ? addressed_axes(held->shape) : 2;
    const auto uses = [&](address_mode mode) {
        return std::count(texture.address.begin(), texture.address.begin() + axes, mode) > 0;
    };
    constexpr const char* normalize = "Set normalized coordinates and divide x by the width, or choose clamp.";
    if (!texture.normalized_coordinates && uses(address_mode::mirror)) {
        return ignored("The address mode is mirror, which acts as clamp unless coordinates are normalized.", normalize);
    }
    if (!texture.normalized_coordinates && uses(address_mode::wrap) &&
        (texture.source_names_wrap || texture.is_reference)) {
        return ignored("The address mode is wrap, which acts as clamp unless coordinates are normalized.", normalize);
    }
    if (texture.read_mode == 1 && format.type == texel_format::kind::floating) {
        return ignored("The read mode is normalized float, which does nothing to texels that are floats already.",
                       "Use cudaReadModeElementType, and scale the values in the kernel.");
    }
    if (held != nullptr && held->levels > 1 && !texture.reaches_coarser_levels) {
        return ignored(
            fmt::format("The array has {} levels, but maxMipmapLevelClamp is 0, so only the first is sampled.",
                        held->levels),
            fmt::format("Set maxMipmapLevelClamp to {}.", held->levels - 1));
    }
    return std::nullopt;
}

} // namespace

verdict check_texture_settings(const state& known, const texture_created& texture, bool refused) {
    const texture_source& source = texture.source;
    const bool on_array = source.type == source_kind::array;
    const auto held = on_array ? find(known.arrays, source.handle) : nullptr;
    // A view gives the array another format.
    const texel_format format = !on_array                   ? source.format
                                : held && !texture.has_view ? held->shape.format
                                                            : texel_format{};
    return error_only_if(refused,
                         first_of([&] { return check_descriptor(texture); },
                                  [&] { return check_reads(texture, format, refused); },
                                  [&] { return refused ? verdict{} : check_ignored(texture, held.get(), format); }));
}

verdict check_texture(const state& known, const texture_created& texture, bool refused) {
    const source_kind type = texture.source.type;
    if (texture.is_reference && type == source_kind::invalid) {
        return std::nullopt;
    }
    // A driver's reference stays bound after its array is freed, and the kernel need not be one that uses it.
    const bool has_data =
        type != source_kind::invalid && (type != source_kind::array || !texture.is_reference || refused);
    return first_of([&] { return has_data ? check_texture_data(known, texture.source, refused) : verdict{}; },
                    [&] { return check_texture_settings(known, texture, refused); });
}

} // namespace texspan::check
