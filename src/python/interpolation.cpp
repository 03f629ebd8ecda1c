#include "python/interpolation.hpp"

#include <texspan/copy.hpp>
#include <texspan/detail/taps.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace texspan::python {
namespace {

// A tile's voxels: few enough for Ctrl-C to be heard and for scratch memory to stay small, and enough to fill a device.
constexpr std::int64_t tuned_tile = std::int64_t{1} << 24;
constexpr std::int64_t general_cpu_tile = std::int64_t{1} << 18;
constexpr std::int64_t general_gpu_tile = std::int64_t{1} << 22;

/// Where the outer coefficients of an axis are this many alike, the library continues them unchanged.
constexpr int flat_margin = 3;

/// A boolean is true from 1 on, less the noise of a spline's sums.
constexpr double least_true = 1 - 1e-5;

volume::sampling_options options_of(const spline& how, int axes) {
    return {.filter = how.filter(), .address = how.mode, .fill = how.fill, .axes = axes, .prefilter = false};
}

/// The library refuses a fill value that its output cannot hold, and one that a spline would spread as NaN.
spline with_usable_fill(spline how, scalar working, scalar output) {
    if (std::abs(how.fill) > FLT_MAX && (working == scalar::float32 || output == scalar::float32)) {
        how.fill = std::copysign(INFINITY, how.fill);
    }
    if (how.order > 1 && how.mode == address::border && !std::isfinite(how.fill)) {
        how.mode = address::inside;
    }
    return how;
}

bool holds(scalar type, double value) {
    constexpr double largest_float16 = 65504;
    const int bits = 8 * detail::size_of(type);
    if (!detail::is_integer(type)) {
        return bits > 16 || std::abs(value) <= largest_float16;
    }
    const double end = std::ldexp(1, detail::is_signed(type) ? bits - 1 : bits);
    return value >= (detail::is_signed(type) ? -end : 0) && std::round(value) < end;
}

/// Converts floats, which it may overwrite.
void deliver(const strided& floats, const strided& to, const stream& in) {
    if (!to.boolean) {
        copy_strided(floats, to, in);
        return;
    }
    // Saturating at 255 leaves 255 for true, and less for false.
    copy_strided(floats, to, in, {.offset = 254.5 - least_true});
    copy_strided(to, floats, in, {.offset = -254});
    copy_strided(floats, to, in);
}

/// The library launches kernels for each line or image. Here they are stacked into one, each between margins that the
/// prefilter cannot reach across, which gives the same bits.
void prefilter_stacked(const strided& from, int axes, const strided& to, const spline& how, const workplace& work) {
    const scalar working = working_type(from.type, to.type);
    const int margin = detail::prefilter_radius(how.filter(), working == scalar::float64);
    const int axis = from.rank() - axes;
    indices shape = from.shape;
    shape[axis] += std::int64_t{2} * margin;
    volume::affine inward;
    inward.rows[axes - 1][3] = -margin;
    const volume::sampling_options options = options_of(how, axes);
    const auto continued = options_of({0, detail::continuation(how.mode, how.filter()), how.fill}, axes);
    const std::int64_t most = std::min(count_of(shape), tuned_tile);
    const strided values = work.scratch(working, {most});
    const strided coefficients = work.scratch(working, {most});
    const std::int64_t needed = volume::prefilter_workspace(values.view(1), coefficients.view(1), options).count();
    const view<std::byte> workspace{work.allocate(needed), {needed}, work.space()};
    if (work.rehearses) {
        return;
    }
    for_each_tile(shape, most, [&](const tile& box) {
        tile bare = box;
        bare.shape[axis] = from.shape[axis];
        for_each_batch(from.part(bare), axes, values.dense(box.shape), axes, [&](const auto& inner, const auto& outer) {
            volume::gather_async(inner, inward, outer, continued, {}, work.in);
        });
        const std::int64_t count = count_of(box.shape);
        const indices stack = axes == 1 ? indices{count} : indices{count / shape.back(), shape.back()};
        volume::prefilter_async(values.dense(stack).view(axes), coefficients.dense(stack).view(axes), options,
                                workspace, work.in);
        tile within{indices(shape.size()), bare.shape};
        within.origin[axis] = margin;
        copy_strided(coefficients.dense(box.shape).part(within), to.part(bare), work.in);
    });
}

void prefilter_last_axes(const strided& from, int axes, const strided& to, const spline& how, const workplace& work) {
    constexpr std::int64_t worth_launches = 1 << 17;
    constexpr std::int64_t many = 16;
    const std::int64_t plane = from.view(axes).extent().count();
    const bool can_stack = work.is_gpu() && axes < 3 && from.shape[from.rank() - axes] > 1;
    // A rehearsal stands for smaller windows too, and so counts the memory of both ways.
    if (can_stack && from.count() >= many * plane && (plane < worth_launches || work.rehearses)) {
        prefilter_stacked(from, axes, to, how, work);
        if (!work.rehearses) {
            return;
        }
    }
    const volume::sampling_options options = options_of(how, axes);
    const std::int64_t needed = volume::prefilter_workspace(from.view(axes), to.view(axes), options).count();
    const view<std::byte> workspace{work.allocate(needed), {needed}, work.space()};
    if (work.rehearses) {
        return;
    }
    for_each_tile(from.shape, std::max(tuned_tile, plane), [&](const tile& box) {
        for_each_batch(from.part(box), axes, to.part(box), axes, [&](const auto& values, const auto& coefficients) {
            volume::prefilter_async(values, coefficients, options, workspace, work.in);
        });
        work.poll();
    });
}

strided padded(const strided& input, int axes, scalar working, const spline& how, const workplace& work) {
    indices shape = input.shape;
    volume::affine inward;
    for (int a = 0; a < axes; ++a) {
        shape[input.rank() - 1 - a] += std::int64_t{2} * flat_margin;
        inward.rows[a][3] = -flat_margin;
    }
    const strided result = work.scratch(working, shape);
    if (!work.rehearses) {
        for_each_batch(input, axes, result, axes, [&](const auto& from, const auto& to) {
            volume::gather_async(from, inward, to, options_of({0, how.mode, how.fill}, axes), {}, work.in);
        });
    }
    return result;
}

bool suits_tuned_kernels(const strided& input, int axes) {
    const strides3 strides = input.view(axes).strides();
    return input.type == scalar::float32 && strides.x == bytes{sizeof(float)} && strides.y.count() >= 0 &&
           strides.z.count() >= 0;
}

box3 last_axes_of(const tile& box, int axes) {
    box3 result{{}, {1, 1, 1}};
    for (int a = 0; a < axes; ++a) {
        result.origin[a] = box.origin[box.origin.size() - 1 - a];
        result.extent[a] = box.shape[box.shape.size() - 1 - a];
    }
    return result;
}

void pick(const strided& input, const place_source& at, const box_coordinates& places, const strided& output,
          const spline& how, const stream& in) {
    const double value = !output.boolean ? how.fill : how.fill >= least_true ? 1 : 0;
    std::uint64_t fill = 0;
    copy(converted(view{&value, {1}, memory_space::host}), any_view{&fill, {output.type}, {1}, memory_space::host});
    for_each_batch(input, at.input_axes, output, at.output_axes, [&](const auto& from, const auto& to) {
        // It throws for an axis that is too long.
        volume::gather_workspace(from, to, options_of(how, at.input_axes));
        pick_nearest(from, at.input_axes, places, how.mode, fill, to, in);
    });
}

/// The first axis becomes the channels, x first.
volume::batch_view coordinates_of(const strided& points, const box3& box) {
    strided last = points;
    last.first += (points.shape[0] - 1) * points.strides[0];
    return volume::batch_view{last.view(points.rank() - 1).box(box)}.with_channels(points.shape[0],
                                                                                   bytes{-points.strides[0]});
}

} // namespace

filter_mode spline::filter() const {
    using enum filter_mode;
    return std::array{nearest, linear, quadratic, cubic, quartic, quintic}.at(order);
}

scalar working_type(scalar input, scalar output) {
    const auto is_wide = [](scalar type) { return detail::size_of(type) >= 4 && type != scalar::float32; };
    return is_wide(input) || is_wide(output) ? scalar::float64 : scalar::float32;
}

volume::batch_view point_list(const strided& memory, extent3 extent, int axes) {
    const any_view first{memory.first, {scalar::float64}, extent, memory.space};
    return volume::batch_view{first}.with_channels(axes, bytes{extent.count() * std::int64_t{sizeof(double)}});
}

void sample(const strided& input, const place_source& at, const strided& output, const spline& asked,
            const workplace& work) {
    if (output.count() == 0) {
        return;
    }
    int axes = at.input_axes;
    const scalar working = working_type(input.type, output.type);
    const spline how = with_usable_fill(asked, working, output.type);
    const bool is_tuned =
        working == scalar::float32 && (how.order == 1 || (how.order == 3 && (axes == 3 || at.as_volume)) ||
                                       (how.order > 1 && axes == 3 && work.is_gpu()));
    const bool picks = static_cast<bool>(at.coordinates_of);
    const bool picks_bits = picks && input.type == output.type && (input.boolean || !output.boolean);
    const bool pads = how.order > 1 && how.input == contents::bare_coefficients &&
                      (how.mode == address::clamp || how.mode == address::border);
    // For a few samples, reading the input as it lies is faster than copying it for the tuned kernels.
    const bool repacks =
        is_tuned && !suits_tuned_kernels(input, axes) && (work.rehearses || output.count() * 8 > input.count());
    strided voxels;
    if (pads) {
        voxels = padded(input, axes, working, how, work);
    } else if (how.order > 1 && how.input == contents::values) {
        voxels = work.scratch(working, input.shape);
        prefilter_last_axes(input, axes, voxels, how, work);
    } else if ((picks && !picks_bits && input.type != working) || repacks) {
        voxels = work.copy_of(input, working);
    } else {
        voxels = work.apart_from(output, input);
    }

    if (at.as_volume) {
        voxels.shape.insert(voxels.shape.end() - axes, 4);
        voxels.strides.insert(voxels.strides.end() - axes, 0);
        ++axes;
    }
    const bool is_staged = !picks_bits && (output.boolean || !holds(output.type, how.fill) ||
                                           ((is_tuned || picks) && output.type != working));
    const std::int64_t general_tile = work.is_gpu() ? general_gpu_tile : general_cpu_tile;
    const std::int64_t most = std::min(output.count(), at.lists_points               ? general_tile
                                                       : work.is_gpu() && !is_staged ? INT64_MAX
                                                       : is_tuned || picks           ? tuned_tile
                                                                                     : general_tile);
    const strided staged = is_staged ? work.scratch(working, {most}) : strided{};
    const strided points = at.lists_points ? work.scratch(scalar::float64, {most, axes}) : strided{};
    if (work.rehearses) {
        return;
    }
    const int batch_axes = voxels.rank() - axes;
    for_each_tile(output.shape, most, [&](const tile& box) {
        tile planes{indices(voxels.rank()), voxels.shape};
        std::copy_n(box.origin.begin(), batch_axes, planes.origin.begin());
        std::copy_n(box.shape.begin(), batch_axes, planes.shape.begin());
        const box3 part = last_axes_of(box, at.output_axes);
        const strided samples = is_staged ? staged.dense(box.shape) : output.part(box);
        if (picks) {
            pick(voxels.part(planes), at, at.coordinates_of(part, points), samples, how, work.in);
        } else {
            const volume::places places = at.of(part, pads ? flat_margin : 0, points);
            for_each_batch(voxels.part(planes), axes, samples, at.output_axes, [&](const auto& from, const auto& to) {
                volume::gather_async(from, places, to, options_of(how, axes), {}, work.in);
            });
        }
        if (is_staged) {
            deliver(samples, output.part(box), work.in);
        }
        if (most < output.count()) {
            work.poll();
        }
    });
}

void sample_points(const strided& input, const strided& points, const std::optional<strided>& direction,
                   const strided& output, const spline& how, const workplace& work) {
    const strided coordinates = work.apart_from(output, points);
    const int axes = static_cast<int>(points.shape[0]);
    if (how.order == 0 && !direction) {
        const auto listed = [&](const box3& box, const strided& memory) {
            box_coordinates found{.listed = reinterpret_cast<const double*>(memory.first)};
            for (int a = 0; a < axes; ++a) {
                copy_async(converted(coordinates_of(coordinates, box).plane(0, a)),
                           point_list(memory, box.extent, axes).plane(0, a), work.in);
                found.formulas[a].length = input.shape[input.rank() - 1 - a];
            }
            return found;
        };
        sample(input, {axes, points.rank() - 1, true, {}, listed}, output, how, work);
        return;
    }
    const auto places_of = [&](const box3& box, double padding, const strided& /*memory*/) {
        volume::affine inward;
        for (int a = 0; a < axes; ++a) {
            inward.rows[a][3] = padding;
        }
        auto found = volume::places::points(coordinates_of(coordinates, box), inward);
        if (!direction) {
            return found;
        }
        strided everywhere = *direction;
        everywhere.shape = points.shape;
        everywhere.strides.resize(points.shape.size());
        return found.along(coordinates_of(everywhere, box));
    };
    sample(input, {axes, points.rank() - 1, false, places_of}, output, how, work);
}

void prefilter_axes(const strided& input, const std::vector<int>& axes, const strided& output, const spline& how,
                    const workplace& work) {
    if (output.count() == 0) {
        return;
    }
    const scalar working = working_type(input.type, output.type);
    const bool is_staged = output.boolean || (axes.size() > 3 && output.type != working);
    const strided to = is_staged ? work.scratch(working, output.shape) : output;
    strided from = work.apart_from(to, input);
    if (axes.empty()) {
        copy_strided(from, to, work.in);
    }
    for (auto end = axes.end(); end != axes.begin(); from = to) {
        const auto begin = end - std::min<std::ptrdiff_t>(3, end - axes.begin());
        std::vector<int> order;
        for (int k = 0; k < input.rank(); ++k) {
            if (std::find(begin, end, k) == end) {
                order.push_back(k);
            }
        }
        order.insert(order.end(), begin, end);
        prefilter_last_axes(from.transposed(order), static_cast<int>(end - begin), to.transposed(order), how, work);
        end = begin;
    }
    if (is_staged) {
        deliver(to, output, work.in);
    }
}

} // namespace texspan::python
