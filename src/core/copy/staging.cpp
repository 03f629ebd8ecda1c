#include "core/copy/staging.hpp"

#include "core/text.hpp"
#include "core/threads/parallel.hpp"
#include "core/threads/per_process.hpp"

#include <texspan/resources.hpp>

#include <algorithm>
#include <bit>
#include <condition_variable>
#include <map>
#include <mutex>

namespace texspan {
namespace detail {
namespace {

constexpr std::int64_t smallest_block = std::int64_t{1} << 20;

class staging_pool {
public:
    staging_block take(gpu_backend& gpu, memory_kind kind, std::int64_t wanted, std::int64_t least) {
        staging_block block{.gpu = &gpu, .context = gpu.context_id(), .kind = kind};
        // Freeing waits for the device, so these go only once the lock is released.
        std::vector<staging_block> unwanted;
        {
            std::unique_lock lock{mutex_};
            changed_.wait(lock, [&] { return releasing_ == 0 && claim(block, wanted, least, unwanted); });
            ++leased_;
        }
        unwanted.clear();
        try {
            if (!block.memory) {
                allocate(block);
            }
        } catch (...) {
            give_back(std::move(block), false);
            throw;
        }
        return block;
    }

    void give_back(staging_block block, bool reusable) {
        const std::scoped_lock lock{mutex_};
        if (reusable) {
            idle_.push_back(std::move(block));
        } else {
            held_[{block.gpu, block.kind}] -= block.size;
        }
        --leased_;
        changed_.notify_all();
    }

    void release(std::optional<std::int64_t> new_limit) {
        std::vector<staging_block> unwanted;
        std::unique_lock lock{mutex_};
        ++releasing_;
        changed_.wait(lock, [&] { return leased_ == 0; });
        --releasing_;
        unwanted.swap(idle_);
        held_.clear();
        limit_ = new_limit.value_or(limit_);
        changed_.notify_all();
    }

    std::int64_t pinned_size() {
        const std::scoped_lock lock{mutex_};
        std::int64_t total = 0;
        for (const auto& [key, size] : held_) {
            total += key.second == memory_kind::pinned ? size : 0;
        }
        return total;
    }

private:
    /// Takes an idle block that is large enough, or else the room for a new one.
    bool claim(staging_block& block, std::int64_t wanted, std::int64_t least, std::vector<staging_block>& unwanted) {
        if (least > limit_) {
            fail("copy: staging needs {} for texels this large, and the limit is {}.\nRaise it with "
                 "set_resource_limits.",
                 text(bytes{least}), text(bytes{limit_}));
        }
        const auto rounded = std::bit_ceil(static_cast<std::uint64_t>(std::max({wanted, least, smallest_block})));
        block.size = std::min(static_cast<std::int64_t>(rounded), limit_);
        const auto same_account = [&](const staging_block& b) { return b.gpu == block.gpu && b.kind == block.kind; };
        const auto fits = [&](const staging_block& b) {
            return same_account(b) && b.context == block.context && b.size >= block.size;
        };
        if (const auto found = std::ranges::find_if(idle_, fits); found != idle_.end()) {
            block = std::move(*found);
            idle_.erase(found);
            return true;
        }
        std::int64_t& held = held_[{block.gpu, block.kind}];
        std::int64_t spare = 0;
        for (const staging_block& b : idle_) {
            spare += same_account(b) ? b.size : 0;
        }
        if (held - spare + block.size > limit_) {
            return false;
        }
        for (auto b = idle_.begin(); b != idle_.end();) {
            if (same_account(*b) && (held + block.size > limit_ || b->context != block.context)) {
                held -= b->size;
                unwanted.push_back(std::move(*b));
                b = idle_.erase(b);
            } else {
                ++b;
            }
        }
        held += block.size;
        return true;
    }

    static void allocate(staging_block& block) {
        block.memory = block.gpu->allocate(block.kind, block.size);
        for (auto& stream : block.streams) {
            stream = block.gpu->make_stream(true);
        }
        for (auto& event : block.events) {
            event = block.gpu->make_event(false);
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<staging_block> idle_;
    std::map<std::pair<gpu_backend*, memory_kind>, std::int64_t> held_;
    std::int64_t limit_ = resource_limits{}.staging.count();
    int leased_ = 0;
    int releasing_ = 0;
};

} // namespace

side staging_block::at(std::int64_t offset, format texel, strides3 strides, gpu_backend* reached_from) const {
    return {.texel = texel,
            .first = static_cast<std::byte*>(memory.get()) + offset,
            .strides = strides,
            .space = kind == memory_kind::pinned ? memory_space::pinned : memory_space::device,
            .owner = reached_from,
            .open_to_kernels = true};
}

staging_lease::staging_lease(gpu_backend& gpu, memory_kind kind, std::int64_t wanted, std::int64_t least)
    : block_(per_process<staging_pool>().take(gpu, kind, wanted, least)) {}

staging_lease::~staging_lease() {
    bool sound = true;
    while (busy_streams_ > 0) {
        try {
            finish();
        } catch (const std::exception&) {
            // The first failure is already on its way out.
            sound = false;
        }
    }
    per_process<staging_pool>().give_back(std::move(block_), sound);
}

std::span<const std::shared_ptr<CUstream_st>> staging_lease::use_streams(std::int64_t count) {
    busy_streams_ = static_cast<std::size_t>(count);
    return std::span{block_.streams}.first(busy_streams_);
}

void staging_lease::finish() {
    while (busy_streams_ > 0) {
        block_.gpu->synchronize(block_.streams[--busy_streams_].get());
    }
}

} // namespace detail

void set_resource_limits(const resource_limits& limits) {
    if (limits.staging.count() < detail::smallest_block || limits.threads < 0 || limits.spare.count() < 0) {
        detail::fail("set_resource_limits: {} of staging memory, {} threads and {} of spare memory were asked for.\n"
                     "Allow at least 1 MiB, and 0 or more of the others.",
                     detail::text(limits.staging), limits.threads, detail::text(limits.spare));
    }
    detail::per_process<detail::staging_pool>().release(limits.staging.count());
    detail::release_spares(limits.spare);
    detail::set_thread_count(limits.threads);
}

bytes staging_in_use() {
    return bytes{detail::per_process<detail::staging_pool>().pinned_size()};
}

void release_resources() {
    detail::per_process<detail::staging_pool>().release(std::nullopt);
    detail::release_spares(std::nullopt);
    detail::stop_workers();
}

} // namespace texspan
