#pragma once

#include <cuda_runtime.h>

struct job {
    cudaDeviceProp device;
    int width;
};

int width_of(const job& given);
// The type's name is part of this function's symbol.
int clock_of(const cudaDeviceProp& device);
