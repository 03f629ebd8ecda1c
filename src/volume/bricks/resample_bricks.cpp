#include "core/text.hpp"
#include "volume/bricks/brick_io.hpp"

#include <texspan/copy.hpp>

namespace texspan::volume {
namespace {

using namespace detail;

/// Small for a file, so that writing starts early; large for memory, so that a download reaches the link's rate.
constexpr std::int64_t ample_file_slab = std::int64_t{2} << 20;
constexpr std::int64_t ample_memory_slab = std::int64_t{32} << 20;
constexpr std::int64_t least_slab = 4096;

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
    chain exact_map;
    any_mapping mapping;

    /// Whether values come to the host in the working type, so that those which are clipped can be counted.
    bool converts_on_host() const {
        const scalar written = to.about.stored.type;
        return is_integer(written) && (written != values.working || !is_identity(values.leaving));
    }

    memory_needs needs(const brick_limits& limits) const {
        const extent3 size = to.about.grid.extent;
        const std::int64_t channels = from.about.stored.channels;
        const memory_rate channel = sampler_memory(how, values.working);
        memory_needs result{.host = from.host_memory(),
                            .device = {channel.window * channels, channel.slab * channels},
                            .least_window = least_window(reads, exact_map, size, limits),
                            .least_slab = limits.whole_slices ? size.width * size.height : least_slab,
                            .ample_slab =
                                std::min(size.count(), to.file != nullptr ? ample_file_slab : ample_memory_slab),
                            .advice = advice_for(limits)};
        result.host.slab =
            (to.file != nullptr ? 2 * to.about.stored.size_bytes() : 0) + (converts_on_host() ? channel.slab : 0);
        for (int k = 0; k < exact_map.field_count; ++k) {
            result.shared += exact_map.fields[k].offsets.extent().count() * std::int64_t{sizeof(vec<float, 3>)};
        }
        return result;
    }
};

class resampling_lane {
public:
    resampling_lane(const resampling& job, const schedule& plan, lane_group& lanes, device on)
        : job_(job), slab_voxels_(plan.slab_voxels), lanes_(lanes), stream_(on), mapping_(job.mapping, stream_),
          reader_(job.from, lanes, largest_window(plan)) {
        for (int channel = 0; channel < job.from.about.stored.channels; ++channel) {
            samplers_.emplace_back(on, job.reads.input, job.how, job.values, plan.slab_voxels);
            if (plan.bricks.size() > 1) {
                samplers_.back().reserve(largest_window(plan));
            }
        }
        if (job.to.file != nullptr) {
            writer_.emplace(*job.to.file, job.to.about.stored, lanes);
        }
    }

    /// Returns the number of values that were clipped.
    std::int64_t run(const task& work) {
        const bool whole = !job_.from.reads_regions() || work.brick.output.extent == job_.to.about.grid.extent;
        const std::vector<window_piece> pieces =
            reader_.read(work, whole ? all_parts(work.brick.window, job_.reads.input)
                                     : needed_parts(job_.reads, job_.exact_map, work.brick));
        for (int channel = 0; channel < std::ssize(samplers_); ++channel) {
            samplers_[channel].load(work.brick.window, channel_of(pieces, channel), stream_);
        }
        std::int64_t clipped = 0;
        for (const box3& slab : slabs_of(work.brick.output, slab_voxels_)) {
            const any_view to = writer_ ? writer_->next(slab.extent) : job_.to.memory.box(slab);
            for (int channel = 0; channel < std::ssize(samplers_); ++channel) {
                clipped += compute(samplers_[channel], slab.origin, to.channel(channel));
            }
            if (writer_) {
                writer_->write(work, slab);
            } else {
                lanes_.deliver(slab.extent.count(), {});
            }
        }
        if (writer_) {
            writer_->finish();
        }
        return clipped;
    }

private:
    std::int64_t compute(window_sampler& sampler, index3 origin, const any_view& to) {
        const conversion& leaving = job_.values.leaving;
        const bool counts = job_.converts_on_host();
        const any_view first = counts ? unrounded_.shaped({job_.values.working}, to.extent()) : to;
        sampler.resample(mapping_.get(), origin, first, counts ? conversion{} : leaving, stream_);
        stream_.synchronize();
        if (!counts) {
            return 0;
        }
        copy(converted(first, leaving), to);
        return count_clipped(first, leaving, to.format().type);
    }

    const resampling& job_;
    std::int64_t slab_voxels_;
    lane_group& lanes_;
    stream stream_;
    placed_mapping mapping_;
    window_reader reader_;
    std::vector<window_sampler> samplers_;
    scratch unrounded_{device::cpu(), memory_kind::host};
    std::optional<slab_writer> writer_;
};

work_report resample_in_bricks(const brick_input& from, const brick_output& to, const transform& output_to_input,
                               const interpolation& how, const work_options& options) {
    for (const auto& step : detail::steps_of(output_to_input).warps) {
        if (!reaches(device::cpu(), step.field.offsets)) {
            fail("bricks are planned from the displacement fields, so those must be in host memory. For data on a GPU, "
                 "use a resampler.");
        }
    }
    const resampling job{from,
                         to,
                         how,
                         footprint_of(from.about.grid.extent, how),
                         value_path_of(from.about, to.about, how),
                         chain_of(output_to_input),
                         mapping_of(output_to_input, to.about.grid.extent)};
    brick_limits limits = limits_of(from, to.file, uses_texture(how), options);
    memory_needs needs = job.needs(limits);
    needs.device.fixed = options.processes > 1 || devices_of(options).back().is_cuda() ? needs.shared : 0;
    const schedule plan = make_schedule(options, needs, from.about.frames, [&](std::int64_t window_voxels) {
        limits.window_voxels = window_voxels;
        return plan_bricks(job.reads, job.exact_map, to.about.grid.extent, limits);
    });

    std::atomic<std::int64_t> clipped{0};
    lane_group lanes{plan, from.about.frames, options};
    lanes.run([&](device on) {
        std::optional<resampling_lane> lane;
        while (const std::optional<task> work = lanes.next_task()) {
            clipped += (lane ? *lane : lane.emplace(job, plan, lanes, on)).run(*work);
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
                              {description_of("output", to), nullptr, to}, output_to_input, how, options);
}

} // namespace texspan::volume
