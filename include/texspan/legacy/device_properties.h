/* Gives cudaDeviceProp back the fields that CUDA 13 removed, at the end of its reserved space. Its name, size and other
   fields stay the toolkit's, so files that are compiled without these headers agree on all three.

   This must come before the toolkit defines the struct. The macro is named after the last field, and expands once: it
   ends the struct its own way, and leaves the toolkit's `int reserved[56];` to a struct that nothing uses. */
#pragma once

#pragma push_macro("hostNumaMultinodeIpcSupported")
/* clang-format off */
#define hostNumaMultinodeIpcSupported                                                                                  \
    hostNumaMultinodeIpcSupported;                                                                                     \
    int reserved[48];                                                                                                  \
    int clockRate;                                                                                                     \
    int memoryClockRate;                                                                                               \
    int computeMode;                                                                                                   \
    int deviceOverlap;                                                                                                 \
    int kernelExecTimeoutEnabled;                                                                                      \
    int maxTexture1DLinear;                                                                                            \
    int singleToDoublePrecisionPerfRatio;                                                                              \
    int cooperativeMultiDeviceLaunch;                                                                                  \
    };                                                                                                                 \
    struct __device_builtin__ texspan_legacy_replaced_fields {                                                         \
        int last_named _Pragma("pop_macro(\"hostNumaMultinodeIpcSupported\")")
/* clang-format on */
