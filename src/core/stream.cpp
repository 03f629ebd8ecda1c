#include <texspan/stream.hpp>

#include "core/backend.hpp"
#include "core/text.hpp"

#include <chrono>

namespace texspan {
namespace {

using clock = std::chrono::steady_clock;

detail::gpu_backend* gpu_of(device on) {
    return detail::backend::of(on).gpu();
}

/// A CPU event is the time at which it was recorded.
clock::time_point& time_of(const std::shared_ptr<CUevent_st>& handle) {
    return *reinterpret_cast<clock::time_point*>(handle.get());
}

constinit std::atomic<bool> per_thread_stream{false};

// cudaStreamLegacy and cudaStreamPerThread, which mean the same however a file is compiled.
constexpr std::uintptr_t legacy_handle = 1;
constexpr std::uintptr_t per_thread_handle = 2;

device device_of(CUstream_st* native) {
    return reinterpret_cast<std::uintptr_t>(native) <= per_thread_handle && !detail::has_usable_gpu()
               ? device::cpu()
               : detail::backend_of(native).as_device();
}

} // namespace

bool detail::use_per_thread_stream() noexcept {
    return per_thread_stream = true;
}

bool detail::uses_per_thread_stream() {
    return per_thread_stream;
}

detail::stream_tie::stream_tie(device on, const stream& in) {
    if (!on.is_cuda()) {
        return;
    }
    if (in.device() != on) {
        fail("tie_to: the stream is {}'s, and the texels are on {}.\nPass a stream of {}.", in.device().name(),
             on.name(), on.name());
    }
    native = {in.owner_, in.native_};
    thread = std::this_thread::get_id();
}

stream::stream(texspan::device on) : device_(on) {
    if (auto* gpu = gpu_of(on)) {
        owner_ = gpu->make_stream(false);
        native_ = owner_.get();
    }
}

stream::stream(CUstream_st* native, bool per_thread) : stream(device_of(native), nullptr) {
    if (device_.is_cuda()) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        native_ =
            native != nullptr ? native : reinterpret_cast<CUstream_st*>(per_thread ? per_thread_handle : legacy_handle);
    }
}

stream stream::non_blocking(texspan::device on) {
    stream made{on, nullptr};
    if (auto* gpu = gpu_of(on)) {
        made.owner_ = gpu->make_stream(true);
        made.native_ = made.owner_.get();
    }
    return made;
}

stream stream::default_of(texspan::device on) {
    auto* gpu = gpu_of(on);
    return {on, gpu != nullptr ? gpu->default_stream() : nullptr};
}

void stream::synchronize() const {
    if (auto* gpu = gpu_of(device_)) {
        gpu->synchronize(native_);
    }
}

bool stream::is_idle() const {
    auto* gpu = gpu_of(device_);
    return gpu == nullptr || gpu->is_idle(native_);
}

void stream::wait(const event& earlier) const {
    if (auto* gpu = gpu_of(device_); gpu != nullptr && earlier.device().is_cuda()) {
        gpu->wait(native_, earlier.native_handle());
    } else {
        earlier.synchronize();
    }
}

event::event(texspan::device on)
    : device_(on),
      handle_(on.is_cuda() ? gpu_of(on)->make_event(true)
                           : std::reinterpret_pointer_cast<CUevent_st>(std::make_shared<clock::time_point>())) {}

event::event(CUevent_st* native)
    : device_(detail::backend_of(nullptr).as_device()), handle_(std::shared_ptr<void>{}, native) {}

void event::record(const stream& in) {
    if (in.device() != device_) {
        detail::fail("event: it is {}'s, and the stream {}'s.\nMake the event on the stream's device.", device_.name(),
                     in.device().name());
    }
    if (auto* gpu = gpu_of(device_)) {
        gpu->record(handle_.get(), in.native_handle());
    } else {
        time_of(handle_) = clock::now();
    }
}

void event::synchronize() const {
    if (auto* gpu = gpu_of(device_)) {
        gpu->synchronize(handle_.get(), nullptr);
    }
}

bool event::is_reached() const {
    auto* gpu = gpu_of(device_);
    return gpu == nullptr || gpu->is_reached(handle_.get());
}

double event::seconds_since(const event& start) const {
    if (start.device_ != device_) {
        detail::fail("event: {} and {} have no clock in common.", start.device_.name(), device_.name());
    }
    start.synchronize();
    synchronize();
    if (auto* gpu = gpu_of(device_)) {
        return gpu->seconds_between(start.handle_.get(), handle_.get());
    }
    if (time_of(start.handle_) == clock::time_point{} || time_of(handle_) == clock::time_point{}) {
        detail::fail("event: record both events before asking for the time between them.");
    }
    return std::chrono::duration<double>(time_of(handle_) - time_of(start.handle_)).count();
}

} // namespace texspan
