#include "cuda/backend.hpp"
#include "cuda/context.hpp"

#include <link.h>

#include <algorithm>
#include <future>
#include <ranges>
#include <span>

namespace texspan::cuda {
namespace {

struct pointer_facts {
    unsigned memory_type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    CUcontext context = nullptr;
    CUdeviceptr start = 0;
    std::size_t size = 0;
};

/// Memory that CUDA does not know gives type 0.
pointer_facts facts_of(const std::byte* pointer) {
    pointer_facts facts;
    CUpointer_attribute asked[]{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
                                CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void* answers[]{&facts.memory_type, &facts.managed, &facts.ordinal, static_cast<void*>(&facts.context),
                    &facts.start,       &facts.size};
    const CUresult status = driver_of_any_age().pointer_attributes(
        std::size(asked), asked, static_cast<void**>(answers), reinterpret_cast<CUdeviceptr>(pointer));
    return status == CUDA_SUCCESS ? facts : pointer_facts{};
}

std::size_t mapping_size(const std::byte* pointer) {
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MAPPING_SIZE;
    std::size_t size = 0;
    void* answer = &size;
    driver().pointer_attributes(1, &asked, &answer, reinterpret_cast<CUdeviceptr>(pointer));
    return size != 0 ? size : SIZE_MAX;
}

/// An address in a variable or a constant of the program or of a library.
struct static_address {
    const std::byte* address = nullptr;
    /// How many libraries had been loaded. After another, the address may be another variable's.
    unsigned long long loads = 0;

    bool operator==(const static_address&) const = default;
};

/// Nothing for the heap and the stacks.
std::optional<static_address> as_static(const std::byte* address) {
    const auto holds = [](dl_phdr_info* file, std::size_t, void* wanted) {
        auto& place = *static_cast<static_address*>(wanted);
        place.loads = file->dlpi_adds;
        const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(place.address) - file->dlpi_addr;
        for (const auto& segment : std::span{file->dlpi_phdr, file->dlpi_phnum}) {
            if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) {
                return 1;
            }
        }
        return 0;
    };
    static_address place{address};
    return ::dl_iterate_phdr(holds, &place) != 0 ? std::optional{place} : std::nullopt;
}

std::byte* symbol_address(const std::byte* address, CUcontext context) {
    const context_scope scope{context};
    void* found = nullptr;
    if (const cudaError_t status = cudaGetSymbolAddress(&found, address); status != cudaErrorInvalidSymbol) {
        check(status, "cudaGetSymbolAddress");
        return static_cast<std::byte*>(found);
    }
    cudaGetLastError();
    return nullptr;
}

} // namespace

detail::location locate(const std::byte* begin, const std::byte* end, bool look_hard) {
    if (!is_started() && !(look_hard && is_running_elsewhere())) {
        return {};
    }
    const pointer_facts facts = facts_of(begin);
    if (facts.memory_type == 0) {
        return {};
    }
    // Without its GPU, pinned memory is still the host's. For any other, backend() throws with the reason.
    const int ordinal = std::max(facts.ordinal, 0);
    if (facts.memory_type == CU_MEMORYTYPE_HOST && (ordinal >= roster().count() || !roster().can_use(ordinal))) {
        return {};
    }
    detail::location found{.space = facts.managed != 0                        ? memory_space::managed
                                    : facts.memory_type == CU_MEMORYTYPE_HOST ? memory_space::pinned
                                                                              : memory_space::device,
                           .owner = &backend(ordinal)};
    // Virtual memory has no context. Its range is all that was reserved, and it may go on in the next mapping.
    if (facts.context != nullptr ? reinterpret_cast<CUdeviceptr>(end) > facts.start + facts.size
                                 : facts_of(end - 1).memory_type != facts.memory_type) {
        found.overrun_allocation = static_cast<std::int64_t>(std::min(facts.size, mapping_size(begin)));
    }
    return found;
}

detail::location locate_in_graph(const std::byte* begin, const std::byte* end, cudaGraph_t graph) {
    std::size_t count = 0;
    check(cudaGraphGetNodes(graph, nullptr, &count), "cudaGraphGetNodes");
    std::vector<cudaGraphNode_t> nodes(count);
    if (count > 0) {
        check(cudaGraphGetNodes(graph, nodes.data(), &count), "cudaGraphGetNodes");
    }
    // A later allocation may have the address of one that was freed.
    for (cudaGraphNode_t node : nodes | std::views::reverse) {
        cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
        check(cudaGraphNodeGetType(node, &type), "cudaGraphNodeGetType");
        if (type != cudaGraphNodeTypeMemAlloc) {
            continue;
        }
        cudaMemAllocNodeParams allocation{};
        check(cudaGraphMemAllocNodeGetParams(node, &allocation), "cudaGraphMemAllocNodeGetParams");
        const auto* first = static_cast<const std::byte*>(allocation.dptr);
        const auto size = static_cast<std::int64_t>(allocation.bytesize);
        if (begin >= first && begin < first + size) {
            return {memory_space::device, &backend(allocation.poolProps.location.id), end > first + size ? size : 0};
        }
    }
    return {};
}

std::byte* device_variable(const std::byte* address, const stream* in) {
    static thread_local std::array<static_address, 8> known_to_be_the_hosts{};
    const std::optional<static_address> place = as_static(address);
    if (!place || std::ranges::count(known_to_be_the_hosts, *place) != 0) {
        return nullptr;
    }
    const bool has_stream = in != nullptr && in->device().is_cuda();
    const device on = has_stream ? in->device() : device::best();
    if (!on.is_cuda()) {
        return nullptr;
    }
    const context_scope scope{on.ordinal(), has_stream ? in->native_handle() : nullptr};
    // For the host's own variables CUDA answers with an error, which would replace one that the caller has yet to read.
    std::byte* found = cudaPeekAtLastError() == cudaSuccess
                           ? symbol_address(address, scope.context())
                           : std::async(std::launch::async, symbol_address, address, scope.context()).get();
    if (found == nullptr) {
        std::shift_right(known_to_be_the_hosts.begin(), known_to_be_the_hosts.end(), 1);
        known_to_be_the_hosts.front() = *place;
    }
    return found;
}

} // namespace texspan::cuda
