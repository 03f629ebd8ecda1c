#pragma once

// An array that a rolled loop indexes, or that a call takes, leaves the GPU's registers.

#include <texspan/config.hpp>

#define TEXSPAN_INLINE TEXSPAN_HOST_DEVICE inline __attribute__((always_inline))

// NVRTC knows no gnu:: attribute. It also takes a generic lambda for a host function, so device code has none.
#if defined(__CUDACC_RTC__)
#define TEXSPAN_OUT_OF_LINE __noinline__ __device__
#else
#define TEXSPAN_OUT_OF_LINE [[gnu::noinline]] TEXSPAN_HOST_DEVICE
#endif

#if defined(__CUDA_ARCH__)
#define TEXSPAN_UNROLL _Pragma("unroll")
#define TEXSPAN_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define TEXSPAN_UNROLL
#define TEXSPAN_ROLLED
#else
#define TEXSPAN_UNROLL _Pragma("GCC unroll 6")
#define TEXSPAN_ROLLED
#endif
