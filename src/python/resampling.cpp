#include "python/resampling.hpp"

#include <texspan/detail/filters.hpp>
#include <texspan/error.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace texspan::python {
namespace {

constexpr std::size_t most_axes = 3;
constexpr int no_axis = -1;

std::string listed(const std::vector<int>& axes) {
    std::string text;
    for (const int axis : axes) {
        text += (text.empty() ? "" : ", ") + std::to_string(axis);
    }
    return "(" + text + ")";
}

void add_in_order(std::vector<int>& axes, const std::vector<int>& more) {
    axes.insert(axes.end(), more.begin(), more.end());
    std::ranges::sort(axes);
}

/// The entry of a list of axes that is x, y or z to the library.
int from_end(const std::vector<int>& axes, int a) {
    return axes[axes.size() - 1 - a];
}

} // namespace

resampling::resampling(linear_map map, indices input_shape, indices output_shape, const spline& how, scalar working)
    : map_(std::move(map)), input_shape_(std::move(input_shape)), output_shape_(std::move(output_shape)), how_(how),
      working_(working), kept_as_(input_shape_.size(), no_axis) {
    // A volume is one launch of a tuned kernel, and a stack of images one for each.
    constexpr std::int64_t many_images = 16;
    const bool prefers_volume = input_shape_.size() == most_axes && output_shape_.size() == most_axes &&
                                working == scalar::float32 &&
                                (how.order == 1 || (how.order == 3 && map_.images.empty()));
    const std::vector<axis_group> groups = mixing_groups();
    const bool changes_nothing = std::ranges::all_of(groups, [&](const auto& group) { return is_unchanged(group); });
    how_.order = changes_nothing ? 0 : how.order;
    for (const axis_group& group : groups) {
        if (group.inputs.size() > most_axes || group.outputs.size() > most_axes) {
            throw usage_error{"matrix mixes the input's axes " + listed(group.inputs) + " into the output's " +
                              listed(group.outputs) + ", and at most three axes can mix."};
        }
        const bool needs_a_pass = changes_nothing && passes_.empty();
        if (is_unchanged(group) && !needs_a_pass && (!prefers_volume || input_shape_[group.inputs[0]] < many_images)) {
            kept_as_[group.inputs[0]] = group.outputs[0];
            continue;
        }
        const auto roomy = std::ranges::find_if(passes_, [&](const axis_group& pass) {
            return pass.inputs.size() + group.inputs.size() <= most_axes &&
                   pass.outputs.size() + group.outputs.size() <= most_axes;
        });
        axis_group& pass = roomy != passes_.end() ? *roomy : passes_.emplace_back();
        add_in_order(pass.inputs, group.inputs);
        add_in_order(pass.outputs, group.outputs);
    }
}

std::vector<resampling::axis_group> resampling::mixing_groups() const {
    const int inputs = static_cast<int>(input_shape_.size());
    std::vector<int> labels(inputs + output_shape_.size());
    std::iota(labels.begin(), labels.end(), 0);
    for (int i = 0; i < inputs; ++i) {
        for (int j = 0; j < std::ssize(output_shape_); ++j) {
            if (map_.factors[i][j] != 0) {
                std::ranges::replace(labels, int{labels[inputs + j]}, int{labels[i]});
            }
        }
    }
    std::vector<axis_group> groups(labels.size());
    for (int k = 0; k < std::ssize(labels); ++k) {
        (k < inputs ? groups[labels[k]].inputs : groups[labels[k]].outputs).push_back(k < inputs ? k : k - inputs);
    }
    std::erase_if(groups, [](const axis_group& group) { return group.inputs.empty() && group.outputs.empty(); });
    // The last axes, which lie closest in memory, share the first pass.
    std::ranges::reverse(groups);
    return groups;
}

bool resampling::is_unchanged(const axis_group& group) const {
    if (group.inputs.size() != 1 || group.outputs.size() != 1) {
        return false;
    }
    const int i = group.inputs[0];
    const int j = group.outputs[0];
    const bool passes_through_voxels = how_.order < 2 || how_.input == contents::values;
    return map_.factors[i][j] == 1 && map_.first[i] == 0 && map_.before[j] == -map_.last &&
           input_shape_[i] == output_shape_[j] && (passes_through_voxels || std::ranges::count(map_.images, i) > 0);
}

std::pair<double, double> resampling::coordinate_range(int axis, const tile& box) const {
    double low = map_.first[axis] + map_.last;
    double high = low;
    for (std::size_t j = 0; j < output_shape_.size(); ++j) {
        const double start = (static_cast<double>(box.origin[j]) + map_.before[j]) * map_.factors[axis][j];
        const double end = start + static_cast<double>(box.shape[j] - 1) * map_.factors[axis][j];
        low += std::min(start, end);
        high += std::max(start, end);
    }
    return {low, high};
}

std::int64_t resampling::halo() const {
    const bool prefilters = how_.input == contents::values;
    return 2 + how_.order + (prefilters ? detail::prefilter_radius(how_.filter(), working_ == scalar::float64) : 0);
}

std::vector<axis_window> resampling::window_of(const tile& box) const {
    std::vector<axis_window> windows;
    int missed = no_axis;
    for (int i = 0; i < std::ssize(input_shape_); ++i) {
        if (const int j = kept_as_[i]; j != no_axis) {
            windows.push_back({{{box.origin[j], box.origin[j] + box.shape[j]}}, -box.origin[j]});
            continue;
        }
        const auto [low, high] = coordinate_range(i, box);
        windows.push_back(window_on_axis(low, high, halo(), input_shape_[i], how_.mode));
        missed = high < -1 || low > static_cast<double>(input_shape_[i]) ? i : missed;
    }
    // A box that lies outside is all fill, whatever the other axes hold.
    if (missed != no_axis && how_.mode == address::center_inside && passes_.size() == 1) {
        for (const int i : passes_[0].inputs) {
            windows[i] = i == missed ? windows[i] : window_on_axis(0, 0, 0, input_shape_[i], how_.mode);
        }
    }
    return windows;
}

indices resampling::largest_window(const indices& shape) const {
    indices lengths;
    for (int i = 0; i < std::ssize(input_shape_); ++i) {
        const auto [low, high] = coordinate_range(i, {indices(shape.size()), shape});
        const double length = high - low + static_cast<double>(2 * halo() + 4);
        lengths.push_back(kept_as_[i] != no_axis                          ? shape[kept_as_[i]]
                          : length < static_cast<double>(input_shape_[i]) ? static_cast<std::int64_t>(length)
                                                                          : input_shape_[i]);
    }
    return lengths;
}

std::optional<std::array<double, 3>> resampling::exact_units(const axis_group& pass) const {
    // Up to here, rounding a map to its units moves no place by more than 2^-22 voxels.
    constexpr double farthest = 0x1p16;
    constexpr double unit_of_library = 0x1p-40;
    if (working_ != scalar::float32) {
        return std::nullopt;
    }
    std::array<double, 3> units{};
    for (int a = 0; a < std::ssize(pass.inputs); ++a) {
        const int i = from_end(pass.inputs, a);
        double reach = std::abs(map_.first[i]) + std::abs(map_.last) + 8;
        for (const int j : pass.outputs) {
            const auto length = static_cast<double>(output_shape_[j]);
            reach += length < farthest ? std::abs(map_.factors[i][j]) * (length + std::abs(map_.before[j])) : farthest;
        }
        if (std::isnan(reach) || reach >= farthest || input_shape_[i] >= static_cast<std::int64_t>(farthest)) {
            return std::nullopt;
        }
        units[a] = std::max(std::ldexp(1, std::ilogb(reach) - 52), unit_of_library);
    }
    return units;
}

place_source resampling::places_of(const axis_group& pass, const indices& shifts, const indices& origin,
                                   const stream& in) const {
    const int axes = std::max(static_cast<int>(pass.inputs.size()), 1);
    const int output_axes = static_cast<int>(pass.outputs.size());
    std::array<coordinate_formula, 3> formulas{};
    index3 start{};
    for (int b = 0; b < output_axes; ++b) {
        start[b] = origin[from_end(pass.outputs, b)];
    }
    for (int a = 0; a < std::ssize(pass.inputs); ++a) {
        const int i = from_end(pass.inputs, a);
        formulas[a] = {.first = map_.first[i], .last = map_.last, .length = input_shape_[i], .shift = shifts[i]};
        for (int b = 0; b < output_axes; ++b) {
            formulas[a].before[b] = map_.before[from_end(pass.outputs, b)];
            formulas[a].factor[b] = map_.factors[i][from_end(pass.outputs, b)];
        }
    }
    if (how_.order == 0) {
        const auto coordinates = [=](const box3& box, const strided& /*memory*/) {
            return box_coordinates{{formulas[0], formulas[1], formulas[2]}, start + box.origin};
        };
        return {.input_axes = axes, .output_axes = output_axes, .coordinates_of = coordinates};
    }
    if (const auto units = exact_units(pass); units && !pass.inputs.empty()) {
        constexpr std::int64_t large_image = 1 << 15;
        // The cubic's bits depend on this choice, so neither the device nor the box can have a say there.
        const bool as_volume = axes == 2 && output_axes == 2 &&
                               output_shape_[pass.outputs[0]] * output_shape_[pass.outputs[1]] >= large_image &&
                               (how_.order == 3 || (how_.order == 1 && !in.device().is_cuda()));
        const auto stepped = [=, unit = *units](const box3& box, double padding, const strided& /*memory*/) {
            volume::affine map{.rows = {}};
            map.rows[2][3] = as_volume ? 1 : 0;
            for (int a = 0; a < axes; ++a) {
                const coordinate_formula& formula = formulas[a];
                const auto rounded = [&](double x) { return std::round(x / unit[a]) * unit[a]; };
                map.rows[a][3] = rounded(std::inner_product(formula.before, formula.before + 3, formula.factor,
                                                            formula.first + formula.last));
                for (int b = 0; b < 3; ++b) {
                    map.rows[a][b] = rounded(formula.factor[b]);
                    map.rows[a][3] += map.rows[a][b] * static_cast<double>(start[b] + box.origin[b]);
                }
                map.rows[a][3] += padding + static_cast<double>(formula.shift);
            }
            return volume::places{map};
        };
        return {.input_axes = axes, .output_axes = output_axes, .of = stepped, .as_volume = as_volume};
    }
    const bool for_float32 = working_ == scalar::float32;
    const auto listed_points = [=, &in](const box3& box, double padding, const strided& memory) {
        const volume::batch_view points = point_list(memory, box.extent, axes);
        for (int a = 0; a < axes; ++a) {
            list_coordinates(formulas[a], start + box.origin, padding, for_float32, points.plane(0, a).as<double>(),
                             in);
        }
        return volume::places::points(points);
    };
    return {axes, output_axes, true, listed_points};
}

void resampling::run(const strided& input, const indices& shifts, const strided& output, const indices& origin,
                     const workplace& work) const {
    // Each axis of the current array is named by its number in the output, or by ~(its number in the input).
    std::vector<int> names(input.rank());
    for (int i = 0; i < input.rank(); ++i) {
        names[i] = kept_as_[i] != no_axis ? kept_as_[i] : ~i;
    }
    strided current = input;
    for (const axis_group& pass : passes_) {
        std::vector<int> order;
        std::vector<int> next_names;
        indices next_shape;
        order.reserve(names.size());
        next_names.reserve(names.size());
        next_shape.reserve(names.size());
        for (int k = 0; k < current.rank(); ++k) {
            if (std::ranges::count(pass.inputs, ~names[k]) == 0) {
                order.push_back(k);
                next_names.push_back(names[k]);
                next_shape.push_back(current.shape[k]);
            }
        }
        for (const int i : pass.inputs) {
            order.push_back(static_cast<int>(std::ranges::find(names, ~i) - names.begin()));
        }
        for (const int j : pass.outputs) {
            next_names.push_back(j);
            next_shape.push_back(output.shape[j]);
        }
        strided from = current.transposed(order);
        if (pass.inputs.empty()) {
            from.shape.push_back(1);
            from.strides.push_back(0);
        }
        current = &pass == &passes_.back() ? output.transposed(next_names) : work.scratch(working_, next_shape);
        names = std::move(next_names);
        sample(from, places_of(pass, shifts, origin, work.in), current, how_, work);
    }
}

} // namespace texspan::python
