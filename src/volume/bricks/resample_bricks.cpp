#include "core/text.hpp"
#include "volume/bricks/brick_io.hpp"
#include "volume/bricks/point_bins.hpp"

#include <texspan/copy.hpp>

#include <atomic>
#include <bit>

namespace texspan::volume {
namespace {

using namespace detail;

/// Small for a file, so that writing starts early; large for memory, so that a download reaches the link's rate.
constexpr std::int64_t ample_file_slab = std::int64_t{2} << 20;
constexpr std::int64_t ample_memory_slab = std::int64_t{32} << 20;
constexpr std::int64_t least_slab = 4096;
/// A file may have to decode a whole slice for each box that crosses it, so its windows are read in bands of slices.
constexpr extent3 file_bands{1, 1, 12};
constexpr extent3 memory_bands{1, 12, 12};

/// A sink, or if that is null, `memory`.
struct brick_output {
    description about;
    sink* file = nullptr;
    any_view memory{};
};

struct resampling {
    brick_input from;
    brick_output to;
    interpolation how;
    footprint reads;
    value_path values;
    /// One for all frames, or one for each.
    std::span<const transform> maps;
    std::vector<chain> exact_maps;
    brick_limits limits;

    std::size_t map_of(std::int64_t frame) const { return maps.size() == 1 ? 0 : static_cast<std::size_t>(frame); }
    any_mapping mapping_for(std::int64_t frame) const { return mapping_of(maps[map_of(frame)], to.about.grid.extent); }

    /// Whether values come to the host in the working type, so that those which are clipped can be counted.
    bool converts_on_host() const {
        const scalar written = to.about.stored.type;
        return is_integer(written) && (written != values.working || !is_identity(values.leaving));
    }

    memory_needs needs(const brick_job& cutting) const {
        const extent3 size = to.about.grid.extent;
        const std::int64_t channels = from.about.stored.channels;
        const memory_rate channel = sampler_memory(how, values.working);
        memory_needs result{.host = from.host_memory(),
                            .device = {channel.window * channels, channel.slab * channels},
                            .least_window = least_window(reads, cutting, limits),
                            .least_slab = limits.whole_slices ? size.width * size.height : least_slab,
                            .ample_slab =
                                std::min(size.count(), to.file != nullptr ? ample_file_slab : ample_memory_slab),
                            .advice = advice_for(limits)};
        result.host.slab =
            (to.file != nullptr ? 2 * to.about.stored.size_bytes() : 0) + (converts_on_host() ? channel.slab : 0);
        for (const chain& map : exact_maps) {
            std::int64_t offsets = 0;
            for (int k = 0; k < map.field_count; ++k) {
                offsets += map.fields[k].offsets.extent().count();
            }
            result.shared = std::max(result.shared, offsets * std::int64_t{sizeof(vec<float, 3>)});
        }
        return result;
    }
};

class resampling_worker {
public:
    resampling_worker(const resampling& job, const schedule& plan, worker_group& workers, device on)
        : job_(job), allowed_(plan.allowed), workers_(workers), stream_(on), mapping_(job.mapping_for(0), stream_),
          reader_(job.from, workers, largest_window(plan)), point_memory_(on) {
        for (int channel = 0; channel < job.from.about.stored.channels; ++channel) {
            samplers_.emplace_back(on, job.reads.input, job.how, job.values, plan.allowed.slab);
            if (plan.bricks.size() > 1) {
                samplers_.back().reserve(largest_window(plan));
            }
        }
        if (job.to.file != nullptr) {
            writer_.emplace(*job.to.file, job.to.about.stored, workers);
        }
    }

    /// Returns the number of values that were clipped.
    std::int64_t run(task work) {
        planned_brick& brick = work.brick;
        const chain& exact_map = job_.exact_maps[job_.map_of(work.frame)];
        if (job_.maps.size() > 1 && !brick.torn) {
            mapping_.change_to(job_.mapping_for(work.frame), stream_);
            brick.window =
                job_.limits.whole_input ? brick.window : window_of(job_.reads, image_of_(exact_map, brick.output));
        }
        if (!brick.torn) {
            const bool whole = !job_.from.reads_regions() || brick.output.extent == job_.to.about.grid.extent;
            load(work, true,
                 whole ? all_parts(brick.window, job_.reads.input)
                       : needed_parts(job_.reads, exact_map, brick.output, brick.window,
                                      job_.from.file != nullptr ? file_bands : memory_bands));
        }
        std::int64_t clipped = 0;
        for (const box3& slab : slabs_of(brick.output, allowed_.slab)) {
            const any_view to = writer_ ? writer_->next(slab.extent) : job_.to.memory.box(slab);
            clipped += brick.torn ? sample_points(work, slab, to) : resample_slab(slab, to);
            if (writer_) {
                writer_->write(work, slab);
            } else {
                workers_.deliver(slab.extent.count(), {});
            }
        }
        if (writer_) {
            writer_->finish();
        }
        return clipped;
    }

private:
    /// Without `serves_box`, the brick is a bin of points.
    void load(const task& work, bool serves_box, std::span<const window_part> parts) {
        const std::vector<window_piece> pieces = reader_.read(work, parts);
        for (int channel = 0; channel < std::ssize(samplers_); ++channel) {
            if (serves_box) {
                samplers_[channel].expect(work.brick.window, mapping_.get(), work.brick.output);
            }
            samplers_[channel].load(work.brick.window, channel_of(pieces, channel), stream_);
        }
    }

    std::int64_t resample_slab(const box3& slab, const any_view& to) {
        std::int64_t clipped = 0;
        for (int channel = 0; channel < std::ssize(samplers_); ++channel) {
            const bool counts = job_.converts_on_host();
            const any_view first = counts ? unrounded_.shaped({job_.values.working}, slab.extent) : to.channel(channel);
            samplers_[channel].resample(mapping_.get(), slab.origin, first, counts ? conversion{} : job_.values.leaving,
                                        stream_);
            stream_.synchronize();
            clipped += counts ? convert_counting(first, to.channel(channel)) : 0;
        }
        return clipped;
    }

    std::int64_t sample_points(const task& work, const box3& slab, const any_view& to) {
        std::vector<vector3> places;
        for (const box3& voxel : tiles_of(slab, {1, 1, 1})) {
            places.push_back(std::bit_cast<vector3>(place_of(job_.exact_maps[job_.map_of(work.frame)], voxel.origin)));
        }
        brick_limits limits = job_.limits;
        limits.window_voxels = allowed_.window;
        const point_bins bins{job_.reads, places, limits};
        const format working{job_.values.working};
        const any_view rows = unrounded_.shaped(working, {slab.extent.count(), 1, std::ssize(samplers_)});
        for (const planned_brick& bin : bins.bricks()) {
            load({work.turn, work.frame, bin}, false, all_parts(bin.window, job_.reads.input));
            for (int channel = 0; channel < std::ssize(samplers_); ++channel) {
                bins.sample(samplers_[channel], bin.output, rows.layer(channel), {}, point_memory_, stream_);
            }
        }
        std::int64_t clipped = 0;
        for (int channel = 0; channel < std::ssize(samplers_); ++channel) {
            clipped += convert_counting({rows.layer(channel).data(), working, slab.extent, memory_space::host},
                                        to.channel(channel));
        }
        return clipped;
    }

    std::int64_t convert_counting(const any_view& unrounded, const any_view& to) const {
        copy(converted(unrounded, job_.values.leaving), to);
        return count_clipped(unrounded, job_.values.leaving, to.format().type);
    }

    const resampling& job_;
    allowance allowed_;
    worker_group& workers_;
    stream stream_;
    placed_mapping mapping_;
    image_finder image_of_;
    window_reader reader_;
    point_bins::buffers point_memory_;
    std::vector<window_sampler> samplers_;
    scratch unrounded_{device::cpu(), memory_kind::host};
    std::optional<slab_writer> writer_;
};

std::vector<chain> chains_of(std::span<const transform> maps) {
    std::vector<chain> chains;
    for (const transform& map : maps) {
        for (const auto& step : detail::steps_of(map).warps) {
            if (!reaches(device::cpu(), step.field.offsets)) {
                fail("bricks are planned from the displacement fields, so those must be in host memory. For data on a "
                     "GPU, use a resampler.");
            }
        }
        chains.push_back(chain_of(map));
    }
    return chains;
}

work_report resample_in_bricks(const brick_input& from, const brick_output& to,
                               std::span<const transform> output_to_input, const interpolation& how,
                               const work_options& options) {
    if (output_to_input.size() != 1 && (output_to_input.empty() || std::ssize(output_to_input) != from.about.frames)) {
        fail("there are {} transforms for {} frames: give one for each, or one for all", output_to_input.size(),
             from.about.frames);
    }
    check_axes("the output", to.about.grid.extent);
    const resampling job{from,
                         to,
                         how,
                         footprint_of(from.about.grid.extent, how),
                         value_path_of(from.about, to.about, how),
                         output_to_input,
                         chains_of(output_to_input),
                         limits_of(from, to.file, uses_texture(how), options)};
    const brick_job cutting = job_of(job.reads, job.exact_maps, to.about.grid.extent);
    memory_needs needs = job.needs(cutting);
    needs.device.fixed = options.processes > 1 || devices_of(options).back().is_cuda() ? needs.shared : 0;
    const schedule plan = make_schedule(cutting, from.about.frames, job.limits, needs, options);

    std::atomic<std::int64_t> clipped{0};
    worker_group workers{plan, from.about.frames, options};
    workers.run([&](device on) {
        std::optional<resampling_worker> worker;
        while (const std::optional<task> work = workers.next_task()) {
            clipped += (worker ? *worker : worker.emplace(job, plan, workers, on)).run(*work);
        }
    });
    if (from.file != nullptr) {
        from.file->verify();
    }
    return {std::ssize(plan.bricks), clipped};
}

description description_of(const char* side, const any_view& voxels) {
    if (!reaches(device::cpu(), voxels)) {
        fail("the {} of a bricked resample is in a GPU's memory. For data that is there already, use a resampler.",
             side);
    }
    return {.grid = {voxels.extent()}, .stored = voxels.format()};
}

} // namespace

work_report resample(source& from, sink& to, const description& output, const transform& output_to_input,
                     const interpolation& how, const work_options& options) {
    return resample_frames(from, to, output, {&output_to_input, 1}, how, options);
}

work_report resample_frames(source& from, sink& to, const description& output,
                            std::span<const transform> output_to_input, const interpolation& how,
                            const work_options& options) {
    return resample_in_bricks({from.describe(), &from}, {output, &to}, output_to_input, how, options);
}

work_report resample(const any_view& from, const any_view& to, const transform& output_to_input,
                     const interpolation& how, const work_options& options) {
    if (to.read_only()) {
        fail("the output is a view of const memory. The order is resample(from, to, ...).");
    }
    if (overlap(from, to)) {
        fail("the output overlaps the input, which later bricks still read. Resample into other memory.");
    }
    return resample_in_bricks({description_of("input", from), nullptr, from},
                              {description_of("output", to), nullptr, to}, {&output_to_input, 1}, how, options);
}

} // namespace texspan::volume
