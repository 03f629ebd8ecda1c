#pragma once

// The CUDA call that a thread is in, and the decoders that turn such calls into events.

#include "check/wire.hpp"

#include <cupti.h>

#include <cerrno>
#include <optional>
#include <vector>

namespace texspan::check {

class current_call {
public:
    current_call(const CUpti_CallbackData& data, std::string_view name);
    /// A call that is not CUDA's, and has returned.
    current_call(std::string_view name, int status) : name_{name}, status_{status} {}

    /// An asynchronous call has its plain twin's arguments and then a stream, so one structure serves both.
    template <class Arguments>
    const Arguments& arguments() const {
        return *static_cast<const Arguments*>(data_->functionParams);
    }
    /// Of a launch. Empty if it is not known.
    const char* kernel_name() const;
    bool returned() const { return data_->callbackSite == CUPTI_API_EXIT; }
    bool failed() const { return status_ != 0; }

    void send(const decltype(event::what)& what);
    /// Sends an event that no finding points at, which saves unwinding.
    void send_without_site(const decltype(event::what)& what) const;
    /// Finds out what the pointers are, then sends.
    void send_transfer(transfer copy);
    host_block find_host_block(u64 pointer, u64 last_byte);

private:
    struct unwound {
        call_stack stack{};
        /// Each frame's stack pointer at its call, so frame i spans [bottoms[i], bottoms[i + 1]).
        call_stack bottoms{};
        std::size_t count = 0;
    };

    const unwound& frames();
    void identify(copy_side& side, const transfer& copy);

    const CUpti_CallbackData* data_ = nullptr;
    std::string_view name_;
    int status_;
    std::optional<unwound> frames_;
};

struct decoder {
    /// A runtime call that is decoded only when it is refused is also followed through the driver calls that it makes.
    /// An early refusal is one that none of those has told of.
    enum class moment { before_and_if_refused, before_and_after, after, after_success, if_refused, if_refused_early };
    /// Without "Async" and the suffix for per-thread streams; the runtime's also without their version.
    std::vector<std::string_view> names;
    moment when;
    void (*decode)(current_call&);
};

std::vector<decoder> memory_decoders();
std::vector<decoder> runtime_copy_decoders();
std::vector<decoder> driver_copy_decoders();
std::vector<decoder> texture_decoders();
std::vector<decoder> launch_decoders();
std::vector<decoder> graphics_decoders();
std::vector<decoder> import_decoders();

/// While this is above zero, the thread's CUDA calls are not the program's, and are passed over.
inline thread_local int own_call_depth = 0;

/// The scope of a decoder, which the program must not notice.
class own_calls {
public:
    own_calls() { ++own_call_depth; }
    own_calls(const own_calls&) = delete;
    ~own_calls() {
        --own_call_depth;
        errno = programs_errno_;
    }

private:
    int programs_errno_ = errno;
};

/// Whether some stream is being captured into a graph.
bool capturing();
/// From now on, kernel arguments of this value are reported.
void watch_handle(u64 handle);
/// Sends the texture references that were set since the last launch, and returns them.
std::vector<u64> send_changed_references(current_call& launch);

template <class Pointer>
u64 number(Pointer* pointer) {
    return reinterpret_cast<u64>(pointer);
}

} // namespace texspan::check
