#include <texspan/buffer.hpp>

#include "core/backend.hpp"
#include "core/text.hpp"

namespace texspan::detail {

allocation allocate(device on, memory_kind kind, format texel, extent3 extent) {
    checked_extent("buffer", extent, texel.size_bytes());
    if (extent.count() * texel.size_bytes() > std::int64_t{1} << 48) {
        fail<out_of_memory>("buffer: {} texels of {} bytes are {}, more than any machine has.", text(extent),
                            texel.size_bytes(), text(bytes{extent.count() * texel.size_bytes()}));
    }
    strides3 strides = dense_strides(extent, texel.size_bytes());
    if (kind == memory_kind::pitched) {
        // With this pitch any row can start a texture.
        strides.y = bytes{round_up(strides.y.count(), on.limits().texture_alignment.count())};
        strides.z = bytes{strides.y.count() * extent.height};
    }
    if (extent.empty()) {
        return {nullptr, {static_cast<void*>(nullptr), texel, extent, strides, memory_space::host}};
    }
    const bool pageable = !on.is_cuda() || kind == memory_kind::host;
    const memory_space space = pageable                       ? memory_space::host
                               : kind == memory_kind::pinned  ? memory_space::pinned
                               : kind == memory_kind::managed ? memory_space::managed
                                                              : memory_space::device;
    std::shared_ptr<void> memory =
        backend::of(pageable && on.is_cuda() ? device::cpu() : on).allocate(kind, strides.z.count() * extent.depth);
    return {memory, {memory.get(), texel, extent, strides, space}};
}

} // namespace texspan::detail
