#include <texspan/buffer.hpp>

#include "core/backend.hpp"
#include "core/text.hpp"
#include "core/threads/per_process.hpp"

#include <map>
#include <mutex>

namespace texspan {
namespace detail {
namespace {

class allocator_list {
public:
    std::shared_ptr<const allocator> of(device on) {
        const std::scoped_lock lock{mutex_};
        return chosen_[&backend::of(on)];
    }

    void set(device on, std::shared_ptr<const allocator> source) {
        const std::scoped_lock lock{mutex_};
        chosen_[&backend::of(on)].swap(source);
    }

private:
    std::mutex mutex_;
    std::map<backend*, std::shared_ptr<const allocator>> chosen_;
};

void set_tie(const std::shared_ptr<void>& memory, stream_tie tie) {
    if (auto* release = std::get_deleter<memory_release>(memory)) {
        release->tie = std::move(tie);
    }
}

std::shared_ptr<void> aligned_memory(device on, memory_kind kind, std::int64_t size, const stream_tie& tie) {
    backend& owner = backend::of(on);
    const bool on_device = kind == memory_kind::device || kind == memory_kind::pitched;
    const std::shared_ptr<const allocator> source = on_device ? per_process<allocator_list>().of(on) : nullptr;
    if (!on_device || (!source && !tie)) {
        std::shared_ptr<void> memory = owner.allocate(kind, size);
        set_tie(memory, tie);
        return memory;
    }
    // Pools promise 256 bytes, and a texture needs 512.
    const std::int64_t alignment = on.limits().texture_alignment.count();
    std::shared_ptr<void> memory = owner.allocate_from(source, size + alignment - 1, tie);
    void* first = static_cast<std::byte*>(memory.get()) + -reinterpret_cast<std::uintptr_t>(memory.get()) % alignment;
    return {std::move(memory), first};
}

allocation allocate_tied(device on, memory_kind kind, format texel, extent3 extent, const stream_tie& tie) {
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
    const std::shared_ptr<void> memory =
        aligned_memory(pageable && on.is_cuda() ? device::cpu() : on, kind, strides.z.count() * extent.depth, tie);
    return {memory, {memory.get(), texel, extent, strides, space}};
}

} // namespace

allocation allocate(device on, memory_kind kind, format texel, extent3 extent) {
    return allocate_tied(on, kind, texel, extent, {});
}

allocation allocate(const stream& in, memory_kind kind, format texel, extent3 extent) {
    return allocate_tied(in.device(), kind, texel, extent, {in.device(), in});
}

void tie_memory(const std::shared_ptr<void>& memory, device on, const stream& in) {
    set_tie(memory, {on, in});
}

void* allocate_or_throw(const allocator& source, std::int64_t size, native_stream in) {
    void* memory = source.allocate(static_cast<std::size_t>(size), in);
    if (memory == nullptr) {
        fail<out_of_memory>("buffer: the program's allocator was asked for {}, and returned null.", text(bytes{size}));
    }
    return memory;
}

std::shared_ptr<void> backend::allocate_from(const std::shared_ptr<const allocator>& source, std::int64_t size,
                                             const stream_tie& /*tie*/) {
    if (!source) {
        return allocate(memory_kind::device, size);
    }
    return {allocate_or_throw(*source, size, nullptr),
            [source, size](void* memory) { source->deallocate(memory, static_cast<std::size_t>(size), nullptr); }};
}

} // namespace detail

void set_allocator(device on, allocator source) {
    if (!source.allocate != !source.deallocate) {
        detail::fail("set_allocator: it has only one of allocate and deallocate.\nGive both, or neither.");
    }
    detail::per_process<detail::allocator_list>().set(
        on, source.allocate ? std::make_shared<const allocator>(std::move(source)) : nullptr);
}

} // namespace texspan
