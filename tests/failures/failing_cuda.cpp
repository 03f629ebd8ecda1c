// The linker's --wrap sends the CUDA back end's calls here. CMake reads their names from the lines below.

#include "failures/injection.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <string_view>

namespace {

using injection::is_due;
using injection::live_objects;

template <class Call>
cudaError_t creates(const Call& call) {
    const cudaError_t status = is_due() ? cudaErrorMemoryAllocation : call();
    live_objects += status == cudaSuccess ? 1 : 0;
    return status;
}

template <class Call>
cudaError_t destroys(const Call& call) {
    const cudaError_t status = call();
    live_objects -= status == cudaSuccess ? 1 : 0;
    return status;
}

template <class Call>
cudaError_t runs(const Call& call) {
    return is_due() ? cudaErrorUnknown : call();
}

/// A wait that reports a failure has still ended the work.
template <class Call>
cudaError_t waits(const Call& call) {
    const cudaError_t status = call();
    return is_due() ? cudaErrorLaunchFailure : status;
}

template <int Number, class Function>
struct driver_call;

template <int Number, class... Arguments>
struct driver_call<Number, CUresult(Arguments...)> {
    static inline CUresult (*real)(Arguments...) = nullptr;

    static CUresult failing(Arguments... arguments) {
        const CUresult status = real(arguments...);
        return is_due() ? CUDA_ERROR_UNKNOWN : status;
    }

    static void* in_front_of(void* found) {
        real = reinterpret_cast<decltype(real)>(found);
        return reinterpret_cast<void*>(failing);
    }
};

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
#define WRAP(name, kind, arguments, ...)                                                                               \
    extern "C" decltype(name) __real_##name;                                                                           \
    extern "C" cudaError_t __wrap_##name(__VA_ARGS__) {                                                                \
        return kind([&] { return __real_##name arguments; });                                                          \
    }

// clang-format off
WRAP(cudaMalloc, creates, (a, b), void** a, size_t b)
WRAP(cudaMallocAsync, creates, (a, b, c), void** a, size_t b, cudaStream_t c)
WRAP(cudaMallocManaged, creates, (a, b, c), void** a, size_t b, unsigned c)
WRAP(cudaHostAlloc, creates, (a, b, c), void** a, size_t b, unsigned c)
WRAP(cudaMalloc3DArray, creates, (a, b, c, d), cudaArray_t* a, const cudaChannelFormatDesc* b, cudaExtent c, unsigned d)
WRAP(cudaMallocMipmappedArray, creates, (a, b, c, d, e), cudaMipmappedArray_t* a, const cudaChannelFormatDesc* b,
     cudaExtent c, unsigned d, unsigned e)
WRAP(cudaCreateTextureObject, creates, (a, b, c, d), cudaTextureObject_t* a, const cudaResourceDesc* b,
     const cudaTextureDesc* c, const cudaResourceViewDesc* d)
WRAP(cudaCreateSurfaceObject, creates, (a, b), cudaSurfaceObject_t* a, const cudaResourceDesc* b)
WRAP(cudaStreamCreateWithFlags, creates, (a, b), cudaStream_t* a, unsigned b)
WRAP(cudaEventCreateWithFlags, creates, (a, b), cudaEvent_t* a, unsigned b)
WRAP(cudaFree, destroys, (a), void* a)
WRAP(cudaFreeAsync, destroys, (a, b), void* a, cudaStream_t b)
WRAP(cudaFreeHost, destroys, (a), void* a)
WRAP(cudaFreeArray, destroys, (a), cudaArray_t a)
WRAP(cudaFreeMipmappedArray, destroys, (a), cudaMipmappedArray_t a)
WRAP(cudaDestroyTextureObject, destroys, (a), cudaTextureObject_t a)
WRAP(cudaDestroySurfaceObject, destroys, (a), cudaSurfaceObject_t a)
WRAP(cudaStreamDestroy, destroys, (a), cudaStream_t a)
WRAP(cudaEventDestroy, destroys, (a), cudaEvent_t a)
WRAP(cudaGetMipmappedArrayLevel, runs, (a, b, c), cudaArray_t* a, cudaMipmappedArray_const_t b, unsigned c)
WRAP(cudaMemGetInfo, runs, (a, b), size_t* a, size_t* b)
WRAP(cudaEventRecord, runs, (a, b), cudaEvent_t a, cudaStream_t b)
WRAP(cudaStreamWaitEvent, runs, (a, b, c), cudaStream_t a, cudaEvent_t b, unsigned c)
WRAP(cudaLaunchKernel, runs, (a, b, c, d, e, f), const void* a, dim3 b, dim3 c, void** d, size_t e, cudaStream_t f)
WRAP(cudaStreamSynchronize, waits, (a), cudaStream_t a)
WRAP(cudaEventSynchronize, waits, (a), cudaEvent_t a)
// clang-format on

extern "C" void* __real_dlsym(void* library, const char* symbol);

/// The back end looks the driver's copies up by name.
extern "C" void* __wrap_dlsym(void* library, const char* symbol) {
    void* const found = __real_dlsym(library, symbol);
    const std::string_view name{symbol};
    return name == "cuMemcpy"              ? driver_call<0, decltype(cuMemcpy)>::in_front_of(found)
           : name == "cuMemcpyAsync"       ? driver_call<1, decltype(cuMemcpyAsync)>::in_front_of(found)
           : name == "cuMemcpy3D_v2"       ? driver_call<2, decltype(cuMemcpy3D)>::in_front_of(found)
           : name == "cuMemcpy3DAsync_v2"  ? driver_call<3, decltype(cuMemcpy3DAsync)>::in_front_of(found)
           : name == "cuStreamSynchronize" ? driver_call<4, decltype(cuStreamSynchronize)>::in_front_of(found)
                                           : found;
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
