#include "volume/bricks/point_bins.hpp"

#include <texspan/copy.hpp>

#include <algorithm>
#include <cstring>

namespace texspan::volume::detail {
namespace {

static_assert(sizeof(point) == sizeof(vector3) && longest_axis == 1 << 21);

/// A point that is not finite reads nothing, so any voxel serves.
std::int64_t nearest_voxel(double x, std::int64_t size, address_mode mode) {
    const auto length = static_cast<double>(size);
    if (!std::isfinite(x)) {
        return 0;
    }
    if (mode != address_mode::wrap && mode != address_mode::mirror) {
        return std::llround(std::clamp(x, 0.0, length - 1));
    }
    return addressed(std::int64_t{std::llround(std::fmod(x, 2 * length))}, size,
                     mode == address_mode::wrap ? address::wrap : address::mirror);
}

} // namespace

point_bins::point_bins(const footprint& reads, std::span<const vector3> points, const brick_limits& limits)
    : reads_(reads), limits_(limits), points_(points) {
    entries_.reserve(points.size());
    for (const vector3& each : points) {
        std::uint64_t voxel = 0;
        for (int a = 0; a < 3; ++a) {
            voxel |= static_cast<std::uint64_t>(nearest_voxel(each[a], reads.input[a], reads.mode)) << 21 * a;
        }
        entries_.push_back({voxel, std::ssize(entries_)});
    }
    if (!entries_.empty()) {
        add(bin_of(entries_));
    }
}

point_bins::bin point_bins::bin_of(std::span<entry> entries) const {
    index3 low{longest_axis, longest_axis, longest_axis};
    index3 high;
    for (const entry& each : entries) {
        low = {std::min(low.x, each.on(0)), std::min(low.y, each.on(1)), std::min(low.z, each.on(2))};
        high = {std::max(high.x, each.on(0)), std::max(high.y, each.on(1)), std::max(high.z, each.on(2))};
    }
    bounds held{};
    for (int a = 0; a < 3; ++a) {
        held.low.on[a] = static_cast<double>(low[a]) - 0.5;
        held.high.on[a] = static_cast<double>(high[a]) + 0.5;
    }
    return {entries, low, high, limits_.whole_input ? box3{{}, reads_.input} : window_of(reads_, held)};
}

/// Whole slices are the cheapest to read, so it is z for as long as the halo adds little.
int point_bins::axis_to_cut(const bin& whole) const {
    const index3 spread = whole.high - whole.low;
    return spread.z > 32 * (reads_.halo.z + 1) ? 2 : std::ranges::max({2, 1, 0}, {}, [&](int a) { return spread[a]; });
}

void point_bins::add(const bin& whole) {
    const std::int64_t voxels = whole.window.extent.count();
    const std::int64_t least = least_window(reads_, limits_);
    const bool fits = limits_.holds(whole.window.extent);
    if (whole.low != whole.high && !limits_.whole_input && (!fits || voxels > least)) {
        const int a = axis_to_cut(whole);
        const std::int64_t middle = (whole.low[a] + whole.high[a]) / 2;
        const std::span<entry> above =
            std::ranges::partition(whole.entries, [&](const entry& each) { return each.on(a) <= middle; });
        const bin lower = bin_of(whole.entries.first(whole.entries.size() - above.size()));
        const bin upper = bin_of(above);
        const bool has_gap = lower.window.extent.count() + upper.window.extent.count() < voxels - voxels / 4;
        // At eight times the least window's side, cutting adds little halo, and shows where there are no points.
        if (!fits || has_gap || voxels > 512 * least) {
            add(lower);
            add(upper);
            return;
        }
    }
    if (!fits) {
        limits_.refuse(whole.window.extent);
    }
    bricks_.push_back({{{whole.entries.data() - entries_.data(), 0, 0}, {std::ssize(whole.entries)}}, whole.window});
}

void point_bins::sample(window_sampler& loaded, const box3& run, const any_view& to, const conversion& change,
                        buffers& memory, const stream& in) const {
    const entry* const entries = entries_.data() + run.origin.x;
    const view<vector3> points = memory.points.shaped(format_of<vector3>, run.extent).as<vector3>();
    for (std::int64_t i = 0; i < run.extent.width; ++i) {
        points[{i}] = points_[static_cast<std::size_t>(entries[i].number)];
    }
    const any_view reached = memory.reached.shaped(format_of<vector3>, run.extent);
    copy_async(points, reached, in);
    const any_view values = memory.values.shaped(to.format(), run.extent);
    loaded.resample(chain_of(reached.as<const vector3>()), {}, values, change, in);
    in.synchronize();
    const std::int64_t size = to.format().size_bytes();
    for (std::int64_t i = 0; i < run.extent.width; ++i) {
        std::memcpy(static_cast<std::byte*>(to.data()) + entries[i].number * to.strides().x.count(),
                    static_cast<const std::byte*>(values.data()) + i * size, static_cast<std::size_t>(size));
    }
}

} // namespace texspan::volume::detail
