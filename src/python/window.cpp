// Where an axis repeats, every copy of it loses the same voxels. A coordinate moves by those lost between it and zero.

#include "python/window.hpp"

#include <texspan/detail/taps.hpp>

#include <algorithm>
#include <cmath>

namespace texspan::python {
namespace {

axis_window whole(std::int64_t length) {
    return {{{0, length}}};
}

std::int64_t copy_number(std::int64_t i, std::int64_t period) {
    return (i - detail::phase_of(i, period)) / period;
}

axis_window wrapped(std::int64_t first, std::int64_t last, std::int64_t length, std::int64_t period) {
    const std::int64_t begin = detail::phase_of(first, period);
    const std::int64_t end = begin + last - first + 1;
    if (end <= period) {
        return {{{begin, end}}, -copy_number(first, period) * (length - (end - begin)) - begin};
    }
    return {{{0, end - period}, {begin, length}}, -copy_number(last, period) * (begin - (end - period))};
}

/// Every other copy of `half_period` voxels runs backward.
axis_window mirrored(std::int64_t first, std::int64_t last, std::int64_t length, std::int64_t half_period) {
    const auto is_forward = [&](std::int64_t i) { return copy_number(i, half_period) % 2 == 0; };
    const auto voxel = [&](std::int64_t i) {
        return is_forward(i) ? detail::phase_of(i, half_period) : length - 1 - detail::phase_of(i, half_period);
    };
    const std::int64_t begin = !is_forward(first) && is_forward(last) ? 0 : std::min(voxel(first), voxel(last));
    const std::int64_t end = is_forward(first) && !is_forward(last) ? length : std::max(voxel(first), voxel(last)) + 1;
    const std::int64_t lost = length - (end - begin);
    return {{{begin, end}}, -copy_number(first, half_period) * lost - (is_forward(first) ? begin : length - end)};
}

} // namespace

axis_window window_on_axis(double low, double high, std::int64_t halo, std::int64_t length, address mode) {
    const bool wraps = mode == address::wrap || mode == address::center_wrap;
    const bool mirrors = mode == address::reflect || mode == address::center_mirror;
    if (length == 0 || std::isnan(low) || std::isnan(high)) {
        return whole(length);
    }
    if (!wraps && !mirrors) {
        const auto within = [&](double x) {
            return static_cast<std::int64_t>(std::clamp(x, 0.0, static_cast<double>(length - 1)));
        };
        const std::int64_t begin = std::max<std::int64_t>(within(low) - halo, 0);
        return {{{begin, std::min(within(high) + 2 + halo, length)}}, -begin};
    }
    constexpr double farthest = 1e15;
    if (low < -farthest || high > farthest) {
        return whole(length);
    }
    const std::int64_t first = static_cast<std::int64_t>(std::floor(low)) - halo;
    const std::int64_t last = static_cast<std::int64_t>(std::floor(high)) + 1 + halo;
    const std::int64_t period = mode == address::center_wrap || mode == address::center_mirror ? length - 1 : length;
    if (last - first + 1 >= period) {
        return whole(length);
    }
    return wraps ? wrapped(first, last, length, period) : mirrored(first, last, length, period);
}

} // namespace texspan::python
