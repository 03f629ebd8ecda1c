#pragma once

#include <texspan/stream.hpp>

#include <functional>

namespace texspan {

/// A program's own source of device memory, such as an RMM resource or a cudaMemPool_t. Both functions work in the
/// order of the cudaStream_t that they get, which is null on the CPU, and never one that is being captured. Any thread
/// may call them.
struct allocator {
    /// Any alignment will do. It returns null, or throws, if there is no memory.
    std::function<void*(std::size_t size, CUstream_st* in)> allocate{};
    /// It gets the pointer and size of an allocation, and must not throw.
    std::function<void(void* memory, std::size_t size, CUstream_st* in)> deallocate{};
};

/// From now on, this device's buffers of the kinds `device` and `pitched`, and the scratch memory of texspan's calls,
/// come from `source`; with `{}`, from CUDA again. Memory goes back to the allocator that it came from.
void set_allocator(device on, allocator source);

} // namespace texspan
