#pragma once

#include <texspan/buffer.hpp>

namespace texspan {

/// A buffer whose format is known only at run time. Its texels start uninitialized.
class any_buffer {
public:
    any_buffer(texspan::device on, texspan::format texel, extent3 extent, memory_kind kind = memory_kind::device)
        : device_(on), held_(detail::allocate(on, kind, checked(texel), extent)) {}
    /// A buffer for work that is queued in the stream from now on, and tied to it, as from cudaMallocAsync.
    any_buffer(const stream& in, texspan::format texel, extent3 extent, memory_kind kind = memory_kind::device)
        : device_(in.device()), held_(detail::allocate(in, kind, checked(texel), extent)) {}

    any_buffer(any_buffer&& other) noexcept : device_(other.device_), held_(std::exchange(other.held_, {})) {}
    any_buffer& operator=(any_buffer&& other) noexcept {
        device_ = other.device_;
        held_ = std::exchange(other.held_, {});
        return *this;
    }

    texspan::device device() const { return device_; }
    texspan::format format() const { return held_.texels.format(); }
    extent3 extent() const { return held_.texels.extent(); }
    /// See stream.
    void tie_to(const stream& in) { detail::tie_memory(held_.memory, device_, in); }

    any_view view() { return held_.texels; }
    /// Read-only.
    any_view view() const { return {data(), format(), extent(), held_.texels.strides(), held_.texels.space()}; }
    void* data() { return held_.texels.data(); }
    const void* data() const { return held_.texels.data(); }

private:
    static texspan::format checked(texspan::format texel);

    texspan::device device_;
    detail::allocation held_;
};

} // namespace texspan
