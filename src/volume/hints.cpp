#include <texspan/volume/hints.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

namespace texspan::volume {
namespace {

double dot(const vector3& u, const vector3& v) {
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
}

/// The points `center` plus from -1 to 1 of each of `arms`. An affine map takes one such body to another.
struct zonotope {
    vector3 center{};
    std::vector<vector3> arms{};

    void add_box(const vector3& low, const vector3& high) {
        for (int a = 0; a < 3; ++a) {
            center[a] += (low[a] + high[a]) / 2;
            arms.emplace_back()[a] = (high[a] - low[a]) / 2;
        }
    }

    zonotope after(const affine& map) const {
        affine turn = map;
        turn.rows[0][3] = turn.rows[1][3] = turn.rows[2][3] = 0;
        zonotope moved{map(center), arms};
        std::ranges::transform(arms, moved.arms.begin(), turn);
        return moved;
    }

    double reach(const vector3& direction) const {
        double sum = 0;
        for (const vector3& arm : arms) {
            sum += std::abs(dot(arm, direction));
        }
        return sum;
    }

    std::array<vector3, 2> corners() const {
        std::array<vector3, 2> box{center, center};
        for (int a = 0; a < 3; ++a) {
            vector3 axis{};
            axis[a] = 1;
            box[0][a] -= reach(axis);
            box[1][a] += reach(axis);
        }
        return box;
    }

    /// Each face is spanned by two arms.
    bool excludes_origin() const {
        for (const vector3& u : arms) {
            for (const vector3& v : arms) {
                const vector3 normal{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
                if (dot(center, normal) > reach(normal) * (1 + 1e-9)) {
                    return true;
                }
            }
        }
        return false;
    }
};

/// The index of the last voxel, plus `more`.
vector3 last_of(extent3 size, double more = 0) {
    return {static_cast<double>(size.width - 1) + more, static_cast<double>(size.height - 1) + more,
            static_cast<double>(size.depth - 1) + more};
}

void add_offsets(const displacement_field& field, zonotope& points) {
    const extent3 size = field.offsets.extent();
    const auto [first, last] = points.after(field.to_world.inverse()).corners();
    vector3 low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
    vector3 high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    const auto include = [&](const vector3& offset) {
        for (int a = 0; a < 3; ++a) {
            low[a] = std::min(low[a], offset[a]);
            high[a] = std::max(high[a], offset[a]);
        }
    };
    for (int a = 0; a < 3; ++a) {
        if (first[a] < -0.5 || last[a] >= last_of(size, 0.5)[a]) {
            include({});
        }
    }
    for (std::int64_t z = 0; z < size.depth; ++z) {
        for (std::int64_t y = 0; y < size.height; ++y) {
            for (std::int64_t x = 0; x < size.width; ++x) {
                const vec<float, 3>& offset = field.offsets[{x, y, z}];
                include({offset.x, offset.y, offset.z});
            }
        }
    }
    points.add_box(low, high);
}

std::int64_t integer_at(const std::byte* place, scalar type) {
    const auto size = static_cast<std::size_t>(texspan::detail::size_of(type));
    std::int64_t bits = 0;
    std::memcpy(&bits, place, size);
    const bool narrow_signed = type == scalar::int8 || type == scalar::int16 || type == scalar::int32;
    const std::int64_t sign = narrow_signed ? std::int64_t{1} << (8 * size - 1) : 0;
    return (bits ^ sign) - sign;
}

constexpr std::int64_t lines_a_call = 200;
constexpr std::int64_t enough_runs = 50'000;
constexpr std::int64_t long_run = 3;

} // namespace

std::optional<std::array<vector3, 2>> missed_box(const transform& output_to_input, extent3 output, extent3 input) {
    const detail::steps& steps = detail::steps_of(output_to_input);
    zonotope points;
    points.add_box({}, last_of(output));
    points = points.after(steps.first);
    for (const auto& warp : steps.warps) {
        add_offsets(warp.field, points);
        points = points.after(warp.after);
    }
    const std::array<vector3, 2> box = points.corners();
    // What is left is every point that is read, less every point of the input.
    const vector3 end = last_of(input, 0.5);
    points.add_box({-end[0], -end[1], -end[2]}, {0.5, 0.5, 0.5});
    return points.excludes_origin() ? std::optional{box} : std::nullopt;
}

bool falls_between_voxels(const transform& output_to_input) {
    const detail::steps& steps = detail::steps_of(output_to_input);
    const auto is_fraction = [](double entry) { return std::abs(entry - std::round(entry)) > 1e-5; };
    return !steps.warps.empty() || std::ranges::any_of(steps.first.rows, [&](const auto& row) {
        return std::ranges::any_of(row, is_fraction);
    });
}

void label_detector::add(const any_view& voxels) {
    const extent3 size = voxels.extent();
    if (voxels.format().channels != 1 || !texspan::detail::is_integer(voxels.format().type) || size.empty()) {
        return;
    }
    for (int axis = 0; axis < 2; ++axis) {
        const std::int64_t across = size[1 - axis];
        const std::int64_t lines = across * size.depth;
        // An odd step keeps the lines from falling in one plane where the sides are powers of two.
        for (std::int64_t line = 0; line < lines && short_runs_ + long_runs_ < enough_runs;
             line += (lines / lines_a_call) | 1) {
            index3 start{0, 0, line / across};
            start[1 - axis] = line % across;
            add_line(voxels, start, axis);
        }
    }
}

void label_detector::add_line(const any_view& voxels, index3 at, int axis) {
    const auto* const first = static_cast<const std::byte*>(voxels.data());
    std::int64_t value = 0;
    std::int64_t length = 0;
    std::optional<std::int64_t> before;
    for (; at[axis] < voxels.extent()[axis]; ++at[axis], ++length) {
        const std::int64_t next =
            integer_at(first + texspan::detail::offset_of(at, voxels.strides()), voxels.format().type);
        if (next == value || length == 0) {
            value = next;
            continue;
        }
        // A run that starts at the edge is most likely the background.
        const bool at_edge = length == at[axis];
        (length < long_run ? short_runs_ : long_runs_) += at_edge ? 0 : 1;
        if (length >= long_run && before) {
            ++borders_[std::minmax(*before, value)];
        }
        before = length >= long_run ? std::optional{value} : std::nullopt;
        value = next;
        length = 0;
    }
}

bool label_detector::looks_like_labels() const {
    std::set<std::int64_t> values;
    for (const auto& [pair, count] : borders_) {
        values.insert({pair.first, pair.second});
    }
    // A smooth picture with few gray levels has long runs too, but it goes from each level to the next.
    std::int64_t all = 0;
    std::int64_t gradual = 0;
    for (const auto& [pair, count] : borders_) {
        all += count;
        gradual += *values.upper_bound(pair.first) == pair.second ? count : 0;
    }
    // Blending a mask of two values gives each voxel's share of it, which is often what is wanted.
    return all >= 16 && long_runs_ > short_runs_ && values.size() > 2 && (values.size() <= 4 || 5 * gradual < 4 * all);
}

} // namespace texspan::volume
