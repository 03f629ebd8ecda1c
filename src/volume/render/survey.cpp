#include "volume/render/survey.hpp"

#include <texspan/copy.hpp>

#include "core/copy/transfer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

namespace texspan::volume::detail {
namespace {

constexpr std::int64_t wanted_samples = 1 << 17;
constexpr std::int64_t voxels_at_once = 1 << 18;

struct samples {
    std::vector<float> values;
    float least = std::numeric_limits<float>::infinity();
    float greatest = -std::numeric_limits<float>::infinity();
    /// Of the samples that are not 0 and whose next voxel is not: those equal to it, 1 from it, and further.
    std::int64_t level = 0;
    std::int64_t stepping = 0;
    std::int64_t jumping = 0;

    void add(float value, float next) {
        if (std::isfinite(value)) {
            values.push_back(value);
            if (value != 0 && next != 0) {
                ++(value == next ? level : std::abs(value - next) <= 1 ? stepping : jumping);
            }
        }
    }
};

samples take_samples(const description& about, const box_reader& read) {
    const extent3 size = about.grid.extent;
    // A stride that shares a factor with the size would visit only some of the columns.
    std::int64_t stride = std::max<std::int64_t>(size.count() / wanted_samples, 1);
    while (std::gcd(stride, size.count()) != 1) {
        ++stride;
    }
    samples taken;
    std::vector<float> piece;
    std::size_t next = 0;
    const texspan::detail::tiling pieces{size, texspan::detail::x_fastest, voxels_at_once};
    for (std::int64_t number = 0; number < pieces.count(); ++number) {
        const any_view voxels = read(pieces[number]);
        piece.resize(static_cast<std::size_t>(voxels.extent().count()));
        for (int c = 0; c < (shows_rgb(voxels.format()) ? 3 : 1); ++c) {
            copy(converted(voxels.channel(c), {.scale = about.slope, .offset = about.intercept}), piece);
            for (const float value : piece) {
                if (std::isfinite(value)) {
                    taken.least = std::min(taken.least, value);
                    taken.greatest = std::max(taken.greatest, value);
                }
            }
            for (; next < piece.size(); next += static_cast<std::size_t>(stride)) {
                taken.add(piece[next], next + 1 < piece.size() ? piece[next + 1] : 0);
            }
            next -= piece.size();
        }
    }
    std::ranges::sort(taken.values);
    return taken;
}

/// Segmentations are seldom marked as such. They hold small whole numbers in flat regions with sudden borders.
bool looks_like_labels(const samples& taken) {
    return taken.least == 0 && taken.greatest < 256 && taken.jumping > taken.stepping &&
           taken.level > 3 * (taken.stepping + taken.jumping) &&
           std::ranges::all_of(taken.values, [](float value) { return value == std::floor(value); });
}

double quantile(std::span<const float> sorted, double share) {
    return sorted[static_cast<std::size_t>(std::lround(share * static_cast<double>(sorted.size() - 1)))];
}

std::span<const float> above(std::span<const float> sorted, double value) {
    return {std::upper_bound(sorted.begin(), sorted.end(), value), sorted.end()};
}

/// Otsu's threshold: the one that leaves the most variance between the two sides.
double dividing_value(std::span<const float> sorted, value_window within) {
    const auto at = [&](std::size_t i) { return std::clamp<double>(sorted[i], within.low, within.high) - within.low; };
    double total = 0;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
        total += at(i);
    }
    double best = 0;
    double threshold = (within.high - within.low) / 2;
    double sum = 0;
    for (std::size_t i = 1; i < sorted.size(); ++i) {
        sum += at(i - 1);
        const auto lower = static_cast<double>(i);
        const auto upper = static_cast<double>(sorted.size() - i);
        const double apart = (total - sum) / upper - sum / lower;
        if (at(i) > at(i - 1) && lower * upper * apart * apart > best) {
            best = lower * upper * apart * apart;
            threshold = (at(i - 1) + at(i)) / 2;
        }
    }
    return within.low + threshold;
}

} // namespace

value_survey survey(const description& about, const box_reader& read) {
    const samples taken = take_samples(about, read);
    value_survey found{.labels = !shows_rgb(about.stored) && (about.labels || looks_like_labels(taken))};
    if (taken.least < taken.greatest) {
        found.whole = {taken.least, taken.greatest};
    } else if (taken.least == taken.greatest && taken.least != 0) {
        found.whole = {taken.least - std::abs(taken.least), taken.least};
    }

    std::span<const float> sorted = taken.values;
    // CT scanners fill the corners of a slice with a value far below that of air.
    if (const auto rest = above(sorted, taken.least); taken.least < -1500 && !rest.empty() && rest.front() > -1100) {
        sorted = rest;
    }
    found.usual = found.whole;
    if (!sorted.empty()) {
        const double low = quantile(sorted, 0.005);
        if (const auto rest = above(sorted, low); !rest.empty()) {
            found.usual = {low, quantile(rest, 0.998)};
        }
    }
    found.threshold = dividing_value(sorted, found.usual);
    const auto matter = above(sorted, found.threshold);
    found.dense = matter.empty() ? found.usual.high : std::min(quantile(matter, 0.98), found.usual.high);
    if (shows_rgb(about.stored) && about.stored.type == scalar::uint8) {
        const auto [low, high] = std::minmax({about.intercept, 255 * about.slope + about.intercept});
        found.whole = found.usual = {low, high};
    }
    return found;
}

scene completed(scene wanted, const value_survey& found) {
    const bool lit = wanted.mode == render_mode::shaded || wanted.mode == render_mode::iso;
    wanted.colormap = wanted.colormap.value_or(found.labels ? colormap::labels
                                               : lit        ? colormap::tissue
                                                            : colormap::gray);
    wanted.level = wanted.level.value_or(found.threshold);
    if (wanted.colormap == colormap::labels) {
        wanted.window = wanted.window.value_or(found.whole);
    } else if (wanted.mode == render_mode::shaded) {
        wanted.window =
            wanted.window.value_or(value_window{std::lerp(found.usual.low, found.threshold, 0.75), found.dense});
    } else if (wanted.mode == render_mode::mip) {
        // The rare bright values that a slice may clip are the very ones that a projection shows.
        const auto [low, high] = found.usual;
        wanted.window =
            wanted.window.value_or(value_window{low, std::min(found.whole.high, std::lerp(low, high, 1.5))});
    } else {
        wanted.window = wanted.window.value_or(found.usual);
    }
    return wanted;
}

} // namespace texspan::volume::detail
