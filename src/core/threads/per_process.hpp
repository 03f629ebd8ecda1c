#pragma once

#include <pthread.h>

#include <atomic>

namespace texspan::detail {

/// Has release_resources() called if the shared library that holds texspan is unloaded, and not at exit.
void release_at_unload();
/// From then on, nothing may start a thread.
bool is_unloading();

/// This process's one T. It is never destroyed, so nothing runs at exit. A forked child makes its own, since the
/// threads that held the parent's locks do not exist there.
template <class T>
T& per_process() {
    static constinit std::atomic<T*> instance{nullptr};
    T* current = instance.load(std::memory_order_acquire);
    if (current == nullptr) {
        ::pthread_atfork(nullptr, nullptr, [] { instance.store(nullptr); });
        release_at_unload();
        auto* made = new T;
        if (instance.compare_exchange_strong(current, made)) {
            return *made;
        }
        delete made;
    }
    return *current;
}

} // namespace texspan::detail
