#include "volume/render/ink.hpp"

#include <algorithm>

namespace texspan::volume::detail {

void ink::line(spot from, spot to, double width) {
    const double reach = width / 2 + 0.5;
    const auto pixels_between = [&](double a, double b, std::int64_t count) {
        const auto within = [&](double at) { return std::llround(std::clamp(at, 0.0, static_cast<double>(count))); };
        return std::pair{within(std::min(a, b) - reach), within(std::max(a, b) + reach + 1)};
    };
    const auto [left, right] = pixels_between(from.x, to.x, size_.width);
    const auto [top, bottom] = pixels_between(from.y, to.y, size_.height);
    const spot way{to.x - from.x, to.y - from.y};
    const double squared_length = std::max(way.x * way.x + way.y * way.y, 1e-12);
    for (std::int64_t row = top; row < bottom; ++row) {
        for (std::int64_t column = left; column < right; ++column) {
            const spot at{static_cast<double>(column) - from.x, static_cast<double>(row) - from.y};
            const double along = std::clamp((at.x * way.x + at.y * way.y) / squared_length, 0.0, 1.0);
            const double share = std::clamp(reach - std::hypot(at.x - along * way.x, at.y - along * way.y), 0.0, 1.0);
            std::uint8_t& covered = coverage_[static_cast<std::size_t>(row * size_.width + column)];
            covered = std::max(covered, static_cast<std::uint8_t>(std::lround(255 * share)));
        }
    }
}

} // namespace texspan::volume::detail
