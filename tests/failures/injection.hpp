#pragma once

#include <texspan/device.hpp>

#include <atomic>

/// Makes one chosen call into a back end fail: on the CPU a call through the seam, on a GPU a call of CUDA's.
namespace injection {

/// The call that finds 0 here fails.
inline std::atomic<int> calls_until_failure{-1};
/// The allocations, arrays, textures, surfaces, streams and events that exist.
inline std::atomic<int> live_objects{0};

inline bool is_due() {
    return calls_until_failure.fetch_sub(1) == 0;
}

/// The CPU back end, behind calls that can fail.
texspan::device failing_cpu();

} // namespace injection
