#include "cli/signals.hpp"

#include "io/bytes/disk.hpp"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

namespace texspan::cli {
namespace {

sem_t interrupted;
std::atomic<int> caught{0};

void on_signal(int number) {
    caught = number;
    ::sem_post(&interrupted);
}

void await_signal() {
    while (::sem_wait(&interrupted) != 0) {
    }
    io::abandon_outputs();
    std::signal(caught, SIG_DFL);
    std::raise(caught);
    // The first process of a container outlives a signal that it does not handle.
    std::_Exit(128 + caught);
}

} // namespace

void clean_up_on_signals() {
    static std::once_flag once;
    std::call_once(once, [] {
        ::sem_init(&interrupted, 0, 0);
        std::thread{await_signal}.detach();
        for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
            // nohup, and a shell's background jobs, ask for a signal to be ignored.
            if (std::signal(number, on_signal) == SIG_IGN) {
                std::signal(number, SIG_IGN);
            }
        }
        // A write past `ulimit -f` then fails, as one to a full disk does.
        std::signal(SIGXFSZ, SIG_IGN);
    });
}

} // namespace texspan::cli
