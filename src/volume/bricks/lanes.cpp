#include "volume/bricks/lanes.hpp"

#include "core/text.hpp"
#include "volume/bricks/usable_memory.hpp"

#include <algorithm>
#include <limits>
#include <thread>

namespace texspan::volume::detail {
namespace {

/// Ends a lane once another has failed.
struct lane_stopped : std::exception {};

/// One memory, and what all the lanes need of it.
struct memory_pool {
    device owner;
    memory_rate rate;

    std::int64_t least(const memory_needs& needs) const {
        return rate.fixed + rate.window * needs.least_window + rate.slab * needs.least_slab;
    }
};

std::vector<memory_pool> pools_of(const std::vector<device>& lanes, const memory_needs& needs,
                                  const work_options& options) {
    std::vector<memory_pool> pools{{device::cpu(), {.fixed = needs.shared}}};
    const auto add = [&](device owner, const memory_rate& rate) {
        auto pool = std::ranges::find(pools, owner, &memory_pool::owner);
        if (pool == pools.end()) {
            pool = pools.insert(pool, {owner, {}});
        }
        pool->rate = {pool->rate.window + rate.window, pool->rate.slab + rate.slab, pool->rate.fixed + rate.fixed};
    };
    for (const device& lane : lanes) {
        add(device::cpu(), needs.host);
        // Processes must agree on the bricks, whichever device each has.
        add(options.processes > 1 ? device::cpu() : lane, needs.device);
    }
    return pools;
}

std::int64_t cap_of(const device& owner, const work_options& options) {
    if (options.processes > 1) {
        return options.memory->count();
    }
    const std::int64_t usable = usable_memory(owner).count();
    return options.memory ? std::min(options.memory->count(), usable) : usable;
}

struct voxel_counts {
    std::int64_t window = std::numeric_limits<std::int64_t>::max();
    std::int64_t slab = 0;
};

std::optional<voxel_counts> allowance(const std::vector<device>& lanes, const memory_needs& needs,
                                      const work_options& options) {
    voxel_counts allowed{.slab = std::max(needs.ample_slab, needs.least_slab)};
    for (const memory_pool& pool : pools_of(lanes, needs, options)) {
        const std::int64_t spare = cap_of(pool.owner, options) - pool.least(needs);
        if (spare < 0) {
            return std::nullopt;
        }
        // Windows get most of it: the larger they are, the less input is read twice.
        const std::int64_t more_slab =
            pool.rate.slab == 0 ? allowed.slab : std::min(spare / 8 / pool.rate.slab, allowed.slab - needs.least_slab);
        allowed.slab = std::min(allowed.slab, needs.least_slab + more_slab);
        if (pool.rate.window > 0) {
            allowed.window =
                std::min(allowed.window, needs.least_window + (spare - more_slab * pool.rate.slab) / pool.rate.window);
        }
    }
    return allowed;
}

double input_of(const schedule& plan) {
    double voxels = 0;
    for (const planned_brick& each : plan.bricks) {
        voxels += static_cast<double>(each.window.extent.count());
    }
    return voxels;
}

[[noreturn]] void refuse(device lane, const memory_needs& needs, const work_options& options) {
    const std::vector<memory_pool> pools = pools_of({lane}, needs, options);
    const memory_pool& fullest = *std::ranges::max_element(
        pools, {}, [&](const memory_pool& pool) { return pool.least(needs) - cap_of(pool.owner, options); });
    const std::int64_t least = fullest.least(needs);
    const std::string rounded_up =
        least > 1 << 20 ? fmt::format("{}M", ((least - 1) >> 20) + 1) : fmt::format("{}K", ((least - 1) >> 10) + 1);
    if (options.memory && options.memory->count() < least) {
        fail("a memory cap of {} is too small for one brick: the least that would do is {}.{}", text(*options.memory),
             rounded_up, needs.advice);
    }
    fail<out_of_memory>("one brick needs {} of memory on {}, where {} can be used.{}", text(bytes{least}),
                        fullest.owner.name(), text(bytes{cap_of(fullest.owner, options)}), needs.advice);
}

} // namespace

std::vector<device> devices_of(const work_options& options) {
    return options.devices.empty() ? std::vector{device::best()} : options.devices;
}

schedule make_schedule(const work_options& options, const memory_needs& needs, std::int64_t frames,
                       const std::function<std::vector<planned_brick>(std::int64_t)>& plan) {
    if (options.process < 0 || options.process >= options.processes) {
        fail("process {} is not one of {}: they count from 0", options.process, options.processes);
    }
    if (options.processes > 1 && !options.memory) {
        fail("processes that share an output need the same memory cap, and none was given");
    }
    std::vector<device> lanes = devices_of(options);
    std::optional<voxel_counts> allowed = allowance(lanes, needs, options);
    while (!allowed && lanes.size() > 1) {
        lanes.pop_back();
        allowed = allowance(lanes, needs, options);
    }
    if (!allowed) {
        refuse(lanes.front(), needs, options);
    }
    const std::int64_t single_window = allowed->window;
    schedule single{lanes, plan(allowed->window), allowed->slab};
    if (std::ssize(single.bricks) * frames <= std::ssize(lanes) * options.processes) {
        return single;
    }
    lanes.insert(lanes.end(), single.lanes.begin(), single.lanes.end());
    allowed = allowance(lanes, needs, options);
    if (!allowed) {
        return single;
    }
    // Smaller windows have more halo, which can cost more than the overlap gains.
    schedule doubled{lanes, plan(allowed->window), allowed->slab};
    return input_of(doubled) < 1.25 * input_of(single)
               ? doubled
               : schedule{single.lanes, plan(single_window), single.slab_voxels};
}

std::string advice_for(const brick_limits& limits) {
    const char* formats = "uncompressed NIfTI, NRRD, MetaImage, MRC, .npy or raw";
    if (limits.whole_input) {
        return fmt::format(" The input cannot be read by region, so all of it must fit: convert it to {} first.",
                           formats);
    }
    return limits.whole_slices ? fmt::format(" The output cannot be written by region, so the input of a whole slice "
                                             "must fit: write {}, and convert that afterward.",
                                             formats)
                               : "";
}

lane_group::lane_group(const schedule& plan, std::int64_t frames, const work_options& options)
    : plan_(plan), options_(options), tasks_(frames * std::ssize(plan.bricks)) {
    while (const std::optional<task> work = next_task()) {
        voxels_ += work->brick.output.extent.count();
    }
    handed_out_ = 0;
}

void lane_group::run(const std::function<void(device)>& lane) {
    const auto guarded = [this](const auto& step) {
        try {
            step();
        } catch (...) {
            const std::scoped_lock lock{mutex_};
            failure_ = failure_ ? failure_ : std::current_exception();
            changed_.notify_all();
        }
    };
    {
        std::vector<std::jthread> threads;
        guarded([&] {
            for (std::size_t i = 1; i < plan_.lanes.size(); ++i) {
                threads.emplace_back([&, i] { guarded([&] { lane(plan_.lanes[i]); }); });
            }
            lane(plan_.lanes.front());
        });
    }
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

std::optional<task> lane_group::next_task() {
    const std::int64_t turn = handed_out_++;
    const std::int64_t number = turn * options_.processes + options_.process;
    if (number >= tasks_) {
        return std::nullopt;
    }
    const std::int64_t bricks = std::ssize(plan_.bricks);
    return task{turn, number / bricks, plan_.bricks[static_cast<std::size_t>(number % bricks)]};
}

void lane_group::await(const std::int64_t& counter, std::int64_t turn) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return failure_ || counter == turn; });
    if (failure_) {
        throw lane_stopped{};
    }
}

void lane_group::advance(std::int64_t& counter) {
    const std::scoped_lock lock{mutex_};
    ++counter;
    changed_.notify_all();
}

void lane_group::read_in_turn(const task& work, const std::function<void()>& read) {
    await(reading_turn_, work.turn);
    read();
    advance(reading_turn_);
}

void lane_group::await_writing_turn(const task& work) {
    await(writing_turn_, work.turn);
}

void lane_group::end_writing_turn() {
    advance(writing_turn_);
}

void lane_group::deliver(std::int64_t voxels, const std::function<void()>& write) {
    const std::scoped_lock lock{delivery_mutex_};
    if (write) {
        write();
    }
    delivered_ += voxels;
    if (options_.progress) {
        options_.progress(static_cast<double>(delivered_) / static_cast<double>(voxels_));
    }
}

} // namespace texspan::volume::detail
