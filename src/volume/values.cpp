#include "volume/values.hpp"

#include "core/text.hpp"
#include "core/threads/parallel.hpp"
#include "sampling/points/position.hpp"

#include <texspan/copy.hpp>

#include <algorithm>
#include <atomic>

namespace texspan::volume::detail {
namespace {

/// The numbers strictly between these round into an integer type's range.
struct open_range {
    double below;
    double above;

    bool holds(double value) const { return value > below && value < above; }
};

open_range range_of(scalar type) {
    const int bits = 8 * size_of(type);
    const double count = std::ldexp(1, is_signed(type) ? bits - 1 : bits);
    // A double cannot hold half less than -2^63.
    return {is_signed(type) ? std::min(-count - 0.5, std::nextafter(-count, -INFINITY)) : -0.5, count - 0.5};
}

bool holds_exactly(scalar type, double value) {
    return !is_integer(type) || (range_of(type).holds(value) && value == std::floor(value));
}

bool fills(const interpolation& how) {
    return how.address == address_mode::inside || how.address == address_mode::border;
}

} // namespace

value_path value_path_of(const description& input, const description& output, const interpolation& how) {
    const scalar stored = input.stored.type;
    const scalar written = output.stored.type;
    if (stored == scalar::opaque || written == scalar::opaque) {
        fail("only numbers can be resampled: take one member of the struct with view::member");
    }
    if (input.stored.channels != output.stored.channels || input.frames != output.frames) {
        fail("the input has {} channels and {} frames, and the output {} and {}", input.stored.channels, input.frames,
             output.stored.channels, output.frames);
    }
    value_path path{scalar::float32,
                    {.scale = input.slope, .offset = input.intercept},
                    {.scale = 1 / output.slope, .offset = -output.intercept / output.slope},
                    how.fill};
    if (!picks_a_texel(how.filter) || how.smoothing != vector3{}) {
        return path;
    }
    if (input.slope != output.slope || input.intercept != output.intercept) {
        path.working = !is_integer(written) && is_identity(path.leaving) ? written : scalar::float64;
        return path;
    }
    const double fill = (how.fill - input.intercept) / input.slope;
    if (!is_integer(written)) {
        return {.working = written, .fill = fill};
    }
    if (!fills(how) || holds_exactly(stored, fill)) {
        return {.working = stored, .fill = fill};
    }
    if (size_of(stored) == 8) {
        fail("the fill value {} is not one that {} holds", how.fill, to_string(stored));
    }
    return {.working = scalar::float64, .fill = fill};
}

std::int64_t count_clipped(const any_view& values, const conversion& change, scalar to) {
    const scalar from = values.format().type;
    if (!is_integer(to) || (from == to && is_identity(change))) {
        return 0;
    }
    constexpr std::int64_t chunk = 8192;
    const open_range range = range_of(to);
    const std::int64_t count = values.extent().count();
    const any_view row{values.data(), values.format(), {count}, memory_space::host};
    std::atomic<std::int64_t> total{0};
    parallel_for((count + chunk - 1) / chunk, [&](std::int64_t number) {
        double wide[chunk];
        const extent3 part{std::min(chunk, count - number * chunk)};
        copy(converted(row.box({{number * chunk}, part}), change), view<double>{wide, part, memory_space::host});
        total += std::count_if(wide, wide + part.width, [&](double value) { return !range.holds(value); });
    });
    return total;
}

} // namespace texspan::volume::detail
