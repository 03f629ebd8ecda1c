// The surface template, and the calls that take one.
#pragma once

#include "builtin.cuh"
#include "references.h"

#include <cuda_runtime.h>

template <class T, int Kind = cudaSurfaceType1D>
struct __device_builtin_surface_type__ surface : surfaceReference {
    __host__ surface(cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) { channelDesc = format; }
};

template <class T, int Kind>
cudaError_t cudaBindSurfaceToArray(const surface<T, Kind>& reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc& format) {
    return cudaBindSurfaceToArray(&reference, array, &format);
}

template <class T, int Kind>
cudaError_t cudaBindSurfaceToArray(const surface<T, Kind>& reference, cudaArray_const_t array) {
    return cudaBindSurfaceToArray(&reference, array, &reference.channelDesc);
}

namespace texspan_legacy_detail {

// Surfaces move plain bytes, so any type of one of these sizes can go through them.
template <size_t Bytes>
struct word;
template <>
struct word<1> {
    using type = unsigned char;
};
template <>
struct word<2> {
    using type = unsigned short;
};
template <>
struct word<4> {
    using type = unsigned int;
};
template <>
struct word<8> {
    using type = uint2;
};
template <>
struct word<16> {
    using type = uint4;
};

} // namespace texspan_legacy_detail

#define TEXSPAN_LEGACY_SURFACE(kind, parameters, ...)                                                                  \
    template <class T>                                                                                                 \
    static __device__ __forceinline__ void surf##kind##read(T* value, surface<void, cudaSurfaceType##kind> reference,  \
                                                            TEXSPAN_LEGACY_LIST parameters,                            \
                                                            cudaSurfaceBoundaryMode boundary = cudaBoundaryModeTrap) { \
        typename texspan_legacy_detail::word<sizeof(T)>::type bits;                                                    \
        TEXSPAN_LEGACY_BUILTIN("__isurf" #kind "read", &bits, reference, __VA_ARGS__, boundary);                       \
        memcpy(value, &bits, sizeof(T));                                                                               \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    static __device__ __forceinline__ T surf##kind##read(surface<void, cudaSurfaceType##kind> reference,               \
                                                         TEXSPAN_LEGACY_LIST parameters,                               \
                                                         cudaSurfaceBoundaryMode boundary = cudaBoundaryModeTrap) {    \
        T value;                                                                                                       \
        surf##kind##read(&value, reference, __VA_ARGS__, boundary);                                                    \
        return value;                                                                                                  \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    static __device__ __forceinline__ void surf##kind##write(                                                          \
        T value, surface<void, cudaSurfaceType##kind> reference, TEXSPAN_LEGACY_LIST parameters,                       \
        cudaSurfaceBoundaryMode boundary = cudaBoundaryModeTrap) {                                                     \
        typename texspan_legacy_detail::word<sizeof(T)>::type bits;                                                    \
        memcpy(&bits, &value, sizeof(T));                                                                              \
        TEXSPAN_LEGACY_BUILTIN("__isurf" #kind "write_v2", &bits, reference, __VA_ARGS__, boundary);                   \
    }

TEXSPAN_LEGACY_SURFACE(1D, (int x), x)
TEXSPAN_LEGACY_SURFACE(2D, (int x, int y), x, y)
TEXSPAN_LEGACY_SURFACE(3D, (int x, int y, int z), x, y, z)
TEXSPAN_LEGACY_SURFACE(1DLayered, (int x, int layer), x, layer)
TEXSPAN_LEGACY_SURFACE(2DLayered, (int x, int y, int layer), x, y, layer)
TEXSPAN_LEGACY_SURFACE(Cubemap, (int x, int y, int face), x, y, face)
TEXSPAN_LEGACY_SURFACE(CubemapLayered, (int x, int y, int layer_face), x, y, layer_face)

#undef TEXSPAN_LEGACY_SURFACE
