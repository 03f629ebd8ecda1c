#include "cli/input.hpp"
#include "cli/progress.hpp"
#include "cli/reading_flags.hpp"
#include "cli/subcommand.hpp"
#include "cli/text.hpp"

#include <texspan/io/statistics.hpp>
#include <texspan/io/units.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace texspan::cli {
namespace {

struct arguments {
    std::string file;
    bool json = false;
};

/// In the file's own unit, without the last digit's noise from the way through millimeters.
volume::vector3 file_spacing(const volume::description& about) {
    volume::vector3 spacing = about.grid.spacing();
    for (double& step : spacing) {
        step = std::stod(fmt::format("{:.14g}", step / about.unit));
    }
    return spacing;
}

/// The side of the body toward which each axis runs, such as "RAS".
std::string orientation(const volume::affine& to_world) {
    std::string letters;
    for (int a = 0; a < 3; ++a) {
        const volume::vector3 step{to_world.rows[0][a], to_world.rows[1][a], to_world.rows[2][a]};
        const auto largest = std::ranges::max_element(step, {}, [](double part) { return std::abs(part); });
        letters += (*largest > 0 ? "RAS" : "LPI")[largest - step.begin()];
    }
    return letters;
}

/// What a file that has some geometry leaves to a guess.
std::vector<std::string> unknowns(const volume::description& about) {
    std::vector<std::string> names;
    for (const auto& [name, unknown] : {std::pair{"orientation", about.unknown_orientation},
                                        {"unit", about.unknown_unit},
                                        {"x spacing", about.unknown_spacing[0]},
                                        {"y spacing", about.unknown_spacing[1]},
                                        {"z spacing", about.unknown_spacing[2] && about.grid.extent.depth > 1}}) {
        if (unknown) {
            names.emplace_back(name);
        }
    }
    return names;
}

void print_json(const volume::description& about, const io::statistics& values) {
    const extent3 size = about.grid.extent;
    nlohmann::ordered_json facts;
    facts["size"] = {size.width, size.height, size.depth};
    facts["frames"] = about.frames;
    facts["channels"] = about.stored.channels;
    facts["type"] = to_string(about.stored.type);
    facts["spacing"] = file_spacing(about);
    facts["unit"] = io::length_unit_name(about.unit);
    facts["min"] = values.min;
    facts["max"] = values.max;
    facts["mean"] = values.mean;
    facts["nan_count"] = values.nan_count;
    facts["slope"] = about.slope;
    facts["intercept"] = about.intercept;
    facts["frame_seconds"] = about.frame_seconds;
    facts["labels"] = about.labels;
    facts["placement"] = about.placement == volume::placement::world     ? "world"
                         : about.placement == volume::placement::spacing ? "spacing"
                                                                         : "none";
    facts["affine"] = about.grid.to_world.rows;
    facts["unknown"] = unknowns(about);
    facts["image_stack"] = about.image_stack;
    facts["channel_names"] = about.channel_names;
    fmt::print("{}\n", facts.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void print_text(const volume::description& about, const io::statistics& values) {
    const auto line = [](const char* name, const std::string& value) { fmt::print("{:<10}{}\n", name, value); };
    const auto only_if = [](bool shown, const std::string& words) { return shown ? words : std::string{}; };
    line("size", text(about.grid.extent) + only_if(about.image_stack, ", a stack of 2D images"));
    line("frames", std::to_string(about.frames) + only_if(about.frames > 1 && about.frame_seconds > 0,
                                                          fmt::format(", {:g} s apart", about.frame_seconds)));
    line("channels", std::to_string(about.stored.channels));
    line("type", to_string(about.stored.type) + only_if(about.labels, ", labels") +
                     only_if(about.slope != 1 || about.intercept != 0,
                             fmt::format(", times {:g} plus {:g}", about.slope, about.intercept)));
    const volume::vector3 spacing = file_spacing(about);
    line("spacing", about.placement == volume::placement::none
                        ? "not stated"
                        : fmt::format("{:g} x {:g} x {:g} {}", spacing[0], spacing[1], spacing[2],
                                      io::length_unit_name(about.unit)));
    if (about.placement == volume::placement::world) {
        line("axes", orientation(about.grid.to_world) + "; from voxel to RAS millimeters:");
        for (const auto& row : about.grid.to_world.rows) {
            line("", fmt::format("{:12.6g} {:12.6g} {:12.6g} {:12.6g}", row[0] + 0.0, row[1] + 0.0, row[2] + 0.0,
                                 row[3] + 0.0));
        }
    }
    if (const std::vector<std::string> names = unknowns(about); !names.empty()) {
        line("unknown", CLI::detail::join(names, ", "));
    }
    line("min", fmt::format("{:.10g}", values.min));
    line("max", fmt::format("{:.10g}", values.max));
    line("mean", fmt::format("{:.10g}", values.mean) +
                     only_if(values.nan_count > 0, fmt::format(", without {} NaN", values.nan_count)));
}

subcommand::action define(CLI::App& command) {
    const auto given = std::make_shared<arguments>();
    command.add_option("FILE", given->file, "A volume file, or a folder of DICOM, TIFF or PNG slices")->required();
    command.add_flag("--json", given->json, "Print one JSON object");
    const auto reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan info head.nii.gz\n"
                   "  texspan info dicom_folder --json\n"
                   "  texspan info scan.raw --raw-size 256,256,128 --raw-type uint16");
    return [given, reading] {
        const auto source = io::open(given->file, *reading);
        const io::statistics values = [&] {
            progress bar{"info"};
            return io::summarize(*source, [&](double done) { bar.update(done); });
        }();
        (given->json ? print_json : print_text)(source->describe(), values);
        return 0;
    };
}

const subcommand registered{"info", "Print a volume's size, type, geometry and range of values", define};

} // namespace
} // namespace texspan::cli
