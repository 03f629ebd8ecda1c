#include "core/text.hpp"
#include "volume/bricks/brick_io.hpp"

#include <texspan/copy.hpp>

#include <numeric>

namespace texspan::volume {
namespace {

using namespace detail;

static_assert(sizeof(point) == sizeof(vector3));

struct sampling {
    brick_input from;
    interpolation how;
    footprint reads;
    value_path values;
    std::span<const vector3> points;
    /// The points' numbers, brick after brick.
    std::vector<std::int64_t> order;
    std::vector<float> results;
};

void run_lane(sampling& job, const schedule& plan, lane_group& lanes, device on) {
    std::optional<task> work = lanes.next_task();
    if (!work) {
        return;
    }
    const description& about = job.from.about;
    const stream in{on};
    window_reader reader{job.from, lanes, largest_window(plan)};
    window_sampler sampler{on, about.grid.extent, job.how, job.values, plan.slab_voxels};
    scratch on_device{on};
    std::vector<vector3> points;
    std::vector<float> values;
    for (; work; work = lanes.next_task()) {
        const std::vector<window_piece> pieces = reader.read(*work, all_parts(work->brick.window, about.grid.extent));
        for (int channel = 0; channel < about.stored.channels; ++channel) {
            sampler.load(work->brick.window, channel_of(pieces, channel), in);
            for (const box3& run : slabs_of(work->brick.output, plan.slab_voxels)) {
                const std::span numbers{job.order.data() + run.origin.x, static_cast<std::size_t>(run.extent.width)};
                points.clear();
                for (const std::int64_t number : numbers) {
                    points.push_back(job.points[number]);
                }
                const any_view reached = on_device.shaped(format_of<vector3>, run.extent);
                copy_async(points, reached, in);
                chain listed = chain_of({});
                listed.points = static_cast<const point*>(reached.data());
                values.resize(points.size());
                sampler.resample(listed, {}, view<float>{values, run.extent}, {}, in);
                in.synchronize();
                for (std::size_t i = 0; i < numbers.size(); ++i) {
                    job.results[(numbers[i] * about.frames + work->frame) * about.stored.channels + channel] =
                        values[i];
                }
            }
        }
        lanes.deliver(work->brick.output.extent.count(), {});
    }
}

} // namespace

std::vector<float> sample(source& from, std::span<const vector3> points, const interpolation& how,
                          const work_options& options) {
    if (options.processes != 1) {
        fail("sample returns all values in one process: give each process its own points");
    }
    const description& about = from.describe();
    const description floats{.stored = {scalar::float32, about.stored.channels}, .frames = about.frames};
    sampling job{{about, &from},
                 how,
                 footprint_of(about.grid.extent, how),
                 value_path_of(about, floats, how),
                 points,
                 std::vector<std::int64_t>(points.size()),
                 std::vector<float>(points.size() * static_cast<std::size_t>(about.frames * about.stored.channels))};
    std::iota(job.order.begin(), job.order.end(), 0);

    brick_limits limits = limits_of(job.from, nullptr, uses_texture(how), options);
    memory_needs needs{.host = job.from.host_memory(),
                       .device = sampler_memory(how, job.values.working),
                       .least_window = least_window(job.reads, chain_of({}), {}, limits),
                       .least_slab = 1024,
                       .ample_slab = std::int64_t{1} << 20,
                       .advice = advice_for(limits)};
    needs.host.slab = sizeof(vector3) + sizeof(float);
    needs.device.slab += sizeof(vector3);
    const schedule plan = make_schedule(options, needs, about.frames, [&](std::int64_t window_voxels) {
        limits.window_voxels = window_voxels;
        return plan_points(job.reads, {reinterpret_cast<const point*>(points.data()), points.size()}, job.order,
                           limits);
    });
    lane_group lanes{plan, about.frames, options};
    lanes.run([&](device on) { run_lane(job, plan, lanes, on); });
    from.verify();
    return std::move(job.results);
}

} // namespace texspan::volume
