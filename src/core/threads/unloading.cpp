// dlclose runs a library's destructor functions before its atexit handlers, and exit runs them after. That tells the
// two apart. At exit nothing is released: other threads may still be working, and CUDA may be gone.

#include "core/threads/per_process.hpp"

#include <texspan/resources.hpp>

#include <cstdlib>

namespace texspan::detail {
namespace {

constinit std::atomic<bool> holds_resources{false};
constinit std::atomic<bool> unloading{false};

[[gnu::destructor]] void release_if_unloaded() {
    if (holds_resources) {
        unloading = true;
        release_resources();
    }
}

} // namespace

void release_at_unload() {
    [[maybe_unused]] static const int once = [] {
        holds_resources = true;
        return std::atexit([] { holds_resources = false; });
    }();
}

bool is_unloading() {
    return unloading;
}

} // namespace texspan::detail
