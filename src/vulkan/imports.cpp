#include "vulkan/imports.hpp"

#include "core/text.hpp"

#if TEXSPAN_WITH_CUDA

#include "cuda/arrays.hpp"
#include "cuda/release.hpp"

#include <unistd.h>

#include <bit>

namespace texspan::vulkan::detail {
namespace {

using cuda::check;
using cuda::context_scope;

cudaDeviceProp properties_of(device gpu) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, gpu.ordinal()), "cudaGetDeviceProperties");
    return properties;
}

/// CUDA closes a descriptor only if it has imported it.
void check_import(cudaError_t status, int descriptor, const char* call) {
    if (status != cudaSuccess) {
        ::close(descriptor);
    }
    check(status, call);
}

std::shared_ptr<CUexternalMemory_st> import_memory(const context_scope& scope, const exported_allocation& memory) {
    cudaExternalMemoryHandleDesc described{}; // NOLINT(bugprone-invalid-enum-default-initialization): set below
    described.type = cudaExternalMemoryHandleTypeOpaqueFd;
    described.handle.fd = memory.descriptor;
    described.size = memory.size;
    described.flags = memory.dedicated ? cudaExternalMemoryDedicated : 0;
    cudaExternalMemory_t imported = nullptr;
    check_import(cudaImportExternalMemory(&imported, &described), memory.descriptor, "cudaImportExternalMemory");
    return cuda::owned(imported, scope, cudaDestroyExternalMemory);
}

} // namespace

uuid uuid_of(device gpu) {
    return std::bit_cast<uuid>(properties_of(gpu).uuid);
}

std::shared_ptr<mipmap_storage> import_levels(device gpu, const exported_allocation& memory,
                                              const std::vector<array_layout>& levels, bool color_attachment) {
    const context_scope scope{gpu.ordinal()};
    const auto imported = import_memory(scope, memory);
    return cuda::map_mipmap(backend::of(gpu), scope, properties_of(gpu), levels, imported, memory.offset,
                            color_attachment);
}

std::shared_ptr<void> import_bytes(device gpu, const exported_allocation& memory) {
    const context_scope scope{gpu.ordinal()};
    const auto imported = import_memory(scope, memory);
    // All of it, since CUDA does not say which offsets it takes.
    cudaExternalMemoryBufferDesc whole{};
    whole.size = memory.size;
    void* first = nullptr;
    check(cudaExternalMemoryGetMappedBuffer(&first, imported.get(), &whole), "cudaExternalMemoryGetMappedBuffer");
    return {static_cast<std::byte*>(first) + memory.offset, [home = cuda::birthplace{scope}, imported, first](void*) {
                cuda::release_in_order(home, {}, [first] { return cudaFree(first); });
            }};
}

std::shared_ptr<CUexternalSemaphore_st> import_timeline(device gpu, int descriptor) {
    const context_scope scope{gpu.ordinal()};
    cudaExternalSemaphoreHandleDesc described{}; // NOLINT(bugprone-invalid-enum-default-initialization): set below
    described.type = cudaExternalSemaphoreHandleTypeTimelineSemaphoreFd;
    described.handle.fd = descriptor;
    cudaExternalSemaphore_t imported = nullptr;
    check_import(cudaImportExternalSemaphore(&imported, &described), descriptor, "cudaImportExternalSemaphore");
    return {imported, [home = cuda::birthplace{scope}](cudaExternalSemaphore_t ending) {
                cuda::release_in_order(home, {}, [ending] { return cudaDestroyExternalSemaphore(ending); });
            }};
}

void wait_in_stream(device gpu, native_stream in, CUexternalSemaphore_st* timeline, std::uint64_t value) {
    const context_scope scope{gpu.ordinal(), in};
    cudaExternalSemaphoreWaitParams until{};
    until.params.fence.value = value;
    check(cudaWaitExternalSemaphoresAsync(&timeline, &until, 1, in), "cudaWaitExternalSemaphoresAsync");
}

void signal_in_stream(device gpu, native_stream in, CUexternalSemaphore_st* timeline, std::uint64_t value) {
    const context_scope scope{gpu.ordinal(), in};
    cudaExternalSemaphoreSignalParams reached{};
    reached.params.fence.value = value;
    check(cudaSignalExternalSemaphoresAsync(&timeline, &reached, 1, in), "cudaSignalExternalSemaphoresAsync");
}

} // namespace texspan::vulkan::detail

#else

// Only a GPU comes here. device::cuda() throws the reason why this build has none.
namespace texspan::vulkan::detail {
namespace {

template <class Result>
Result without_cuda() {
    device::cuda();
    return Result();
}

} // namespace

uuid uuid_of(device) {
    return without_cuda<uuid>();
}

std::shared_ptr<mipmap_storage> import_levels(device, const exported_allocation&, const std::vector<array_layout>&,
                                              bool) {
    return without_cuda<std::nullptr_t>();
}

std::shared_ptr<void> import_bytes(device, const exported_allocation&) {
    return without_cuda<std::nullptr_t>();
}

std::shared_ptr<CUexternalSemaphore_st> import_timeline(device, int) {
    return without_cuda<std::nullptr_t>();
}

void wait_in_stream(device, native_stream, CUexternalSemaphore_st*, std::uint64_t) {
    without_cuda<void>();
}

void signal_in_stream(device, native_stream, CUexternalSemaphore_st*, std::uint64_t) {
    without_cuda<void>();
}

} // namespace texspan::vulkan::detail

#endif
