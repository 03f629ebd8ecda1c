#include "cuda/spares.hpp"

#include "core/threads/per_process.hpp"
#include "cuda/backend.hpp"

#include <texspan/resources.hpp>

#include <algorithm>
#include <list>
#include <mutex>

namespace texspan::cuda {
namespace {

using detail::per_process;

class spare_list {
public:
    struct spare {
        birthplace home;
        allocation_kind kind;
        void* handle;
        cudaError_t (*free)(void*);
    };

    std::atomic<std::int64_t> limit{resource_limits{}.spare.count()};

    void add(const spare& left) {
        const std::scoped_lock lock{mutex_};
        newest_first_.push_front(left);
        held_ += weight_of(left);
    }

    void* take(const birthplace& home, const allocation_kind& kind) {
        const std::scoped_lock lock{mutex_};
        const auto found = std::ranges::find_if(
            newest_first_, [&](const spare& left) { return left.home.id() == home.id() && left.kind == kind; });
        if (found == newest_first_.end()) {
            return nullptr;
        }
        void* handle = found->handle;
        held_ -= weight_of(*found);
        newest_first_.erase(found);
        return handle;
    }

    /// Past `most`, it frees down to half of that, since each time may wait for the device. Returns whether it freed
    /// any.
    bool trim(std::int64_t most) {
        std::list<spare> unwanted;
        {
            const std::scoped_lock lock{mutex_};
            for (const bool over = held_ > most; over && held_ > most / 2;) {
                held_ -= weight_of(newest_first_.back());
                unwanted.splice(unwanted.end(), newest_first_, std::prev(newest_first_.end()));
            }
        }
        for (const spare& left : unwanted) {
            left.home.clean_up([&] { return left.free(left.handle); });
        }
        return !unwanted.empty();
    }

private:
    /// A tiny array takes more than its texels, and the list must stay short enough to search.
    static std::int64_t weight_of(const spare& left) { return std::max<std::int64_t>(left.kind.size, 256 << 10); }

    std::mutex mutex_;
    std::list<spare> newest_first_;
    std::int64_t held_ = 0;
};

} // namespace

cudaError_t allocate_with_retry(const std::function<cudaError_t()>& allocate) {
    const cudaError_t status = allocate();
    if (status != cudaErrorMemoryAllocation) {
        return status;
    }
    run_due_releases(true);
    if (!per_process<spare_list>().trim(0)) {
        return status;
    }
    cudaGetLastError();
    return allocate();
}

cudaError_t reuse_or_allocate(const birthplace& home, const allocation_kind& kind, void*& handle,
                              const std::function<cudaError_t()>& allocate) {
    run_due_releases();
    spare_list& spares = per_process<spare_list>();
    handle = spares.take(home, kind);
    if (handle != nullptr) {
        return cudaSuccess;
    }
    spares.trim(spares.limit);
    return allocate_with_retry(allocate);
}

void spare_or_free(const birthplace& home, const stream_tie& tie, const allocation_kind& kind, void* handle,
                   cudaError_t (*free)(void*)) noexcept {
    if (!tie) {
        run_due_releases();
        home.clean_up([&] { return free(handle); });
        return;
    }
    release_in_order(home, tie, [left = spare_list::spare{home, kind, handle, free}] {
        per_process<spare_list>().add(left);
        return cudaSuccess;
    });
}

void release_spares(std::optional<bytes> new_limit) {
    spare_list& spares = per_process<spare_list>();
    if (new_limit) {
        spares.limit = new_limit->count();
    }
    run_due_releases(true);
    spares.trim(0);
}

} // namespace texspan::cuda
