#pragma once

// A missing file stops every compiler at once, where #error lets a hundred more errors follow.
#if __cplusplus <= 201703L
#include <texspan needs C++20: compile with -std=c++20, or set CMAKE_CXX_STANDARD and CMAKE_CUDA_STANDARD to 20>
#endif

/// The release of these headers. A program written for one release works with every later one.
#define TEXSPAN_VERSION_MAJOR 1
#define TEXSPAN_VERSION_MINOR 1
#define TEXSPAN_VERSION_PATCH 0

/// Marks a function or lambda that runs on either back end.
#if defined(__CUDACC__)
#define TEXSPAN_HOST_DEVICE __host__ __device__
#else
#define TEXSPAN_HOST_DEVICE
#endif

// nvcc 12.0 compiles {.scale = 2, .pad = 1} as {.scale = 2}, and says nothing.
#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1201
#error "texspan needs nvcc 12.1 or later: 12.0 drops members from designated initializers."
#endif
