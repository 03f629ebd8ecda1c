#include "cli/device_option.hpp"
#include "cli/input.hpp"
#include "cli/output_check.hpp"
#include "cli/progress.hpp"
#include "cli/reading_flags.hpp"
#include "cli/sampling_flags.hpp"
#include "cli/subcommand.hpp"
#include "cli/text.hpp"

#include <texspan/any_buffer.hpp>
#include <texspan/io/tables.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace texspan::cli {
namespace {

enum class point_kind { index, texture, normalized, world };

struct arguments {
    std::string input;
    std::string points;
    std::optional<std::string> output;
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
        fail("{}: the points have x and y, and {} has {} slices: add a column for z", given.points, given.input,
             grid.extent.depth);
    }
    const volume::affine map = to_index(given.kind, grid, list.columns);
    for (volume::vector3& point : list.points) {
        if (!std::isfinite(point[0]) || !std::isfinite(point[1]) || !std::isfinite(point[2])) {
            fail("{}: row {} (from 0) holds a coordinate that is not a finite number", given.points,
                 &point - list.points.data());
        }
        point = map(point);
        // A point with no z lies in the image's plane, wherever that is in the world.
        point[2] = list.columns == 2 ? 0 : point[2];
    }
    return std::move(list.points);
}

template <class Integer>
bool holds(double value) {
    using limits = std::numeric_limits<Integer>;
    return value == std::floor(value) && value >= static_cast<double>(limits::min()) &&
           value < std::ldexp(1, limits::digits);
}

/// Float32, unless that would round the values that the filter picks.
scalar type_of_values(const volume::description& about, const volume::interpolation& how) {
    const auto stored_if = [&](bool holds_fill) {
        return holds_fill && about.slope == 1 && about.intercept == 0 ? about.stored.type : scalar::float64;
    };
    switch (blends(how.filter) ? scalar::float32 : about.stored.type) {
    case scalar::uint32: return stored_if(holds<std::uint32_t>(how.fill));
    case scalar::int32: return stored_if(holds<std::int32_t>(how.fill));
    case scalar::uint64: return stored_if(holds<std::uint64_t>(how.fill));
    case scalar::int64: return stored_if(holds<std::int64_t>(how.fill));
    case scalar::float64: return scalar::float64;
    default: return scalar::float32;
    }
}

/// A fill such as NaN needs float64, which rounds only the largest 64-bit integers.
void check_exact(const arguments& given, const volume::description& about, double fill,
                 std::span<const double> values) {
    const bool is_wide = about.stored.type == scalar::int64 || about.stored.type == scalar::uint64;
    if (is_wide && about.slope == 1 && about.intercept == 0 &&
        std::ranges::any_of(values, [&](double value) { return value != fill && std::abs(value) >= 0x1p53; })) {
        fail("{}: no type holds both its values past 2^53 and --fill {}: choose a fill value that {} holds",
             given.input, fill, to_string(about.stored.type));
    }
}

void warn_of_points_outside(const arguments& given, std::span<const volume::vector3> points, extent3 size,
                            volume::address_mode address) {
    if (address == volume::address_mode::wrap || address == volume::address_mode::mirror) {
        return;
    }
    const auto outside = std::ranges::count_if(points, [&](const volume::vector3& point) {
        const auto covers = [&](int a) { return point[a] >= -0.5 && point[a] < static_cast<double>(size[a]) - 0.5; };
        return !covers(0) || !covers(1) || !covers(2);
    });
    if (outside > 0) {
        say(fmt::format("warning: {} of {} points {} outside the volume, which is {} voxels; {}", outside,
                        points.size(), outside == 1 ? "lies" : "lie", text(size),
                        given.kind == point_kind::world ? "--coords world takes RAS millimeters, and ITK's are LPS"
                                                        : "points are x, y, z, and millimeters need --coords world"));
    }
}

template <class Number>
void print_rows(const void* values, std::int64_t rows, std::int64_t columns) {
    for (std::int64_t i = 0; i < rows * columns; ++i) {
        fmt::print("{}{}", static_cast<const Number*>(values)[i], (i + 1) % columns == 0 ? '\n' : '\t');
    }
}

/// A line for each point. Each number has the fewest digits that read back as it.
void print_values(const any_view& by_point) {
    const auto print = [&](auto rows_of_type) {
        rows_of_type(by_point.data(), by_point.extent().height, by_point.extent().width * by_point.format().channels);
    };
    switch (by_point.format().type) {
    case scalar::uint32: return print(print_rows<std::uint32_t>);
    case scalar::int32: return print(print_rows<std::int32_t>);
    case scalar::uint64: return print(print_rows<std::uint64_t>);
    case scalar::int64: return print(print_rows<std::int64_t>);
    case scalar::float64: return print(print_rows<double>);
    default: return print(print_rows<float>);
    }
}

void write_values(const std::string& file, const any_view& by_point) {
    const extent3 size = by_point.extent();
    std::vector<std::int64_t> shape{size.height};
    for (const std::int64_t count : {size.width, std::int64_t{by_point.format().channels}}) {
        if (count > 1) {
            shape.push_back(count);
        }
    }
    io::write_npy(file, {by_point.data(), by_point.format(), {size.count()}}, shape);
}

int run(const arguments& given, const sampling_flags& sampling, const io::read_options& reading,
        const device_option& where) {
    if (given.output) {
        check_output(*given.output, ".npy");
    }
    const std::unique_ptr<volume::source> input = open_input(given.input, reading);
    const volume::description& about = input->describe();
    const std::vector<volume::vector3> points = read_indices(given, about.grid);
    const volume::interpolation how = sampling.for_input(about);
    limit_staging(sampling.memory);
    const auto devices = where.choose_all(core_seconds(about, how, static_cast<double>(points.size()), 1));

    const format texel{type_of_values(about, how), about.stored.channels};
    const extent3 by_point{about.frames, std::ssize(points)};
    any_buffer memory{device::cpu(), texel, by_point};
    {
        progress bar{"sample"};
        volume::sample_into(*input, points, memory.view().transposed(axis::x, axis::y), how,
                            {devices, sampling.memory, [&](double done) { bar.update(done); }});
    }
    if (texel.type == scalar::float64) {
        const auto count = static_cast<std::size_t>(by_point.count() * texel.channels);
        check_exact(given, about, how.fill, {static_cast<const double*>(memory.data()), count});
    }
    if (given.output) {
        write_values(*given.output, memory.view());
    } else {
        print_values(memory.view());
    }
    warn_of_points_outside(given, points, about.grid.extent, how.address);
    return 0;
}

subcommand::action define(CLI::App& command) {
    const auto given = std::make_shared<arguments>();
    command.add_option("IN", given->input, "A volume file, or a folder of slices")->required();
    command.add_option("--points", given->points, "N rows of x,y or x,y,z: .csv, .tsv, .txt or .npy")
        ->required()
        ->type_name("FILE");
    command.add_option("-o,--output", given->output, "N values, by frames and channels. Default: print a line a point")
        ->type_name("OUT.npy");
    add_choice(command, "--coords", {"index", "texture", "normalized", "world"},
               "Voxel i has its center at i (default), i + 0.5 or (i + 0.5) / size; or RAS millimeters",
               [given](int choice) { given->kind = static_cast<point_kind>(choice); });
    const device_option where{command};
    const auto sampling = add_sampling_flags(command);
    const auto reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan sample head.nii.gz --points electrodes.csv --coords world\n"
                   "  texspan sample field.npy --points p.npy --filter cubic --address wrap -o values.npy");
    return [given, where, sampling, reading] { return run(*given, *sampling, *reading, where); };
}

const subcommand registered{"sample", "Read a volume's values at a list of points", define};

} // namespace
} // namespace texspan::cli
