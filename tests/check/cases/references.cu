// Texture and surface references, through texspan::legacy. NAME_by_reference is the case NAME in that form.

#include "cases.hpp"

#include <cstring>

texture<float, 1> list;
texture<float, 2> image;
texture<float, 3> volume;
texture<float4, 1> colors;
texture<float4, 2> picture;
texture<int, 2> labels;
texture<unsigned char, 2> bytes;
texture<unsigned char, 2, cudaReadModeNormalizedFloat> shades;
texture<int, 2, cudaReadModeNormalizedFloat> wide_shades;
surface<void, 2> canvas;
__constant__ float gains[7];

namespace {

/// A fetch through a reference that has no data faults, so those cases ask for none.
constexpr int no_index = -1;

__global__ void read_list(float* out, int index) {
    *out = index != no_index ? tex1Dfetch(list, index) : 0;
}

__global__ void read_image(float* out, int index = 0) {
    *out = index != no_index ? tex2D(image, index, 0) : 0;
}

__global__ void read_volume(float* out) {
    *out = tex3D(volume, 0, 0, 0);
}

__global__ void read_picture(float* out) {
    *out = tex2D(picture, 0, 0).x;
}

__global__ void read_bytes(float* out) {
    *out = tex2D(bytes, 0, 0);
}

__global__ void read_shades(float* out) {
    *out = tex2D(shades, 0, 0);
}

__global__ void use_the_others(float* out) {
    *out = tex1Dfetch(colors, 0).x + static_cast<float>(tex2D(labels, 0, 0));
}

__global__ void paint() {
    surf2Dwrite(9.F, canvas, static_cast<int>(threadIdx.x * sizeof(float)), static_cast<int>(threadIdx.y));
}

/// Where a kernel puts its one value. At its end, the references are as they were declared.
struct result {
    float* out = static_cast<float*>(zeroed_memory(4));

    float value() const { return downloaded(out, 1)[0]; }
    ~result() {
        ok(cudaGetLastError());
        ok(cudaDeviceSynchronize());
        for (textureReference* each : std::vector<textureReference*>{&list, &image, &volume, &colors, &picture, &labels,
                                                                     &bytes, &shades, &wide_shades}) {
            ok(cudaUnbindTexture(each));
            each->normalized = 0;
            each->filterMode = cudaFilterModePoint;
            each->maxMipmapLevelClamp = 0;
            each->addressMode[0] = each->addressMode[1] = each->addressMode[2] = cudaAddressModeClamp;
        }
    }
};

template <class Texel>
cudaArray_t zeroed_array() {
    cudaArray_t array = new_array({7, 5, 0}, 0, cudaCreateChannelDesc<Texel>());
    ok(cudaMemcpyToArray(array, 0, 0, zeroed_memory(35 * sizeof(Texel)), 35 * sizeof(Texel), across));
    return array;
}

float* ramp_on_device(size_t count) {
    void* memory = zeroed_memory(count * sizeof(float));
    ok(cudaMemcpy(memory, ramp(count).data(), count * sizeof(float), up));
    return static_cast<float*>(memory);
}

} // namespace

CASE(linear_texture_too_long_by_reference) {
    const result kernel;
    ok(cudaBindTexture(nullptr, list, zeroed_memory(4096), faulty ? size_t{1} << 35 : 4096)); // warning: device_overrun
}

CASE(texture_longer_than_its_memory_by_reference) {
    const result kernel;
    ok(cudaBindTexture(nullptr, list, zeroed_memory(140), faulty ? 560 : 140)); // warning: device_overrun
}

CASE(texture_base_unaligned_by_reference) {
    const result kernel;
    size_t offset = 0;
    ok(cudaBindTexture(faulty ? nullptr : &offset, list, ramp_on_device(500) + 3, 140)); // error: alignment
    read_list<<<1, 1>>>(kernel.out, faulty ? no_index : static_cast<int>(offset / 4));
    expect(kernel.value() == 4);
}

CASE(texture_rows_unaligned_by_reference) {
    const result kernel;
    ok(cudaBindTexture2D(nullptr, image, zeroed_memory(2080), 100, 5, faulty ? 400 : 416)); // error: alignment
    read_image<<<1, 1>>>(kernel.out, no_index);
}

CASE(texture_pitch_unlike_the_allocation_by_reference) {
    const result kernel;
    const cudaPitchedPtr rows = zeroed_volume({96, 5, 1});
    ok(cudaBindTexture2D(nullptr, image, rows.ptr, 24, 5, faulty ? 96 : rows.pitch)); // warning: pitch
    read_image<<<1, 1>>>(kernel.out);
}

CASE(texture_pitch_in_texels_by_reference) {
    const result kernel;
    ok(cudaBindTexture2D(nullptr, image, zeroed_memory(1920), 96, 5, faulty ? 96 : 384)); // error: pitch
}

CASE(texture_width_in_bytes_by_reference) {
    const result kernel;
    const cudaPitchedPtr rows = zeroed_volume({28, 5, 1});
    ok(cudaBindTexture2D(nullptr, image, rows.ptr, faulty ? 28 : 7, 5, rows.pitch)); // warning: row_width
}

CASE(texture_taller_than_its_memory_by_reference) {
    const result kernel;
    const cudaPitchedPtr rows = zeroed_volume({28, 5, 1});
    ok(cudaBindTexture2D(nullptr, image, rows.ptr, 7, faulty ? 7 : 5, rows.pitch)); // error: device_overrun
}

CASE(texture_size_in_elements_by_reference) {
    const result kernel;
    ok(cudaBindTexture(nullptr, list, ramp_on_device(36), faulty ? 36 : 144)); // warning: width_unit
    read_list<<<1, 1>>>(kernel.out, 9);
    expect(kernel.value() == 10);
}

CASE(texture_size_in_elements_within_a_pool_by_reference) {
    const result kernel;
    ok(cudaBindTexture(nullptr, list, zeroed_memory(4096), faulty ? 35 : 140)); // warning: width_unit
}

CASE(texture_over_host_memory_by_reference) {
    const result kernel;
    std::vector<float> host = ramp(35);
    ok(cudaBindTexture(nullptr, list, faulty ? host.data() : zeroed_memory(140), 140)); // error: direction
}

CASE(texture_of_three_channels_by_reference) {
    const result kernel;
    const cudaChannelFormatDesc format{32, 32, 32, faulty ? 0 : 32, cudaChannelFormatKindFloat};
    ok(cudaBindTexture(nullptr, colors, zeroed_memory(480), format, 480)); // error: format
}

CASE(linear_filter_of_integers_by_reference) {
    const result kernel;
    cudaArray_t array = zeroed_array<unsigned char>();
    const textureReference* chosen = faulty ? static_cast<textureReference*>(&bytes) : &shades;
    ok(cudaBindTextureToArray(chosen, array, &bytes.channelDesc)); // error: format
    bytes.filterMode = shades.filterMode = cudaFilterModeLinear;
    (faulty ? read_bytes : read_shades)<<<1, 1>>>(kernel.out);
    ok(cudaFreeArray(array));
}

CASE(normalized_reads_of_32_bits_by_reference) {
    const result kernel;
    cudaArray_t array = zeroed_array<int>();
    ok(cudaBindTexture(nullptr, colors, zeroed_memory(16)));
    ok(cudaBindTextureToArray(labels, array));
    if (faulty) {
        ok(cudaBindTextureToArray(wide_shades, array)); // error: format
    }
    use_the_others<<<1, 1>>>(kernel.out);
    ok(cudaFreeArray(array));
}

CASE(wrap_without_normalized_coordinates_by_reference) {
    const result kernel;
    cudaArray_t array = filled_array({7, 5, 0});
    image.addressMode[0] = cudaAddressModeWrap;
    ok(cudaBindTextureToArray(image, array)); // warning: ignored_setting
    image.normalized = faulty ? 0 : 1;
    read_image<<<1, 1>>>(kernel.out);
    ok(cudaFreeArray(array));
}

CASE(mirror_without_normalized_coordinates_by_reference) {
    const result never_launched;
    cudaArray_t array = filled_array({7, 5, 0});
    image.addressMode[faulty ? 1 : 2] = cudaAddressModeMirror;
    ok(cudaBindTextureToArray(image, array)); // warning: ignored_setting
    ok(cudaFreeArray(array));
}

CASE(filter_on_linear_memory_by_reference) {
    const result kernel;
    list.filterMode = faulty ? cudaFilterModeLinear : cudaFilterModePoint;
    ok(cudaBindTexture(nullptr, list, zeroed_memory(140), 140)); // warning: ignored_setting
    read_list<<<1, 1>>>(kernel.out, 0);
}

CASE(mipmap_levels_out_of_reach_by_reference) {
    const result kernel;
    cudaMipmappedArray_t levels = nullptr;
    ok(cudaMallocMipmappedArray(&levels, &one_float, {7, 5, 0}, 3));
    image.normalized = 1;
    image.maxMipmapLevelClamp = faulty ? 0 : 2;
    ok(cudaBindTextureToMipmappedArray(image, levels)); // warning: ignored_setting
    read_image<<<1, 1>>>(kernel.out);
    ok(cudaFreeMipmappedArray(levels));
}

CASE(texture_descriptor_not_zeroed_by_reference) {
    const result kernel;
    cudaArray_t array = filled_array({7, 5, 0});
    std::memset(image.addressMode, faulty ? 0x5a : 0, sizeof image.addressMode);
    image.normalized = 1;
    ok(cudaBindTextureToArray(image, array)); // warning: descriptor
    read_image<<<1, 1>>>(kernel.out, no_index);
    ok(cudaFreeArray(array));
}

CASE(surface_without_the_flag_by_reference) {
    const result kernel;
    cudaArray_t array = new_array({7, 5, 0}, faulty ? 0 : cudaArraySurfaceLoadStore);
    ok(cudaBindSurfaceToArray(canvas, array)); // error: surface_flag
    ok(cudaFreeArray(array));
}

CASE(sampled_before_any_write_by_reference) {
    const result kernel;
    cudaArray_t array = new_array({7, 5, 0}, cudaArraySurfaceLoadStore);
    ok(cudaBindTextureToArray(image, array));
    if (!faulty) {
        ok(cudaBindSurfaceToArray(canvas, array));
        paint<<<1, dim3(7, 5)>>>();
    }
    read_image<<<1, 1>>>(kernel.out); // warning: unwritten
    expect(kernel.value() == 9);
    ok(cudaFreeArray(array));
}

CASE(sampled_when_partly_written_by_reference) {
    const result kernel;
    std::vector<float> host = ramp(105);
    cudaArray_t array = new_array({7, 5, 3});
    const auto copy = copy_of({host.data(), 28, 7, 5}, array, {7, faulty ? 3U : 5U, 3});
    ok(cudaMemcpy3D(&copy)); // warning: unwritten
    ok(cudaBindTextureToArray(volume, array));
    read_volume<<<1, 1>>>(kernel.out);
    ok(cudaFreeArray(array));
}

CASE(sampled_with_a_quarter_of_each_row_by_reference) {
    const result kernel;
    cudaArray_t array = new_array({8, 5, 0}, 0, picture.channelDesc);
    const size_t row = 8 * (faulty ? sizeof(float) : sizeof(float4));
    ok(cudaMemcpy2DToArray(array, 0, 0, ramp(160).data(), row, row, 5, up)); // warning: width_unit
    ok(cudaBindTextureToArray(picture, array));
    read_picture<<<1, 1>>>(kernel.out);
    ok(cudaFreeArray(array));
}

CASE(sampled_after_rows_that_count_texels_by_reference) {
    const result kernel;
    cudaArray_t array = new_array({12, 5, 0});
    ok(cudaMemcpy2DToArray(array, 0, 0, ramp(60).data(), 48, faulty ? 12 : 48, 5, up)); // warning: width_unit
    ok(cudaBindTextureToArray(image, array));
    read_image<<<1, 1>>>(kernel.out);
    ok(cudaFreeArray(array));
}

CASE(sampled_after_a_flat_copy_that_counts_texels_by_reference) {
    const result kernel;
    cudaArray_t array = new_array({12, 5, 0});
    ok(cudaBindTextureToArray(image, array));
    ok(cudaMemcpyToArray(array, 0, 0, ramp(60).data(), faulty ? 60 : 240, up)); // warning: width_unit
    read_image<<<1, 1>>>(kernel.out);
    ok(cudaFreeArray(array));
}

CASE(fetched_after_an_upload_that_counts_elements_by_reference) {
    const result kernel;
    void* memory = nullptr;
    ok(cudaMalloc(&memory, 140));
    ok(cudaMemcpy(memory, ramp(35).data(), faulty ? 35 : 140, up)); // warning: width_unit
    ok(cudaBindTexture(nullptr, list, memory));
    read_list<<<1, 1>>>(kernel.out, 0);
}

CASE(array_freed_under_its_texture_by_reference) {
    const result kernel;
    cudaArray_t array = filled_array({7, 5, 0});
    ok(cudaBindTextureToArray(image, array));
    ok(cudaFreeArray(faulty ? array : nullptr));
    read_image<<<1, 1>>>(kernel.out, no_index); // warning: use_after_free
    ok(cudaFreeArray(faulty ? nullptr : array));
}

CASE(texture_destroyed_before_its_launch_by_reference) {
    const result kernel;
    ok(cudaBindTexture(nullptr, list, zeroed_memory(140)));
    if (faulty) {
        ok(cudaUnbindTexture(list));
    }
    read_list<<<1, 1>>>(kernel.out, no_index); // warning: not_bound
}

CASE(reference_to_floats_over_bytes) {
    const result kernel;
    cudaArray_t array = faulty ? zeroed_array<unsigned char>() : zeroed_array<float>();
    ok(cudaBindTextureToArray(image, array)); // error: format
    read_image<<<1, 1>>>(kernel.out, no_index);
    ok(cudaFreeArray(array));
}

CASE(reference_to_signed_over_unsigned) {
    const result kernel;
    const cudaChannelFormatDesc format = faulty ? cudaCreateChannelDesc<unsigned>() : cudaCreateChannelDesc<int>();
    ok(cudaBindTexture2D(nullptr, labels, zeroed_memory(160), format, 7, 5, 32)); // error: format
}

CASE(bind_with_another_format_than_the_arrays) {
    const result kernel;
    cudaArray_t array = zeroed_array<float>();
    ok(cudaBindTextureToArray(image, array, faulty ? cudaCreateChannelDescHalf() : one_float)); // error: format
    ok(cudaFreeArray(array));
}

CASE(bind_of_too_many_rows) {
    const result kernel;
    const size_t height = faulty ? 70001 : 60001;
    ok(cudaBindTexture2D(nullptr, image, zeroed_memory(32 * height), 7, height, 32)); // error: limit
}

CASE(bind_of_a_null_array) {
    const result kernel;
    cudaArray_t array = faulty ? nullptr : zeroed_array<float>();
    ok(cudaBindTextureToArray(image, array)); // error: wrong_handle
    ok(cudaFreeArray(array));
}

CASE(bind_of_freed_memory) {
    const result kernel;
    void* memory = zeroed_memory(140);
    ok(cudaFree(faulty ? memory : nullptr));
    ok(cudaBindTexture(nullptr, list, memory, 140)); // error: use_after_free
}

CASE(bind_of_a_copy_of_the_reference) {
    const result kernel;
    const textureReference copy = list;
    ok(cudaBindTexture(nullptr, faulty ? &copy : &list, zeroed_memory(140), &one_float, 140)); // error: wrong_handle
}

CASE(symbol_by_a_misspelled_name) {
    ok(cudaMemcpyToSymbol(faulty ? "gain" : "gains", ramp(7).data(), 28)); // error: wrong_handle
    cudaGetLastError();
}

CASE(past_a_symbol_by_name) {
    ok(cudaMemcpyToSymbol("gains", ramp(8).data(), faulty ? 32 : 28)); // error: device_overrun
    cudaGetLastError();
}

IDIOM(reference_bound_with_the_default_size) {
    const result kernel;
    size_t offset = 0;
    ok(cudaBindTexture(&offset, list, ramp_on_device(35) + 5));
    read_list<<<1, 1>>>(kernel.out, static_cast<int>(offset / 4) + 29);
    expect(kernel.value() == 35);
}

IDIOM(reference_rebound_while_its_kernel_is_queued) {
    const result kernel;
    float* buffers[]{ramp_on_device(1), static_cast<float*>(zeroed_memory(4))};
    for (int step = 0; step < 6; ++step) {
        ok(cudaBindTexture(nullptr, list, buffers[step % 2], 4));
        read_list<<<1, 1>>>(buffers[1 - step % 2], 0);
        ok(cudaUnbindTexture(list));
    }
    expect(downloaded(buffers[1], 1)[0] == 1);
}

IDIOM(references_that_the_kernel_does_not_use) {
    const result kernel;
    cudaArray_t freed = filled_array({7, 5, 0});
    cudaArray_t unwritten = new_array({7, 5, 3});
    ok(cudaBindTextureToArray(image, freed));
    ok(cudaBindTextureToArray(volume, unwritten));
    ok(cudaFreeArray(freed));
    ok(cudaBindTexture(nullptr, list, ramp_on_device(35)));
    read_list<<<1, 1>>>(kernel.out, 6);
    expect(kernel.value() == 7);
    ok(cudaFreeArray(unwritten));
}

IDIOM(half_floats_through_a_float_reference) {
    const result kernel;
    const std::vector<unsigned short> twos(35, 0x4000);
    cudaArray_t array = new_array({7, 5, 0}, 0, cudaCreateChannelDescHalf());
    ok(cudaBindTextureToArray(image, array));
    ok(cudaMemcpyToArray(array, 0, 0, twos.data(), 70, up));
    read_image<<<1, 1>>>(kernel.out);
    expect(kernel.value() == 2);
    ok(cudaFreeArray(array));
}
