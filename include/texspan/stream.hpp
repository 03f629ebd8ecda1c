#pragma once

#include <texspan/device.hpp>

#include <memory>

struct CUstream_st;
struct CUevent_st;

namespace texspan {

namespace detail {

/// Not inline, since each file has its own value.
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
constexpr bool stream_0_is_per_thread = true;
#else
constexpr bool stream_0_is_per_thread = false;
#endif

struct stream_tie;

/// Makes every GPU's default stream the calling thread's.
bool use_per_thread_stream() noexcept;
#if defined(TEXSPAN_PER_THREAD_STREAM)
[[maybe_unused]] const bool asks_for_per_thread_stream = use_per_thread_stream();
#endif

} // namespace detail

class event;

/// A queue of work on one device. On the CPU, work runs as it is queued, so a stream is always idle.
///
/// The destructor of a buffer, array or texture waits for all of its device's work. After `owner.tie_to(stream)` it
/// waits for nothing, and what it owns is released once the work that is then queued in that stream has run; during a
/// capture, once the graph is destroyed. All work that uses the owner must be in that stream, or be waited for there.
/// A cudaStream_t must outlive what is tied to it, and the textures made of that.
class stream {
public:
    /// A new stream. Like one from cudaStreamCreate, it is ordered with CUDA's legacy stream.
    explicit stream(texspan::device on);
    /// Wraps a cudaStream_t without owning it. Stream 0 is the one that CUDA's own calls in this file would use: the
    /// thread's under `--default-stream per-thread`, and else the legacy one. Where no GPU can be used, it is the
    /// CPU's.
    template <bool PerThread = detail::stream_0_is_per_thread>
    stream(CUstream_st* native) : stream(native, PerThread) {}
    /// A new stream that is not ordered with the default stream: cudaStreamNonBlocking.
    static stream non_blocking(texspan::device on);
    /// The stream that calls without one use. For a GPU it is CUDA's legacy stream, or the calling thread's if a file
    /// of the program defines TEXSPAN_PER_THREAD_STREAM.
    static stream default_of(texspan::device on);

    stream(stream&&) = default;
    stream& operator=(stream&&) = default;

    texspan::device device() const { return device_; }
    /// The cudaStream_t; null on the CPU.
    CUstream_st* native_handle() const { return native_; }

    void synchronize() const;
    bool is_idle() const;
    /// Makes later work in this stream wait for the event, which may be another device's.
    void wait(const event& earlier) const;

private:
    friend struct detail::stream_tie;

    stream(CUstream_st* native, bool per_thread);
    stream(texspan::device on, CUstream_st* native) : device_(on), native_(native) {}

    texspan::device device_;
    std::shared_ptr<CUstream_st> owner_;
    CUstream_st* native_ = nullptr;
};

/// A point in a stream. One that was never recorded counts as reached.
class event {
public:
    explicit event(texspan::device on);
    /// Wraps a cudaEvent_t of the current device without owning it.
    event(CUevent_st* native);

    event(event&&) = default;
    event& operator=(event&&) = default;

    texspan::device device() const { return device_; }
    /// The cudaEvent_t; null on the CPU.
    CUevent_st* native_handle() const { return device_.is_cuda() ? handle_.get() : nullptr; }

    void record(const stream& in);
    void synchronize() const;
    bool is_reached() const;
    /// Waits for both events, and gives the time from `start` to this one.
    double seconds_since(const event& start) const;

private:
    texspan::device device_;
    std::shared_ptr<CUevent_st> handle_;
};

} // namespace texspan
