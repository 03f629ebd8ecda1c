#pragma once

// The seam: all that the core asks of a back end.

#include "core/copy/transfer.hpp"
#include "core/stream_tie.hpp"

#include <texspan/allocator.hpp>
#include <texspan/buffer.hpp>
#include <texspan/texture.hpp>

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct CUstream_st;
struct CUevent_st;

namespace texspan::detail {

struct any_convolution;
class lender;
struct reduction;

using native_stream = CUstream_st*;
using native_event = CUevent_st*;

struct compression {
    block_format blocks{};
    extent3 texels{};

    bool operator==(const compression&) const = default;
};

struct array_layout {
    array_shape shape = array_shape::array3d;
    format texel{};
    extent3 extent{};
    /// If it is set, `texel` and `extent` are those of the blocks.
    std::optional<compression> compressed{};

    /// The extent that a texture sees.
    extent3 sampled_extent() const { return compressed ? compressed->texels : extent; }
};

class array_storage : public array_layout {
public:
    array_storage(backend& on, const array_layout& layout) : array_layout(layout), owner(&on) {}
    virtual ~array_storage() = default;

    /// The cudaSurfaceObject_t, if `has_surface`; 0 where the texels are in host memory.
    virtual unsigned long long surface() { return 0; }

    backend* owner;
    /// The texels, dense, if they are in host memory.
    std::byte* host = nullptr;
    cudaArray* native = nullptr;
    bool has_surface = true;
    /// Set once work that nobody waited for may use the surface.
    std::atomic<bool> surface_escaped{false};
    /// The levels of one allocation share it.
    std::shared_ptr<stream_tie> tie = std::make_shared<stream_tie>();
    /// Set by whoever lent the texels: why they are no longer here, and why they must not be written.
    const char* why_gone = nullptr;
    const char* why_read_only = nullptr;
    /// Set while the lender has texels that it will lend again, in the same array. A copy asks `lent_by` for them.
    const char* why_away = nullptr;
    lender* lent_by = nullptr;
};

class mipmap_storage {
public:
    std::vector<std::shared_ptr<array_storage>> levels;
    cudaMipmappedArray* native = nullptr;
};

class texture_object {
public:
    virtual ~texture_object() = default;
    virtual texture_handle handle() const = 0;
    /// Keeps `objects`, which may hold this one, until the kernels that are queued have run. With no tie it waits for
    /// all of its device's, without spoiling a graph capture.
    virtual void outlive_kernels(const stream_tie& /*tie*/, const std::shared_ptr<void>& /*objects*/) const noexcept {}
};

class gpu_backend;

struct location {
    memory_space space = memory_space::host;
    gpu_backend* owner = nullptr;
    /// The size of the allocation, if the memory starts in it and ends past it.
    std::int64_t overrun_allocation = 0;
};

/// One device. Arguments are validated before they get here. Any thread may call.
class backend {
public:
    virtual ~backend() = default;

    static backend& of(device on) { return *on.backend_; }
    device as_device() { return device{*this}; }

    /// Null for the CPU.
    virtual gpu_backend* gpu() { return nullptr; }
    virtual int ordinal() const = 0;
    virtual std::string description() const = 0;
    virtual const device_limits& limits() const = 0;
    virtual bytes total_memory() const = 0;
    virtual bytes free_memory() const = 0;
    /// Whether this is a GPU whose memory is the host's.
    virtual bool is_integrated() const { return false; }

    /// Aligned to limits().texture_alignment. Freeing waits for the device's queued work.
    virtual std::shared_ptr<void> allocate(memory_kind kind, std::int64_t size) = 0;
    /// Device memory of any alignment from `source`, or without one as allocate() gives it. With a tie, it is for work
    /// in that stream, and tied to it.
    virtual std::shared_ptr<void> allocate_from(const std::shared_ptr<const allocator>& source, std::int64_t size,
                                                const stream_tie& tie);
    virtual std::shared_ptr<array_storage> make_array(const array_layout& layout) = 0;
    virtual std::shared_ptr<mipmap_storage> make_mipmap(const std::vector<array_layout>& levels) = 0;
    virtual std::unique_ptr<texture_object> make_texture(const texture_source& source,
                                                         const texture_settings& settings) = 0;

    virtual void convolve(const any_convolution& job, native_stream in) = 0;
    virtual void reduce(const reduction& job, native_stream in) = 0;
};

/// Calls source.allocate, and throws if that gives null.
void* allocate_or_throw(const allocator& source, std::int64_t size, native_stream in);

/// A device with memory of its own, whose work is queued.
class gpu_backend : public backend {
public:
    gpu_backend* gpu() final { return this; }

    /// Names the context that this thread's calls use. A reset gives it a new name.
    virtual std::uint64_t context_id() = 0;

    virtual native_stream default_stream() = 0;
    virtual std::shared_ptr<CUstream_st> make_stream(bool non_blocking) = 0;
    virtual void synchronize(native_stream in) = 0;
    virtual bool is_idle(native_stream in) = 0;
    /// For the default stream: whether using it would spoil another stream's capture.
    virtual bool is_capturing(native_stream in) = 0;
    /// Finds memory that cudaMallocAsync gave during this stream's capture, which locate() cannot.
    virtual location locate_in_capture(const std::byte* /*begin*/, const std::byte* /*end*/, native_stream /*in*/) {
        return {};
    }

    virtual std::shared_ptr<CUevent_st> make_event(bool timed) = 0;
    virtual void record(native_event event, native_stream in) = 0;
    virtual void wait(native_stream in, native_event event) = 0;
    /// The stream, if it is known, tells a worker thread which context to wait in.
    virtual void synchronize(native_event event, native_stream recorded_in) = 0;
    virtual bool is_reached(native_event event) = 0;
    virtual double seconds_between(native_event start, native_event end) = 0;

    /// Both sides are plain (see is_plain), and nothing is converted.
    virtual void copy_by_runtime(const transfer& job, native_stream in) = 0;
    /// Each side is a constant, memory that this device reaches, or an array with a surface.
    virtual void copy_by_kernel(const transfer& job, native_stream in) = 0;
    /// Either of the two in the default stream, waited for. Returns false, having done nothing, if is_capturing().
    /// It is one call because a small copy takes 8 microseconds, and each call here a third of one.
    virtual bool copy_and_wait(const transfer& job, bool by_kernel) = 0;
    /// Launches `kernel(box3 part, Body body)` over the extent.
    virtual void launch(const void* kernel, const void* body, extent3 extent, native_stream in) = 0;
};

/// Refuses a call that would wait for the default stream during a graph capture.
[[noreturn]] void throw_capturing(device on);

/// Whether a file of the program defines TEXSPAN_PER_THREAD_STREAM.
bool uses_per_thread_stream();

// What only the list of all back ends can answer; devices.cpp defines these.

/// Where the bytes from `begin` to `end` live. With `look_hard`, also in a CUDA that only other code has started.
location locate(const std::byte* begin, const std::byte* end, bool look_hard);
/// Where a GPU holds the __device__ or __constant__ variable that host code sees at `address`; null if none starts
/// there. The GPU is the stream's, or the current one.
std::byte* device_variable(const std::byte* address, const stream* in);
/// Frees what tied owners have left behind, and from now on keeps to this limit, if there is one.
void release_spares(std::optional<bytes> new_limit);
bool has_usable_gpu();
/// The device of a foreign stream; for a default stream, and for other foreign handles, the current one.
gpu_backend& backend_of(native_stream foreign);
/// With `levels` 0, all that it has.
std::shared_ptr<mipmap_storage> wrap_mipmap_levels(cudaMipmappedArray* native, int levels);
/// Lets a test add a device whose memory locate() finds by `find`, which gives no owner for memory that is not its.
void add_memory_locator(location (*find)(const std::byte* begin));

} // namespace texspan::detail
