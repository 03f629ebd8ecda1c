// FreeSurfer's linear transform array: matrices from a source volume to a destination, and the grids of both.

#include "io/transforms/steps.hpp"

#include <map>

namespace texspan::io {
namespace {

using key_values = std::map<std::string, std::string_view>;

struct entry {
    std::vector<double> matrix{};
    key_values source{};
    key_values destination{};
};

std::string_view value_of(const key_values& keys, const std::string& key) {
    const auto found = keys.find(key);
    if (found == keys.end()) {
        fail("the .lta file lacks a line \"{} =\"", key);
    }
    return found->second;
}

/// `cras` is the place of the voxel at half the size, which is half a voxel past the middle.
std::optional<volume::grid> grid_of(const key_values& info) {
    if (info.empty() || parse_integer(value_of(info, "valid"), "valid") == 0) {
        return {};
    }
    const auto triple = [&](const std::string& key) {
        const std::vector<double> numbers = parse_numbers(value_of(info, key), key);
        if (numbers.size() != 3) {
            fail("{} holds {} numbers, and must hold 3", key, numbers.size());
        }
        return vector3{numbers[0], numbers[1], numbers[2]};
    };
    const vector3 size = triple("volume");
    volume::grid grid;
    for (int a = 0; a < 3; ++a) {
        const bool countable = size[a] >= 0 && size[a] < 0x1p31;
        if (!countable) {
            fail("a volume's size is given as {}", join(size));
        }
        grid.extent[a] = static_cast<std::int64_t>(size[a]);
        set_column(grid.to_world, a, triple(std::array{"xras", "yras", "zras"}[a]));
    }
    set_column(grid.to_world, 3, triple("cras"));
    grid.to_world = grid.to_world * scaling(triple("voxelsize"));
    set_column(grid.to_world, 3, grid.to_world(scaling(-0.5)(size)));
    return grid;
}

/// Whether the matrices are between voxels, and not in RAS.
bool counts_voxels(std::int64_t type) {
    if (type != 0 && type != 1) {
        const char* const name = type == 2    ? " (PHYSVOX_TO_PHYSVOX)"
                                 : type == 14 ? " (REGISTER_DAT)"
                                 : type == 21 ? " (COR_TO_COR)"
                                              : "";
        fail("an .lta file of type {}{} is not supported: make it RAS_TO_RAS with lta_convert --inlta IN --outlta OUT",
             type, name);
    }
    return type == 0;
}

} // namespace

step parse_lta(std::string_view contents) {
    key_values header;
    std::vector<entry> entries;
    key_values* section = &header;
    while (!contents.empty()) {
        std::string_view line = take_line(contents);
        line = line.substr(0, line.find('#'));
        const std::vector<std::string_view> words = split(line);
        if (const std::size_t equals = line.find('='); equals != std::string_view::npos) {
            section->emplace(lower(trimmed(line.substr(0, equals))), line.substr(equals + 1));
        } else if (words == split("1 4 4")) {
            entries.emplace_back();
            section = &header;
        } else if (entries.empty() || words.empty()) {
            continue;
        } else if (entry& last = entries.back(); last.matrix.size() < 16) {
            std::ranges::copy(parse_numbers(line, "the matrix"), std::back_inserter(last.matrix));
        } else if (words[0] == "src" || words[0] == "dst") {
            section = words[0] == "src" ? &last.source : &last.destination;
        }
    }
    const bool in_voxels = counts_voxels(parse_integer(value_of(header, "type"), "type"));
    const std::int64_t count = parse_integer(value_of(header, "nxforms"), "nxforms");
    if (count != std::ssize(entries) || entries.empty()) {
        fail("nxforms is {}, and the file holds {} matrices", count, entries.size());
    }
    step result{coordinates::world};
    for (const entry& each : entries) {
        if (each.matrix.size() != 16) {
            fail("a matrix is 4 rows of 4 numbers, and the file holds one of {} numbers", each.matrix.size());
        }
        affine map = from_matrix(each.matrix).inverse();
        result.moving = grid_of(each.source);
        result.fixed = grid_of(each.destination);
        if (in_voxels) {
            if (!result.moving || !result.fixed) {
                fail("a VOX_TO_VOX matrix means nothing without both grids, and the {} volume info is not valid",
                     result.moving ? "dst" : "src");
            }
            map = result.moving->to_world * map * result.fixed->to_world.inverse();
            map.inverse();
        }
        result.maps.emplace_back(map);
    }
    return result;
}

} // namespace texspan::io
