#include "cuda/release.hpp"

#include "core/threads/per_process.hpp"

#include <list>
#include <map>
#include <mutex>

namespace texspan::cuda {
namespace {

using detail::per_process;
using graph_end = std::shared_ptr<std::atomic<bool>>;

struct later_release {
    birthplace home;
    std::function<cudaError_t()> release;
    /// It is due at one of these two.
    std::shared_ptr<CUevent_st> event{};
    graph_end graph{};

    bool is_due() const {
        if (graph) {
            return *graph;
        }
        bool due = true;
        home.clean_up([&] {
            due = cudaEventQuery(event.get()) != cudaErrorNotReady;
            return cudaSuccess;
        });
        return due;
    }
};

class release_list {
public:
    /// Those of one `line` come due in order.
    void add(const void* line, later_release waiting) {
        const std::scoped_lock lock{mutex_};
        lines_[{waiting.home.id(), line}].push_back(std::move(waiting));
        is_empty_ = false;
    }

    bool is_empty() const { return is_empty_; }

    std::vector<birthplace> homes() {
        const std::scoped_lock lock{mutex_};
        std::vector<birthplace> all;
        for (const auto& [key, line] : lines_) {
            if (!line.front().graph) {
                all.push_back(line.front().home);
            }
        }
        return all;
    }

    std::list<later_release> take_due() {
        std::list<later_release> due;
        const std::scoped_lock lock{mutex_};
        for (auto entry = lines_.begin(); entry != lines_.end();) {
            std::list<later_release>& line = entry->second;
            while (!line.empty() && line.front().is_due()) {
                due.splice(due.end(), line, line.begin());
            }
            entry = line.empty() ? lines_.erase(entry) : std::next(entry);
        }
        is_empty_ = lines_.empty();
        return due;
    }

private:
    std::mutex mutex_;
    std::map<std::pair<unsigned long long, const void*>, std::list<later_release>> lines_;
    std::atomic<bool> is_empty_{true};
};

bool is_this_threads(const stream_tie& tie) {
    return tie && (tie.native.get() != cudaStreamPerThread || tie.thread == std::this_thread::get_id());
}

/// The flag rises when the graph, its clones and their executable graphs are all destroyed, and have stopped running.
graph_end end_of(cudaGraph_t graph) {
    auto ended = std::make_shared<std::atomic<bool>>(false);
    auto held = std::make_unique<graph_end>(ended);
    const auto raise = [](void* flag) { (*std::unique_ptr<graph_end>{static_cast<graph_end*>(flag)})->store(true); };
    cudaUserObject_t object = nullptr;
    check(cudaUserObjectCreate(&object, held.get(), raise, 1, cudaUserObjectNoDestructorSync), "cudaUserObjectCreate");
    static_cast<void>(held.release()); // NOLINT(bugprone-unused-return-value): the user object has it
    check(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove), "cudaGraphRetainUserObject");
    return ended;
}

/// Returns false if the stream cannot say when the release is due. `home` is current.
bool try_in_order(const birthplace& home, cudaStream_t stream, std::function<cudaError_t()>& release) {
    if (captures(stream)) {
        cudaGraph_t graph = captured_graph(stream);
        if (graph != nullptr) {
            const graph_end ended = end_of(graph);
            per_process<release_list>().add(ended.get(), {home, std::move(release), nullptr, ended});
        }
        return graph != nullptr;
    }
    if (cudaStreamQuery(stream) == cudaSuccess) {
        // What was dropped before this may be a texture of it.
        run_due_releases();
        check(std::exchange(release, nullptr)(), "releasing");
        return true;
    }
    cudaEvent_t made = nullptr;
    check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "cudaEventCreate");
    const std::shared_ptr<CUevent_st> event = owned(made, context_scope{home.context()}, cudaEventDestroy);
    check(cudaEventRecord(made, stream), "cudaEventRecord");
    static thread_local const char this_thread = 0;
    per_process<release_list>().add(stream == cudaStreamPerThread ? static_cast<const void*>(&this_thread) : stream,
                                    {home, std::move(release), event});
    run_due_releases();
    return true;
}

struct memory_streams {
    std::mutex mutex;
    /// By the context's id. They end with it.
    std::map<unsigned long long, cudaStream_t> streams;
};

} // namespace

bool can_queue(const stream_tie& tie) {
    return is_this_threads(tie) && !captures(tie.native.get());
}

void release_in_order(const birthplace& home, const stream_tie& tie, std::function<cudaError_t()> release) noexcept {
    home.clean_up([&] {
        try {
            if (is_this_threads(tie) && try_in_order(home, tie.native.get(), release)) {
                return cudaSuccess;
            }
        } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): waiting is the way that is left
        }
        if (!release) {
            return cudaSuccess;
        }
        const cudaError_t waited = wait_for_kernels();
        run_due_releases();
        const cudaError_t released = release();
        return waited != cudaSuccess ? waited : released;
    });
}

void run_due_releases(bool wait) noexcept {
    release_list& list = per_process<release_list>();
    if (list.is_empty()) {
        return;
    }
    for (const birthplace& home : wait ? list.homes() : std::vector<birthplace>{}) {
        home.clean_up(&wait_for_kernels);
    }
    for (const later_release& due : list.take_due()) {
        due.home.clean_up(due.release);
    }
}

cudaStream_t memory_stream(const birthplace& home) {
    memory_streams& all = per_process<memory_streams>();
    const std::scoped_lock lock{all.mutex};
    cudaStream_t& stream = all.streams[home.id()];
    if (stream == nullptr) {
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
    }
    return stream;
}

} // namespace texspan::cuda
