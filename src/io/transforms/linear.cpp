#include <texspan/io/transforms.hpp>

#include "io/bytes/disk.hpp"
#include "io/transforms/matlab.hpp"
#include "io/transforms/spaces.hpp"
#include "io/words.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

constexpr std::int64_t largest_file = 1 << 20;

struct itk_transform {
    /// Such as AffineTransform_double_3_3.
    std::string name{};
    std::vector<double> parameters{};
    std::vector<double> fixed{};
};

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
    const std::string kind = lower(given.name.substr(0, given.name.find('_')));
    const std::size_t rank = given.name.ends_with("_2_2") ? 2 : 3;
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
        fail("{} is not supported: use an affine, Euler, versor or translation transform, or a displacement field",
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

std::vector<itk_transform> parse_text(std::string_view rest) {
    std::vector<itk_transform> all;
    while (!rest.empty()) {
        const std::string_view line = take_line(rest);
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        const std::size_t colon = line.find(':');
        const std::string key = lower(trimmed(line.substr(0, colon)));
        const std::string_view value = trimmed(line.substr(colon + 1));
        if (key == "transform") {
            all.push_back({std::string{value}});
        } else if (all.empty()) {
            fail("not an ITK transform: it does not start with a \"Transform:\" line (FSL's matrices take --flirt)");
        } else if (key == "parameters" || key == "fixedparameters") {
            (key == "parameters" ? all.back().parameters : all.back().fixed) = parse_numbers(value, key);
        }
    }
    return all;
}

/// ITK writes MATLAB's version 4: for each transform a vector named for its type, then one named "fixed".
std::vector<itk_transform> parse_matlab(const path& file) {
    std::vector<itk_transform> all;
    for (matlab_variable& variable : read_matlab(file)) {
        if (variable.name == "fixed" && !all.empty()) {
            all.back().fixed = std::move(variable.numbers);
        } else {
            all.push_back({std::move(variable.name), std::move(variable.numbers)});
        }
    }
    return all;
}

std::string read_whole(const path& file) {
    const disk_file input{file};
    if (input.size() > largest_file) {
        fail("at {} it is too large to be a linear transform (a displacement field takes --warp)",
             text(bytes{input.size()}));
    }
    return input.read_text(0, largest_file);
}

} // namespace

affine read_transform(const path& file) {
    return naming(file, [&] {
        const std::string whole = read_whole(file);
        if (whole.starts_with("\x89HDF")) {
            fail("HDF5 transforms are not supported: save it as .txt or .mat");
        }
        const std::string_view contents = without_byte_order_mark(whole);
        std::vector<itk_transform> all =
            contents.find('\0') == std::string_view::npos ? parse_text(contents) : parse_matlab(file);
        const bool composite = !all.empty() && lower(all.front().name).starts_with("compositetransform");
        if (composite) {
            all.erase(all.begin());
        }
        if (all.empty() || (all.size() > 1 && !composite)) {
            fail("it holds {} ITK transforms, and must hold one", all.size());
        }
        // A composite applies its last member first.
        affine map;
        for (const itk_transform& each : all) {
            map = map * to_affine(each);
            map.inverse();
        }
        return flip_lps() * map * flip_lps();
    });
}

affine read_flirt_between(const path& file, const description& input, const description& reference) {
    return naming(file, [&] {
        const std::string whole = read_whole(file);
        std::string_view rest = without_byte_order_mark(whole);
        if (rest.find('\0') != std::string_view::npos || rest.starts_with("#Insight")) {
            fail("not an FSL matrix, which is 16 numbers as text (ITK's and ANTs' transforms take --transform)");
        }
        std::vector<double> numbers;
        while (!rest.empty()) {
            const std::string_view line = take_line(rest);
            std::ranges::copy(parse_numbers(line.substr(0, line.find('#')), "the matrix"), std::back_inserter(numbers));
        }
        if (numbers.size() != 16) {
            fail("an FSL matrix is 4 rows of 4 numbers, and the file holds {} numbers", numbers.size());
        }
        if (!(std::hypot(numbers[12], numbers[13], numbers[14]) + std::abs(numbers[15] - 1) < 1e-6)) {
            fail("the matrix's last row is {}, and must be 0 0 0 1", join(std::span{numbers}.last(4)));
        }
        affine map;
        for (std::size_t i = 0; i < 12; ++i) {
            map.rows[i / 4][i % 4] = numbers[i];
        }
        return to_fsl(input).inverse() * map.inverse() * to_fsl(reference);
    });
}

affine read_flirt(const path& file, const volume::grid& input, const volume::grid& reference) {
    return read_flirt_between(file, {.grid = input}, {.grid = reference});
}

} // namespace texspan::io
