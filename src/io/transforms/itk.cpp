#include "io/transforms/itk.hpp"

#include "io/transforms/matlab.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

affine turn(int about_axis, double radians) {
    const int u = (about_axis + 1) % 3;
    const int v = (about_axis + 2) % 3;
    affine map;
    map.rows[u][u] = map.rows[v][v] = std::cos(radians);
    map.rows[v][u] = std::sin(radians);
    map.rows[u][v] = -std::sin(radians);
    return map;
}

/// The rotation of a unit quaternion, given its vector part. As in ITK, a part that is too long is a half turn.
affine versor(vector3 q) {
    q = scaling(1 / std::max(std::hypot(q[0], q[1], q[2]), 1.0))(q);
    const double w = std::sqrt(std::max(0.0, 1 - q[0] * q[0] - q[1] * q[1] - q[2] * q[2]));
    affine map;
    for (int a = 0; a < 3; ++a) {
        const int u = (a + 1) % 3;
        const int v = (a + 2) % 3;
        map.rows[a][a] = 1 - 2 * (q[u] * q[u] + q[v] * q[v]);
        map.rows[u][v] = 2 * (q[u] * q[v] - q[a] * w);
        map.rows[v][u] = 2 * (q[u] * q[v] + q[a] * w);
    }
    return map;
}

/// M (p - c) + c + t, in LPS.
affine to_affine(const itk_transform& given) {
    const std::string kind = given.kind();
    const std::size_t rank = given.rank();
    const std::vector<double>& p = given.parameters;
    affine map;
    // Checks the count of parameters, and takes the translation from those after the first `before`.
    const auto translate = [&](std::size_t before, std::size_t after = 0) {
        if (p.size() != before + rank + after) {
            fail("{} has {} parameters, and the file holds {}", given.name, before + rank + after, p.size());
        }
        vector3 shift{};
        std::copy_n(p.data() + before, rank, shift.begin());
        return shift;
    };
    vector3 shift{};
    if (kind == "affinetransform" || kind == "matrixoffsettransformbase" || kind == "rigid3dtransform") {
        shift = translate(rank * rank);
        for (std::size_t i = 0; i < rank * rank; ++i) {
            map.rows[i / rank][i % rank] = p[i];
        }
    } else if (kind == "euler3dtransform") {
        shift = translate(3);
        const bool zyx = given.fixed.size() > 3 && given.fixed[3] != 0;
        map = turn(2, p[2]) * (zyx ? turn(1, p[1]) * turn(0, p[0]) : turn(0, p[0]) * turn(1, p[1]));
    } else if (kind == "euler2dtransform" || kind == "rigid2dtransform") {
        shift = translate(1);
        map = turn(2, p[0]);
    } else if (kind == "versorrigid3dtransform" || kind == "similarity3dtransform") {
        const bool scaled = kind == "similarity3dtransform";
        shift = translate(3, scaled ? 1 : 0);
        map = versor({p[0], p[1], p[2]}) * scaling(scaled ? p.back() : 1);
    } else if (kind == "versortransform" && p.size() == 3) {
        map = versor({p[0], p[1], p[2]});
    } else if (kind == "translationtransform") {
        set_column(map, 3, translate(0));
        return map;
    } else if (kind == "identitytransform") {
        return map;
    } else {
        fail(
            "{} is not supported: use an affine, Euler, versor or translation transform, or a displacement field in an "
            ".h5 or NIfTI file",
            given.name.substr(0, 80));
    }
    if (given.fixed.size() < rank) {
        fail("{} has {} fixed parameters, its center, and the file holds {}", given.name, rank, given.fixed.size());
    }
    vector3 center{};
    std::copy_n(given.fixed.begin(), rank, center.begin());
    const vector3 moved = map(center);
    for (int a = 0; a < 3; ++a) {
        map.rows[a][3] = center[a] + shift[a] - moved[a];
    }
    return map;
}

/// The map through `members`, of which the last acts first. `holder` takes their fields.
volume::transform composed(std::span<itk_transform> members, step& holder) {
    volume::transform map = flip_lps();
    for (std::size_t left = members.size(); left > 0; --left) {
        if (itk_transform& member = members[left - 1]; member.offsets.empty()) {
            const affine linear = to_affine(member);
            linear.inverse(); // refuses one that is singular or not finite
            map.then(linear);
        } else {
            map.then(holder.hold(member.field_grid(), std::move(member.offsets)));
        }
    }
    return map.then(flip_lps());
}

} // namespace

volume::grid itk_transform::field_grid() const {
    const std::size_t n = rank();
    if (fixed.size() != n * (3 + n)) {
        fail("{} has {} fixed parameters, its grid, and the file holds {}", name.substr(0, 80), n * (3 + n),
             fixed.size());
    }
    volume::grid grid{{1, 1, 1}};
    for (std::size_t a = 0; a < n; ++a) {
        constexpr int longest_side = 1 << 18;
        const bool countable = fixed[a] >= 1 && fixed[a] <= longest_side && fixed[a] == std::floor(fixed[a]);
        if (!countable) {
            fail("its displacement field has a side of {} voxels, which must be 1 to {}", fixed[a], longest_side);
        }
        grid.extent[static_cast<int>(a)] = static_cast<std::int64_t>(fixed[a]);
        grid.to_world.rows[a][3] = fixed[n + a];
        for (std::size_t b = 0; b < n; ++b) {
            grid.to_world.rows[a][b] = fixed[(3 + a) * n + b] * fixed[2 * n + b];
        }
    }
    grid.to_world.inverse();
    return grid;
}

step to_step(std::vector<itk_transform> all) {
    const bool composite = !all.empty() && all.front().kind() == "compositetransform";
    const std::span<itk_transform> members = std::span{all}.subspan(composite ? 1 : 0);
    if (members.empty()) {
        fail("it holds 0 ITK transforms");
    }
    step result{coordinates::itk};
    const std::size_t each = composite ? members.size() : 1;
    for (std::size_t first = 0; first < members.size(); first += each) {
        result.maps.push_back(composed(members.subspan(first, each), result));
    }
    return result;
}

step parse_itk_text(std::string_view contents) {
    std::vector<itk_transform> all;
    while (!contents.empty()) {
        const std::string_view line = take_line(contents);
        const std::size_t colon = line.find(':');
        const std::string key = lower(trimmed(line.substr(0, colon)));
        const std::string_view value = trimmed(line.substr(colon + 1));
        if (key == "transform") {
            all.push_back({std::string{value}});
        } else if (!all.empty() && (key == "parameters" || key == "fixedparameters")) {
            (key == "parameters" ? all.back().parameters : all.back().fixed) = parse_numbers(value, key);
        }
    }
    return to_step(std::move(all));
}

/// ITK writes MATLAB's version 4: for each transform a vector named for its type, then one named "fixed".
step read_itk_matlab(const path& file) {
    std::vector<itk_transform> all;
    for (matlab_variable& variable : read_matlab(file)) {
        if (variable.name == "fixed" && !all.empty()) {
            all.back().fixed = std::move(variable.numbers);
        } else {
            all.push_back({std::move(variable.name), std::move(variable.numbers)});
        }
    }
    return to_step(std::move(all));
}

} // namespace texspan::io
