#include "core/text.hpp"
#include "volume/bricks/brick_io.hpp"

#include <texspan/copy.hpp>

namespace texspan::volume {
namespace {

using namespace detail;

box3 with_halo(const box3& box, int halo, extent3 whole) {
    box3 grown;
    for (int a = 0; a < 3; ++a) {
        grown.origin[a] = std::max<std::int64_t>(box.origin[a] - halo, 0);
        grown.extent[a] = std::min(box.origin[a] + box.extent[a] + halo, whole[a]) - grown.origin[a];
    }
    return grown;
}

} // namespace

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
    const chain in_place = chain_of({});

    brick_limits limits = limits_of(input, to, false, options);
    memory_needs needs{.host = input.host_memory(),
                       .device = {.window = std::int64_t{sizeof(float)} * (to != nullptr ? 2 : 1)},
                       .least_window = least_window(reads, in_place, about.grid.extent, limits),
                       .advice = advice_for(limits)};
    needs.host.window += to != nullptr ? 2 * written.size_bytes() : 0;
    const schedule plan = make_schedule(options, needs, about.frames, [&](std::int64_t window_voxels) {
        limits.window_voxels = window_voxels;
        std::vector<planned_brick> bricks = plan_bricks(reads, in_place, about.grid.extent, limits);
        for (planned_brick& each : bricks) {
            each.window = limits.whole_input ? each.window : with_halo(each.output, halo, about.grid.extent);
        }
        return bricks;
    });

    lane_group lanes{plan, about.frames, options};
    lanes.run([&](device on) {
        const stream in{on};
        window_reader reader{input, lanes, largest_window(plan)};
        scratch inputs{on};
        scratch outputs{on};
        std::optional<slab_writer> writer;
        if (to != nullptr) {
            writer.emplace(*to, written, lanes);
        }
        while (const std::optional<task> next = lanes.next_task()) {
            const auto& [box, window] = next->brick;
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
                lanes.deliver(box.extent.count(), {});
            }
        }
    });
    from.verify();
    return {.bricks = std::ssize(plan.bricks)};
}

} // namespace texspan::volume
