/* The host functions that CUDA 12 and 13 removed, or gave other arguments. */
#pragma once

#include <cuda_runtime_api.h>

#if CUDART_VERSION >= 13000

#define cudaDevAttrMaxTimelineSemaphoreInteropSupported cudaDevAttrTimelineSemaphoreInteropSupported

#ifdef __cplusplus
extern "C" {
#endif
cudaError_t cudaThreadSynchronize(void);
cudaError_t cudaThreadExit(void);
cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value);
cudaError_t cudaThreadGetLimit(size_t* value, enum cudaLimit limit);
cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache preference);
cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache* preference);
cudaError_t cudaSetDoubleForDevice(double* value);
cudaError_t cudaSetDoubleForHost(double* value);
#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
inline cudaMemLocation texspan_legacy_location(int device) {
    cudaMemLocation location = cudaMemLocation();
    location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    location.id = device == cudaCpuDeviceId ? 0 : device;
    return location;
}

/* Templates, so that they give way to a program's own. Device is deduced so that a location in braces never matches. */
template <class Device>
cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, Device device, cudaStream_t stream = nullptr) {
    return cudaMemPrefetchAsync(memory, bytes, texspan_legacy_location(device), 0, stream);
}

template <class Device>
cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise advice, Device device) {
    /* These ignored the device, so programs gave any number. */
    const bool ignores_device = advice == cudaMemAdviseSetReadMostly || advice == cudaMemAdviseUnsetReadMostly ||
                                advice == cudaMemAdviseUnsetPreferredLocation;
    return cudaMemAdvise(memory, bytes, advice, texspan_legacy_location(ignores_device ? cudaCpuDeviceId : device));
}

template <class = void>
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     size_t count) {
    return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

template <class = void>
cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        size_t count) {
    return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}

template <class = void>
cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
    return cudaGraphGetEdges(graph, from, to, nullptr, count);
}

template <class = void>
cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
    return cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}

template <class = void>
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
    return cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}
}
#endif

#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" template <class = void>
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t* at_fault,
                                cudaGraphExecUpdateResult* result) {
    cudaGraphExecUpdateResultInfo info = {cudaGraphExecUpdateError, nullptr, nullptr};
    const cudaError_t error = cudaGraphExecUpdate(executable, graph, &info);
    if (at_fault) {
        *at_fault = info.errorNode;
    }
    if (result) {
        *result = info.result;
    }
    return error;
}
#endif
