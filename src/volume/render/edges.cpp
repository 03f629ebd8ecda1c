#include "volume/render/edges.hpp"

#include "volume/render/plane_sampler.hpp"

#include <algorithm>
#include <numbers>

namespace texspan::volume::detail {
namespace {

/// The standard deviation of the smoothing, in voxels.
constexpr double smoothing = 0.8;
/// An edge starts at a step of this share of the window, and is followed for as long as it has the second.
constexpr float strong_step = 0.2F;
constexpr float weak_step = 0.1F;
constexpr double line_width = 1.1;

/// Three running means of 2 r + 1 pixels are nearly a Gaussian whose variance is r (r + 1), in a time that does not
/// grow with r. Returns that variance.
double smooth_rows(const view<float>& values, double deviation) {
    const std::int64_t width = values.extent().width;
    const std::int64_t radius = std::llround(std::clamp(deviation - 0.5, 1.0, static_cast<double>(width)));
    std::vector<float> row(static_cast<std::size_t>(width));
    const auto at = [&](std::int64_t x) { return row[std::clamp<std::int64_t>(x, 0, width - 1)]; };
    for (std::int64_t y = 0; y < values.extent().height; ++y) {
        for (int pass = 0; pass < 3; ++pass) {
            for (std::int64_t x = 0; x < width; ++x) {
                row[x] = values[{x, y}];
            }
            double sum = 0;
            for (std::int64_t x = -radius; x < radius; ++x) {
                sum += at(x);
            }
            for (std::int64_t x = 0; x < width; ++x) {
                sum += at(x + radius);
                values[{x, y}] = static_cast<float>(sum / static_cast<double>(2 * radius + 1));
                sum -= at(x - radius);
            }
        }
    }
    return static_cast<double>(radius * (radius + 1));
}

/// Smooths along the rows. Returns the height of a step between two voxels over the slope that is then left of it.
double blurred_width(const view<float>& values, double voxel) {
    // Linear interpolation has a variance of a sixth of a voxel squared.
    return std::sqrt(2 * std::numbers::pi * (smooth_rows(values, smoothing * voxel) + voxel * voxel / 6));
}

class edge_finder {
public:
    edge_finder(const view<float>& shares, spot voxel)
        : shares_(shares), size_(shares.extent()),
          blur_{blurred_width(shares, voxel.x), blurred_width(shares.transposed(axis::x, axis::y), voxel.y)},
          steps_(device::cpu(), size_) {
        for_each_pixel(size_, [&](index3 at) {
            const spot rise = slope(at);
            steps_.view()[at] = static_cast<float>(std::hypot(rise.x * blur_.x, rise.y * blur_.y));
        });
    }

    ink lines() const {
        ink drawn{size_};
        std::vector<bool> seen(static_cast<std::size_t>(size_.count()));
        std::vector<index3> waiting;
        const auto consider = [&](index3 at, float least) {
            if (contains(size_, at) && !seen[at.y * size_.width + at.x] && steps_.view()[at] >= least) {
                seen[at.y * size_.width + at.x] = true;
                if (draw_if_crest(drawn, at)) {
                    waiting.push_back(at);
                }
            }
        };
        for_each_pixel(size_, [&](index3 start) {
            consider(start, strong_step);
            while (!waiting.empty()) {
                const index3 at = waiting.back();
                waiting.pop_back();
                for (int neighbor = 0; neighbor < 9; ++neighbor) {
                    consider(at + index3{neighbor % 3 - 1, neighbor / 3 - 1, 0}, weak_step);
                }
            }
        });
        return drawn;
    }

private:
    index3 within(std::int64_t x, std::int64_t y) const {
        return {std::clamp<std::int64_t>(x, 0, size_.width - 1), std::clamp<std::int64_t>(y, 0, size_.height - 1), 0};
    }

    spot slope(index3 at) const {
        return {(shares_[within(at.x + 1, at.y)] - shares_[within(at.x - 1, at.y)]) / 2,
                (shares_[within(at.x, at.y + 1)] - shares_[within(at.x, at.y - 1)]) / 2};
    }

    /// Where the step is greater than on both sides, draws a pixel's length of line through the very top of it.
    bool draw_if_crest(ink& on, index3 at) const {
        const spot rise = slope(at);
        const index3 across = std::abs(rise.x) >= std::abs(rise.y) ? index3{1, 0, 0} : index3{0, 1, 0};
        const double here = steps_.view()[at];
        const double before = steps_.view()[within(at.x - across.x, at.y - across.y)];
        const double after = steps_.view()[within(at.x + across.x, at.y + across.y)];
        if (here <= before || here < after) {
            return false;
        }
        const double shift = (before - after) / (2 * (before - 2 * here + after));
        const spot top{static_cast<double>(at.x) + shift * static_cast<double>(across.x),
                       static_cast<double>(at.y) + shift * static_cast<double>(across.y)};
        const double half = 0.5 / std::max(std::abs(rise.x), std::abs(rise.y));
        on.line({top.x - half * rise.y, top.y + half * rise.x}, {top.x + half * rise.y, top.y - half * rise.x},
                line_width);
        return true;
    }

    view<float> shares_;
    extent3 size_;
    spot blur_;
    /// The height of the step that each pixel's slope stands for.
    buffer<float> steps_;
};

} // namespace

ink edges_of(const view<float>& shares, spot voxel) {
    return edge_finder{shares, voxel}.lines();
}

} // namespace texspan::volume::detail
