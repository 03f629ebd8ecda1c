#include "sampling/request.hpp"

#include "core/text.hpp"
#include "sampling/mapping.hpp"
#include "sampling/memory.hpp"

namespace texspan::volume {

places places::matrices(const any_view& entries) {
    return places{detail::place_list{.source = detail::place_list::kind::matrices, .values = entries}};
}

places places::points(const batch_view& coordinates, const affine& to_voxels) {
    return places{detail::place_list{detail::place_list::kind::points, to_voxels, coordinates}};
}

places places::normalized(const batch_view& coordinates, bool align_corners) {
    places result = points(coordinates);
    result.list_.aligns_corners = align_corners;
    return result;
}

places places::displacements(const batch_view& offsets, const affine& to_voxels) {
    return places{detail::place_list{detail::place_list::kind::displacements, to_voxels, offsets}};
}

places places::along(const batch_view& direction) const {
    places result = *this;
    result.list_.direction = direction;
    return result;
}

namespace detail {
namespace {

using kind = place_list::kind;

std::string shape_of(const batch_view& batch) {
    return fmt::format("{} items of {} channels of {}", batch.items(), batch.channels(), text(batch.extent()));
}

bool has_fill(address mode) {
    return mode == address::border || mode == address::inside || mode == address::center_inside;
}

/// The rows of the axes that the input lacks are zero.
matrix within_axes(matrix map, int axes) {
    for (int row = axes; row < 3; ++row) {
        std::ranges::fill(map.rows[row], 0);
    }
    return map;
}

void check_floats(const char* call, const char* role, const batch_view& batch) {
    if (is_integer(batch.type())) {
        fail("{}: the {} is {}, and must be floats.", call, role, to_string(batch.type()));
    }
}

} // namespace

const place_list& list_of(const places& at) {
    return at.list_;
}

bool is_affine(const place_list& at) {
    return at.source == kind::map || at.source == kind::matrices;
}

std::int64_t place_sets(const place_list& at) {
    return at.source == kind::map ? 1 : at.source == kind::matrices ? at.values.extent().depth : at.values.items();
}

matrix_list matrix_list_of(const batch_view& entries) {
    const extent3 extent = entries.extent();
    const bytes apart = entries.plane(0, 0).strides().z;
    return {numbers{entries.with_items(extent.depth, apart)}, static_cast<int>(extent.width),
            static_cast<int>(extent.height)};
}

bool needs_float64(const batch_view& a, const batch_view& b) {
    const auto is_wide = [](scalar type) { return size_of(type) >= 4 && type != scalar::float32; };
    return is_wide(a.type()) || is_wide(b.type());
}

void check_sides(const char* call, const batch_view& voxels, const batch_view& other, const sampling_options& how) {
    const extent3 extent = checked_extent(call, voxels.extent(), sizeof(double));
    checked_extent(call, other.extent(), sizeof(double));
    if (how.axes < 1 || how.axes > 3) {
        fail("{}: .axes is {}, and must be 1, 2 or 3.", call, how.axes);
    }
    if ((how.axes < 2 && extent.height > 1) || (how.axes < 3 && extent.depth > 1)) {
        fail("{}: .axes is {}, and there are {} voxels.\nMake the layers items, with batch_view::with_items.", call,
             how.axes, text(extent));
    }
    if (std::max({extent.width, extent.height, extent.depth}) > longest_sampled_axis) {
        fail("{}: there are {} voxels, and the most on one axis is {}.", call, text(extent), longest_sampled_axis);
    }
    if (voxels.items() != other.items() || voxels.channels() != other.channels()) {
        fail("{}: one side has {}, and the other {}.\nBoth have the same items and channels.", call, shape_of(voxels),
             shape_of(other));
    }
    for (int a = 0; a < how.axes; ++a) {
        if (is_spline(how.filter) && how.address[a] == address::border &&
            !std::isfinite(needs_float64(voxels, other) ? how.fill : static_cast<float>(how.fill))) {
            fail("{}: a spline would spread the border's value, {}, into the volume.\nUse address::inside.", call,
                 how.fill);
        }
        if (how.filter == filter_mode::label && how.address[a] == address::border && !fits(how.fill, voxels.type())) {
            fail("{}: a border votes as a label, and {} is none that {} holds.", call, how.fill,
                 to_string(voxels.type()));
        }
    }
    check_smoothing(how.filter, how.smoothing);
}

void check_apart(const char* call, const batch_view& written, const batch_view& read) {
    if (overlap(written, read)) {
        fail("{}: the result, {} at {}, overlaps the {} at {}, which are still being read.\nWrite to other memory.",
             call, shape_of(written), written.plane(0, 0).data(), shape_of(read), read.plane(0, 0).data());
    }
}

void check_workspace(const char* call, view<std::byte> workspace, bytes needed, const stream& in,
                     std::span<const batch_view> others) {
    if (needed.count() == 0) {
        return;
    }
    if (workspace.extent() != extent3{workspace.extent().width} || workspace.strides().x.count() != 1 ||
        workspace.extent().width < needed.count()) {
        fail("{}: the workspace must be one row of at least {} bytes, and is {}.\nAsk the call's _workspace function.",
             call, needed.count(), text(workspace.extent()));
    }
    const batch_view used = any_view{workspace.data(), {scalar::uint8}, {needed.count()}, workspace.space()};
    check_writable(call, "workspace", used, in);
    for (const batch_view& other : others) {
        if (overlap(used, other)) {
            fail("{}: the workspace, {} bytes at {}, overlaps the {} at {}.", call, needed.count(),
                 static_cast<void*>(workspace.data()), shape_of(other), other.plane(0, 0).data());
        }
    }
}

request::request(const char* call, const batch_view& voxels, const places& at, const batch_view& samples,
                 const sampling_options& how, const stream& in)
    : call_(call), at_(list_of(at)), samples_(samples), in_(in) {
    check_sides(call, voxels, samples, how);
    check_readable(call, "volume", voxels, in);
    check_readable(call, "array of samples", samples, in);
    if (voxels.extent().empty() && !samples.empty()) {
        fail("{}: the volume is empty: it is {} voxels.", call, text(voxels.extent()));
    }
    const extent3 size = voxels.extent();
    const auto mode = [&](int a) { return a < how.axes ? how.address[a] : address::clamp; };
    job_ = {.filter = how.filter,
            .axes = how.axes,
            // In float32, a place just short of a half could round up to it. Labels of any type get the same vote.
            .in_float64 = picks_a_texel(how.filter) ? is_nearest(how.filter) : needs_float64(voxels, samples),
            .input = {size, {{}, size}, {mode(0), mode(1), mode(2)}},
            .fill = how.fill,
            .places = {.map = chain_of(at_.map), .has_direction = at_.direction.has_value()},
            .voxels = numbers{voxels},
            .samples = numbers{samples},
            .box = {{}, samples.extent()},
            .channels = voxels.channels(),
            .items = voxels.items()};
    general_places& found = job_.places;
    found.in_fixed_point = !job_.in_float64 && std::max({size.width, size.height, size.depth}) <= longest_axis;
    for (int a = 0; a < 3 && at_.aligns_corners; ++a) {
        found.map.normalized = true;
        found.map.first.rows[a][a] = static_cast<double>(size[a] - (*at_.aligns_corners ? 1 : 0)) / 2;
        found.map.first.rows[a][3] = *at_.aligns_corners ? 0 : -0.5;
    }
    matrix& last = found.map.field_count > 0 ? found.map.fields[found.map.field_count - 1].after : found.map.first;
    last = within_axes(last, how.axes);
    for (int k = 0; k < found.map.field_count; ++k) {
        check_readable(call, "displacement field", found.map.fields[k].offsets, in);
    }
    if (at_.source == kind::matrices) {
        check_matrices("array of matrices", at_.values, at_.values.extent().depth == 1 ? 1 : samples.items());
        (is_for_kernels("array of matrices", at_.values) ? found.matrices : host_matrices_) =
            matrix_list_of(at_.values);
    } else if (!is_affine(at_)) {
        check_points("array of points", at_.values);
        found.map.points = {numbers{at_.values}, how.axes};
        found.map.displaces = at_.source == kind::displacements;
    }
    if (!at_.direction) {
        return;
    }
    check_is_linear();
    if (found.map.field_count > 0) {
        fail("{}: a transform with displacement fields has no numbers for a direction to move.\nUse "
             "places::displacements.",
             call);
    }
    if (is_affine(at_)) {
        check_matrices("direction", *at_.direction, at_.direction->extent().depth == 1 ? 1 : place_sets(at_));
        (is_for_kernels("direction", *at_.direction) ? found.moving_matrices : host_direction_) =
            matrix_list_of(*at_.direction);
    } else {
        check_points("direction", *at_.direction);
        if (at_.direction->items() > std::max<std::int64_t>(place_sets(at_), 1)) {
            fail("{}: the direction has {} items, and the points one.", call, at_.direction->items());
        }
        found.moving_points = {numbers{*at_.direction}, how.axes};
    }
}

void request::check_points(const char* role, const batch_view& points) const {
    if (points.extent() != samples_.extent() || points.channels() != job_.axes ||
        (points.items() != 1 && points.items() != samples_.items())) {
        fail("{}: the {} has {}, and the samples {}.\nIt has their extent, a channel for each of {} axes, and one item "
             "or theirs.",
             call_, role, shape_of(points), shape_of(samples_), job_.axes);
    }
    check_readable(call_, role, points, in_);
}

void request::check_matrices(const char* role, const batch_view& entries, std::int64_t items) const {
    const extent3 size = samples_.extent();
    const int least_columns = size.depth > 1 ? 4 : size.height > 1 ? 3 : 2;
    const extent3 extent = entries.extent();
    if (extent.width < least_columns || extent.width > 4 || extent.height != job_.axes || extent.depth != items ||
        entries.channels() != 1 || entries.items() != 1) {
        fail("{}: the {} has {}, and the samples {}.\nIt must be single numbers: {}{} columns x {} rows x {} matrices.",
             call_, role, shape_of(entries), shape_of(samples_), least_columns, least_columns < 4 ? " to 4" : "",
             job_.axes, items);
    }
    check_floats(call_, role, entries);
}

bool request::is_for_kernels(const char* role, const batch_view& entries) const {
    const bool on_host = is_in_host_memory(entries.plane(0, 0), in_);
    if (on_host) {
        check_readable(call_, role, entries, stream::default_of(device::cpu()));
    } else {
        check_readable(call_, role, entries, in_);
    }
    return !on_host;
}

void request::check_result(const batch_view& written, std::vector<batch_view> read, view<std::byte> workspace,
                           bytes needed) const {
    check_writable(call_, "result", written, in_);
    read.push_back(at_.values);
    read.push_back(at_.direction.value_or(batch_view{}));
    for (int k = 0; k < job_.places.map.field_count; ++k) {
        read.emplace_back(job_.places.map.fields[k].offsets);
    }
    for (const batch_view& other : read) {
        check_apart(call_, written, other);
    }
    read.push_back(written);
    check_workspace(call_, workspace, needed, in_, read);
}

void request::check_gradient(const batch_view& result) const {
    check_is_linear();
    if (job_.places.map.field_count > 0) {
        fail("{}: a transform with displacement fields has no one set of numbers.\nUse places::displacements.", call_);
    }
    if (at_.source != kind::map && shape_of(result) != shape_of(at_.values)) {
        fail("{}: the result has {}, and the places {}.\nGive it their shape.", call_, shape_of(result),
             shape_of(at_.values));
    }
    if (at_.source == kind::map) {
        check_matrices("result", result, 1);
    }
    check_floats(call_, "result", result);
}

void request::check_is_linear() const {
    if (job_.filter == filter_mode::label) {
        fail("{}: a vote among labels has no adjoint and no gradient.", call_);
    }
}

void request::check_fill() const {
    if (std::ranges::any_of(job_.input.mode, has_fill) && !job_.places.has_direction &&
        !fits(job_.fill, samples_.type())) {
        fail("{}: the fill value {} is outside the range of the samples, which are {}.", call_, job_.fill,
             to_string(samples_.type()));
    }
}

void request::for_each_job(const batch_view& voxels, const std::function<void(const general_job&)>& run) const {
    general_job job = job_;
    job.voxels = numbers{voxels};
    general_places& found = job.places;
    const bool one_by_one = host_matrices_.values.item_stride != 0 || host_direction_.values.item_stride != 0;
    job.items = one_by_one ? 1 : job_.items;
    for (; job.first_item < job_.items; job.first_item += job.items) {
        if (host_matrices_.values) {
            found.map.first = host_matrices_.of(job.first_item);
        }
        if (host_direction_.values) {
            found.moving_matrix = host_direction_.of(job.first_item);
        }
        found.on_lattice = is_affine(at_) && found.in_fixed_point && !found.matrices.values &&
                           found.map.field_count == 0 && make_lattice(found.map.first, job.box.extent, found.steps);
        run(job);
    }
}

} // namespace detail
} // namespace texspan::volume
