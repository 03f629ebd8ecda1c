#include "core/threads/parallel.hpp"

#include "core/threads/cores.hpp"
#include "core/threads/per_process.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace texspan::detail {
namespace {

/// Takes a lock that is only ever held briefly, without going to sleep for it.
void lock_briefly(std::unique_lock<std::mutex>& lock) {
    poll([&] { return lock.try_lock(); });
    if (!lock.owns_lock()) {
        lock.lock();
    }
}

struct job {
    std::int64_t count = 0;
    void (*task)(const void*, std::int64_t) = nullptr;
    const void* state = nullptr;
    int free_places = 0;
    std::atomic<int> helpers{0};
    std::atomic<std::int64_t> next{0};
    std::atomic<bool> failed{false};
    std::exception_ptr failure{};

    void work() {
        for (std::int64_t i = next++; i < count && !failed; i = next++) {
            try {
                task(state, i);
            } catch (...) {
                if (!failed.exchange(true)) {
                    failure = std::current_exception();
                }
            }
        }
    }
};

class pool {
public:
    std::atomic<int> size{core_count()};

    void run(job& work) {
        std::unique_lock lock{mutex_};
        start_workers(static_cast<std::size_t>(work.free_places));
        open_.push_back(&work);
        ++news_;
        lock.unlock();
        posted_.notify_all();

        work.work();

        lock_briefly(lock);
        std::erase(open_, &work);
        lock.unlock();
        const auto alone = [&] { return work.helpers == 0; };
        poll(alone);
        if (!alone()) {
            lock.lock();
            left_.wait(lock, alone);
        }
    }

    void stop() {
        std::vector<std::thread> leaving;
        {
            const std::scoped_lock lock{mutex_};
            leaving.swap(workers_);
            ++generation_;
            ++news_;
        }
        posted_.notify_all();
        for (std::thread& worker : leaving) {
            worker.join();
        }
    }

private:
    void start_workers(std::size_t wanted) {
        try {
            while (workers_.size() < wanted) {
                workers_.emplace_back([this, generation = generation_] { serve(generation); });
                if (const std::optional<cpu_set_t> cores = cores_behind_openmp()) {
                    ::pthread_setaffinity_np(workers_.back().native_handle(), sizeof *cores, &*cores);
                }
            }
        } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): the threads that exist do the work
        }
    }

    void serve(std::uint64_t generation) {
        std::unique_lock lock{mutex_};
        while (generation == generation_) {
            const auto found = std::ranges::find_if(
                open_, [](job* j) { return j->free_places > 0 && j->next < j->count && !j->failed; });
            if (found == open_.end()) {
                const auto changed = [this, seen = news_.load()] { return news_ != seen; };
                lock.unlock();
                poll(changed);
                lock_briefly(lock);
                posted_.wait(lock, changed);
                continue;
            }
            job& work = **found;
            --work.free_places;
            ++work.helpers;
            lock.unlock();
            work.work();
            lock_briefly(lock);
            --work.helpers;
            left_.notify_all();
        }
    }

    std::mutex mutex_;
    std::condition_variable posted_;
    std::condition_variable left_;
    std::vector<job*> open_;
    std::vector<std::thread> workers_;
    std::atomic<std::uint64_t> news_{0};
    std::uint64_t generation_ = 0;
};

} // namespace

void set_thread_count(int count) {
    per_process<pool>().size = count > 0 ? count : core_count();
    stop_workers();
}

void stop_workers() {
    per_process<pool>().stop();
}

void run_in_parallel(std::int64_t count, int most_threads, void (*task)(const void*, std::int64_t), const void* state) {
    const int allowed = most_threads > 0 ? std::min(most_threads, thread_count()) : thread_count();
    job work{.count = count,
             .task = task,
             .state = state,
             .free_places = static_cast<int>(std::min<std::int64_t>(count, allowed) - 1)};
    if (work.free_places > 0 && !is_unloading()) {
        per_process<pool>().run(work);
    } else {
        work.work();
    }
    if (work.failure) {
        std::rethrow_exception(work.failure);
    }
}

} // namespace texspan::detail

int texspan::thread_count() {
    return detail::per_process<detail::pool>().size;
}
