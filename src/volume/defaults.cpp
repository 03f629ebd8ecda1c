#include <texspan/volume/defaults.hpp>

#include "sampling/mapping.hpp"
#include "volume/file_header.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace texspan::volume {
namespace {

using detail::needs;

/// Whether the first `columns` of a row are the identity's, but for the noise of a header's float32 numbers.
bool is_unchanged(const affine& map, int row, int columns) {
    for (int column = 0; column < columns; ++column) {
        if (std::abs(map.rows[row][column] - (row == column ? 1 : 0)) > (column < 3 ? 1e-5 : 1e-3)) {
            return false;
        }
    }
    return true;
}

bool is_unchanged(const affine& map, int columns) {
    return is_unchanged(map, 0, columns) && is_unchanged(map, 1, columns) && is_unchanged(map, 2, columns);
}

/// Whether each slice of the output reads just one of the input.
bool keeps_slices_apart(const affine& map, extent3 output, filter_mode filter) {
    const auto& z = map.rows[2];
    const auto drift = [&](double step, int axis) { return std::abs(step) * static_cast<double>(output[axis] - 1); };
    const double blend = drift(z[2] - std::round(z[2]), 2) + std::abs(z[3] - std::round(z[3]));
    return drift(z[0], 0) + drift(z[1], 1) + (texspan::detail::is_nearest(filter) ? 0 : blend) < 1e-3;
}

template <class Test>
bool all_affine_and(std::span<const transform> maps, const Test& passes) {
    return std::ranges::all_of(maps, [&](const transform& map) {
        return detail::steps_of(map).warps.empty() && passes(detail::steps_of(map).first);
    });
}

std::shared_ptr<const detail::file_header> header_for(const description& input, const description& place,
                                                      std::span<const transform> maps) {
    detail::file_header header = place.header ? *place.header : detail::file_header{.grid = place.grid};
    const bool own_grid = place.header == input.header;
    std::erase_if(header.fields, [&](const auto& field) { return own_grid || field.needs != needs::grid; });
    for (detail::header_field& field : header.fields) {
        field.name.clear();
    }
    const bool same_grid = input.header && input.header->grid == header.grid && header.grid == place.grid;
    const bool same_directions = all_affine_and(maps, [&](const affine& map) {
        const bool same_images = is_unchanged(map, 2, 4) && place.grid.extent.depth == input.grid.extent.depth;
        return (same_images || !input.image_stack) &&
               is_unchanged(input.grid.to_world * map * place.grid.to_world.inverse(), 3);
    });
    const bool same_voxels = same_grid && all_affine_and(maps, [](const affine& map) { return is_unchanged(map, 4); });
    for (detail::header_field field : input.header ? input.header->fields : decltype(header.fields){}) {
        if (field.needs == needs::grid &&
            std::ranges::count(header.fields, field.key, &detail::header_field::key) > 0) {
            continue;
        }
        field.outdated = field.outdated || (field.needs == needs::directions && !same_directions) ||
                         (field.needs == needs::grid && !same_grid) || (field.needs == needs::voxels && !same_voxels);
        header.fields.push_back(std::move(field));
    }
    return std::make_shared<const detail::file_header>(std::move(header));
}

} // namespace

description detail::with_frames(description about, std::int64_t frames) {
    if (std::exchange(about.frames, frames) != frames && about.header) {
        file_header header = *about.header;
        for (header_field& field : header.fields) {
            field.outdated = field.outdated || field.counts_frames;
        }
        about.header = std::make_shared<const file_header>(std::move(header));
    }
    return about;
}

description resampled(const description& input, const description& place, std::span<const transform> output_to_input,
                      filter_mode filter) {
    const extent3 size = place.grid.extent;
    detail::check_axes("the output", size);
    texspan::detail::checked_extent("the output", size, std::int64_t{8} * input.stored.channels * input.frames);

    description output = input;
    output.grid = place.grid;
    output.placement = place.placement;
    output.axes = size.depth > 1 ? 3 : place.axes;
    output.unit = place.unit;
    output.space_code = place.space_code;
    output.unknown_orientation = place.unknown_orientation;
    output.unknown_unit = place.unknown_unit;
    output.unknown_spacing = place.unknown_spacing;
    output.image_stack = input.image_stack && all_affine_and(output_to_input, [&](const affine& map) {
                             return keeps_slices_apart(map, size, filter);
                         });
    output.header = header_for(input, place, output_to_input);
    if (!texspan::detail::picks_a_texel(filter)) {
        output.stored.type = scalar::float32;
        output.slope = 1;
        output.intercept = 0;
        output.intent_code = std::exchange(output.labels, false) ? 0 : output.intent_code;
    }
    return output;
}

} // namespace texspan::volume
