#include <texspan/volume/transform.hpp>

#include "core/text.hpp"
#include "sampling/mapping.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace texspan::volume {
namespace {

vector3 middle(const extent3& size) {
    return {static_cast<double>(size.width - 1) / 2, static_cast<double>(size.height - 1) / 2,
            static_cast<double>(size.depth - 1) / 2};
}

/// `map`, translated so that it takes `from` to `to`.
affine anchored(affine map, const vector3& from, const vector3& to) {
    const vector3 reached = map(from);
    for (int a = 0; a < 3; ++a) {
        map.rows[a][3] += to[a] - reached[a];
    }
    return map;
}

/// The ceiling, but for the noise of a header's float32 numbers.
std::int64_t voxels_to_hold(double length) {
    const double count = std::max(1.0, std::ceil(length * (1 - 5e-7)));
    if (!(count <= static_cast<double>(detail::longest_axis))) {
        detail::fail("the output would have {:.0f} voxels on one axis, and the most is {}", count,
                     detail::longest_axis);
    }
    return static_cast<std::int64_t>(count);
}

} // namespace

const detail::steps& detail::steps_of(const transform& map) {
    return map.steps_;
}

transform& transform::then(const affine& map) {
    affine& last = steps_.warps.empty() ? steps_.first : steps_.warps.back().after;
    last = map * last;
    return *this;
}

transform& transform::then(const displacement_field& field) {
    if (steps_.warps.size() == detail::most_fields) {
        detail::fail("a transform holds at most {} displacement fields: compose some of them first",
                     detail::most_fields);
    }
    if (field.offsets.extent().empty()) {
        detail::fail("the displacement field is empty: it is {} voxels", detail::text(field.offsets.extent()));
    }
    steps_.warps.push_back({field, {}});
    return *this;
}

transform& transform::then(const transform& rest) {
    const auto later = rest.steps_.warps; // `rest` may be this chain
    then(rest.steps_.first);
    for (const auto& step : later) {
        then(step.field).then(step.after);
    }
    return *this;
}

transform between_voxels(const grid& output, const transform& in_world, const grid& input) {
    return transform{output.to_world}.then(in_world).then(input.to_world.inverse());
}

affine rotation(const grid& volume, double degrees, const vector3& axis) {
    const double length = std::hypot(axis[0], axis[1], axis[2]);
    if (!std::isfinite(degrees) || !std::isfinite(length) || length == 0) {
        detail::fail(
            "cannot rotate by {} degrees about ({}, {}, {}): the numbers must be finite, and the axis not zero",
            degrees, axis[0], axis[1], axis[2]);
    }
    // The content turns one way when the points that read it turn the other.
    const double angle = -std::fmod(degrees, 360) * std::numbers::pi / 180;
    const vector3 unit{axis[0] / length, axis[1] / length, axis[2] / length};
    affine turn;
    for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 3; ++column) {
            turn.rows[row][column] = (1 - std::cos(angle)) * unit[row] * unit[column];
        }
        turn.rows[row][row] += std::cos(angle);
        turn.rows[row][(row + 1) % 3] -= std::sin(angle) * unit[(row + 2) % 3];
        turn.rows[row][(row + 2) % 3] += std::sin(angle) * unit[(row + 1) % 3];
    }
    const vector3 center = volume.to_world(middle(volume.extent));
    return anchored(turn, center, center);
}

grid with_spacing(const grid& volume, const vector3& spacing) {
    const vector3 old = volume.spacing();
    grid result = volume;
    for (int a = 0; a < 3; ++a) {
        // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
        if (!(spacing[a] > 0 && std::isfinite(spacing[a]))) {
            detail::fail("the spacing is {}, and must be a positive number", spacing[a]);
        }
        result.extent[a] = voxels_to_hold(static_cast<double>(volume.extent[a]) * old[a] / spacing[a]);
        for (auto& row : result.to_world.rows) {
            row[a] *= spacing[a] / old[a];
        }
    }
    result.to_world = anchored(result.to_world, middle(result.extent), volume.to_world(middle(volume.extent)));
    return result;
}

grid enlarged_to_fit(const grid& volume, const affine& in_world) {
    const affine to_output = volume.to_world.inverse() * in_world.inverse() * volume.to_world;
    const vector3 center = middle(volume.extent);
    const vector3 moved_center = to_output(center);
    grid result = volume;
    for (int a = 0; a < 3; ++a) {
        double length = 2 * std::abs(moved_center[a] - center[a]);
        for (int b = 0; b < 3; ++b) {
            length += std::abs(to_output.rows[a][b]) * static_cast<double>(volume.extent[b]);
        }
        result.extent[a] = std::max(volume.extent[a], voxels_to_hold(length));
    }
    result.to_world = anchored(result.to_world, middle(result.extent), volume.to_world(center));
    return result;
}

vector3 antialias_smoothing(const transform& output_to_input) {
    const auto& steps = detail::steps_of(output_to_input);
    affine map = steps.first;
    for (const auto& step : steps.warps) {
        map = step.after * map;
    }
    vector3 deviations{};
    for (int a = 0; a < 3; ++a) {
        double step = std::hypot(map.rows[a][0], map.rows[a][1], map.rows[a][2]);
        // An output axis that runs along this one samples it at its own step, however a shear shifts its lines.
        for (int b = 0; b < 3; ++b) {
            const double along = std::abs(map.rows[a][b]);
            if (std::hypot(map.rows[(a + 1) % 3][b], map.rows[(a + 2) % 3][b]) < 1e-6 * along) {
                step = std::min(step, along);
            }
        }
        deviations[a] = std::max(0.0, (step - 1) / 2);
    }
    return deviations;
}

} // namespace texspan::volume
