#include "cases.hpp"

#include <sys/mman.h>

#include <cstring>

CASE(pitch_in_elements) {
    std::vector<float> host = ramp(105);
    cudaArray_t array = new_array({7, 5, 0});
    ok(cudaMemcpy2DToArray(array, 0, 0, host.data(), faulty ? 7 : 28, 28, 5, up)); // error: pitch
    ok(cudaFreeArray(array));
}

CASE(pitch_of_zero) {
    std::vector<float> host = ramp(35);
    cudaArray_t array = new_array({7, 5, 0});
    const auto copy = copy_of({host.data(), faulty ? 0U : 28U, 7, 5}, array, {7, 5, 1});
    ok(cudaMemcpy3D(&copy)); // error: pitch
    ok(cudaFreeArray(array));
}

CASE(width_given_as_the_pitch_of_an_allocation) {
    std::vector<float> host = ramp(35);
    void* memory = nullptr;
    size_t pitch = 0;
    ok(cudaMallocPitch(&memory, &pitch, 28, 5));
    ok(cudaMemcpy2D(memory, faulty ? 28 : pitch, host.data(), 28, 28, 5, up)); // warning: pitch
}

CASE(flat_copy_into_pitched_memory) {
    std::vector<float> host = ramp(35);
    const cudaPitchedPtr rows = zeroed_volume({28, 5, 1});
    if (faulty) {
        ok(cudaMemcpy(rows.ptr, host.data(), 140, up)); // warning: pitch
    } else {
        ok(cudaMemcpy(zeroed_memory(rows.pitch * 5), rows.ptr, rows.pitch * 5, across));
        ok(cudaMemcpy(rows.ptr, host.data(), 28, up));
    }
}

CASE(box_with_its_own_height_as_ysize) {
    std::vector<float> host(8);
    cudaPitchedPtr volume = zeroed_volume({28, 5, 3});
    volume.ysize = faulty ? 2 : 5;
    const auto copy = copy_of(volume, cudaPitchedPtr{host.data(), 8, 8, 2}, {8, 2, 2});
    ok(cudaMemcpy3D(&copy)); // warning: slice_height
}

CASE(larger_depth_as_ysize) {
    cudaArray_t array = new_array({7, 3, 5});
    const auto copy = copy_of({zeroed_memory(420), 28, 7, faulty ? 5U : 3U}, array, {7, 3, 5});
    ok(cudaMemcpy3D(&copy)); // error: slice_height
    ok(cudaFreeArray(array));
}

CASE(array_width_in_bytes) {
    std::vector<float> host = ramp(105);
    cudaArray_t array = new_array({7, 5, 3});
    const auto copy = copy_of({host.data(), 28, 7, 5}, array, {faulty ? 28U : 7U, 5, 3});
    ok(cudaMemcpy3D(&copy)); // error: width_unit
    ok(cudaFreeArray(array));
}

CASE(array_allocated_in_bytes) {
    std::vector<float> host = ramp(105);
    const cudaExtent extent{faulty ? 28U : 7U, 5, 3};
    cudaArray_t array = new_array(extent);
    const auto copy = copy_of({host.data(), 28, 7, 5}, array, extent);
    ok(cudaMemcpy3D(&copy)); // error: width_unit
    ok(cudaFreeArray(array));
}

CASE(row_copy_width_in_texels) {
    std::vector<float> host = ramp(60);
    cudaArray_t array = new_array({12, 5, 0});
    ok(cudaMemcpy2DToArray(array, 0, 0, host.data(), 48, 12, 5, up)); // warning: width_unit
    if (!faulty) {
        ok(cudaMemcpy2DToArray(array, 12, 0, host.data() + 3, 48, 36, 5, up));
    }
    ok(cudaFreeArray(array));
}

CASE(memset_width_in_elements) {
    cudaPitchedPtr volume{};
    ok(cudaMalloc3D(&volume, {16, 5, 3}));
    ok(cudaMemset3D(volume, 0, {faulty ? 4U : 16U, 5, 3})); // warning: width_unit
}

CASE(position_in_elements) {
    double host[3][5][7]{};
    auto copy = copy_of({host, sizeof host[0][0], 7, 5}, zeroed_volume({56, 5, 3}), {sizeof(double), 1, 1});
    copy.dstPos.x = faulty ? 1 : sizeof(double);
    ok(cudaMemcpy3D(&copy)); // warning: width_unit
}

CASE(position_in_bytes_beside_an_array) {
    std::vector<float> host = ramp(35);
    cudaArray_t array = new_array({5, 5, 0});
    auto copy = copy_of({host.data(), 28, 7, 5}, array, {5, 5, 1});
    copy.srcPos.x = faulty ? 8 : 2;
    ok(cudaMemcpy3D(&copy)); // error: width_unit
    float first = 0;
    ok(cudaMemcpy2DFromArray(&first, 4, array, 0, 0, 4, 1, down));
    expect(faulty || first == host[2]);
    ok(cudaFreeArray(array));
}

CASE(array_offset_in_texels) {
    std::vector<float> host = ramp(35);
    cudaArray_t array = new_array({7, 5, 0});
    ok(cudaMemcpy2DToArray(array, faulty ? 1 : 4, 0, host.data(), 28, 24, 5, up)); // warning: width_unit
    ok(cudaFreeArray(array));
}

CASE(depth_of_zero) {
    std::vector<float> host = ramp(35);
    cudaArray_t array = new_array({7, 5, 0});
    const auto copy = copy_of({host.data(), 28, 7, 5}, array, {7, 5, faulty ? 0U : 1U});
    ok(cudaMemcpy3D(&copy)); // error: empty_copy
    ok(cudaMemcpy(zeroed_memory(4), host.data(), 0, up));
    ok(cudaFreeArray(array));
}

CASE(axes_reversed) {
    std::vector<float> host = ramp(105);
    cudaArray_t array = new_array(faulty ? cudaExtent{3, 5, 7} : cudaExtent{7, 5, 3});
    const auto copy = copy_of({host.data(), 28, 7, 5}, array, {7, 5, 3});
    ok(cudaMemcpy3D(&copy)); // error: array_overrun
    ok(cudaFreeArray(array));
}

CASE(byte_offset_on_a_typed_pointer) {
    std::vector<float> host = ramp(35);
    auto* memory = static_cast<float*>(zeroed_memory(140));
    ok(cudaMemcpy(memory + (faulty ? 28 : 7), host.data(), 112, up)); // error: device_overrun
}

CASE(past_a_heap_block) {
    auto* host = static_cast<float*>(std::calloc(35, 4));
    void* memory = zeroed_memory(1000);
    for (int repeat = 0; repeat < 3; ++repeat) {
        ok(cudaMemcpy(memory, host + 7, faulty ? 113 : 112, up)); // error: host_overrun
    }
    std::free(host);
}

CASE(past_a_local_array) {
    const float before[99]{};
    const float row[7]{};
    const float after[99]{};
    void* memory = zeroed_memory(1000);
    ok(cudaMemcpy(memory, before, sizeof before, up));
    ok(cudaMemcpy(memory, row, faulty ? 32 : 28, up)); // error: host_overrun
    ok(cudaMemcpy(memory, after, sizeof after, up));
}

CASE(past_a_static_array) {
    static float table[7] = {1};
    ok(cudaMemcpy(zeroed_memory(1000), table + 1, faulty ? 28 : 24, up)); // error: host_overrun
}

CASE(past_pinned_memory) {
    void* host = nullptr;
    ok(cudaMallocHost(&host, 140));
    ok(cudaMemcpyAsync(host, zeroed_memory(1000), faulty ? 560 : 140, down)); // error: host_overrun
    ok(cudaDeviceSynchronize());
}

CASE_ALONE(past_a_mapping_into_a_crash) {
    auto* host = static_cast<char*>(mmap(nullptr, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(host + 4096, 4096, PROT_NONE);
    ok(cudaMemcpy(zeroed_memory(8192), host, faulty ? 8192 : 4096, up)); // error: host_overrun
}

CASE(past_a_symbol_source) {
    std::vector<float> host = ramp(faulty ? 5 : 7);
    ok(cudaMemcpyToSymbol(weights_symbol(), host.data(), 28)); // error: host_overrun
}

CASE(past_a_symbol) {
    std::vector<float> host = ramp(9);
    ok(cudaMemcpyToSymbol(weights_symbol(), host.data(), 24, faulty ? 8 : 4));               // error: device_overrun
    ok(cudaMemcpyFromSymbolAsync(host.data(), weights_symbol(), faulty ? 36 : 28, 0, down)); // error: device_overrun
}

CASE(address_of_a_pointer_as_a_symbol) {
    const void* symbol = weights_symbol();
    ok(cudaMemcpyToSymbol(faulty ? &symbol : symbol, ramp(7).data(), 28)); // error: wrong_handle
}

CASE(null_into_a_symbol) {
    const std::vector<float> host = ramp(7);
    ok(cudaMemcpyToSymbol(weights_symbol(), faulty ? nullptr : host.data(), 28)); // error: wrong_handle
}

CASE(symbol_copy_reversed) {
    ok(cudaMemcpyToSymbol(weights_symbol(), ramp(7).data(), 28, 0, faulty ? down : up)); // error: direction
}

CASE(row_pointers_as_a_matrix) {
    std::vector<std::vector<float>> rows(5, ramp(7));
    std::vector<float*> table;
    table.reserve(rows.size());
    for (std::vector<float>& row : rows) {
        table.push_back(row.data());
    }
    float** matrix = table.data();
    cudaArray_t array = new_array({7, 5, 0});
    if (faulty) {
        ok(cudaMemcpy2DToArray(array, 0, 0, matrix, 28, 28, 5, up)); // error: host_overrun
        ok(cudaMemcpy(zeroed_memory(140), rows.data(), 140, up));    // error: host_overrun
    }
    for (size_t y = 0; y < 5; ++y) {
        ok(cudaMemcpy2DToArray(array, 0, y, matrix[y], 28, 28, 1, up));
    }
    ok(cudaFreeArray(array));
}

CASE(local_row_pointers_as_a_matrix) {
    std::vector<float> flat = ramp(35);
    float* matrix[5]{&flat[0], &flat[7], &flat[14], &flat[21], &flat[28]};
    const void* source = faulty ? static_cast<void*>(matrix) : matrix[0];
    ok(cudaMemcpy(zeroed_memory(140), source, 140, up)); // error: host_overrun
}

CASE(pitch_that_leaves_the_allocation) {
    const cudaPitchedPtr rows = zeroed_volume({28, 5, 1});
    const size_t pitch = faulty ? rows.pitch * 2 - 28 : rows.pitch;
    ok(cudaMemcpy2D(rows.ptr, pitch, ramp(35).data(), 28, 28, 5, up)); // error: pitch
}

CASE(direction_reversed) {
    std::vector<float> host = ramp(35);
    cudaArray_t array = new_array({7, 5, 0});
    ok(cudaMemcpy2DToArray(array, 0, 0, host.data(), 28, 28, 5, faulty ? down : up)); // error: direction
    ok(cudaFreeArray(array));
}

CASE(host_pointer_in_a_memset) {
    std::vector<float> host = ramp(35);
    ok(cudaMemset(faulty ? host.data() : zeroed_memory(140), 0, 140)); // error: direction
}

CASE(array_as_a_pointer) {
    std::vector<float> host = ramp(35);
    cudaArray_t array = new_array({7, 5, 0});
    ok(cudaMemcpy(faulty ? array : zeroed_memory(140), host.data(), 140, up)); // error: wrong_handle
    ok(cudaFreeArray(array));
}

CASE_ALONE(copy_descriptor_not_zeroed) {
    std::vector<float> host = ramp(105);
    cudaArray_t array = new_array({7, 5, 3});
    cudaMemcpy3DParms copy;
    std::memset(&copy, faulty ? 0x5a : 0, sizeof copy);
    copy.srcPtr = {host.data(), 28, 7, 5};
    copy.dstArray = array;
    copy.extent = {7, 5, 3};
    copy.kind = up;
    ok(cudaMemcpy3D(&copy)); // error: descriptor
    ok(cudaFreeArray(array));
}

CASE(download_of_nothing_written) {
    std::vector<float> host(35);
    void* memory = nullptr;
    ok(cudaMalloc(&memory, 140));
    if (!faulty) {
        ok(cudaMemset(memory, 0, 140));
    }
    ok(cudaMemcpy(host.data(), memory, 140, down)); // warning: unwritten
}

CASE(download_of_a_part_written) {
    std::vector<float> host = ramp(35);
    void* memory = nullptr;
    ok(cudaMallocAsync(&memory, 140, nullptr));
    ok(cudaMemcpy(memory, host.data(), faulty ? 100 : 140, up));
    ok(cudaMemcpy(host.data(), memory, 140, down)); // warning: unwritten
}

CASE(upload_that_counts_elements) {
    std::vector<float> host = ramp(35);
    void* memory = nullptr;
    ok(cudaMalloc(&memory, 140));
    ok(cudaMemcpy(memory, host.data(), faulty ? 35 : 140, up)); // warning: width_unit
    ok(cudaMemcpy(host.data(), memory, 140, down));
}

CASE_ALONE(copy_from_freed_memory) {
    std::vector<float> host(35);
    void* memory = zeroed_memory(140);
    ok(cudaFree(faulty ? memory : nullptr));
    ok(cudaMemcpy(host.data(), memory, 140, down)); // error: use_after_free
}

CASE(one_layer_of_three) {
    std::vector<float> host = ramp(105);
    cudaArray_t array = new_array({7, 5, 3}, cudaArrayLayered);
    const auto copy = copy_of({host.data(), 28, 7, 5}, array, {7, 5, faulty ? 1U : 3U});
    ok(cudaMemcpy3D(&copy)); // warning: one_layer
    ok(cudaFreeArray(array));
}

CASE(refusal_with_no_known_cause) {
    cudaArray_t array = nullptr;
    ok(cudaMallocArray(&array, &one_float, 7, 5, faulty ? 0x40000000 : 0)); // error: failed_call
    ok(cudaFreeArray(array));
}

CASE(copy_captured_before_its_source_is_written) {
    std::vector<float> host = ramp(35);
    void* source = nullptr;
    ok(cudaMalloc(&source, 140));
    cudaArray_t array = new_array({7, 5, 0});
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    ok(cudaStreamCreate(&stream));
    ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ok(cudaMemcpy2DToArrayAsync(array, 0, 0, source, 28, 28, faulty ? 6 : 5, across, stream)); // error: array_overrun
    ok(cudaStreamEndCapture(stream, &graph));
    ok(cudaGraphInstantiate(&runnable, graph));
    ok(cudaMemcpy(source, host.data(), 140, up));
    ok(cudaGraphLaunch(runnable, stream));
    ok(cudaMemcpy2DFromArray(host.data(), 28, array, 0, 0, 28, 5, down));
    expect(host == ramp(35));
    ok(cudaFreeArray(array));
}

CASE(layer_to_layer_of_one_array) {
    cudaArray_t array = filled_array({7, 5, 3}, cudaArrayLayered);
    cudaArray_t other = filled_array({7, 5, 3}, cudaArrayLayered);
    auto copy = copy_of({}, array, {7, 5, 1});
    copy.srcArray = faulty ? array : other;
    copy.dstPos.z = 2;
    copy.kind = across;
    ok(cudaMemcpy3D(&copy)); // error: overlap
    ok(cudaFreeArray(array));
    ok(cudaFreeArray(other));
}

CASE(slices_shifted_in_place) {
    cudaArray_t array = filled_array({7, 5, 5});
    auto copy = copy_of({}, array, {7, 5, 2});
    copy.srcArray = array;
    copy.dstPos.z = faulty ? 1 : 2;
    copy.kind = across;
    ok(cudaMemcpy3D(&copy)); // error: overlap
    ok(cudaFreeArray(array));
}

CASE(bytes_shifted_in_place) {
    auto* memory = static_cast<char*>(zeroed_memory(140));
    ok(cudaMemcpy(memory, memory + (faulty ? 69 : 70), 70, across)); // error: overlap
    ok(cudaMemcpy(memory, memory, 140, across));
}
