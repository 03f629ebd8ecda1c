#pragma once

// Divides the memory among the workers, and so decides how many there are and how large their bricks.

#include "volume/bricks/planner.hpp"

#include <texspan/volume/bricks.hpp>

#include <span>

namespace texspan::volume::detail {

struct memory_needs {
    /// For each worker.
    memory_rate host{};
    memory_rate device{};
    /// Host memory that all workers share.
    std::int64_t shared = 0;
    std::int64_t least_window = 1;
    std::int64_t least_slab = 1;
    /// A larger slab would be no faster.
    std::int64_t ample_slab = 1;
    /// Added to a refusal.
    std::string advice{};
};

/// The memory of one worker's device.
struct device_memory {
    int ordinal = -1;
    /// If so, what the worker holds on its device counts against the host's room, and `room` has no meaning.
    bool is_the_hosts = true;
    std::int64_t room = 0;
};

/// The voxels that each worker may hold.
struct allowance {
    std::int64_t window = INT64_MAX;
    std::int64_t slab = 0;
};

/// Empty if the workers' least needs do not fit. A pure function.
std::optional<allowance> divide_memory(const memory_needs& needs, std::int64_t host_room,
                                       std::span<const device_memory> workers);

/// The same within the options' cap and the memory that is usable now.
std::optional<allowance> allowance_of(const std::vector<device>& workers, const memory_needs& needs,
                                      const work_options& options);

/// The least `work_options::memory` for one worker.
std::int64_t least_cap(device on, const memory_needs& needs, const work_options& options);

struct schedule {
    std::vector<device> workers{};
    allowance allowed{};
    std::vector<planned_brick> bricks{};
};

/// `options.devices`, or the default.
std::vector<device> devices_of(const work_options& options);

/// The longest axis of a 3D texture.
std::int64_t texture_axis(device on);

/// One worker on each device that there is memory for, and no bricks yet. Throws if there is none for the first.
schedule one_worker_each(const memory_needs& needs, const work_options& options);

/// The same with two on each, if they fit.
std::optional<schedule> doubled(const schedule& single, const memory_needs& needs, const work_options& options);

/// Whichever of the two suits the job, with its bricks.
schedule make_schedule(const brick_job& job, std::int64_t frames, brick_limits limits, const memory_needs& needs,
                       const work_options& options);

/// What to tell a user whose files keep a volume from being cut freely; empty if they do not.
std::string advice_for(const brick_limits& limits);

} // namespace texspan::volume::detail
