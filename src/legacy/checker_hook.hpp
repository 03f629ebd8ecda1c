#pragma once

// What `texspan check` cannot see through CUPTI: a bind is none of CUDA's calls, and may be refused before it makes
// one. A program keeps the copy of this library that it was built with, so another layout needs another entry point.

#include <driver_types.h>

#include <cstddef>

namespace texspan::legacy {

/// The checker's `extern "C" void (const notice*)`.
inline constexpr const char* checker_entry_point = "texspan_check_legacy_1";

struct notice {
    enum class kind {
        /// Between these two, the thread's CUDA calls are this library's own, and the checker passes over them.
        own_calls_begin,
        own_calls_end,
        bind_linear,
        bind_pitched,
        /// A plain or mipmapped array, for a texture or a surface.
        bind_array,
        unbind,
        /// A kernel that is about to be launched uses the reference. With a status, the reference stops the launch.
        use,
        /// Any other call that this library refuses without passing it on to CUDA.
        refusal
    };

    kind what;
    /// The function that the program called, and what that returns.
    const char* call = "";
    cudaError_t status = cudaSuccess;
    /// For a status, why: a clause with no capital and no full stop. May be null.
    const char* reason = nullptr;

    /// The textureReference or surfaceReference as the program gave it. If it is none, `name` is null.
    const void* reference = nullptr;
    const char* name = nullptr;
    bool is_surface = false;
    bool reads_normalized = false;

    /// A bind's arguments as the program gave them. The width counts bytes for bind_linear.
    const void* data = nullptr;
    const cudaChannelFormatDesc* format = nullptr;
    std::size_t width = 0;
    std::size_t height = 0;
    std::size_t pitch = 0;
    bool returns_offset = false;

    /// For a use: the kernel's mangled name, and false if its code cannot be read, so that it only may use this one.
    const char* kernel = nullptr;
    bool is_certain = false;
    bool is_bound = false;
};

} // namespace texspan::legacy
