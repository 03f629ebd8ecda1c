// Correct programs that step through memory, or use it again, in ways that look like mistakes.

#include "cases.hpp"

#include <algorithm>

namespace {

/// 25 x 11 floats that count from 1.
cudaPitchedPtr pitched_ramp() {
    const cudaPitchedPtr rows = zeroed_volume({100, 11, 1});
    ok(cudaMemcpy2D(rows.ptr, rows.pitch, ramp(275).data(), 100, 100, 11, up));
    return rows;
}

char* at(const cudaPitchedPtr& rows, size_t x, size_t y) {
    return static_cast<char*>(rows.ptr) + y * rows.pitch + x * sizeof(float);
}

} // namespace

IDIOM(diagonal_by_a_stride) {
    const cudaPitchedPtr rows = pitched_ramp();
    std::vector<float> host(11);
    ok(cudaMemcpy2D(host.data(), 4, rows.ptr, rows.pitch + 4, 4, 11, down));
    expect(host[10] == 10 * 25 + 11);
    ok(cudaMemcpy2D(host.data(), 4, at(rows, 10, 0), rows.pitch - 4, 4, 11, down));
    expect(host[10] == 10 * 25 + 1);
}

IDIOM(diagonal_cleared_by_a_stride) {
    const cudaPitchedPtr rows = pitched_ramp();
    ok(cudaMemset2D(rows.ptr, rows.pitch + 4, 0, 4, 11));
    expect(downloaded(at(rows, 2, 3), 3) == std::vector<float>{78, 0, 80});
}

IDIOM(one_channel_by_a_stride) {
    const cudaPitchedPtr rows = pitched_ramp();
    std::vector<float> host(6);
    ok(cudaMemcpy2D(host.data(), 4, at(rows, 1, 1), 16, 4, 6, down));
    expect(host[5] == 47);
}

IDIOM(every_other_row) {
    const cudaPitchedPtr rows = pitched_ramp();
    std::vector<float> host(150);
    ok(cudaMemcpy2D(host.data(), 100, rows.ptr, 2 * rows.pitch, 100, 6, down));
    expect(host[125] == 251);
}

IDIOM(last_column) {
    const cudaPitchedPtr rows = pitched_ramp();
    std::vector<float> host(11);
    ok(cudaMemcpy2D(host.data(), 4, at(rows, 24, 0), rows.pitch, 4, 11, down));
    expect(host[10] == 275);
}

IDIOM(pitched_memory_used_again_with_a_smaller_pitch) {
    const cudaPitchedPtr rows = pitched_ramp();
    std::vector<float> host(60);
    ok(cudaMemcpy2D(rows.ptr, 64, ramp(60).data(), 48, 48, 5, up));
    const cudaTextureObject_t texture = new_texture(pitched_source(rows.ptr, 12, 5, 64));
    ok(cudaMemcpy2D(host.data(), 48, rows.ptr, 64, 48, 5, down));
    expect(host == ramp(60));
    ok(cudaDestroyTextureObject(texture));
}

IDIOM(pitched_memory_used_again_as_one_run) {
    const cudaPitchedPtr rows = pitched_ramp();
    ok(cudaMemcpy2D(rows.ptr, 1200, ramp(300).data(), 1200, 1200, 1, up));
    expect(downloaded(rows.ptr, 300) == ramp(300));
}

IDIOM(pitched_memory_used_again_for_wider_rows) {
    const cudaPitchedPtr rows = pitched_ramp();
    std::vector<float> host(150);
    ok(cudaMemcpy2D(rows.ptr, rows.pitch, ramp(150).data(), 200, 200, 3, up)); // warning: row_width
    ok(cudaMemcpy2D(host.data(), 200, rows.ptr, rows.pitch, 200, 3, down));    // warning: row_width
    expect(host == ramp(150));
}

IDIOM(volume_used_again_for_a_smaller_one) {
    cudaPitchedPtr volume = zeroed_volume({28, 5, 3});
    std::vector<float> host = ramp(12);
    volume.ysize = 2;
    const auto copy = copy_of({host.data(), 12, 3, 2}, volume, {12, 2, 2});
    ok(cudaMemcpy3D(&copy)); // warning: slice_height
    expect(downloaded(at(volume, 2, 3), 1)[0] == 12);
}

IDIOM(volume_as_one_tall_image) {
    const cudaPitchedPtr volume = zeroed_volume({28, 5, 3});
    ok(cudaMemcpy2D(volume.ptr, volume.pitch, ramp(105).data(), 28, 28, 15, up));
    std::vector<float> plane(21);
    ok(cudaMemcpy2D(plane.data(), 28, at(volume, 0, 4), volume.pitch * 5, 28, 3, down));
    expect(plane[20] == 105);
}

IDIOM(padding_cleared_with_the_rows) {
    const cudaPitchedPtr rows = pitched_ramp();
    ok(cudaMemset2D(rows.ptr, rows.pitch, 0, rows.pitch, 11));
    expect(downloaded(at(rows, 24, 10), 1)[0] == 0);
}

IDIOM(box_in_a_host_volume_that_ends_with_it) {
    std::vector<float> host = ramp(105);
    cudaArray_t array = new_array({3, 2, 2});
    auto copy = copy_of({host.data(), 28, 7, 5}, array, {3, 2, 2});
    copy.srcPos = {4, 3, 1};
    ok(cudaMemcpy3D(&copy));
    const cudaTextureObject_t texture = new_texture(array);
    expect(read_texels(texture, {3, 2, 2}).back() == 105);
    ok(cudaDestroyTextureObject(texture));
    ok(cudaFreeArray(array));
}

IDIOM(halo_rows_exchanged_within_one_buffer) {
    const cudaPitchedPtr rows = pitched_ramp();
    ok(cudaMemcpy(at(rows, 0, 0), at(rows, 0, 9), 100, across));
    ok(cudaMemcpy2D(at(rows, 0, 0), rows.pitch, at(rows, 23, 0), rows.pitch, 4, 11, across));
    expect(downloaded(rows.ptr, 1)[0] == 249);
}

IDIOM(three_channels_spread_into_four) {
    void* memory = zeroed_memory(size_t{35} * 16);
    ok(cudaMemcpy2D(memory, 16, ramp(105).data(), 12, 12, 35, up));
    expect(downloaded(memory, 5) == std::vector<float>{1, 2, 3, 0, 4});
}

IDIOM(one_channel_of_one_texel_read_from_an_array) {
    cudaArray_t array = new_array({7, 5, 0}, 0, cudaCreateChannelDesc<float4>());
    ok(cudaMemcpy2DToArray(array, 0, 0, ramp(140).data(), 112, 112, 5, up));
    float red = 0;
    ok(cudaMemcpy2DFromArray(&red, 4, array, 16, 1, 4, 1, down)); // warning: width_unit
    expect(red == 33);
    ok(cudaFreeArray(array));
}

IDIOM(slabs_of_which_the_last_is_empty) {
    std::vector<float> host = ramp(140);
    cudaArray_t array = new_array({7, 5, 4});
    for (size_t z = 0; z <= 4; z += 2) {
        auto copy = copy_of({host.data() + z * 35, 28, 7, 5}, array, {7, 5, std::min<size_t>(2, 4 - z)});
        copy.dstPos.z = z;
        ok(cudaMemcpy3D(&copy)); // warning: empty_copy
    }
    const cudaTextureObject_t texture = new_texture(array);
    expect(read_texels(texture, {7, 5, 4}) == host);
    ok(cudaDestroyTextureObject(texture));
    ok(cudaFreeArray(array));
}

IDIOM(array_filled_in_strips_of_a_quarter) {
    std::vector<float> host = ramp(120);
    cudaArray_t array = new_array({8, 5, 3});
    const cudaTextureObject_t texture = new_texture(array);
    for (size_t x = 0; x < 8; x += 2) {
        auto copy = copy_of({host.data() + x, 32, 8, 5}, array, {2, 5, 3});
        copy.dstPos.x = x;
        ok(cudaMemcpy3D(&copy));
    }
    expect(read_texels(texture, {8, 5, 3}) == host);
    ok(cudaDestroyTextureObject(texture));
    ok(cudaFreeArray(array));
}

IDIOM(benchmark_of_memory_that_is_never_read) {
    void* from = nullptr;
    void* to = nullptr;
    ok(cudaMalloc(&from, 4099));
    ok(cudaMalloc(&to, 4099));
    for (int round = 0; round < 3; ++round) {
        ok(cudaMemcpy(to, from, 4099, across)); // warning: unwritten
    }
}

IDIOM(surface_on_a_mipmap_level) {
    cudaMipmappedArray_t levels = nullptr;
    cudaArray_t level = nullptr;
    ok(cudaMallocMipmappedArray(&levels, &one_float, {7, 5, 0}, 3));
    ok(cudaGetMipmappedArrayLevel(&level, levels, 1));
    const cudaResourceDesc target = source_of(level);
    cudaSurfaceObject_t surface = 0;
    ok(cudaCreateSurfaceObject(&surface, &target));
    ok(cudaDestroySurfaceObject(surface));
    ok(cudaFreeMipmappedArray(levels));
}

IDIOM(one_descriptor_for_arrays_and_linear_memory) {
    const cudaResourceDesc source = linear_source(zeroed_memory(140), 140);
    cudaTextureDesc shared{};
    shared.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &shared, nullptr)); // warning: ignored_setting
    ok(cudaDestroyTextureObject(texture));
}

IDIOM(a_texture_for_each_quarter_of_a_buffer) {
    auto* planes = static_cast<float*>(zeroed_memory(2048));
    auto* out = static_cast<float*>(zeroed_memory(512));
    write_ramp(planes, 512);
    for (size_t plane = 0; plane < 4; ++plane) {
        const cudaTextureObject_t texture = new_texture(linear_source(planes + plane * 128, 512));
        fetch_linear(texture, out, 128);
        expect(downloaded(out, 1)[0] == static_cast<float>(plane * 128 + 1));
        ok(cudaDestroyTextureObject(texture));
    }
}

IDIOM(table_of_row_pointers_copied_as_such) {
    std::vector<float> row = ramp(7);
    const std::vector<float*> table(5, row.data());
    std::vector<float*> back(5);
    void* memory = zeroed_memory(40);
    ok(cudaMemcpy(memory, table.data(), 40, up));
    ok(cudaMemcpy(back.data(), memory, 40, down));
    expect(back == table);
}
