#include "core/text.hpp"
#include "volume/bricks/brick_io.hpp"

#include <texspan/copy.hpp>

namespace texspan::volume {
using namespace detail;

work_report for_each_brick(source& from, sink* to, int halo,
                           const std::function<void(const brick&, const stream&)>& work, const work_options& options) {
    if (halo < 0) {
        fail("the halo is {} voxels, and cannot be negative", halo);
    }
    const description& about = from.describe();
    const brick_input input{about, &from};
    const format written{scalar::float32, about.stored.channels};
    footprint reads = footprint_of(about.grid.extent, {});
    reads.halo = {halo, halo, halo};
    const extent3 size = about.grid.extent;
    const brick_job job{size, size, [&](const box3& box) { return with_halo(box, halo, size); }};

    const brick_limits limits = limits_of(input, to, false, options);
    memory_needs needs{.host = input.host_memory(),
                       .device = {.window = std::int64_t{sizeof(float)} * (to != nullptr ? 2 : 1)},
                       .least_window = least_window(reads, job, limits),
                       .advice = advice_for(limits)};
    needs.host.window += to != nullptr ? 2 * written.size_bytes() : 0;
    const schedule plan = make_schedule(job, about.frames, limits, needs, options);

    worker_group workers{plan, about.frames, options};
    workers.run([&](device on) {
        const stream in{on};
        window_reader reader{input, workers, largest_window(plan)};
        scratch inputs{on};
        scratch outputs{on};
        std::optional<slab_writer> writer;
        if (to != nullptr) {
            writer.emplace(*to, written, workers);
        }
        while (const std::optional<task> next = workers.next_task()) {
            const box3& box = next->brick.output;
            const box3& window = next->brick.window;
            const any_view stored = reader.read(*next, all_parts(window, about.grid.extent)).front().voxels;
            for (int channel = 0; channel < written.channels; ++channel) {
                const view<float> values = inputs.shaped({}, window.extent).as<float>();
                copy_async(converted(stored.channel(channel), {.scale = about.slope, .offset = about.intercept}),
                           values, in);
                const view<float> results = writer ? outputs.shaped({}, box.extent).as<float>() : view<float>{};
                work({next->frame, channel, box, values, box.origin - window.origin, results}, in);
                if (writer) {
                    copy_async(results, writer->next(box.extent).channel(channel), in);
                }
                in.synchronize();
            }
            if (writer) {
                writer->write(*next, box);
                writer->finish();
            } else {
                workers.deliver(box.extent.count(), {});
            }
        }
    });
    from.verify();
    return {.bricks = std::ssize(plan.bricks)};
}

} // namespace texspan::volume
