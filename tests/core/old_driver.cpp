// Stands in for the libcuda.so.1 of CUDA 11.4, which some other library has started. It takes all memory for the
// CUmemorytype in OLD_DRIVER_MEMORY_TYPE.

#include <cuda.h>

#include <cstdlib>

// NOLINTBEGIN(readability-*): the driver's names
CUresult cuInit(unsigned) {
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
    *version = 11040;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
    *context = nullptr;
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* asked, void** answers, CUdeviceptr) {
    const char* const type = std::getenv("OLD_DRIVER_MEMORY_TYPE");
    for (unsigned i = 0; i < count; ++i) {
        if (asked[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && type != nullptr) {
            *static_cast<unsigned*>(answers[i]) = static_cast<unsigned>(std::strtol(type, nullptr, 10));
        }
    }
    return CUDA_SUCCESS;
}
// NOLINTEND(readability-*)
