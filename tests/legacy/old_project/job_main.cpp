// The host compiler builds this file with no flag of texspan's.
#include "job.h"

#include <stdio.h>

int main() {
    static job jobs[2];
    jobs[0].width = 640;
    printf("%d\n", width_of(jobs[0]));
    int rate = 0;
    if (cudaGetDeviceProperties(&jobs[0].device, 0) == cudaSuccess) {
        cudaDeviceGetAttribute(&rate, cudaDevAttrClockRate, 0);
        printf("%d %d %d\n", width_of(jobs[0]), clock_of(jobs[0].device), rate);
    }
}
