#pragma once
#pragma GCC system_header

#include_next <cufft.h>

#include <stdio.h>

/* No call returns these now, but programs name them when they print a status. */
#if CUFFT_VERSION >= 12000 && !defined(CUFFT_PARSE_ERROR)
#define CUFFT_INCOMPLETE_PARAMETER_LIST ((cufftResult)0xA)
#define CUFFT_PARSE_ERROR ((cufftResult)0xC)
#define CUFFT_LICENSE_ERROR ((cufftResult)0xF)
#endif

/* FFTW's padding is the one layout left. The other modes stay undeclared, so that a program which names one does not
   build. In C++ this is a template, which gives way to a program's own. */
#ifndef cufftSetCompatibilityMode
#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" template <class = void>
#else
static __inline__
#endif
cufftResult cufftSetCompatibilityMode(cufftHandle plan, cufftCompatibility mode) {
    (void)plan;
    if (mode == CUFFT_COMPATIBILITY_FFTW_PADDING) {
        return CUFFT_SUCCESS;
    }
    fprintf(stderr, "texspan: cufftSetCompatibilityMode failed: cuFFT always pads as FFTW does, and has no mode %d\n",
            (int)mode);
    return CUFFT_NOT_SUPPORTED;
}
#endif
