#include "check/inject/driver.hpp"

namespace texspan::check {

void* driver_symbol(const char* name) {
    static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return dlsym(driver, name);
}

memory_space space_of(u64 pointer) {
    unsigned type = 0;
    unsigned managed = 0;
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    std::array<void*, 2> values{&type, &managed};
    if (TEXSPAN_DRIVER(cuPointerGetAttributes)(2, attributes.data(), values.data(), pointer) != CUDA_SUCCESS) {
        return memory_space::unspecified;
    }
    if (managed != 0) {
        return memory_space::managed;
    }
    switch (type) {
    case CU_MEMORYTYPE_DEVICE: return memory_space::device;
    case CU_MEMORYTYPE_HOST: return memory_space::pinned;
    default: return memory_space::pageable;
    }
}

texel_format format_of(CUarray_format format, unsigned channels) {
    using kind = texel_format::kind;
    const auto repeated = [format](kind type, int bits, unsigned count) {
        texel_format result{count >= 1 && count <= 4 ? type : kind::invalid};
        result.is_signed = format >= CU_AD_FORMAT_SIGNED_INT8 && format <= CU_AD_FORMAT_SIGNED_INT32;
        std::fill_n(result.bits.begin(), std::min(count, 4U), bits);
        return result;
    };
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return repeated(kind::integer, 8, channels);
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16: return repeated(kind::integer, 16, channels);
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32: return repeated(kind::integer, 32, channels);
    case CU_AD_FORMAT_HALF: return repeated(kind::floating, 16, channels);
    case CU_AD_FORMAT_FLOAT: return repeated(kind::floating, 32, channels);
    default: break;
    }
    if (format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4) {
        // In threes of 1, 2 and 4 channels, alternating between 8 and 16 bits.
        const unsigned index = format - CU_AD_FORMAT_UNORM_INT8X1;
        return repeated(kind::normalized, index / 3 % 2 == 0 ? 8 : 16, 1U << (index % 3));
    }
    return {};
}

texel_format format_of(const cudaChannelFormatDesc& channels) {
    using kind = texel_format::kind;
    const std::array bits{channels.x, channels.y, channels.z, channels.w};
    switch (channels.f) {
    case cudaChannelFormatKindSigned: return {kind::integer, bits, true};
    case cudaChannelFormatKindUnsigned: return {kind::integer, bits};
    case cudaChannelFormatKindFloat: return {kind::floating, bits};
    case cudaChannelFormatKindNone: return {kind::invalid, bits};
    default: return {};
    }
}

array_shape shape_of(const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
    return {{descriptor.Width, descriptor.Height, descriptor.Depth},
            format_of(descriptor.Format, descriptor.NumChannels),
            (descriptor.Flags & CUDA_ARRAY3D_LAYERED) != 0,
            (descriptor.Flags & CUDA_ARRAY3D_CUBEMAP) != 0,
            (descriptor.Flags & CUDA_ARRAY3D_SURFACE_LDST) != 0};
}

array_shape shape_of(const cudaChannelFormatDesc* channels, const cudaExtent& extent, unsigned flags) {
    return {{extent.width, extent.height, extent.depth},
            channels != nullptr ? format_of(*channels) : texel_format{texel_format::kind::invalid},
            (flags & cudaArrayLayered) != 0,
            (flags & cudaArrayCubemap) != 0,
            (flags & cudaArraySurfaceLoadStore) != 0};
}

array_shape shape_of(CUarray array) {
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    const bool known = TEXSPAN_DRIVER(cuArray3DGetDescriptor)(&descriptor, array) == CUDA_SUCCESS;
    return known ? shape_of(descriptor) : array_shape{};
}

array_shape shape_of(CUmipmappedArray array) {
    CUarray finest = nullptr;
    const bool known = TEXSPAN_DRIVER(cuMipmappedArrayGetLevel)(&finest, array, 0) == CUDA_SUCCESS;
    return known ? shape_of(finest) : array_shape{};
}

u64 device_attribute(CUdevice_attribute attribute) {
    CUdevice device = 0;
    int value = 0;
    TEXSPAN_DRIVER(cuCtxGetDevice)(&device);
    TEXSPAN_DRIVER(cuDeviceGetAttribute)(&value, attribute, device);
    return static_cast<u64>(value);
}

device_limits current_limits() {
    CUdevice device = 0;
    TEXSPAN_DRIVER(cuCtxGetDevice)(&device);
    // The device's attribute for this is lower than the limit that the driver applies.
    std::size_t linear_texels = 0;
    TEXSPAN_DRIVER(cuDeviceGetTexture1DLinearMaxWidth)(&linear_texels, CU_AD_FORMAT_FLOAT, 1, device);
#define LIMIT(name) device_attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE##name)
    return {
        .array1d = {LIMIT(1D_WIDTH), 0, 0},
        .array2d = {LIMIT(2D_WIDTH), LIMIT(2D_HEIGHT), 0},
        .array3d = {LIMIT(3D_WIDTH), LIMIT(3D_HEIGHT), LIMIT(3D_DEPTH)},
        .layered1d = {LIMIT(1D_LAYERED_WIDTH), 0, LIMIT(1D_LAYERED_LAYERS)},
        .layered2d = {LIMIT(2D_LAYERED_WIDTH), LIMIT(2D_LAYERED_HEIGHT), LIMIT(2D_LAYERED_LAYERS)},
        .cubemap = {LIMIT(CUBEMAP_WIDTH), LIMIT(CUBEMAP_WIDTH), 6},
        .layered_cubemap = {LIMIT(CUBEMAP_LAYERED_WIDTH), LIMIT(CUBEMAP_LAYERED_WIDTH), LIMIT(CUBEMAP_LAYERED_LAYERS)},
        .linear_texels = linear_texels,
        .pitched = {LIMIT(2D_LINEAR_WIDTH), LIMIT(2D_LINEAR_HEIGHT), LIMIT(2D_LINEAR_PITCH)},
        .base_alignment = device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT),
        .pitch_alignment = device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT)};
#undef LIMIT
}

} // namespace texspan::check
