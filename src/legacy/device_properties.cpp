// Fills in the fields of device_properties.h.
#include <texspan/legacy/device_properties.h>
// The toolkit's headers must come after that one.

#include "legacy/driver.hpp"

#include <cstddef>
#include <utility>

#if CUDART_VERSION >= 13000
static_assert(sizeof(texspan_legacy_replaced_fields) ==
                  sizeof(cudaDeviceProp) - offsetof(cudaDeviceProp, hostNumaMultinodeIpcSupported),
              "this toolkit's cudaDeviceProp ends otherwise than device_properties.h expects");

extern "C" cudaError_t __real_cudaGetDeviceProperties(cudaDeviceProp*, int);

extern "C" cudaError_t __wrap_cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    TEXSPAN_RETURN_IF_ERROR(__real_cudaGetDeviceProperties(properties, device));
    const std::pair<int*, cudaDeviceAttr> fields[] = {
        {&properties->clockRate, cudaDevAttrClockRate},
        {&properties->memoryClockRate, cudaDevAttrMemoryClockRate},
        {&properties->computeMode, cudaDevAttrComputeMode},
        {&properties->deviceOverlap, cudaDevAttrGpuOverlap},
        {&properties->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout},
        {&properties->maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth},
        {&properties->singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio},
    };
    for (const auto& [field, attribute] : fields) {
        TEXSPAN_RETURN_IF_ERROR(cudaDeviceGetAttribute(field, attribute, device));
    }
    // The launch that this field announced is gone too.
    properties->cooperativeMultiDeviceLaunch = 0;
    return cudaSuccess;
}
#endif
