// Passes over a whole volume in bounded memory.

#include <texspan/io/statistics.hpp>

#include "core/copy/tiling.hpp"
#include "core/threads/parallel.hpp"
#include "io/reader.hpp"
#include "io/values.hpp"

#include <algorithm>
#include <cmath>
#include <future>

namespace texspan::io {
namespace {

constexpr std::int64_t slab_size = 8 << 20;
constexpr std::int64_t values_a_task = 16384;

using slab_user = std::function<void(std::int64_t frame, index3 origin, const any_view&)>;

/// Hands `use` every voxel once, in dense boxes, while another thread reads the next box.
void for_each_slab(volume::source& source, bool any_order, const std::function<void(double)>& progress,
                   const slab_user& use) {
    const description& about = source.describe();
    const extent3 size = about.grid.extent;
    const auto* const file = dynamic_cast<const reader*>(&source);
    const bool transposed = file != nullptr && file->is_transposed();
    const bool across = any_order && transposed;
    const std::int64_t most = (transposed ? 4 : 1) * slab_size / about.stored.size_bytes();
    std::vector<box3> boxes =
        detail::slabs_of({{}, across ? extent3{size.width, size.depth, size.height} : size}, most);
    for (box3& box : boxes) {
        if (across) {
            std::swap(box.origin.y, box.origin.z);
            std::swap(box.extent.height, box.extent.depth);
        }
    }
    const std::int64_t per_frame = std::ssize(boxes);
    const std::int64_t steps = per_frame * about.frames;
    const auto box_of = [&](std::int64_t step) { return boxes[static_cast<std::size_t>(step % per_frame)]; };

    std::array<std::vector<std::byte>, 2> buffers;
    const auto load = [&](std::int64_t step) {
        const box3 box = box_of(step);
        std::vector<std::byte>& buffer = buffers[static_cast<std::size_t>(step % 2)];
        buffer.resize(static_cast<std::size_t>(box.extent.count() * about.stored.size_bytes()));
        const any_view slab{buffer.data(), about.stored, box.extent, memory_space::host};
        source.read(step / per_frame, box.origin, slab);
        return slab;
    };
    const bool worth_a_thread = size.count() * about.stored.size_bytes() > slab_size / 16;
    std::future<any_view> next = std::async(std::launch::deferred, load, 0);
    for (std::int64_t step = 0; step < steps; ++step) {
        const any_view slab = next.get();
        if (step + 1 < steps) {
            next = std::async(worth_a_thread ? std::launch::async : std::launch::deferred, load, step + 1);
        }
        use(step / per_frame, box_of(step).origin, slab);
        if (progress) {
            progress(static_cast<double>(step + 1) / static_cast<double>(steps));
        }
    }
    source.verify();
}

struct sums {
    double min = HUGE_VAL;
    double max = -HUGE_VAL;
    long double values = 0;
    long double squares = 0;
    std::int64_t count = 0;
};

sums add_up(std::span<const double> values) {
    sums result;
    double total = 0;
    double squares = 0;
    for (const double value : values) {
        if (!std::isnan(value)) {
            result.min = std::min(result.min, value);
            result.max = std::max(result.max, value);
            total += value;
            squares += value * value;
            ++result.count;
        }
    }
    result.values = total;
    result.squares = squares;
    return result;
}

} // namespace

statistics summarize(volume::source& source, const std::function<void(double)>& progress) {
    const description& about = source.describe();
    const std::int64_t number_size = detail::size_of(about.stored.type);
    sums all;
    for_each_slab(source, true, progress, [&](std::int64_t, index3, const any_view& slab) {
        const std::int64_t count = slab.extent().count() * about.stored.channels;
        std::vector<sums> parts(static_cast<std::size_t>((count + values_a_task - 1) / values_a_task));
        detail::parallel_for(std::ssize(parts), [&](std::int64_t task) {
            const std::int64_t first = task * values_a_task;
            std::vector<double> values(static_cast<std::size_t>(std::min(values_a_task, count - first)));
            load_values(about.stored.type, row_of(slab, 0, 0) + first * number_size, std::ssize(values), values.data(),
                        about.slope, about.intercept);
            parts[static_cast<std::size_t>(task)] = add_up(values);
        });
        for (const sums& part : parts) {
            all = {std::min(all.min, part.min), std::max(all.max, part.max), all.values + part.values,
                   all.squares + part.squares, all.count + part.count};
        }
    });
    const std::int64_t nan_count = payload_size(about) / number_size - all.count;
    if (all.count == 0) {
        return {.nan_count = nan_count};
    }
    const long double mean = all.values / all.count;
    const long double variance = std::max(all.squares / all.count - mean * mean, 0.0L);
    return {all.min, all.max, static_cast<double>(mean), static_cast<double>(std::sqrt(variance)), nan_count};
}

void convert(const path& from, const path& to, const read_options& options,
             const std::function<void(double)>& progress) {
    const std::unique_ptr<reader> source = open_reader(from, options);
    // Held back until the output exists, so that a failure is the only line.
    std::vector<std::string> losses;
    const auto sink =
        create(to, source->about, {.inputs = {from}, .warn = [&](const std::string& loss) { losses.push_back(loss); }});
    for_each_slab(*source, sink->writes_regions(), progress,
                  [&](std::int64_t frame, index3 origin, const any_view& slab) { sink->write(frame, origin, slab); });
    sink->commit();
    if (options.warn) {
        std::ranges::for_each(losses, options.warn);
    }
}

} // namespace texspan::io
