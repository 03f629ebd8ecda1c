#include "core/copy/validation.hpp"
#include "core/text.hpp"
#include "volume/bricks/brick_io.hpp"
#include "volume/bricks/point_bins.hpp"

namespace texspan::volume {
namespace {

using namespace detail;

void check_output(const description& about, std::int64_t points, const any_view& to) {
    if (const extent3 wanted{points, about.frames}; to.extent() != wanted) {
        fail("sample_into: {} points in {} frames need an output of {}, and this one is {}", points, about.frames,
             text(wanted), text(to.extent()));
    }
    if (points > 0 && resolve_destination("sample_into", operand_of(to), to.extent()).space == memory_space::device) {
        fail("sample_into: the output is in a GPU's memory. For data that is there already, use a resampler.");
    }
}

/// Points are binned once, so the workers are chosen first.
schedule choose_workers(const memory_needs& needs, const work_options& options) {
    const schedule single = one_worker_each(needs, options);
    const std::optional<schedule> twice = doubled(single, needs, options);
    // Smaller windows have more halo, which can cost more than the overlap gains.
    return twice && twice->allowed.window >= 8 * needs.least_window ? *twice : single;
}

} // namespace

void sample_into(source& from, std::span<const vector3> points, const any_view& to, const interpolation& how,
                 const work_options& options) {
    if (options.processes != 1) {
        fail("sample returns all values in one process: give each process its own points");
    }
    const description& about = from.describe();
    const description output{.stored = to.format(), .frames = about.frames};
    check_output(about, std::ssize(points), to);
    const brick_input input{about, &from};
    const footprint reads = footprint_of(about.grid.extent, how);
    const value_path values = value_path_of(about, output, how);

    brick_limits limits = limits_of(input, nullptr, uses_texture(how), options);
    memory_needs needs{.host = input.host_memory(),
                       .device = sampler_memory(how, values.working),
                       .least_window = least_window(reads, limits),
                       .least_slab = 1024,
                       .ample_slab = std::int64_t{1} << 20,
                       .advice = advice_for(limits)};
    needs.host.slab = std::int64_t{sizeof(vector3)} + size_of(to.format().type);
    needs.device.slab += sizeof(vector3);
    schedule plan = choose_workers(needs, options);
    limits.window_voxels = plan.allowed.window;
    const point_bins bins{reads, points, limits};
    plan.bricks = bins.bricks();

    worker_group workers{plan, about.frames, options};
    workers.run([&](device on) {
        std::optional<task> work = workers.next_task();
        if (!work) {
            return;
        }
        const stream in{on};
        window_reader reader{input, workers, largest_window(plan)};
        window_sampler sampler{on, about.grid.extent, how, values, plan.allowed.slab};
        point_bins::buffers memory{on};
        for (; work; work = workers.next_task()) {
            const planned_brick& bin = work->brick;
            const std::vector<window_piece> pieces = reader.read(*work, all_parts(bin.window, about.grid.extent));
            const any_view row = to.box({{0, work->frame, 0}, {std::ssize(points)}});
            for (int channel = 0; channel < about.stored.channels; ++channel) {
                sampler.load(bin.window, channel_of(pieces, channel), in);
                for (const box3& run : slabs_of(bin.output, plan.allowed.slab)) {
                    bins.sample(sampler, run, row.channel(channel), values.leaving, memory, in);
                }
            }
            workers.deliver(bin.output.extent.count(), {});
        }
    });
    from.verify();
}

std::vector<float> sample(source& from, std::span<const vector3> points, const interpolation& how,
                          const work_options& options) {
    const description& about = from.describe();
    const format texel{scalar::float32, about.stored.channels};
    std::vector<float> values(points.size() * static_cast<std::size_t>(about.frames * texel.channels));
    const any_view by_point{values.data(), texel, {about.frames, std::ssize(points)}, memory_space::host};
    sample_into(from, points, by_point.transposed(axis::x, axis::y), how, options);
    return values;
}

} // namespace texspan::volume
