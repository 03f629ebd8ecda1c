// Why an array, a surface or a registration was refused, or should have been.

#include "check/rules/rules.hpp"

namespace texspan::check {
namespace {

std::pair<xyz, const char*> limit_of(const device_limits& limits, const array_shape& shape) {
    const auto& [width, height, depth] = shape.extent;
    if (shape.cubemap) {
        return {shape.layered ? limits.layered_cubemap : limits.cubemap, "cubemap"};
    }
    if (shape.layered) {
        return {height == 0 ? limits.layered1d : limits.layered2d, "layered array"};
    }
    if (depth != 0) {
        return {limits.array3d, "3D array"};
    }
    return {height == 0 ? limits.array1d : limits.array2d, height == 0 ? "1D array" : "2D array"};
}

const char* three_channel_name(unsigned internal_format) {
    constexpr std::array<std::pair<unsigned, const char*>, 6> formats{{{0x1907, "GL_RGB"},
                                                                       {0x8051, "GL_RGB8"},
                                                                       {0x8054, "GL_RGB16"},
                                                                       {0x8815, "GL_RGB32F"},
                                                                       {0x881B, "GL_RGB16F"},
                                                                       {0x8C41, "GL_SRGB8"}}};
    const auto* const found = std::ranges::find(formats, internal_format, &std::pair<unsigned, const char*>::first);
    return found != formats.end() ? found->second : nullptr;
}

} // namespace

verdict check_format(const texel_format& format) {
    using kind = texel_format::kind;
    const auto& bits = format.bits;
    const auto channels = std::ranges::find(bits, 0) - bits.begin();
    const bool uniform = std::ranges::count(bits, bits[0]) == channels && std::ranges::count(bits, 0) == 4 - channels;
    const bool known_width = bits[0] == 32 || bits[0] == 16 || (bits[0] == 8 && format.type != kind::floating);
    if (format.type == kind::other || (format.type != kind::invalid && uniform && known_width && channels != 3)) {
        return std::nullopt;
    }
    const char* fix =
        "Use 1, 2 or 4 equal channels of 8, 16 or 32 bits, as cudaCreateChannelDesc<T>() gives for float, "
        "float2 and float4; it has no format for float3 or a struct.";
    if (uniform && channels == 3) {
        fix = "Pad each texel to four channels: CUDA has 1, 2 or 4.";
    } else if (bits[0] == 64) {
        fix = "Store a 64-bit value as int2, and join the halves in the kernel, as __hiloint2double does.";
    }
    return error(rule::format,
                 fmt::format("CUDA has no texel format with channels of {}, {}, {} and {} bits{}.", bits[0], bits[1],
                             bits[2], bits[3], format.type == kind::invalid ? " and no kind" : ""),
                 fix);
}

verdict check_refused_array(const device_limits& limits, const array_shape& shape) {
    if (verdict found = check_format(shape.format)) {
        return found;
    }
    const auto& [width, height, depth] = shape.extent;
    const std::string asked = fmt::format("{} x {} x {}", width, height, depth);
    if (width == 0 || (shape.layered ? depth == 0 : height == 0 && depth != 0)) {
        return error(rule::limit, fmt::format("No array has an extent of {}.", asked),
                     "Use (w, 0, 0) for 1D, (w, h, 0) for 2D and (w, h, d) for 3D, each at least 1; with "
                     "cudaArrayLayered, d counts the layers.");
    }
    if (shape.cubemap && (width != height || depth == 0 || depth % 6 != 0)) {
        return error(
            rule::limit, fmt::format("No cubemap has an extent of {}.", asked),
            fmt::format("Use {0} x {0} x 6, or with cudaArrayLayered a depth that is a multiple of 6.", width));
    }
    const auto [most, kind] = limit_of(limits, shape);
    if (most.x == 0 || (width <= most.x && height <= most.y && depth <= most.z)) {
        return std::nullopt;
    }
    return error(rule::limit,
                 fmt::format("The extent is {}, but a {} on this device has at most {} texels.", text(shape.extent),
                             kind, text(most)),
                 "Split the data among several arrays, and check that the width counts texels and not bytes.");
}

verdict check_refused_registration(const registered& settings, int status) {
    const std::string_view vendor = settings.vendor.view();
    if (vendor.empty()) {
        return error(rule::gl_context, "This thread has no current OpenGL context.",
                     "Create the context, and make it current on the thread that registers and maps.");
    }
    constexpr int invalid_graphics_context = 219;
    constexpr int invalid_device = 101;
    if (vendor.find("NVIDIA") == vendor.npos || status == invalid_graphics_context || status == invalid_device) {
        return error(rule::gl_context,
                     fmt::format("The OpenGL context runs on \"{}\" ({}), which CUDA's device cannot share with.",
                                 settings.renderer.view(), vendor),
                     "Create the context on the NVIDIA GPU, as __NV_PRIME_RENDER_OFFLOAD=1 and "
                     "__GLX_VENDOR_LIBRARY_NAME=nvidia do, and choose CUDA's device with cudaGLGetDevices.");
    }
    if (settings.lacks_storage) {
        return error(
            rule::gl_storage,
            fmt::format("The OpenGL {} does not exist, or has no storage.", settings.is_buffer ? "buffer" : "texture"),
            fmt::format("Call {} before registering it.",
                        settings.is_buffer ? "glBufferData" : "glTexStorage or glTexImage"));
    }
    if (const char* name = three_channel_name(settings.internal_format)) {
        return error(rule::format, fmt::format("The texture's internal format, {}, has three channels.", name),
                     "Use one of 1, 2 or 4, such as GL_RGBA8 or GL_RGBA32F.");
    }
    return std::nullopt;
}

verdict check_surface(const state& known, const surface_created& surface, bool refused) {
    if (surface.source.type != texture_source::kind::array) {
        return error(rule::descriptor, "The resource's type is not an array, and a surface can only be on one.",
                     "Zero the descriptor, then set resType to cudaResourceTypeArray and res.array.array.");
    }
    if (verdict found = check_array_handle(known, surface.source.handle, "surface's data", refused)) {
        return found;
    }
    const auto held = find(known.arrays, surface.source.handle);
    // NVIDIA's own sample of mipmaps writes to levels that lack the flag.
    if (!held || (held->whole && !refused) || (held->owner ? held->owner->settings.surface : held->shape.surface)) {
        return std::nullopt;
    }
    return error(rule::surface_flag,
                 fmt::format("The array was made without the flag for surfaces{}.",
                             refused ? "" : ", so what a kernel reads or writes there is undefined"),
                 held->owner ? "Register the texture with cudaGraphicsRegisterFlagsSurfaceLoadStore."
                             : "Allocate the array with cudaArraySurfaceLoadStore.",
                 {held->owner ? done_by("It was registered", held->owner->made) : origin("surface's data", *held)});
}

} // namespace texspan::check
