#pragma once

/// The release of these headers. A program written for one release works with every later one.
#define TEXSPAN_VERSION_MAJOR 1
#define TEXSPAN_VERSION_MINOR 0
#define TEXSPAN_VERSION_PATCH 0

/// Marks a function or lambda that runs on either back end.
#if defined(__CUDACC__)
#define TEXSPAN_HOST_DEVICE __host__ __device__
#else
#define TEXSPAN_HOST_DEVICE
#endif
