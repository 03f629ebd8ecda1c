// Resizing into labels, from scores or from labels.

#include <texspan/volume/resize.hpp>

#include "core/copy/tiling.hpp"
#include "core/text.hpp"
#include "sampling/mapping.hpp"
#include "sampling/memory.hpp"
#include "sampling/request.hpp"
#include "sampling/resizing/job.hpp"

#include <texspan/copy.hpp>

namespace texspan::volume {
namespace detail {
namespace {

/// The CPU counts them in floats.
constexpr std::int64_t most_classes = std::int64_t{1} << 24;
/// Larger bricks fill the link no better.
constexpr std::int64_t ample_brick = std::int64_t{256} << 20;

/// For the whole of both sides.
resizing_job job_of(const char* call, const batch_view& from, const batch_view& to) {
    const extent3 size = from.extent();
    if (size.empty() && !to.empty()) {
        fail("{}: the volume is empty: it is {} voxels.", call, text(size));
    }
    check_apart(call, to, from);
    resizing_job job{{size, {{}, size}, address::clamp},
                     {},
                     numbers{from},
                     numbers{to},
                     {{}, to.extent()},
                     to.items(),
                     from.channels()};
    if (!to.empty() && !make_lattice(matrix_of(edges_to_edges(size, to.extent())), to.extent(), job.map)) {
        fail("{}: from {} to {} voxels, an axis is past the limit of {}.", call, text(size), text(to.extent()),
             longest_axis);
    }
    check_axes("the input", size);
    return job;
}

resizing_job argmax_job(const batch_view& scores, const batch_view& labels) {
    const std::int64_t classes = scores.channels();
    if (labels.items() != scores.items() || labels.channels() != 1 || classes < 1 || classes > most_classes) {
        fail("resize_argmax: the scores have {} items of {} channels, and the labels {} of {}.\nBoth have the same "
             "items, the labels one channel, and the scores 1 to {}.",
             scores.items(), classes, labels.items(), labels.channels(), most_classes);
    }
    if (!is_integer(labels.type()) || !fits(static_cast<double>(classes - 1), labels.type())) {
        fail("resize_argmax: the labels are {}, and must be integers that hold 0 to {}.", to_string(labels.type()),
             classes - 1);
    }
    return job_of("resize_argmax", scores, labels);
}

void run_argmax(const resizing_job& job, [[maybe_unused]] const stream& in) {
    const bool in_float64 = size_of(job.from.type) >= 4 && job.from.type != scalar::float32;
#if TEXSPAN_WITH_CUDA
    if (in.device().is_cuda()) {
        argmax_on_gpu(job, in_float64, in);
        return;
    }
#endif
    argmax_in_blocks(job, in_float64);
}

/// The voxels that a box of the output reads.
box3 window_for(const resizing_job& whole, const box3& box) {
    box3 window;
    for (int a = 0; a < 3; ++a) {
        window.origin[a] = whole.taps_at(a, box.origin[a]).index[0];
        window.extent[a] = whole.taps_at(a, box.origin[a] + box.extent[a] - 1).index[1] + 1 - window.origin[a];
    }
    return window;
}

/// The largest bricks of whole slices, or else rows, that fit with their windows.
extent3 brick_for(const batch_view& scores, const batch_view& labels, std::int64_t memory, extent3& window) {
    extent3 brick = labels.extent();
    for (int a = 2;; brick[a] = divide_up(brick[a], 2)) {
        for (int b = 0; b < 3; ++b) {
            const std::int64_t length = scores.extent()[b];
            window[b] = std::min(length, divide_up((brick[b] - 1) * length, labels.extent()[b]) + 3);
        }
        const double needed =
            static_cast<double>(window.count()) * static_cast<double>(scores.channels()) * size_of(scores.type()) +
            static_cast<double>(brick.count()) * size_of(labels.type());
        if (needed <= static_cast<double>(memory)) {
            return brick;
        }
        while (brick[a] == 1) {
            if (--a < 0) {
                fail("resize_argmax: the least brick takes {:.0f} bytes, and the cap is {}.", needed, memory);
            }
        }
    }
}

void argmax_in_bricks(const batch_view& scores, const batch_view& labels, std::int64_t memory, const stream& in) {
    const resizing_job whole = argmax_job(scores, labels);
    extent3 largest;
    const extent3 brick = brick_for(scores, labels, memory, largest);
    const std::int64_t plane = largest.count() * size_of(scores.type());
    buffer<std::byte> windows{in, {plane * scores.channels()}};
    buffer<std::byte> results{in, {brick.count() * size_of(labels.type())}};
    for (std::int64_t item = 0; item < scores.items(); ++item) {
        for (const box3& box : tiles_of(whole.box, brick)) {
            const box3 part = window_for(whole, box);
            const batch_view held = batch_view{any_view{windows.data(), {scores.type()}, part.extent}}.with_channels(
                scores.channels(), bytes{plane});
            for (std::int64_t channel = 0; channel < scores.channels(); ++channel) {
                copy_async(scores.plane(item, channel).box(part), held.plane(0, channel), in);
            }
            const any_view result{results.data(), {labels.type()}, box.extent};
            run_argmax({{scores.extent(), part, address::clamp},
                        whole.map,
                        numbers{held},
                        numbers{result},
                        box,
                        1,
                        scores.channels()},
                       in);
            copy_async(result, labels.plane(item, 0).box(box), in);
        }
    }
    in.synchronize();
}

} // namespace
} // namespace detail

void resize_argmax_async(const batch_view& scores, const batch_view& labels, const stream& in) {
    const detail::resizing_job job = detail::argmax_job(scores, labels);
    detail::check_readable("resize_argmax", "array of scores", scores, in);
    detail::check_writable("resize_argmax", "result", labels, in);
    if (!labels.empty()) {
        detail::run_argmax(job, in);
    }
}

void resize_argmax(device on, const batch_view& scores, const batch_view& labels, std::optional<bytes> memory) {
    detail::complete_on_return(on, {}, [&](auto /*workspace*/, const stream& in) {
        const auto is_far = [&](const batch_view& side) { return !detail::reaches(on, side.plane(0, 0)); };
        if (scores.empty() || labels.empty() || !(memory || (on.is_cuda() && (is_far(scores) || is_far(labels))))) {
            resize_argmax_async(scores, labels, in);
        } else {
            detail::argmax_in_bricks(scores, labels, memory.value_or(bytes{detail::ample_brick}).count(), in);
        }
    });
}

void resize_labels_async(const batch_view& from, const batch_view& to, const stream& in) {
    detail::check_sides("resize_labels", from, to, {});
    if (from.type() != to.type()) {
        detail::fail("resize_labels: the source is {}, and the result {}.\nGive both one type.", to_string(from.type()),
                     to_string(to.type()));
    }
    const detail::resizing_job job = detail::job_of("resize_labels", from, to);
    detail::check_readable("resize_labels", "source", from, in);
    detail::check_writable("resize_labels", "result", to, in);
    if (!to.empty()) {
        detail::vote_in_columns(job, in);
    }
}

void resize_labels(device on, const batch_view& from, const batch_view& to) {
    detail::complete_on_return(on, {},
                               [&](auto /*workspace*/, const stream& in) { resize_labels_async(from, to, in); });
}

} // namespace texspan::volume
