#include "cli/signals.hpp"

#include <texspan/io/outputs.hpp>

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
        for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU,
                                 SIGVTALRM, SIGPROF, SIGIO, SIGPWR}) {
            // nohup and a shell's background jobs ignore some, and MPI or a profiler may handle others.
            struct sigaction current{};
            if (::sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL) {
                std::signal(number, on_signal);
            }
        }
        // A write past `ulimit -f` then fails, as one to a full disk does.
        std::signal(SIGXFSZ, SIG_IGN);
    });
}

} // namespace texspan::cli
