#pragma once

// What the sampling calls ask of memory.

#include "core/copy/overlap.hpp"

#include <texspan/stream.hpp>
#include <texspan/volume/batch.hpp>

namespace texspan::volume::detail {

/// Whether the device's kernels can use the memory as it is. Throws if its view says that it is where it is not.
bool reaches(device on, const any_view& memory);

/// The stream may be capturing, and have allocated the memory.
bool is_in_host_memory(const any_view& memory, const stream& in);

/// Whether every number starts at a multiple of its size.
bool is_aligned(const batch_view& memory);

bool overlap(const batch_view& a, const batch_view& b);

/// Throws unless the stream's kernels can read it. `call` and `role` name it.
void check_readable(const char* call, const char* role, const batch_view& memory, const stream& in);
void check_writable(const char* call, const char* role, const batch_view& memory, const stream& in);

/// Copies, converting where the types differ.
void convert_async(const any_view& from, const any_view& to, const stream& in);

/// Cuts a workspace into parts. With no memory, it only counts.
class workspace_parts {
public:
    workspace_parts() = default;
    explicit workspace_parts(view<std::byte> memory);

    template <class T>
    T* take(std::int64_t count) {
        return reinterpret_cast<T*>(take_bytes(count, sizeof(T)));
    }

    template <class T>
    view<T> take_volume(extent3 extent) {
        return {take<T>(extent.count()), extent};
    }

    /// With room to align the first part.
    bytes needed() const { return bytes{used_ > 0 ? used_ + alignment : 0}; }

private:
    static constexpr std::int64_t alignment = 256;

    std::byte* take_bytes(std::int64_t count, std::int64_t size);

    std::byte* first_ = nullptr;
    std::int64_t used_ = 0;
};

} // namespace texspan::volume::detail
