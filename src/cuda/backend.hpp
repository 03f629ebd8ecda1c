#pragma once

// The CUDA back end, as devices.cpp sees it.

#include "core/backend.hpp"
#include "core/gpu_roster.hpp"

struct CUgraph_st;

namespace texspan::cuda {

/// Empty where CUDA cannot run.
const detail::gpu_roster& roster();
/// The calling thread's current GPU. There must be one.
int current_ordinal();
/// The lowest compute capability for which the kernels were compiled.
int oldest_architecture();

/// Throws, with the reason, if there is no such device, or it cannot be used.
detail::gpu_backend& backend(int ordinal);

/// Another back end on the same GPU, which the core takes for a different device. For tests of several GPUs.
std::unique_ptr<detail::gpu_backend> make_backend(int ordinal);

detail::gpu_backend& backend_of(detail::native_stream foreign);
detail::location locate(const std::byte* begin, const std::byte* end, bool look_hard);
/// Among the graph's own allocations.
detail::location locate_in_graph(const std::byte* begin, const std::byte* end, CUgraph_st* graph);
std::byte* device_variable(const std::byte* address, const stream* in);
void release_spares(std::optional<bytes> new_limit);
std::shared_ptr<detail::array_storage> wrap_array(cudaArray* native);
std::shared_ptr<detail::mipmap_storage> wrap_mipmap(cudaMipmappedArray* native, int levels);

} // namespace texspan::cuda
