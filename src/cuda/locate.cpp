#include "cuda/backend.hpp"
#include "cuda/context.hpp"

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

} // namespace texspan::cuda
