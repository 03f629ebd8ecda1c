#include "cases.hpp"

#include <cstring>

namespace {

void destroy(cudaTextureObject_t texture, cudaArray_t array = nullptr) {
    if (texture != 0) {
        ok(cudaDestroyTextureObject(texture));
    }
    ok(cudaFreeArray(array));
}

constexpr cudaTextureDesc defaults{};

struct array_holder {
    cudaArray_t array = nullptr;
    ~array_holder() {
        if (array != nullptr) {
            cudaFreeArray(array);
        }
    }
} kept_to_the_end;

} // namespace

CASE(three_channels) {
    const cudaChannelFormatDesc format{32, 32, 32, faulty ? 0 : 32, cudaChannelFormatKindFloat};
    cudaArray_t array = nullptr;
    ok(cudaMallocArray(&array, &format, 7, 5)); // error: format
    destroy(0, array);
}

CASE(doubles) {
    const cudaChannelFormatDesc format{faulty ? 64 : 32, 0, 0, 0, cudaChannelFormatKindFloat};
    cudaArray_t array = nullptr;
    ok(cudaMallocArray(&array, &format, 7, 5)); // error: format
    destroy(0, array);
}

CASE(axis_too_long) {
    cudaArray_t array = nullptr;
    ok(cudaMalloc3DArray(&array, &one_float, {3, faulty ? 70001U : 16384U, 5})); // error: limit
    destroy(0, array);
}

CASE(array_of_no_size) {
    cudaArray_t array = nullptr;
    ok(cudaMallocArray(&array, &one_float, faulty ? 0 : 7, 0)); // error: limit
    destroy(0, array);
}

CASE(linear_texture_too_long) {
    const cudaResourceDesc source = linear_source(zeroed_memory(4096), faulty ? size_t{1} << 35 : 4096);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // error: limit
    destroy(texture);
}

CASE(texture_longer_than_its_memory) {
    const cudaResourceDesc source = linear_source(zeroed_memory(140), faulty ? 560 : 140);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // error: device_overrun
    destroy(texture);
}

CASE(texture_base_unaligned) {
    const auto source = linear_source(static_cast<char*>(zeroed_memory(2000)) + (faulty ? 64 : 512), 140);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // error: alignment
    destroy(texture);
}

CASE(texture_rows_unaligned) {
    const cudaResourceDesc source = pitched_source(zeroed_memory(2080), 100, 5, faulty ? 400 : 416);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // error: alignment
    destroy(texture);
}

CASE(texture_pitch_unlike_the_allocation) {
    const cudaPitchedPtr rows = zeroed_volume({96, 5, 1});
    const cudaResourceDesc source = pitched_source(rows.ptr, 24, 5, faulty ? 96 : rows.pitch);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // warning: pitch
    destroy(texture);
}

CASE(texture_pitch_in_texels) {
    const cudaResourceDesc source = pitched_source(zeroed_memory(1920), 96, 5, faulty ? 96 : 384);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // error: pitch
    destroy(texture);
}

CASE(texture_width_in_bytes) {
    const cudaPitchedPtr rows = zeroed_volume({28, 5, 1});
    const cudaResourceDesc source = pitched_source(rows.ptr, faulty ? 28 : 7, 5, rows.pitch);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // warning: row_width
    destroy(texture);
}

CASE(texture_taller_than_its_memory) {
    const cudaPitchedPtr rows = zeroed_volume({28, 5, 1});
    const cudaResourceDesc source = pitched_source(rows.ptr, faulty ? 5 : 7, faulty ? 7 : 5, rows.pitch);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // error: device_overrun
    destroy(texture);
}

CASE(texture_size_in_elements) {
    const cudaResourceDesc source = linear_source(zeroed_memory(144), faulty ? 36 : 144);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // warning: width_unit
    destroy(texture);
}

CASE(texture_size_in_elements_within_a_pool) {
    const cudaResourceDesc source = linear_source(zeroed_memory(4096), faulty ? 35 : 140);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // warning: width_unit
    destroy(texture);
}

CASE(texture_over_host_memory) {
    std::vector<float> host = ramp(35);
    const cudaResourceDesc source = linear_source(faulty ? host.data() : zeroed_memory(140), 140);
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // error: direction
    destroy(texture);
}

CASE(texture_of_three_channels) {
    cudaResourceDesc source = linear_source(zeroed_memory(480), 480);
    source.res.linear.desc = {32, 32, 32, faulty ? 0 : 32, cudaChannelFormatKindFloat};
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // error: format
    destroy(texture);
}

CASE(linear_filter_of_integers) {
    cudaArray_t array = new_array({7, 5, 0}, 0, cudaCreateChannelDesc<unsigned char>());
    const cudaResourceDesc source = source_of(array);
    cudaTextureDesc settings{};
    settings.filterMode = cudaFilterModeLinear;
    settings.readMode = faulty ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &settings, nullptr)); // error: format
    destroy(texture, array);
}

CASE(normalized_reads_of_32_bits) {
    cudaArray_t array = new_array({7, 5, 0}, 0, cudaCreateChannelDesc<int>());
    const cudaResourceDesc source = source_of(array);
    cudaTextureDesc settings{};
    settings.readMode = faulty ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &settings, nullptr)); // error: format
    destroy(texture, array);
}

CASE(wrap_without_normalized_coordinates) {
    cudaArray_t array = new_array({7, 5, 0});
    const cudaResourceDesc source = source_of(array);
    cudaTextureDesc settings{};
    settings.addressMode[0] = settings.addressMode[1] = cudaAddressModeWrap;
    settings.normalizedCoords = faulty ? 0 : 1;
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &settings, nullptr)); // warning: ignored_setting
    destroy(texture, array);
}

CASE(mirror_without_normalized_coordinates) {
    cudaArray_t array = new_array({7, 5, 0});
    const cudaResourceDesc source = source_of(array);
    cudaTextureDesc settings{};
    settings.addressMode[faulty ? 1 : 2] = cudaAddressModeMirror;
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &settings, nullptr)); // warning: ignored_setting
    destroy(texture, array);
}

CASE(filter_on_linear_memory) {
    const cudaResourceDesc source = linear_source(zeroed_memory(140), 140);
    cudaTextureDesc settings{};
    settings.filterMode = faulty ? cudaFilterModeLinear : cudaFilterModePoint;
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &settings, nullptr)); // warning: ignored_setting
    destroy(texture);
}

CASE(mipmap_levels_out_of_reach) {
    cudaResourceDesc source{};
    source.resType = cudaResourceTypeMipmappedArray;
    ok(cudaMallocMipmappedArray(&source.res.mipmap.mipmap, &one_float, {7, 5, 0}, 3));
    cudaArray_t level = nullptr;
    ok(cudaGetMipmappedArrayLevel(&level, source.res.mipmap.mipmap, 1));
    ok(cudaMemcpy2DToArray(level, 0, 0, ramp(6).data(), 12, 12, 2, up));
    cudaTextureDesc settings{};
    settings.normalizedCoords = 1;
    settings.maxMipmapLevelClamp = faulty ? 0 : 2;
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &settings, nullptr)); // warning: ignored_setting
    destroy(texture);
    ok(cudaFreeMipmappedArray(source.res.mipmap.mipmap));
}

CASE(texture_descriptor_not_zeroed) {
    cudaArray_t array = new_array({7, 5, 0});
    const cudaResourceDesc source = source_of(array);
    cudaTextureDesc settings;
    std::memset(&settings, faulty ? 0x5a : 0, sizeof settings);
    settings.filterMode = cudaFilterModePoint;
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &settings, nullptr)); // error: descriptor
    destroy(texture, array);
}

CASE(surface_without_the_flag) {
    cudaArray_t array = new_array({7, 5, 0}, faulty ? 0 : cudaArraySurfaceLoadStore);
    const cudaResourceDesc source = source_of(array);
    cudaSurfaceObject_t surface = 0;
    ok(cudaCreateSurfaceObject(&surface, &source)); // error: surface_flag
    ok(cudaDestroySurfaceObject(surface));
    destroy(0, array);
}

CASE(array_freed_as_memory) {
    cudaArray_t array = new_array({7, 5, 0});
    ok(cudaFree(faulty ? array : nullptr)); // error: wrong_handle
    destroy(0, array);
}

CASE_ALONE(copy_to_a_freed_array) {
    cudaArray_t array = new_array({7, 5, 0});
    void* memory = zeroed_memory(140);
    destroy(0, faulty ? array : nullptr);
    ok(cudaMemcpy2DToArray(array, 0, 0, memory, 28, 28, 5, across)); // error: use_after_free
    destroy(0, faulty ? nullptr : array);
}

CASE(textures_never_destroyed) {
    cudaArray_t array = new_array({7, 5, 0});
    const cudaResourceDesc source = source_of(array);
    for (int frame = 0; frame < 3; ++frame) {
        cudaTextureObject_t texture = 0;
        ok(cudaCreateTextureObject(&texture, &source, &defaults, nullptr)); // warning: leak
        destroy(faulty ? 0 : texture);
    }
    destroy(0, array);
}

CASE_ALONE(array_left_to_a_reset) {
    cudaArray_t array = nullptr;
    ok(cudaMallocArray(&array, &one_float, 7, 5)); // warning: leak
    if (!faulty) {
        ok(cudaDeviceReset());
    }
}

CASE_ALONE(array_left_to_a_static_destructor) {
    cudaArray_t array = nullptr;
    ok(cudaMallocArray(&array, &one_float, 7, 5)); // warning: leak
    kept_to_the_end.array = faulty ? nullptr : array;
}
