#include "cli/resample_geometry.hpp"

#include "cli/input.hpp"

#include <texspan/io/units.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace texspan::cli {
namespace {

using volume::affine;

/// Adds a flag that takes from `least` to 3 numbers, which `allowed` accepts.
CLI::Option* add_numbers(CLI::App& command, const char* flag, const char* form, const char* help,
                         std::vector<double>& into, std::size_t least, bool (*allowed)(double), const char* rule) {
    const auto read = [=, &into](const std::string& text) {
        into = numbers_in(flag, text);
        if (into.size() < least || into.size() > 3 || !std::ranges::all_of(into, allowed)) {
            throw CLI::ValidationError(flag, fmt::format("give {}, each {}", form, rule));
        }
    };
    return command.add_option_function<std::string>(flag, read, help)->type_name(form);
}

affine matrix_from(const std::string& text) {
    const std::vector<double> numbers = numbers_in("--matrix", text);
    const bool square =
        numbers.size() == 16 && std::equal(numbers.begin() + 12, numbers.end(), std::array{0, 0, 0, 1}.begin());
    if (numbers.size() != 12 && !square) {
        throw CLI::ValidationError(
            "--matrix", fmt::format("give 12 numbers in quotes, three rows of four, and not {}", numbers.size()));
    }
    affine matrix;
    for (std::size_t i = 0; i < 12; ++i) {
        matrix.rows[i / 4][i % 4] = numbers[i];
    }
    return matrix;
}

} // namespace

geometry_flags::geometry_flags(CLI::App& command) : command_(command) {
    CLI::Option* matrix = command
                              .add_option_function<std::string>(
                                  "--matrix", [this](const std::string& text) { matrix_ = matrix_from(text); },
                                  "Row-major 3 x 4, from an output voxel (x,y,z) to an input voxel")
                              ->type_name("\"12 numbers\"");
    CLI::Option* size = add_numbers(
        command, "--size", "X,Y,Z", "The output's size under --matrix. Default the input's", size_, 2,
        [](double n) { return n >= 1 && n < 0x1p31 && n == std::floor(n); }, "a whole number above 0");
    CLI::Option* rotate =
        command.add_option("--rotate", degrees_, "Turn the content right-handedly about its center")->type_name("DEG");
    CLI::Option* axis = add_numbers(
        command, "--axis", "X,Y,Z", "The axis of --rotate, in RAS. Default 0,0,1", axis_, 3,
        [](double n) { return std::isfinite(n); }, "a finite number");
    CLI::Option* fit = command.add_flag("--fit", fit_, "Enlarge the grid, so that --rotate cuts nothing");
    CLI::Option* spacing =
        command
            .add_option_function<std::string>(
                "--spacing", [this](const std::string& text) { spacing_ = lengths_in("--spacing", text, 1); },
                "The output's spacing, in mm or with a unit: um, nm, A")
            ->type_name("S[,S,S]");
    CLI::Option* like = command.add_option("--like", like_, "Give the output this file's grid")->type_name("REF");

    size->needs(matrix)->excludes(like);
    axis->needs(rotate);
    fit->needs(rotate)->excludes(like);
    spacing->excludes(like);
    matrix->excludes(rotate)->excludes(spacing);
    for (CLI::Option* flag : {matrix, size, rotate, axis, fit, spacing, like}) {
        flag->group("Geometry");
    }
    transforms_ = std::make_unique<transform_flags>(command);
}

volume::vector3 geometry_flags::spacing_for(const volume::description& input, const io::warning_handler& warn) const {
    const std::vector<double>& given = spacing_.millimeters;
    const volume::vector3 old = input.grid.spacing();
    if (given.size() == 2 && input.grid.extent.depth > 1 && !input.image_stack) {
        throw CLI::ValidationError("--spacing", "a volume takes one number or three");
    }
    if (given.size() == 1 && input.image_stack) {
        warn("the input is marked as a stack of 2D images, so z is left as it is; three numbers for --spacing treat it "
             "as a volume");
    }
    // The number is suspect if it is nearer to the input's spacing when it is read in the input's unit.
    if (!spacing_.has_unit &&
        std::abs(std::log(given[0] * input.unit / old[0])) < std::abs(std::log(given[0] / old[0]))) {
        const std::string unit = io::length_unit_name(input.unit);
        warn(fmt::format(
            "--spacing {0:g} means millimeters, and the input's voxels are {1:g} {2}: for that unit, write {0:g}{3}",
            given[0], old[0] / input.unit, unit, unit == "angstrom" ? "A" : unit));
    }
    const bool images = input.axes < 3 || input.image_stack;
    return {given[0], given[given.size() > 1 ? 1 : 0],
            given.size() == 3              ? given[2]
            : given.size() == 1 && !images ? given[0]
                                           : old[2]};
}

affine geometry_flags::rotation(const volume::grid& input) const {
    return volume::rotation(input, degrees_, {axis_[0], axis_[1], axis_[2]});
}

/// A registration brings its own program's rule for a file that states no orientation.
bool geometry_flags::relies_on_guess(const volume::description& input, const volume::description& reference) const {
    const bool by_header = !transforms_->any() && !matrix_ && input.grid.to_world != reference.grid.to_world;
    return (input.unknown_orientation && has("--rotate")) ||
           (by_header && (input.unknown_orientation || reference.unknown_orientation));
}

geometry geometry_flags::resolve(const volume::description& input, const io::read_options& reading) const {
    const io::read_options others{.xform = reading.xform, .warn = reading.warn};
    const volume::description reference = has("--like") ? open_input(like_, others)->describe() : input;
    if (relies_on_guess(input, reference)) {
        reading.warn(
            fmt::format("the {} states no orientation, so it is placed as in SPM and nibabel, with its first axis from "
                        "right to left: check left and right",
                        input.unknown_orientation ? "input" : "reference"));
    }
    geometry result{reference, transforms_->chains(input, reference, others, rotation(input.grid))};
    volume::grid& grid = result.place.grid;
    if (matrix_) {
        matrix_->inverse(); // refuses one that is singular or not finite
        result.output_to_input = *matrix_;
        grid.to_world = has("--like") ? grid.to_world : grid.to_world * *matrix_;
        for (std::size_t a = 0; a < 3 && !size_.empty(); ++a) {
            grid.extent[static_cast<int>(a)] = a < size_.size() ? static_cast<std::int64_t>(size_[a]) : 1;
        }
    } else {
        if (fit_) {
            grid = enlarged_to_fit(grid, rotation(input.grid));
        }
        if (has("--spacing")) {
            grid = with_spacing(grid, spacing_for(input, reading.warn));
        }
        result.output_to_input = between_voxels(grid, result.chains.front().in_world(), input.grid);
    }
    // A grid with no orientation is taken to lie about its center, which only --matrix moves.
    if (reference.unknown_orientation ? matrix_ && grid != reference.grid : grid.to_world != reference.grid.to_world) {
        result.place.placement = volume::placement::world;
    }
    return result;
}

} // namespace texspan::cli
