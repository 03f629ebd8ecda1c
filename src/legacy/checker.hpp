#pragma once

#include "legacy/checker_hook.hpp"

namespace texspan::legacy {

// Whether the program runs under `texspan check`.
bool is_checked();

void tell_checker(const notice& news);

// Returns `error`, for a call that fails before it reaches CUDA.
inline cudaError_t refuse(const char* call, cudaError_t error, const char* reason) {
    tell_checker({notice::kind::refusal, call, error, reason});
    return error;
}

// While one lives, the checker passes over the thread's CUDA calls.
struct own_calls {
    own_calls() { tell_checker({notice::kind::own_calls_begin}); }
    own_calls(const own_calls&) = delete;
    ~own_calls() { tell_checker({notice::kind::own_calls_end}); }
};

} // namespace texspan::legacy
