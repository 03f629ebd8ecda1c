// The texture template, and the calls that take one.
#pragma once

#include "references.h"

#include <cuda_runtime.h>

// The attribute makes nvcc emit a .texref for each such variable, and register the host's copy at start-up.
template <class T, int Kind = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __device_builtin_texture_type__ texture : textureReference {
    __host__ texture(int normalize = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
                     cudaTextureAddressMode address = cudaAddressModeClamp,
                     cudaChannelFormatDesc format = cudaCreateChannelDesc<T>())
        : textureReference() {
        normalized = normalize;
        filterMode = filter;
        addressMode[0] = addressMode[1] = addressMode[2] = address;
        channelDesc = format;
    }
};

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture(size_t* offset, const texture<T, Kind, Mode>& reference, const void* memory,
                            const cudaChannelFormatDesc& format, size_t bytes = UINT_MAX) {
    return cudaBindTexture(offset, &reference, memory, &format, bytes);
}

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture(size_t* offset, const texture<T, Kind, Mode>& reference, const void* memory,
                            size_t bytes = UINT_MAX) {
    return cudaBindTexture(offset, &reference, memory, &reference.channelDesc, bytes);
}

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture2D(size_t* offset, const texture<T, Kind, Mode>& reference, const void* memory,
                              const cudaChannelFormatDesc& format, size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, memory, &format, width, height, pitch);
}

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture2D(size_t* offset, const texture<T, Kind, Mode>& reference, const void* memory, size_t width,
                              size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, memory, &reference.channelDesc, width, height, pitch);
}

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaBindTextureToArray(const texture<T, Kind, Mode>& reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc& format) {
    return cudaBindTextureToArray(&reference, array, &format);
}

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaBindTextureToArray(const texture<T, Kind, Mode>& reference, cudaArray_const_t array) {
    // The bind refuses a bad array again, and remembers why.
    cudaChannelFormatDesc format = cudaChannelFormatDesc();
    cudaGetChannelDesc(&format, array);
    return cudaBindTextureToArray(&reference, array, &format);
}

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaBindTextureToMipmappedArray(const texture<T, Kind, Mode>& reference, cudaMipmappedArray_const_t levels,
                                            const cudaChannelFormatDesc& format) {
    return cudaBindTextureToMipmappedArray(&reference, levels, &format);
}

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaBindTextureToMipmappedArray(const texture<T, Kind, Mode>& reference,
                                            cudaMipmappedArray_const_t levels) {
    cudaArray_t finest;
    cudaChannelFormatDesc format = cudaChannelFormatDesc();
    if (cudaGetMipmappedArrayLevel(&finest, levels, 0) == cudaSuccess) {
        cudaGetChannelDesc(&format, finest);
    }
    return cudaBindTextureToMipmappedArray(&reference, levels, &format);
}

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaUnbindTexture(const texture<T, Kind, Mode>& reference) {
    return cudaUnbindTexture(&reference);
}

template <class T, int Kind, cudaTextureReadMode Mode>
cudaError_t cudaGetTextureAlignmentOffset(size_t* offset, const texture<T, Kind, Mode>& reference) {
    return cudaGetTextureAlignmentOffset(offset, &reference);
}
