#include "legacy/sampling.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace texspan::legacy {
namespace {

struct channel_type {
    cudaChannelFormatKind kind;
    int bits;
    CUarray_format format;
};

constexpr channel_type channel_types[] = {
    {cudaChannelFormatKindSigned, 8, CU_AD_FORMAT_SIGNED_INT8},
    {cudaChannelFormatKindSigned, 16, CU_AD_FORMAT_SIGNED_INT16},
    {cudaChannelFormatKindSigned, 32, CU_AD_FORMAT_SIGNED_INT32},
    {cudaChannelFormatKindUnsigned, 8, CU_AD_FORMAT_UNSIGNED_INT8},
    {cudaChannelFormatKindUnsigned, 16, CU_AD_FORMAT_UNSIGNED_INT16},
    {cudaChannelFormatKindUnsigned, 32, CU_AD_FORMAT_UNSIGNED_INT32},
    {cudaChannelFormatKindFloat, 16, CU_AD_FORMAT_HALF},
    {cudaChannelFormatKindFloat, 32, CU_AD_FORMAT_FLOAT},
};

} // namespace

std::optional<texel_format> to_texel_format(const cudaChannelFormatDesc* description) {
    if (!description) {
        return std::nullopt;
    }
    const auto [x, y, z, w, kind] = *description;
    const unsigned channels = w != 0 ? 4 : y != 0 ? 2 : 1;
    if (y != (channels > 1 ? x : 0) || z != (channels > 2 ? x : 0) || w != z) {
        return std::nullopt;
    }
    for (const auto& type : channel_types) {
        if (type.kind == kind && type.bits == x) {
            return texel_format{type.format, channels};
        }
    }
    return std::nullopt;
}

std::string describe(const cudaChannelFormatDesc* description) {
    if (!description) {
        return "null";
    }
    const auto [x, y, z, w, kind] = *description;
    std::string text = std::to_string(x);
    for (const int bits : {y, z, w}) {
        if (bits != 0) {
            text.append("+").append(std::to_string(bits));
        }
    }
    switch (kind) {
    case cudaChannelFormatKindSigned: return text + "-bit signed";
    case cudaChannelFormatKindUnsigned: return text + "-bit unsigned";
    case cudaChannelFormatKindFloat: return text + "-bit float";
    default: return text + "-bit of kind " + std::to_string(kind);
    }
}

bool can_read(texel_format declared, texel_format stored) {
    return declared == stored ||
           (stored.channel == CU_AD_FORMAT_HALF && declared == texel_format{CU_AD_FORMAT_FLOAT, stored.channels});
}

bool same_settings(const textureReference& a, const textureReference& b) {
    return std::memcmp(&a, &b, offsetof(textureReference, reserved)) == 0;
}

cudaError_t check_settings(const textureReference& settings, bool reads_normalized, texel_format stored) {
    if (stored.channel == CU_AD_FORMAT_HALF || stored.channel == CU_AD_FORMAT_FLOAT) {
        return cudaSuccess;
    }
    if (!reads_normalized) {
        return settings.filterMode == cudaFilterModeLinear ? cudaErrorInvalidFilterSetting : cudaSuccess;
    }
    const bool too_wide = stored.channel == CU_AD_FORMAT_SIGNED_INT32 || stored.channel == CU_AD_FORMAT_UNSIGNED_INT32;
    return too_wide ? cudaErrorInvalidNormSetting : cudaSuccess;
}

cudaError_t apply_settings(CUtexref handle, const textureReference& settings, bool reads_normalized) {
    const unsigned flags = (reads_normalized ? 0 : CU_TRSF_READ_AS_INTEGER) |
                           (settings.normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                           (settings.sRGB ? CU_TRSF_SRGB : 0) |
                           (settings.disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0);
    TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuTexRefSetFlags, handle, flags));
    for (int axis = 0; axis < 3; ++axis) {
        const auto mode = static_cast<CUaddress_mode>(settings.addressMode[axis]);
        TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuTexRefSetAddressMode, handle, axis, mode));
    }
    const auto filter = static_cast<CUfilter_mode>(settings.filterMode);
    const auto level_filter = static_cast<CUfilter_mode>(settings.mipmapFilterMode);
    TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuTexRefSetFilterMode, handle, filter));
    TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuTexRefSetMipmapFilterMode, handle, level_filter));
    TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuTexRefSetMipmapLevelBias, handle, settings.mipmapLevelBias));
    TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuTexRefSetMipmapLevelClamp, handle, settings.minMipmapLevelClamp,
                                           settings.maxMipmapLevelClamp));
    return TEXSPAN_DRIVER(cuTexRefSetMaxAnisotropy, handle, std::max(settings.maxAnisotropy, 1U));
}

} // namespace texspan::legacy
