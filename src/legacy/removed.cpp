// The functions that CUDA 13 removed from the runtime.
#include <texspan/legacy/runtime.h>

#if CUDART_VERSION >= 13000

cudaError_t cudaThreadSynchronize() {
    return cudaDeviceSynchronize();
}

cudaError_t cudaThreadExit() {
    return cudaDeviceReset();
}

cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) {
    return cudaDeviceSetLimit(limit, value);
}

cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) {
    return cudaDeviceGetLimit(value, limit);
}

cudaError_t cudaThreadSetCacheConfig(cudaFuncCache preference) {
    return cudaDeviceSetCacheConfig(preference);
}

cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* preference) {
    return cudaDeviceGetCacheConfig(preference);
}

// These changed the value only for a GPU that had no doubles.
cudaError_t cudaSetDoubleForDevice(double* /*value*/) {
    return cudaSuccess;
}

cudaError_t cudaSetDoubleForHost(double* /*value*/) {
    return cudaSuccess;
}
#endif
