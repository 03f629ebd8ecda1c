#include "core/fake_gpu.hpp"

#include "core/backend.hpp"
#include "core/copy/host_copy.hpp"

#include <texspan/error.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

namespace fake_gpu {
namespace {

using namespace texspan;
using namespace texspan::detail;

std::atomic<int> calls_until_failure{-1};
std::atomic<bool> has_failed{false};
std::atomic<int> objects{0};

void may_fail() {
    if (calls_until_failure.fetch_sub(1) == 0) {
        has_failed = true;
        throw device_error{"injected failure"};
    }
}

void require(bool condition, const char* rule) {
    if (!condition) {
        throw std::logic_error{rule};
    }
}

struct counted {
    counted() {
        may_fail();
        ++objects;
    }
    ~counted() { --objects; }
};

struct queue_of_work {
    std::recursive_mutex mutex;
    std::deque<std::function<void()>> work;
    std::int64_t done = 0;

    std::int64_t push(std::function<void()> next) {
        const std::scoped_lock lock{mutex};
        work.push_back(std::move(next));
        return done + std::ssize(work);
    }

    void run_until(std::int64_t count) {
        const std::scoped_lock lock{mutex};
        for (; done < count && !work.empty(); ++done) {
            work.front()();
            work.pop_front();
        }
    }
};

struct fake_stream : queue_of_work, counted {};

struct fake_event : counted {
    queue_of_work* stream = nullptr;
    std::int64_t position = 0;

    void run() const {
        if (stream != nullptr) {
            stream->run_until(position);
        }
    }
};

struct fake_array : array_storage, counted {
    fake_array(backend& on, const array_layout& layout)
        : array_storage(on, layout),
          texels(static_cast<std::size_t>(layout.extent.count() * layout.texel.size_bytes())) {
        host = texels.data();
    }

    std::vector<std::byte> texels;
};

struct block : counted {
    std::vector<std::byte> content;
    location where;
};

// Never destroyed, since the staging pool keeps blocks until the process ends.
std::mutex& blocks_mutex = *new std::mutex;
auto& blocks = *new std::map<const std::byte*, const block*>;

location find_block(const std::byte* pointer) {
    const std::scoped_lock lock{blocks_mutex};
    const auto after = blocks.upper_bound(pointer);
    if (after == blocks.begin()) {
        return {};
    }
    const block& found = *std::prev(after)->second;
    return pointer < found.content.data() + found.content.size() ? found.where : location{};
}

side as_linear(side texels) {
    if (texels.kind == side::layout::array) {
        texels.kind = side::layout::linear;
        texels.strides = dense_strides(texels.array->extent, texels.texel.size_bytes());
        texels.first = texels.array->host + offset_of(texels.origin, texels.strides);
    }
    return texels;
}

class fake_backend final : public gpu_backend {
public:
    explicit fake_backend(int number) : number_(number) { add_memory_locator(find_block); }

    int ordinal() const override { return 100 + number_; }
    std::string description() const override { return "fake"; }
    const device_limits& limits() const override { return device::cpu().limits(); }
    bytes total_memory() const override { return device::cpu().total_memory(); }
    bytes free_memory() const override { return device::cpu().free_memory(); }

    std::shared_ptr<void> allocate(memory_kind kind, std::int64_t size) override {
        auto* made = new block;
        made->content.resize(static_cast<std::size_t>(size));
        made->where = {kind == memory_kind::pinned    ? memory_space::pinned
                       : kind == memory_kind::managed ? memory_space::managed
                                                      : memory_space::device,
                       this};
        const std::scoped_lock lock{blocks_mutex};
        blocks[made->content.data()] = made;
        return {made->content.data(), [made](std::byte* first) {
                    const std::scoped_lock freeing{blocks_mutex};
                    blocks.erase(first);
                    delete made;
                }};
    }

    std::shared_ptr<array_storage> make_array(const array_layout& layout) override {
        return std::make_shared<fake_array>(*this, layout);
    }

    std::shared_ptr<mipmap_storage> make_mipmap(const std::vector<array_layout>& levels) override {
        auto mipmap = std::make_shared<mipmap_storage>();
        std::ranges::transform(levels, std::back_inserter(mipmap->levels),
                               [&](const auto& l) { return make_array(l); });
        return mipmap;
    }

    std::unique_ptr<texture_object> make_texture(const texture_source&, const texture_settings&) override { lacks(); }
    void convolve(const any_convolution&, native_stream) override { lacks(); }
    void reduce(const reduction&, native_stream) override { lacks(); }
    void launch(const void*, const void*, extent3, native_stream) override { lacks(); }
    double seconds_between(native_event, native_event) override { lacks(); }

    std::uint64_t context_id() override { return 1; }
    native_stream default_stream() override { return reinterpret_cast<native_stream>(&default_stream_); }

    std::shared_ptr<CUstream_st> make_stream(bool /*is_private*/) override {
        return std::reinterpret_pointer_cast<CUstream_st>(
            std::shared_ptr<queue_of_work>{std::make_shared<fake_stream>()});
    }

    /// A failed wait has still ended the stream's work, as a real one has.
    void synchronize(native_stream in) override {
        of(in).run_until(std::numeric_limits<std::int64_t>::max());
        may_fail();
    }

    bool is_idle(native_stream in) override { return of(in).work.empty(); }
    bool is_capturing(native_stream) override { return false; }

    std::shared_ptr<CUevent_st> make_event(bool /*timed*/) override {
        return std::reinterpret_pointer_cast<CUevent_st>(std::make_shared<fake_event>());
    }

    void record(native_event event, native_stream in) override {
        may_fail();
        of(event).stream = &of(in);
        of(event).position = of(in).push([] {});
    }

    void wait(native_stream, native_event event) override { of(event).run(); }

    void synchronize(native_event event, native_stream) override {
        may_fail();
        of(event).run();
    }

    bool is_reached(native_event event) override {
        return of(event).stream == nullptr || of(event).stream->done >= of(event).position;
    }

    void copy_by_runtime(const transfer& job, native_stream in) override {
        require(!job.change && is_plain(job.from, job.extent) && is_plain(job.to, job.extent),
                "the runtime takes plain copies");
        queue_copy(job, in);
    }

    void copy_by_kernel(const transfer& job, native_stream in) override {
        for (const side& texels : {job.from, job.to}) {
            require(texels.kind != side::layout::array || texels.array->has_surface, "a kernel needs a surface");
            require(texels.kind == side::layout::constant || texels.space != memory_space::host,
                    "a kernel cannot page");
            require(!texels.on_gpu() || texels.owner == this, "a kernel cannot reach another GPU");
        }
        queue_copy(job, in);
    }

    bool copy_and_wait(const transfer& job, bool by_kernel) override {
        by_kernel ? copy_by_kernel(job, default_stream()) : copy_by_runtime(job, default_stream());
        synchronize(default_stream());
        return true;
    }

    static queue_of_work& of(native_stream stream) { return *reinterpret_cast<queue_of_work*>(stream); }

private:
    static fake_event& of(native_event event) { return *reinterpret_cast<fake_event*>(event); }
    [[noreturn]] static void lacks() { throw std::logic_error{"the fake GPU only copies"}; }

    static void queue_copy(const transfer& job, native_stream in) {
        may_fail();
        const bool constant = job.from.kind == side::layout::constant;
        std::vector<std::byte> value(job.from.first, job.from.first + (constant ? job.from.texel.size_bytes() : 0));
        of(in).push(
            [linear = transfer{as_linear(job.from), as_linear(job.to), job.extent, job.change}, value]() mutable {
                linear.from.first = value.empty() ? linear.from.first : value.data();
                copy_on_this_thread(linear, false);
            });
    }

    int number_;
    queue_of_work default_stream_;
};

} // namespace

texspan::device device(int number) {
    static auto* const both = new std::array{fake_backend{0}, fake_backend{1}};
    return both->at(static_cast<std::size_t>(number)).as_device();
}

any_array array_without_surface(texspan::device on, array_shape shape, format texel, extent3 extent) {
    const std::shared_ptr<array_storage> array = backend::of(on).make_array({shape, texel, extent});
    array->has_surface = false;
    return any_array{array};
}

bool fail_after(int calls) {
    calls_until_failure = calls;
    return has_failed.exchange(false);
}

int live_objects() {
    return objects;
}

void queue(texspan::device on, CUstream_st* stream, std::function<void()> work) {
    fake_backend::of(stream != nullptr ? stream : backend::of(on).gpu()->default_stream()).push(std::move(work));
}

} // namespace fake_gpu
