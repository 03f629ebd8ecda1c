// Stands in for libcuda.so.1, so that the command will run programs that make no CUDA call on a machine with no GPU.

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): the driver's name.
extern "C" int cuInit(unsigned) {
    constexpr int no_device = 100;
    return std::getenv("FAKE_DRIVER_HAS_NO_GPU") != nullptr ? no_device : 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int cuCtxGetCurrent(void** context) {
    *context = nullptr;
    return 0;
}
