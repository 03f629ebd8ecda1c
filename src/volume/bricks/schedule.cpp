#include "volume/bricks/schedule.hpp"

#include "core/copy/tiling.hpp"
#include "core/text.hpp"
#include "volume/bricks/usable_memory.hpp"

#include <algorithm>

namespace texspan::volume::detail {
namespace {

/// One memory, and what all the workers need of it.
struct memory_pool {
    /// Of the GPU that has it; -1 for the host.
    int ordinal;
    std::int64_t room;
    memory_rate rate;

    std::int64_t least(const memory_needs& needs) const {
        return rate.fixed + rate.window * needs.least_window + rate.slab * needs.least_slab;
    }

    void add(const memory_rate& more) {
        rate = {rate.window + more.window, rate.slab + more.slab, rate.fixed + more.fixed};
    }
};

std::vector<memory_pool> pools_of(const memory_needs& needs, std::int64_t host_room,
                                  std::span<const device_memory> workers) {
    std::vector<memory_pool> pools{{-1, host_room, {.fixed = needs.shared}}};
    for (const device_memory& worker : workers) {
        pools.front().add(needs.host);
        auto pool =
            worker.is_the_hosts ? pools.begin() : std::ranges::find(pools, worker.ordinal, &memory_pool::ordinal);
        if (pool == pools.end()) {
            pool = pools.insert(pool, {worker.ordinal, worker.room, {}});
        }
        pool->add(needs.device);
    }
    return pools;
}

device_memory memory_of(device on, const work_options& options) {
    // Processes must agree on the bricks, whichever device each has.
    if (options.processes > 1) {
        return {on.ordinal(), true, options.memory->count()};
    }
    return {on.ordinal(), uses_host_memory(on),
            std::min(usable_memory(on).count(), options.memory.value_or(bytes{INT64_MAX}).count())};
}

std::vector<memory_pool> pools_of(device on, const memory_needs& needs, const work_options& options) {
    const device_memory worker = memory_of(on, options);
    return pools_of(needs, memory_of(device::cpu(), options).room, {&worker, 1});
}

double input_of(const schedule& plan) {
    double voxels = 0;
    for (const planned_brick& each : plan.bricks) {
        voxels += static_cast<double>(each.window.extent.count());
    }
    return voxels;
}

[[noreturn]] void refuse(device on, const memory_needs& needs, const work_options& options) {
    if (const std::int64_t least = least_cap(on, needs, options); options.memory && options.memory->count() < least) {
        const bool large = least > 1 << 20;
        fail("a memory cap of {} is too small for one brick: the least that would do is {}{}.{}", text(*options.memory),
             divide_up(least, large ? 1 << 20 : 1 << 10), large ? 'M' : 'K', needs.advice);
    }
    const memory_pool fullest = std::ranges::max(
        pools_of(on, needs, options), {}, [&](const memory_pool& pool) { return pool.least(needs) - pool.room; });
    fail<out_of_memory>("one brick needs {} of memory on {}, where {} can be used.{}",
                        text(bytes{fullest.least(needs)}), (fullest.ordinal < 0 ? device::cpu() : on).name(),
                        text(bytes{fullest.room}), needs.advice);
}

} // namespace

std::optional<allowance> divide_memory(const memory_needs& needs, std::int64_t host_room,
                                       std::span<const device_memory> workers) {
    allowance allowed{.slab = std::max(needs.ample_slab, needs.least_slab)};
    for (const memory_pool& pool : pools_of(needs, host_room, workers)) {
        const std::int64_t spare = pool.room - pool.least(needs);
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

std::optional<allowance> allowance_of(const std::vector<device>& workers, const memory_needs& needs,
                                      const work_options& options) {
    std::vector<device_memory> memories(workers.size());
    std::ranges::transform(workers, memories.begin(), [&](device on) { return memory_of(on, options); });
    return divide_memory(needs, memory_of(device::cpu(), options).room, memories);
}

std::int64_t least_cap(device on, const memory_needs& needs, const work_options& options) {
    std::int64_t least = 0;
    for (const memory_pool& pool : pools_of(on, needs, options)) {
        least = std::max(least, pool.least(needs));
    }
    return least;
}

std::vector<device> devices_of(const work_options& options) {
    return options.devices.empty() ? std::vector{device::best()} : options.devices;
}

std::int64_t texture_axis(device on) {
    const extent3 most = on.limits().array3d;
    return std::min({most.width, most.height, most.depth});
}

schedule one_worker_each(const memory_needs& needs, const work_options& options) {
    if (options.process < 0 || options.process >= options.processes) {
        fail("process {} is not one of {}: they count from 0", options.process, options.processes);
    }
    if (options.processes > 1 && !options.memory) {
        fail("processes that share an output need the same memory cap, and none was given");
    }
    for (std::vector<device> workers = devices_of(options);; workers.pop_back()) {
        if (const std::optional<allowance> allowed = allowance_of(workers, needs, options)) {
            return {workers, *allowed};
        }
        if (workers.size() == 1) {
            refuse(workers.front(), needs, options);
        }
    }
}

std::optional<schedule> doubled(const schedule& single, const memory_needs& needs, const work_options& options) {
    std::vector<device> workers = single.workers;
    workers.insert(workers.end(), single.workers.begin(), single.workers.end());
    const std::optional<allowance> allowed = allowance_of(workers, needs, options);
    return allowed ? std::optional{schedule{workers, *allowed}} : std::nullopt;
}

schedule make_schedule(const brick_job& job, std::int64_t frames, brick_limits limits, const memory_needs& needs,
                       const work_options& options) {
    const auto plan = [&](schedule& each) {
        limits.window_voxels = each.allowed.window;
        each.bricks = plan_bricks(job, limits);
    };
    schedule single = one_worker_each(needs, options);
    plan(single);
    const bool has_more_tasks = std::ssize(single.bricks) * frames > std::ssize(single.workers) * options.processes;
    if (std::optional<schedule> twice =
            has_more_tasks && limits.waits_for_files ? doubled(single, needs, options) : std::nullopt) {
        plan(*twice);
        // Smaller windows have more halo, which can cost more than the overlap gains.
        if (input_of(*twice) < 1.25 * input_of(single)) {
            return *twice;
        }
    }
    return single;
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

} // namespace texspan::volume::detail
