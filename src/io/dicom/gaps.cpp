#include "io/dicom/gaps.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

/// Scanners round positions to as few as one decimal.
constexpr double rounding = 0.1;
/// A plane this near a slice, in steps, is that slice.
constexpr double on_a_slice = 1e-4;
constexpr double most_planes_a_slice = 100;

double allowed_error(double gap) {
    return std::clamp(rounding, 0.01 * gap, 0.1 * gap);
}

/// A slice that does not lie at its share of the way from the first to the last, if there is one.
const dicom_slice* stray_slice(std::span<const dicom_slice> stack, const std::function<double(std::size_t)>& share,
                               double allowed) {
    for (std::size_t i = 0; i < stack.size(); ++i) {
        vector3 expected = stack[0].origin();
        for (int a = 0; a < 3; ++a) {
            expected[a] += share(i) * (stack.back().origin()[a] - expected[a]);
        }
        if (!(distance(stack[i].origin(), expected) <= allowed)) {
            return &stack[i];
        }
    }
    return nullptr;
}

/// Each slice's share of the way from the first to the last, along the normal.
std::vector<double> shares_of(std::span<const dicom_slice> stack) {
    const vector3 normal = column(stack[0].place, 2);
    const auto height = [&](const dicom_slice& each) {
        const vector3 at = each.origin();
        return at[0] * normal[0] + at[1] * normal[1] + at[2] * normal[2];
    };
    std::vector<double> shares;
    for (const dicom_slice& each : stack) {
        shares.push_back((height(each) - height(stack[0])) / (height(stack.back()) - height(stack[0])));
    }
    return shares;
}

/// The narrowest gap, as the mean of those that differ from it by rounding. One sliver where two slabs meet must not
/// multiply the volume, so the median gap sets a floor.
double finest_gap(std::vector<double> gaps) {
    std::ranges::sort(gaps);
    double sum = 0;
    std::size_t count = 0;
    for (; count < gaps.size() && gaps[count] <= gaps[0] + std::min(1.01 * rounding, 0.2 * gaps[0]); ++count) {
        sum += gaps[count];
    }
    return std::max(sum / static_cast<double>(count), gaps[gaps.size() / 2] / 10);
}

std::vector<dicom_plane> planes_between(const std::vector<double>& shares, double steps) {
    std::vector<dicom_plane> planes;
    std::size_t slice = 0;
    for (std::int64_t z = 0; z <= static_cast<std::int64_t>(steps); ++z) {
        const auto past = [&](std::size_t i) { return static_cast<double>(z) - shares[i] * steps; };
        while (slice + 1 < shares.size() && past(slice + 1) > -on_a_slice) {
            ++slice;
        }
        const bool between = slice + 1 < shares.size() && past(slice) > on_a_slice;
        planes.push_back({slice, between ? past(slice) / (past(slice) - past(slice + 1)) : 0});
    }
    return planes;
}

} // namespace

std::vector<dicom_plane> one_plane_each(std::size_t slices) {
    std::vector<dicom_plane> planes(slices);
    for (std::size_t i = 0; i < slices; ++i) {
        planes[i].slice = i;
    }
    return planes;
}

even_planes planes_through(std::span<const dicom_slice> stack, bool may_blend, const remark_handler& remark) {
    std::vector<double> gaps;
    for (std::size_t i = 1; i < stack.size(); ++i) {
        gaps.push_back(distance(stack[i - 1].origin(), stack[i].origin()));
    }
    const auto step_of = [&](double steps) {
        vector3 step{};
        for (int a = 0; a < 3; ++a) {
            step[a] = (stack.back().origin()[a] - stack[0].origin()[a]) / steps;
        }
        return step;
    };
    const double narrowest = std::ranges::min(gaps);
    const auto count = static_cast<double>(gaps.size());
    const auto even_share = [&](std::size_t i) { return static_cast<double>(i) / count; };
    if (stray_slice(stack, even_share, allowed_error(narrowest)) == nullptr) {
        return {step_of(count), one_plane_each(stack.size())};
    }

    const auto widest = static_cast<std::size_t>(std::ranges::max_element(gaps) - gaps.begin());
    const std::string example = fmt::format("{} and {} are {:g} mm apart, and others {:g} mm", stack[widest].name(),
                                            stack[widest + 1].name(), gaps[widest], narrowest);
    const std::vector<double> shares = shares_of(stack);
    const double finest = finest_gap(gaps);
    const auto own_share = [&](std::size_t i) { return shares[i]; };
    if (const dicom_slice* stray = stray_slice(stack, own_share, allowed_error(finest))) {
        fail("its slices are not in line: {} lies off the way from {} to {}", stray->name(), stack[0].name(),
             stack.back().name());
    }
    if (!std::ranges::is_sorted(shares) || narrowest == 0) {
        fail("its slices do not follow each other in one direction: {}", example);
    }
    if (!may_blend) {
        fail("{}: {}; --even-gaps interpolates onto an even grid",
             gaps[widest] > 1.9 * narrowest ? "a slice is missing, or the gaps are uneven"
                                            : "the gaps between slices are uneven",
             example);
    }
    const double length = distance(stack[0].origin(), stack.back().origin());
    const double steps = std::round(length / finest);
    if (!(steps <= most_planes_a_slice * count)) {
        fail("an even grid would have {:g} slices for its {}, and the limit is {:g} for each: {}", steps + 1,
             stack.size(), most_planes_a_slice, example);
    }
    remark(fmt::format("its {} slices, {:g} to {:g} mm apart, are interpolated onto {:.0f} that are {:g} mm apart",
                       stack.size(), narrowest, gaps[widest], steps + 1, length / steps));
    return {step_of(steps), planes_between(shares, steps)};
}

} // namespace texspan::io
