#include "job.h"

int width_of(const job& given) {
    return given.width;
}

int clock_of(const cudaDeviceProp& device) {
    return device.clockRate;
}
