#include "cli/reading_flags.hpp"

#include "cli/input.hpp"
#include "cli/numbers.hpp"
#include "cli/type_names.hpp"

#include <algorithm>

namespace texspan::cli {
namespace {

extent3 raw_size(const std::vector<std::int64_t>& sides) {
    if (sides.size() < 2 || sides.size() > 3 || std::ranges::min(sides) < 1) {
        throw CLI::ValidationError("--raw-size", "give X,Y,Z, or X,Y for an image, each above 0");
    }
    return {sides[0], sides[1], sides.size() == 3 ? sides[2] : 1};
}

} // namespace

std::shared_ptr<io::read_options> add_reading_flags(CLI::App& command) {
    auto options = std::make_shared<io::read_options>(default_reading());
    const auto set_size = [options](const std::vector<std::int64_t>& sides) { options->raw_extent = raw_size(sides); };
    const auto set_type = [options](const std::string& name) { options->raw_type = type_named(name); };
    const auto set_spacing = [options](const std::string& text) {
        const std::vector<double> steps = lengths_in("--input-spacing", text, 2).millimeters;
        options->spacing = volume::vector3{steps[0], steps[1], steps.size() == 3 ? steps[2] : 1};
    };
    const auto set_xform = [options](const std::string& name) {
        options->xform = name == "sform" ? io::xform::sform : io::xform::qform;
    };
    CLI::Option* size = command
                            .add_option_function<std::vector<std::int64_t>>("--raw-size", set_size,
                                                                            "The size of a .raw input, in voxels")
                            ->delimiter(',')
                            ->allow_extra_args(false)
                            ->option_text("X,Y,Z");
    CLI::Option* type = command.add_option_function<std::string>("--raw-type", set_type, "The type of a .raw input")
                            ->check(CLI::IsMember(type_names()));
    size->needs(type);
    type->needs(size);
    CLI::Option* spacing =
        command
            .add_option_function<std::string>("--input-spacing", set_spacing,
                                              "A spacing that the input lacks, in mm or with a unit: um, nm, A")
            ->option_text("X,Y,Z");
    CLI::Option* xform =
        command.add_option_function<std::string>("--xform", set_xform, "Which matrix places a NIfTI input")
            ->check(CLI::IsMember({"sform", "qform"}));
    CLI::Option* series =
        command.add_option("--series", options->series, "Which DICOM series of a folder to read, by number or UID")
            ->option_text("N|UID");
    CLI::Option* gaps = command.add_flag("--even-gaps", options->even_gaps,
                                         "Interpolate a DICOM series with uneven gaps onto an even grid");
    for (CLI::Option* flag : {size, type, spacing, xform, series, gaps}) {
        flag->group("Reading");
    }
    return options;
}

} // namespace texspan::cli
