#pragma once

// Chooses how a simplified transfer runs. Pure: it calls no back end.

#include "core/copy/transfer.hpp"

#include <string>

namespace texspan::detail {

enum class route {
    host,     ///< the library's threads, within host memory
    runtime,  ///< one call of the CUDA runtime
    kernel,   ///< one of our kernels
    upload,   ///< threads fill pinned chunks while the GPU drains them
    download, ///< the reverse
    bounce,   ///< through chunks of device memory, for an array that kernels cannot reach
    relay     ///< between two GPUs, through pinned chunks
};

struct plan {
    route way = route::host;
    /// The device whose stream runs it; null if the host does it all.
    gpu_backend* gpu = nullptr;

    // Uploads and downloads only: how the pinned chunks are laid out, and what moves them.
    bool by_kernel = false;
    bool converts_on_gpu = false;
    format staged{};
    axis_order order = x_fastest;
    std::int64_t row_alignment = 1;

    /// Whether the work is only queued, so that a graph can capture it.
    bool is_queued = false;

    bool operator==(const plan&) const = default;
};

/// `queue_on` is the device of the stream that the caller gave, if it gave a GPU's.
plan choose_route(const transfer& job, gpu_backend* queue_on);

std::string describe_route(const transfer& job, const plan& chosen);

} // namespace texspan::detail
