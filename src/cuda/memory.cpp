#include "cuda/memory.hpp"

#include "core/text.hpp"
#include "cuda/spares.hpp"

namespace texspan::cuda {
namespace {

using namespace detail;

bool has_pools(device on) {
    int supported = 0;
    check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, on.ordinal()), "cudaDeviceGetAttribute");
    return supported != 0;
}

void check_allocation(cudaError_t status, device on, memory_kind kind, std::int64_t size) {
    if (status != cudaSuccess) {
        const bool pinned = kind == memory_kind::pinned;
        check(status,
              fmt::format("allocating {} of {} memory for {}, with {} free", text(bytes{size}),
                          pinned ? "pinned" : "device", on.name(), text((pinned ? device::cpu() : on).free_memory())));
    }
}

/// Calls free(stream) with the tie's stream if that takes work now, and else with another once that is safe.
void free_in_order(const birthplace& home, const stream_tie& tie,
                   const std::function<cudaError_t(cudaStream_t)>& free) {
    home.clean_up([&] {
        if (can_queue(tie)) {
            run_due_releases();
            return free(tie.native.get());
        }
        release_in_order(home, tie, [home, free] {
            // A pool gives memory back to the system only when its stream is waited for.
            const cudaError_t status = free(memory_stream(home));
            return status != cudaSuccess ? status : cudaStreamSynchronize(memory_stream(home));
        });
        return cudaSuccess;
    });
}

} // namespace

std::shared_ptr<void> allocate(device on, const context_scope& scope, memory_kind kind, std::int64_t size) {
    const bool pinned = kind == memory_kind::pinned;
    const bool managed = kind == memory_kind::managed;
    // Asked to lock more than the machine has, the kernel kills the process before CUDA can refuse.
    if (pinned && size > device::cpu().total_memory().count()) {
        check_allocation(cudaErrorMemoryAllocation, on, kind, size);
    }
    const birthplace home{scope};
    const allocation_kind wanted{.memory = kind, .size = size};
    const bool frees_in_streams = !pinned && !managed && has_pools(on);
    void* memory = nullptr;
    const auto make = [&] {
        return pinned    ? cudaHostAlloc(&memory, size, cudaHostAllocPortable | cudaHostAllocMapped)
               : managed ? cudaMallocManaged(&memory, size)
                         : cudaMalloc(&memory, size);
    };
    check_allocation(reuse_or_allocate(home, wanted, memory, make), on, kind, size);
    return {memory, memory_release{[home, wanted, frees_in_streams](void* ending, const stream_tie& tie) {
                if (tie && frees_in_streams) {
                    free_in_order(home, tie, [ending](cudaStream_t in) { return cudaFreeAsync(ending, in); });
                } else {
                    spare_or_free(home, tie, wanted, ending,
                                  wanted.memory == memory_kind::pinned ? cudaFreeHost : cudaFree);
                }
            }}};
}

std::shared_ptr<void> allocate_from(device on, const context_scope& scope,
                                    const std::shared_ptr<const allocator>& source, std::int64_t size,
                                    const stream_tie& tie) {
    if (!source && !has_pools(on)) {
        std::shared_ptr<void> memory = allocate(on, scope, memory_kind::device, size);
        std::get_deleter<memory_release>(memory)->tie = tie;
        return memory;
    }
    run_due_releases();
    const birthplace home{scope};
    // Memory that a graph allocates can have no texture and cannot outlive the graph, and few pools can be captured.
    const bool in_order = can_queue(tie);
    cudaStream_t in = in_order ? tie.native.get() : memory_stream(home);
    void* made = source ? allocate_or_throw(*source, size, in) : nullptr;
    if (!source) {
        check_allocation(allocate_with_retry([&] { return cudaMallocAsync(&made, size, in); }), on, memory_kind::device,
                         size);
    }
    const auto release = [home, source, size](void* ending, const stream_tie& last_use) {
        free_in_order(home, last_use, [source, size, ending](cudaStream_t freed_in) {
            if (!source) {
                return cudaFreeAsync(ending, freed_in);
            }
            source->deallocate(ending, static_cast<std::size_t>(size), freed_in);
            return cudaSuccess;
        });
    };
    const std::shared_ptr<void> memory{made, memory_release{release, tie}};
    if (!in_order) {
        check(cudaStreamSynchronize(in), "cudaStreamSynchronize");
    }
    return memory;
}

} // namespace texspan::cuda
