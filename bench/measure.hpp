#pragma once

#include <texspan/texspan.hpp>

#if TEXSPAN_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <vector>

namespace bench {

struct timing {
    double ours = 0;
    double baseline = 0;
};

#if TEXSPAN_WITH_CUDA
inline void check(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error{cudaGetErrorString(status)};
    }
}
#endif

/// Median wall-clock seconds. The two take turns, in three batches each of at least one timed run and `seconds`, so
/// that drift in the machine reaches both. A batch starts with a run that is not timed, unless runs are long.
inline timing measure(const std::function<void()>& ours, const std::function<void()>& baseline, double seconds = 0.03) {
    using clock = std::chrono::steady_clock;
    std::vector<double> times[2];
    for (int batch = 0; batch < 6; ++batch) {
        const auto& work = batch % 2 == 0 ? baseline : ours;
        if (times[batch % 2].empty() || times[batch % 2].back() < 0.1) {
            work();
        }
        for (double spent = 0; spent < seconds;) {
            const auto start = clock::now();
            work();
            spent += times[batch % 2].emplace_back(std::chrono::duration<double>(clock::now() - start).count());
        }
    }
    for (std::vector<double>& runs : times) {
        std::ranges::sort(runs);
    }
    return {times[1][times[1].size() / 2], times[0][times[0].size() / 2]};
}

inline void print(timing measured) {
    std::printf("{\"ours\": %.9g, \"baseline\": %.9g}\n", measured.ours, measured.baseline);
}

/// Gives the exit status that the rows of compare.py expect.
inline int run_anywhere(const std::function<void()>& benchmark) {
    try {
        benchmark();
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

inline int run(const std::function<void(texspan::device)>& benchmark) {
    if (!texspan::device::best().is_cuda()) {
        std::fputs("needs a GPU\n", stderr);
        return 77;
    }
    return run_anywhere([&] { benchmark(texspan::device::best()); });
}

} // namespace bench
