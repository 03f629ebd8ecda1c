#pragma once

// Shows that a call does not wait for another stream, with no clock: a kernel spins there until the test releases it.
// Under compute-sanitizer other kernels wait for that one, so these tests fail there.

#include <texspan/texspan.hpp>

#include <gtest/gtest.h>

/// It gives up after some seconds, so that a call that does wait fails its test, and does not hang it.
static __global__ void spin_until(const volatile int* released) {
    for (const long long start = clock64(); *released == 0 && clock64() - start < 4'000'000'000;) {
    }
}

class spinning_kernel {
public:
    explicit spinning_kernel(const texspan::stream& in) : in_(in), released_(in, {1}, texspan::memory_kind::pinned) {
        *released_.data() = 0;
        spin_until<<<1, 1, 0, in.native_handle()>>>(released_.data());
    }
    ~spinning_kernel() {
        *static_cast<volatile int*>(released_.data()) = 1;
        in_.synchronize();
    }

    bool still_runs() const { return !in_.is_idle(); }

private:
    const texspan::stream& in_;
    texspan::buffer<int> released_;
};

/// Runs `work` once, since loading a kernel waits for the device, and then again beside the busy stream.
template <class Work>
testing::AssertionResult ends_beside(const texspan::stream& busy, const Work& work) {
    work();
    const spinning_kernel other{busy};
    work();
    return other.still_runs() ? testing::AssertionSuccess() : testing::AssertionFailure() << "it waited";
}
