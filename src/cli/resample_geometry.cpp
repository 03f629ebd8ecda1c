#include "cli/resample_geometry.hpp"

#include "cli/input.hpp"
#include "cli/progress.hpp"
#include "cli/sampling_flags.hpp"

#include <texspan/io/units.hpp>
#include <texspan/volume/regrid.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace texspan::cli {
namespace {

using volume::affine;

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

/// How far the axes are from perpendicular, in degrees.
double lean_of(const volume::grid& grid) {
    const volume::vector3 slanted = grid.spacing();
    const volume::vector3 upright = volume::squared({{1, 1, 1}, grid.to_world}).spacing();
    return std::acos(std::min({upright[1] / slanted[1], upright[2] / slanted[2], 1.0})) * 180 / std::numbers::pi;
}

bool holds(const box3& box, extent3 size) {
    for (int a = 0; a < 3; ++a) {
        if (box.origin[a] < 0 || box.origin[a] + box.extent[a] > size[a]) {
            return false;
        }
    }
    return true;
}

std::vector<volume::transform> maps_between(const volume::grid& output, std::span<const io::registration> chains,
                                            const volume::grid& input) {
    std::vector<volume::transform> maps;
    for (const io::registration& chain : chains) {
        maps.push_back(between_voxels(output, chain.in_world(), input));
    }
    return maps;
}

} // namespace

geometry_flags::geometry_flags(CLI::App& command) : command_(command) {
    CLI::Option* matrix = command
                              .add_option_function<std::string>(
                                  "--matrix", [this](const std::string& text) { matrix_ = matrix_from(text); },
                                  "Row-major 3 x 4, from an output voxel (x,y,z) to an input voxel")
                              ->type_name("\"12 numbers\"");
    CLI::Option* size = add_numbers(command, "--size", "X,Y,Z", "The output's size under --matrix. Default the input's",
                                    size_, 2, is_size, "a whole number above 0");
    CLI::Option* rotate =
        command.add_option("--rotate", degrees_, "Turn the content right-handedly about its center")->type_name("DEG");
    CLI::Option* axis = add_numbers(
        command, "--axis", "X,Y,Z", "The axis of --rotate, in RAS. Default 0,0,1", axis_, 3,
        [](double n) { return std::isfinite(n); }, "a finite number");
    CLI::Option* fit = command.add_flag("--fit", fit_, "Size the grid so that an affine map cuts nothing");
    CLI::Option* spacing =
        command
            .add_option_function<std::string>(
                "--spacing", [this](const std::string& text) { spacing_ = lengths_in("--spacing", text, 1); },
                "The output's spacing, in mm or with a unit: um, nm, A")
            ->type_name("S[,S,S]");
    CLI::Option* like = command.add_option("--like", like_, "Give the output this file's grid")->type_name("REF");
    const auto check_letters = [](const std::string& letters) {
        try {
            volume::reoriented({}, letters);
            return std::string{};
        } catch (const error& problem) {
            return std::string{problem.what()};
        }
    };
    CLI::Option* orient = command
                              .add_option("--orient", orientation_,
                                          "Exchange and reverse the axes, so that x, y and z run toward these sides")
                              ->check(check_letters)
                              ->type_name("RAS");
    CLI::Option* pad = command.add_option("--pad", padding_, "Add this many voxels on each side")
                           ->check(CLI::Range(0, 1 << 24).description(""))
                           ->type_name("N");
    CLI::Option* square =
        command.add_flag("--square")->description("Make the axes perpendicular, as after a tilted gantry");
    CLI::Option* deskew = command
                              .add_option("--deskew", sheet_degrees_,
                                          "Straighten a light sheet's stack, whose z spacing is the stage's step")
                              ->type_name("DEG");
    CLI::Option* along =
        add_choice(command, "--deskew-along", {"x", "y"}, "The axis along which the stage moves the slices. Default x",
                   [this](int choice) { sheet_axis_ = choice; });

    size->needs(matrix)->excludes(like)->excludes(fit);
    axis->needs(rotate);
    along->needs(deskew);
    for (CLI::Option* flag : {rotate, spacing, orient, pad, square, deskew}) {
        flag->excludes(matrix);
    }
    for (CLI::Option* flag : {like, spacing, orient, pad, square, fit, deskew, along, rotate, axis, matrix, size}) {
        flag->group("Geometry");
    }
    transforms_ = std::make_unique<transform_flags>(command);
}

bool geometry_flags::only_moves() const {
    return !transforms_->any() &&
           std::ranges::none_of(std::array{"--matrix", "--rotate", "--spacing", "--like", "--square", "--deskew"},
                                [&](const char* flag) { return has(flag); });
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

volume::grid geometry_flags::true_grid(const volume::description& input, const volume::grid& part) const {
    if (!has("--deskew")) {
        return part;
    }
    if (transforms_->any()) {
        throw CLI::ValidationError("--deskew", "a registration's files do not say whether they were made before it or "
                                               "after: deskew first, and then apply them");
    }
    if (input.placement == volume::placement::none || input.unknown_spacing != std::array<bool, 3>{}) {
        throw CLI::ValidationError("--deskew", "the input does not state its pixel size and the stage's step: give "
                                               "them as --input-spacing X,Y,STEP");
    }
    const volume::grid whole = deskewed(input.grid, sheet_degrees_, sheet_axis_);
    return {part.extent, whole.to_world * input.grid.to_world.inverse() * part.to_world};
}

volume::grid geometry_flags::fitted(const volume::grid& grid, std::span<const io::registration> chains,
                                    const volume::grid& input) const {
    const bool turns_own_grid = has("--rotate") && !has("--like") && !has("--square") && !has("--deskew");
    const volume::grid start = turns_own_grid ? enlarged_to_fit(grid, rotation(input)) : grid;
    if (turns_own_grid && (warp_count() > 0 || !transforms_->any())) {
        return start;
    }
    const box3 needed = box_to_fit(maps_between(start, chains, input), input.extent);
    return turns_own_grid && holds(needed, start.extent) ? start : part_of(start, needed);
}

void geometry_flags::place_by_matrix(const volume::grid& input, geometry& result) const {
    volume::grid& grid = result.place.grid;
    volume::transform& map = result.output_to_input.emplace_back(*matrix_);
    matrix_->inverse(); // refuses one that is singular or not finite
    grid.to_world = has("--like") ? grid.to_world : grid.to_world * *matrix_;
    for (std::size_t a = 0; a < 3 && !size_.empty(); ++a) {
        grid.extent[static_cast<int>(a)] = a < size_.size() ? static_cast<std::int64_t>(size_[a]) : 1;
    }
    if (fit_) {
        const box3 needed = box_to_fit(result.output_to_input, input.extent);
        grid = part_of(grid, needed);
        map = volume::part_of({{}, *matrix_}, needed).to_world;
    }
}

void geometry_flags::place_in_world(const volume::grid& input, geometry& result,
                                    const io::warning_handler& warn) const {
    volume::grid& grid = result.place.grid;
    if (has("--deskew") && !has("--like")) {
        grid = squared(input);
    } else if (has("--square")) {
        grid = squared(grid);
    }
    if (fit_) {
        grid = fitted(grid, result.chains, input);
    }
    if (has("--orient")) {
        grid = reoriented(grid, orientation_);
    }
    if (has("--spacing")) {
        grid = with_spacing(grid, spacing_for(result.place, warn));
        if (const double lean = lean_of(grid); lean > 0.1) {
            say(fmt::format(
                "hint: the axes lean by {:.3g} degrees, as under a tilted gantry, and --spacing keeps that; "
                "--square makes them perpendicular",
                lean));
        }
    }
    if (padding_ > 0) {
        const std::int64_t side = padding_;
        const std::int64_t ends = result.place.axes < 3 || result.place.image_stack ? 0 : side;
        const auto [width, height, depth] = grid.extent;
        grid = part_of(grid, {{-side, -side, -ends}, {width + 2 * side, height + 2 * side, depth + 2 * ends}});
    }
    result.output_to_input = maps_between(grid, result.chains, input);
}

geometry geometry_flags::resolve(const volume::description& input, const volume::description& part,
                                 std::int64_t first_frame, const io::read_options& reading) const {
    if (fit_ && only_moves()) {
        throw CLI::ValidationError("--fit",
                                   "there is nothing to fit to: add --rotate, --matrix, --like or a transform");
    }
    const io::read_options others{.xform = reading.xform, .warn = reading.warn};
    const volume::description reference = has("--like") ? open_input(like_, others)->describe() : input;
    if (has("--orient") && (reference.placement != volume::placement::world || reference.unknown_orientation)) {
        throw error{fmt::format("--orient needs to know which way the axes run, and the {} does not state that",
                                has("--like") ? "reference" : "input")};
    }
    if (relies_on_guess(input, reference)) {
        reading.warn(
            fmt::format("the {} states no orientation, so it is placed as in SPM and nibabel, with its first axis from "
                        "right to left: check left and right",
                        input.unknown_orientation ? "input" : "reference"));
    }
    const volume::grid voxels = true_grid(input, part.grid);
    geometry result{has("--like") ? reference : part, transforms_->chains(input, reference, others, rotation(voxels))};
    if (const std::int64_t count = std::ssize(result.chains); count == input.frames) {
        result.chains = {result.chains.begin() + first_frame, result.chains.begin() + first_frame + part.frames};
    } else if (count != 1 && count != part.frames) {
        throw error{
            fmt::format("there are transforms for {} frames, and the input has {}{}", count, input.frames,
                        part.frames != input.frames ? fmt::format(", of which --frames takes {}", part.frames) : "")};
    }
    const volume::grid start = result.place.grid;
    matrix_ ? place_by_matrix(voxels, result) : place_in_world(voxels, result, reading.warn);
    // A grid with no orientation is taken to lie about its center, which the other flags keep.
    const volume::grid& grid = result.place.grid;
    const bool may_move_center =
        matrix_ || has("--square") || has("--deskew") || (fit_ && (transforms_->any() || has("--like")));
    if (reference.unknown_orientation ? may_move_center && grid != start : grid.to_world != start.to_world) {
        result.place.placement = volume::placement::world;
    }
    return result;
}

} // namespace texspan::cli
