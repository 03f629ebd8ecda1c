#include <texspan/volume/sampling.hpp>

#include "core/text.hpp"
#include "sampling/planes.hpp"
#include "sampling/prefilter.hpp"
#include "sampling/request.hpp"

#include <texspan/copy.hpp>

#include <bit>

namespace texspan::volume {
namespace detail {
namespace {

// Each of these plans takes a call's memory from its workspace, or counts it.

batch_prefilter plan_coefficients(const batch_view& voxels, const batch_view& samples, sampling_options how,
                                  workspace_parts& parts) {
    how.filter = how.prefilter ? how.filter : filter_mode::linear;
    return {voxels, how, needs_float64(voxels, samples), true, parts};
}

struct scatter_plan {
    batch_prefilter prefilter;
    scatter_sums sums;
    /// All that `sums` points to.
    view<std::int64_t> words;

    scatter_plan(const batch_view& samples, const batch_view& voxels, const sampling_options& how,
                 workspace_parts& parts)
        : prefilter(plan_coefficients(voxels, samples, how, parts)) {
        const std::int64_t planes = voxels.items() * voxels.channels();
        const std::int64_t count = checked_extent("scatter", {voxels.extent().count(), planes}, 32).count();
        const std::int64_t remainders = needs_float64(voxels, samples) ? count : 0;
        // An even number, so that it is cleared 16 bytes at a time.
        words = parts.take_volume<std::int64_t>(
            {round_up(count + remainders + infinity_marks::words_for(count) + planes, 2)});
        if (std::int64_t* first = words.data()) {
            sums = {.largest = first + words.extent().width - planes,
                    .sums = first,
                    .remainders = remainders > 0 ? first + count : nullptr,
                    .marks = {first + count + remainders}};
        }
    }
};

struct gradient_plan {
    batch_prefilter prefilter;
    matrix_sums sums;

    gradient_plan(const batch_view& input, const places& at, const batch_view& weights, const sampling_options& how,
                  workspace_parts& parts)
        : prefilter(plan_coefficients(input, weights, how, parts)), sums(weights.extent()) {
        if (is_affine(list_of(at))) {
            sums.partial = parts.take<double>(place_sets(list_of(at)) * matrix_sums::entries * sums.threads);
        }
    }
};

/// Whether a launch for each plane of a tuned kernel gives the same bits, and sooner.
bool suits_tuned_kernels(const general_job& job, const batch_view& voxels, device on) {
    constexpr std::int64_t worth_a_launch = 1 << 15;
    const bool is_small = job.box.extent.count() < worth_a_launch;
    // The linear filter's own kernels find a point's taps once for all channels, and take all items in one launch.
    const bool has_better =
        has_linear_kernels(job) &&
        (job.places.map.points.values ? on.is_cuda() || job.axes == 2 || job.channels > 1 || job.places.map.displaces
                                      : on.is_cuda() && is_small);
    const bool has_tiles = on.is_cuda() && job.places.on_lattice && is_spline(job.filter);
    return !has_better && job.places.in_fixed_point && !job.places.has_direction && !job.places.matrices.values &&
           (job.filter == filter_mode::linear || ((job.filter == filter_mode::cubic || has_tiles) && job.axes == 3)) &&
           job.voxels.type == scalar::float32 && job.samples.type == scalar::float32 &&
           suits_kernels(voxels.plane(0, 0)) && job.box.extent.height <= longest_axis &&
           job.box.extent.depth <= longest_axis && (job.items * job.channels == 1 || !is_small);
}

/// Calls run(mapping, item, channel) for each plane of the job.
template <class Run>
void for_each_plane(const general_job& job, const Run& run) {
    any_mapping mapping = job.places.on_lattice ? any_mapping{job.places.steps} : job.places.map;
    for (std::int64_t item = job.first_item; item < job.first_item + job.items; ++item) {
        if (chain* steps = std::get_if<chain>(&mapping); steps != nullptr && steps->points.values) {
            steps->points.values.first = job.places.map.points.values.at(item, 0, {});
        }
        for (std::int64_t channel = 0; channel < job.channels; ++channel) {
            run(mapping, item, channel);
        }
    }
}

void run_prefilter(const char* call, const batch_view& from, const batch_view& to, const sampling_options& how,
                   bool transposed, view<std::byte> workspace, const stream& in) {
    const bytes needed = prefilter_workspace(from, to, how);
    check_readable(call, "source", from, in);
    check_writable(call, "result", to, in);
    const numbers source{from};
    const numbers result{to};
    const bool in_place = source.first == result.first && source.type == result.type &&
                          source.strides == result.strides && source.item_stride == result.item_stride &&
                          (source.channel_stride == result.channel_stride || from.channels() == 1);
    if (!in_place && overlap(from, to)) {
        fail("{}: the result at {} overlaps the source at {}, and is not the very same {} voxels.", call,
             static_cast<void*>(result.first), static_cast<void*>(source.first), text(from.extent()));
    }
    check_workspace(call, workspace, needed, in, std::array{from, to});
    workspace_parts parts{workspace};
    batch_prefilter{from, how, needs_float64(from, to), false, parts}.run(from, to, transposed, in);
}

} // namespace
} // namespace detail

bytes gather_workspace(const batch_view& input, const batch_view& samples, const sampling_options& how) {
    detail::check_sides("gather", input, samples, how);
    detail::workspace_parts parts;
    detail::plan_coefficients(input, samples, how, parts);
    return parts.needed();
}

void gather_async(const batch_view& input, const places& at, const batch_view& samples, const sampling_options& how,
                  view<std::byte> workspace, const stream& in) {
    const detail::request checked{"gather", input, at, samples, how, in};
    checked.check_result(samples, {input}, workspace, gather_workspace(input, samples, how));
    checked.check_fill();
    if (samples.empty()) {
        return;
    }
    detail::workspace_parts parts{workspace};
    const batch_view voxels = detail::plan_coefficients(input, samples, how, parts).run(input, in);
    checked.for_each_job(voxels, [&](const detail::general_job& job) {
        if (!detail::suits_tuned_kernels(job, voxels, in.device())) {
            detail::gather_in_general(job, in);
            return;
        }
        detail::for_each_plane(job, [&](const detail::any_mapping& mapping, std::int64_t item, std::int64_t channel) {
            detail::sample_plane({job.filter, job.input, voxels.plane(item, channel), {}, job.fill}, mapping, {},
                                 samples.plane(item, channel), in);
        });
    });
}

void gather(device on, const batch_view& input, const places& at, const batch_view& samples,
            const sampling_options& how) {
    detail::complete_on_return(on, gather_workspace(input, samples, how), [&](auto workspace, const stream& in) {
        gather_async(input, at, samples, how, workspace, in);
    });
}

bytes scatter_workspace(const batch_view& samples, const batch_view& voxels, const sampling_options& how) {
    detail::check_sides("scatter", voxels, samples, how);
    detail::workspace_parts parts;
    const detail::scatter_plan plan{samples, voxels, how, parts};
    return parts.needed();
}

void scatter_async(const batch_view& samples, const places& at, const batch_view& voxels, const sampling_options& how,
                   view<std::byte> workspace, const stream& in) {
    const detail::request checked{"scatter", voxels, at, samples, how, in};
    checked.check_is_linear();
    checked.check_result(voxels, {samples}, workspace, scatter_workspace(samples, voxels, how));
    if (voxels.empty()) {
        return;
    }
    detail::workspace_parts parts{workspace};
    detail::scatter_plan plan{samples, voxels, how, parts};
    // All points may fall in one voxel. With a direction, each brings a slope along every axis.
    const auto points = static_cast<std::uint64_t>(std::max<std::int64_t>(samples.extent().count(), 1));
    plan.sums.bits = 62 - static_cast<int>(std::bit_width(points - 1)) - (detail::list_of(at).direction ? 3 : 0);
    fill_async(plan.words, 0, in);
    checked.for_each_job(voxels, [&](const detail::general_job& job) {
        detail::find_largest(job, plan.sums, in);
        detail::scatter_in_general(job, plan.sums, in);
    });
    detail::general_job finish = checked.whole_job();
    finish.voxels = detail::numbers{plan.prefilter.is_needed() ? plan.prefilter.coefficients() : voxels};
    detail::finish_scatter(finish, plan.sums, in);
    if (plan.prefilter.is_needed()) {
        plan.prefilter.run(plan.prefilter.coefficients(), voxels, true, in);
    }
}

void scatter(device on, const batch_view& samples, const places& at, const batch_view& voxels,
             const sampling_options& how) {
    detail::complete_on_return(on, scatter_workspace(samples, voxels, how), [&](auto workspace, const stream& in) {
        scatter_async(samples, at, voxels, how, workspace, in);
    });
}

bytes gradient_workspace(const batch_view& input, const places& at, const batch_view& weights,
                         const sampling_options& how) {
    detail::check_sides("gradient", input, weights, how);
    detail::workspace_parts parts;
    const detail::gradient_plan plan{input, at, weights, how, parts};
    return parts.needed();
}

void gradient_async(const batch_view& input, const places& at, const batch_view& weights, const batch_view& result,
                    const sampling_options& how, view<std::byte> workspace, const stream& in) {
    const detail::request checked{"gradient", input, at, weights, how, in};
    checked.check_gradient(result);
    checked.check_result(result, {input, weights}, workspace, gradient_workspace(input, at, weights, how));
    if (result.empty()) {
        return;
    }
    if (weights.empty()) {
        for (std::int64_t n = 0; n < result.items() * result.channels(); ++n) {
            const any_view plane = result.plane(n / result.channels(), n % result.channels());
            constexpr std::uint64_t zero = 0;
            detail::run_fill(&zero, plane.format(), detail::operand_of(plane), &in);
        }
        return;
    }
    detail::workspace_parts parts{workspace};
    const detail::gradient_plan plan{input, at, weights, how, parts};
    const bool shared = detail::place_sets(detail::list_of(at)) < weights.items();
    checked.for_each_job(plan.prefilter.run(input, in), [&](const detail::general_job& job) {
        if (detail::is_affine(detail::list_of(at))) {
            detail::matrix_gradient(job, shared, plan.sums, detail::matrix_list_of(result), in);
        } else {
            detail::point_gradient(job, shared, detail::numbers{result}, in);
        }
    });
}

void gradient(device on, const batch_view& input, const places& at, const batch_view& weights, const batch_view& result,
              const sampling_options& how) {
    detail::complete_on_return(on, gradient_workspace(input, at, weights, how), [&](auto workspace, const stream& in) {
        gradient_async(input, at, weights, result, how, workspace, in);
    });
}

bytes prefilter_workspace(const batch_view& from, const batch_view& to, const sampling_options& how) {
    detail::check_sides("prefilter", from, to, how);
    if (from.extent() != to.extent()) {
        detail::fail("prefilter: the source is {} voxels, and the result {}.", detail::text(from.extent()),
                     detail::text(to.extent()));
    }
    detail::workspace_parts parts;
    const detail::batch_prefilter plan{from, how, detail::needs_float64(from, to), false, parts};
    return parts.needed();
}

void prefilter_async(const batch_view& from, const batch_view& to, const sampling_options& how,
                     view<std::byte> workspace, const stream& in) {
    detail::run_prefilter("prefilter", from, to, how, false, workspace, in);
}

void prefilter_adjoint_async(const batch_view& from, const batch_view& to, const sampling_options& how,
                             view<std::byte> workspace, const stream& in) {
    detail::run_prefilter("prefilter_adjoint", from, to, how, true, workspace, in);
}

void prefilter(device on, const batch_view& from, const batch_view& to, const sampling_options& how) {
    detail::complete_on_return(on, prefilter_workspace(from, to, how), [&](auto workspace, const stream& in) {
        prefilter_async(from, to, how, workspace, in);
    });
}

void prefilter_adjoint(device on, const batch_view& from, const batch_view& to, const sampling_options& how) {
    detail::complete_on_return(on, prefilter_workspace(from, to, how), [&](auto workspace, const stream& in) {
        prefilter_adjoint_async(from, to, how, workspace, in);
    });
}

} // namespace texspan::volume
