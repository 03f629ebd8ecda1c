#include "cli/resample_geometry.hpp"

#include "cli/input.hpp"
#include "cli/text.hpp"
#include "volume/bricks/usable_memory.hpp"

#include <texspan/io/transforms.hpp>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace texspan::cli {
namespace {

using volume::affine;

/// Numbers between spaces, commas or semicolons, and in brackets, as NumPy and MATLAB print them.
std::vector<double> numbers_in(const char* flag, std::string text) {
    std::ranges::replace_if(text, [](char c) { return std::string_view{",;[]()"}.find(c) != std::string::npos; }, ' ');
    std::istringstream words{text};
    std::vector<double> numbers;
    for (std::string word; words >> word;) {
        if (!CLI::detail::lexical_cast(word, numbers.emplace_back())) {
            throw CLI::ValidationError(flag, fmt::format("'{}' is not a number", word));
        }
    }
    return numbers;
}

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

volume::displacement_field read_field(const std::string& name, volume::source& file,
                                      std::vector<vec<float, 3>>& offsets) {
    const volume::grid& grid = file.describe().grid;
    const bytes size{grid.extent.count() * std::int64_t{sizeof(vec<float, 3>)}};
    if (size.count() > volume::detail::usable_memory(device::cpu()).count()) {
        fail<out_of_memory>(
            "{}: a displacement field is held whole, and its {} do not fit in memory. Give it on a "
            "coarser grid.",
            name, text(size));
    }
    offsets.resize(static_cast<std::size_t>(grid.extent.count()));
    const view<vec<float, 3>> all{offsets, grid.extent};
    file.read(0, {}, all);
    const auto broken = std::ranges::count_if(
        offsets, [](const vec<float, 3>& offset) { return !std::isfinite(offset.x + offset.y + offset.z); });
    if (broken > 0) {
        fail("{}: {} of its displacements are NaN or infinite", name, broken);
    }
    return {grid.to_world, all};
}

} // namespace

geometry_flags::geometry_flags(CLI::App& command) : command_(command) {
    const auto files = [&](const char* flag, std::vector<std::string>& into, const char* help) {
        return command.add_option(flag, into, help)->allow_extra_args(false)->type_name("FILE");
    };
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
    CLI::Option* spacing = add_numbers(
        command, "--spacing", "S[,S,S]", "The output's spacing, in millimeters", spacing_, 1,
        [](double n) { return n > 0 && std::isfinite(n); }, "a number above 0");
    CLI::Option* like = command.add_option("--like", like_, "Give the output this file's grid")->type_name("REF");
    const std::array chained{
        files("--transform", transforms_, "An ITK or ANTs linear transform, text or .mat"),
        files("--inverse-transform", inverse_transforms_, "The inverse of such a transform"),
        files("--warp", warps_,
              "A displacement field. These three repeat: an output point meets the first listed first")};
    CLI::Option* flirt =
        command.add_option("--flirt", flirt_, "An FSL matrix from the input to REF")->type_name("FILE");

    size->needs(matrix)->excludes(like);
    axis->needs(rotate);
    fit->needs(rotate)->excludes(like);
    spacing->excludes(like);
    matrix->excludes(rotate)->excludes(spacing);
    flirt->needs(like)->excludes(matrix)->excludes(rotate);
    for (CLI::Option* flag : chained) {
        flag->excludes(matrix)->excludes(flirt)->group("Geometry");
    }
    for (CLI::Option* flag : {matrix, size, rotate, axis, fit, spacing, like, flirt}) {
        flag->group("Geometry");
    }
}

volume::vector3 geometry_flags::spacing_for(const volume::description& input) const {
    const bool image = input.axes < 3;
    if (spacing_.size() == 2 && input.grid.extent.depth > 1) {
        throw CLI::ValidationError("--spacing", "a volume takes one number or three");
    }
    const double in_plane = spacing_.size() == 1 && !image ? spacing_[0] : input.grid.spacing()[2];
    return {spacing_[0], spacing_[spacing_.size() > 1 ? 1 : 0], spacing_.size() == 3 ? spacing_[2] : in_plane};
}

volume::transform geometry_flags::in_world(const volume::grid& input, const io::read_options& reading, bool with_fields,
                                           geometry& result) const {
    volume::transform chain;
    auto transform = transforms_.begin();
    auto inverse = inverse_transforms_.begin();
    auto warp = warps_.begin();
    for (const CLI::Option* flag : command_.parse_order()) {
        if (flag->check_lname("rotate")) {
            chain.then(volume::rotation(input, degrees_, {axis_[0], axis_[1], axis_[2]}));
        } else if (flag->check_lname("transform")) {
            chain.then(io::read_transform(*transform++));
        } else if (flag->check_lname("inverse-transform")) {
            chain.then(io::read_transform(*inverse++).inverse());
        } else if (flag->check_lname("warp")) {
            const std::unique_ptr<volume::source> file = io::open_displacement(*warp, reading);
            if (with_fields) {
                chain.then(read_field(*warp, *file, result.offsets.emplace_back()));
            }
            ++warp;
        }
    }
    return chain;
}

geometry geometry_flags::resolve(const volume::description& input, const io::read_options& reading,
                                 bool with_fields) const {
    const io::read_options others{.xform = reading.xform, .warn = reading.warn};
    geometry result{input};
    volume::description& output = result.output;
    const bool has_reference = command_.count("--like") > 0;
    if (has_reference) {
        const volume::description reference = open_input(like_, others)->describe();
        output.grid = reference.grid;
        output.placement = reference.placement;
        output.axes = reference.axes;
        output.unit = reference.unit;
        output.space_code = reference.space_code;
    }
    if (matrix_) {
        matrix_->inverse(); // refuses one that is singular or not finite
        result.output_to_input = *matrix_;
        output.grid.to_world = has_reference ? output.grid.to_world : input.grid.to_world * *matrix_;
        for (std::size_t a = 0; a < 3 && !size_.empty(); ++a) {
            output.grid.extent[static_cast<int>(a)] = a < size_.size() ? static_cast<std::int64_t>(size_[a]) : 1;
        }
    } else if (command_.count("--flirt") > 0) {
        result.output_to_input =
            between_voxels(output.grid, io::read_flirt(flirt_, input.grid, output.grid), input.grid);
    } else {
        const volume::transform chain = in_world(input.grid, others, with_fields, result);
        if (fit_) {
            output.grid =
                enlarged_to_fit(output.grid, volume::rotation(input.grid, degrees_, {axis_[0], axis_[1], axis_[2]}));
        }
        if (!spacing_.empty()) {
            output.grid = with_spacing(output.grid, spacing_for(input));
        }
        result.output_to_input = between_voxels(output.grid, chain, input.grid);
    }
    if (!has_reference && output.grid.to_world != input.grid.to_world) {
        output.placement = volume::placement::world;
    }
    output.axes = output.grid.extent.depth > 1 ? 3 : output.axes;
    return result;
}

} // namespace texspan::cli
