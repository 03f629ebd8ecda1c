#include "cli/device_option.hpp"
#include "cli/input.hpp"
#include "cli/progress.hpp"
#include "cli/reading_flags.hpp"
#include "cli/sampling_flags.hpp"
#include "cli/subcommand.hpp"
#include "core/text.hpp"

#include <texspan/io/tables.hpp>

#include <cmath>

namespace texspan::cli {
namespace {

enum class point_kind { index, texture, normalized, world };

struct arguments {
    std::string input;
    std::string points;
    std::string output;
    point_kind kind = point_kind::index;
};

volume::affine to_index(point_kind kind, const volume::grid& grid, int columns) {
    if (kind == point_kind::world) {
        return grid.to_world.inverse();
    }
    volume::affine map;
    for (int a = 0; a < columns && kind != point_kind::index; ++a) {
        map.rows[a][a] = kind == point_kind::normalized ? static_cast<double>(grid.extent[a]) : 1;
        map.rows[a][3] = -0.5;
    }
    return map;
}

std::vector<volume::vector3> read_indices(const arguments& given, const volume::grid& grid) {
    io::point_list list = io::read_points(given.points);
    if (list.columns == 2 && grid.extent.depth > 1) {
        detail::fail("{}: the points have x and y, and {} has {} slices: add a column for z", given.points, given.input,
                     grid.extent.depth);
    }
    const volume::affine map = to_index(given.kind, grid, list.columns);
    for (volume::vector3& point : list.points) {
        if (!std::isfinite(point[0]) || !std::isfinite(point[1]) || !std::isfinite(point[2])) {
            detail::fail("{}: row {} (from 0) holds a coordinate that is not a finite number", given.points,
                         &point - list.points.data());
        }
        point = map(point);
        // A point with no z lies in the image's plane, wherever that is in the world.
        point[2] = list.columns == 2 ? 0 : point[2];
    }
    return std::move(list.points);
}

subcommand::action define(CLI::App& command) {
    const auto given = std::make_shared<arguments>();
    command.add_option("IN", given->input, "A volume file, or a folder of slices")->required();
    command.add_option("--points", given->points, "N rows of x,y or x,y,z")->required()->type_name("P.npy");
    command
        .add_option("-o,--output", given->output, "N float32 values, by frames and channels where there are several")
        ->required()
        ->type_name("OUT.npy");
    add_choice(command, "--coords", {"index", "texture", "normalized", "world"},
               "Voxel i has its center at i (default), i + 0.5 or (i + 0.5) / size; or RAS millimeters",
               [given](int choice) { given->kind = static_cast<point_kind>(choice); });
    const device_option where{command};
    const auto sampling = add_sampling_flags(command);
    const auto reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan sample head.nii.gz --points electrodes.npy --coords world -o values.npy\n"
                   "  texspan sample field.npy --points p.npy --filter cubic --address wrap -o values.npy");
    return [given, where, sampling, reading] {
        const std::unique_ptr<volume::source> input = open_input(given->input, *reading);
        const volume::description& about = input->describe();
        const std::vector<volume::vector3> points = read_indices(*given, about.grid);
        const volume::interpolation how = sampling->for_input(about);
        limit_staging(sampling->memory);
        const auto devices = where.choose_all(core_seconds(about, how, static_cast<double>(points.size()), 1));
        progress bar{"sample"};
        const std::vector<float> values =
            volume::sample(*input, points, how, {devices, sampling->memory, [&](double done) { bar.update(done); }});

        std::vector<std::int64_t> shape{std::ssize(points)};
        for (const std::int64_t count : {about.frames, std::int64_t{about.stored.channels}}) {
            if (count > 1) {
                shape.push_back(count);
            }
        }
        clean_up_on_signals();
        io::write_npy(given->output, values, shape);
        return 0;
    };
}

const subcommand registered{"sample", "Read a volume's values at a list of points", define};

} // namespace
} // namespace texspan::cli
