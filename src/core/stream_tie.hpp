#pragma once

#include <texspan/stream.hpp>

#include <functional>
#include <thread>

namespace texspan::detail {

/// The stream in whose order something is released. With none, a release waits for the whole device.
struct stream_tie {
    stream_tie() = default;
    /// For something that is on `on`. Throws for another GPU's stream; on the CPU there is never a tie.
    stream_tie(device on, const stream& in);

    explicit operator bool() const { return native != nullptr; }

    /// It keeps a stream of texspan's own alive.
    std::shared_ptr<CUstream_st> native{};
    /// Whose stream cudaStreamPerThread is.
    std::thread::id thread{};
};

/// The deleter of a GPU's linear memory, where std::get_deleter finds its tie.
struct memory_release {
    std::function<void(void* memory, const stream_tie& tie)> release;
    stream_tie tie{};

    void operator()(void* memory) const { release(memory, tie); }
};

} // namespace texspan::detail
