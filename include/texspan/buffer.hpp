#pragma once

#include <texspan/stream.hpp>
#include <texspan/view.hpp>

#include <memory>
#include <utility>

namespace texspan {

/// What a buffer allocates. With the CPU as its device every kind is ordinary memory, laid out as on a GPU.
enum class memory_kind {
    device,  ///< dense, on the device
    pitched, ///< on the device, with rows padded so that a 2D texture can read them
    managed, ///< dense, in CUDA's unified memory
    pinned,  ///< dense, in page-locked host memory, which kernels can reach too
    host     ///< dense, in pageable host memory
};

namespace detail {

struct allocation {
    std::shared_ptr<void> memory;
    any_view texels;
};

allocation allocate(device on, memory_kind kind, format texel, extent3 extent);
/// In the stream's order, and tied to it.
allocation allocate(const stream& in, memory_kind kind, format texel, extent3 extent);
void tie_memory(const std::shared_ptr<void>& memory, device on, const stream& in);

struct access;

} // namespace detail

/// Owns linear memory, which starts uninitialized.
template <class T>
class buffer {
public:
    using value_type = T;

    buffer(texspan::device on, extent3 extent, memory_kind kind = memory_kind::device)
        : buffer(on, detail::allocate(on, kind, format_of<T>, extent)) {}
    /// A buffer for work that is queued in the stream from now on, and tied to it, as from cudaMallocAsync.
    buffer(const stream& in, extent3 extent, memory_kind kind = memory_kind::device)
        : buffer(in.device(), detail::allocate(in, kind, format_of<T>, extent)) {}

    buffer(buffer&& other) noexcept
        : device_(other.device_), memory_(std::move(other.memory_)), view_(std::exchange(other.view_, {})) {}
    buffer& operator=(buffer&& other) noexcept {
        device_ = other.device_;
        memory_ = std::move(other.memory_);
        view_ = std::exchange(other.view_, {});
        return *this;
    }

    texspan::device device() const { return device_; }
    extent3 extent() const { return view_.extent(); }
    /// See stream.
    void tie_to(const stream& in) { detail::tie_memory(memory_, device_, in); }

    texspan::view<T> view() { return view_; }
    texspan::view<const T> view() const { return view_; }
    T* data() { return view_.data(); }
    const T* data() const { return view_.data(); }

    /// A part of the buffer. Throws if it reaches outside.
    texspan::view<T> box(const box3& part) { return view_.box(part); }
    texspan::view<const T> box(const box3& part) const { return view_.box(part); }
    /// The slice at one z.
    texspan::view<T> layer(std::int64_t z) { return view_.layer(z); }
    texspan::view<const T> layer(std::int64_t z) const { return view_.layer(z); }

private:
    friend struct detail::access;

    buffer(texspan::device on, detail::allocation made)
        : device_(on), memory_(std::move(made.memory)), view_(made.texels.as<T>()) {}

    texspan::device device_;
    std::shared_ptr<void> memory_;
    texspan::view<T> view_;
};

} // namespace texspan
