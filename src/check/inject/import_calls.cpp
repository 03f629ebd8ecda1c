// Memory of another API, and the buffers and arrays over it.

#include "check/inject/call.hpp"
#include "check/inject/driver.hpp"

namespace texspan::check {
namespace {

template <class Arguments>
void import_memory(current_call& call) {
    if (const auto& [made, asked] = call.arguments<Arguments>(); asked != nullptr) {
        call.send(memory_imported{call.failed() ? 0 : number(*made), asked->size});
    }
}

// The runtime's arguments have the driver's layout.
void map_buffer(current_call& call) {
    const auto& [made, imported, asked] = call.arguments<cuExternalMemoryGetMappedBuffer_params>();
    if (!call.returned()) {
        call.send(import_used{number(imported)});
    } else if (asked != nullptr) {
        call.send(import_mapped{number(imported), call.failed() ? 0 : *made, asked->offset, asked->size, {}});
    }
}

array_shape asked_shape(const cudaExternalMemoryMipmappedArrayDesc& asked) {
    return shape_of(&asked.formatDesc, asked.extent, asked.flags);
}

array_shape asked_shape(const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC& asked) {
    return shape_of(asked.arrayDesc);
}

template <class Arguments>
void map_array(current_call& call) {
    const auto& [made, imported, asked] = call.arguments<Arguments>();
    if (!call.returned()) {
        call.send(import_used{number(imported)});
    }
    if (!call.returned() || asked == nullptr) {
        return;
    }
    import_mapped part{number(imported), 0, asked->offset, 0, asked_shape(*asked), std::max(asked->numLevels, 1U)};
    if (call.failed()) {
        call.send_without_site(current_limits());
    } else {
        part.handle = number(*made);
        part.shape = shape_of(reinterpret_cast<CUmipmappedArray>(*made));
    }
    call.send(part);
}

} // namespace

std::vector<decoder> import_decoders() {
    constexpr auto when = decoder::moment::before_and_after;
    return {
        {{"cudaImportExternalMemory"}, decoder::moment::after, import_memory<cudaImportExternalMemory_v10000_params>},
        {{"cuImportExternalMemory"}, decoder::moment::after, import_memory<cuImportExternalMemory_params>},
        {{"cudaExternalMemoryGetMappedBuffer", "cuExternalMemoryGetMappedBuffer"}, when, map_buffer},
        {{"cudaExternalMemoryGetMappedMipmappedArray"},
         when,
         map_array<cudaExternalMemoryGetMappedMipmappedArray_v10000_params>},
        {{"cuExternalMemoryGetMappedMipmappedArray"}, when, map_array<cuExternalMemoryGetMappedMipmappedArray_params>},
    };
}

} // namespace texspan::check
