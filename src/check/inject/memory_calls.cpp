// Allocations and arrays. Where a runtime call and a driver call have arguments of the same layout, they share a
// decoder.

#include "check/inject/call.hpp"
#include "check/inject/driver.hpp"

namespace texspan::check {
namespace {

template <memory_space Space>
void allocate(current_call& call) {
    const auto& given = call.arguments<cudaMalloc_v3020_params>();
    if (given.size != 0) {
        call.send(memory_allocated{number(*given.devPtr), Space, {given.size, 1, 1}});
    }
}

void allocate_pitched(current_call& call) {
    const auto& given = call.arguments<cudaMallocPitch_v3020_params>();
    call.send(
        memory_allocated{number(*given.devPtr), memory_space::device, {given.width, given.height, 1}, *given.pitch});
}

void allocate_3d(current_call& call) {
    const auto& [made, extent] = call.arguments<cudaMalloc3D_v3020_params>();
    call.send(memory_allocated{
        number(made->ptr), memory_space::device, {extent.width, extent.height, extent.depth}, made->pitch});
}

template <object_kind Object>
void release(current_call& call) {
    if (const u64 handle = call.arguments<u64>(); handle != 0) {
        call.send(released{Object, handle});
    }
}

/// `Handle` is the driver's type for what `made` points to.
template <class Handle, class Made>
void send_array(current_call& call, Made* const* made, const array_shape& asked, unsigned levels) {
    if (call.failed()) {
        call.send_without_site(current_limits());
        call.send(array_created{0, asked, levels});
    } else {
        const auto handle = reinterpret_cast<Handle>(*made);
        call.send(array_created{number(handle), shape_of(handle), levels});
    }
}

void runtime_array_2d(current_call& call) {
    const auto& [made, channels, width, height, flags] = call.arguments<cudaMallocArray_v3020_params>();
    send_array<CUarray>(call, made, shape_of(channels, {width, height, 0}, flags), 0);
}

void runtime_array_3d(current_call& call) {
    const auto& [made, channels, extent, flags] = call.arguments<cudaMalloc3DArray_v3020_params>();
    send_array<CUarray>(call, made, shape_of(channels, extent, flags), 0);
}

void runtime_mipmapped_array(current_call& call) {
    const auto& [made, channels, extent, levels, flags] = call.arguments<cudaMallocMipmappedArray_v5000_params>();
    send_array<CUmipmappedArray>(call, made, shape_of(channels, extent, flags), std::max(levels, 1U));
}

void driver_array_2d(current_call& call) {
    if (const auto& [made, asked] = call.arguments<cuArrayCreate_v2_params>(); asked != nullptr) {
        const array_shape shape{{asked->Width, asked->Height, 0}, format_of(asked->Format, asked->NumChannels)};
        send_array<CUarray>(call, made, shape, 0);
    }
}

void driver_array_3d(current_call& call) {
    if (const auto& [made, asked] = call.arguments<cuArray3DCreate_v2_params>(); asked != nullptr) {
        send_array<CUarray>(call, made, shape_of(*asked), 0);
    }
}

void driver_mipmapped_array(current_call& call) {
    if (const auto& [made, asked, levels] = call.arguments<cuMipmappedArrayCreate_params>(); asked != nullptr) {
        send_array<CUmipmappedArray>(call, made, shape_of(*asked), std::max(levels, 1U));
    }
}

void get_part(current_call& call) {
    const auto& given = call.arguments<cuMipmappedArrayGetLevel_params>();
    call.send(array_part_got{number(*given.pLevelArray), number(given.hMipmappedArray), shape_of(*given.pLevelArray)});
}

} // namespace

std::vector<decoder> memory_decoders() {
    using enum decoder::moment;
    return {
        {{"cudaMalloc", "cudaMallocFromPool", "cuMemAlloc_v2", "cuMemAlloc", "cuMemAllocFromPool"},
         after_success,
         allocate<memory_space::device>},
        {{"cudaMallocManaged", "cuMemAllocManaged"}, after_success, allocate<memory_space::managed>},
        {{"cudaMallocHost", "cudaHostAlloc", "cuMemAllocHost_v2", "cuMemHostAlloc"},
         after_success,
         allocate<memory_space::pinned>},
        {{"cudaMallocPitch", "cuMemAllocPitch_v2"}, after_success, allocate_pitched},
        {{"cudaMalloc3D"}, after_success, allocate_3d},
        {{"cudaMallocArray"}, after, runtime_array_2d},
        {{"cudaMalloc3DArray"}, after, runtime_array_3d},
        {{"cudaMallocMipmappedArray"}, after, runtime_mipmapped_array},
        {{"cuArrayCreate_v2"}, after, driver_array_2d},
        {{"cuArray3DCreate_v2"}, after, driver_array_3d},
        {{"cuMipmappedArrayCreate"}, after, driver_mipmapped_array},
        {{"cudaGetMipmappedArrayLevel", "cuMipmappedArrayGetLevel", "cudaArrayGetPlane", "cuArrayGetPlane"},
         after_success,
         get_part},
        {{"cudaFree", "cudaFreeHost", "cuMemFree_v2", "cuMemFree", "cuMemFreeHost"},
         before_and_if_refused,
         release<object_kind::memory>},
        {{"cudaFreeArray", "cudaFreeMipmappedArray", "cuArrayDestroy", "cuMipmappedArrayDestroy"},
         before_and_if_refused,
         release<object_kind::array>},
        {{"cudaDestroyTextureObject", "cuTexObjectDestroy", "cudaDestroySurfaceObject", "cuSurfObjectDestroy"},
         before_and_if_refused,
         release<object_kind::accessor>},
        {{"cudaGraphicsUnregisterResource", "cuGraphicsUnregisterResource"},
         before_and_if_refused,
         release<object_kind::registration>},
        {{"cudaDestroyExternalMemory", "cuDestroyExternalMemory"},
         before_and_if_refused,
         release<object_kind::imported>},
    };
}

} // namespace texspan::check
