#include "cli/input.hpp"
#include "cli/progress.hpp"
#include "cli/subcommand.hpp"
#include "io/stream.hpp"
#include "io/units.hpp"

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
        step = io::parse_number(fmt::format("{:.14g}", step / about.unit), "the spacing");
    }
    return spacing;
}

/// The side of the body toward which each axis runs, such as "RAS".
std::string orientation(const volume::affine& to_world) {
    std::string letters;
    for (int a = 0; a < 3; ++a) {
        const volume::vector3 step = io::column(to_world, a);
        const auto largest = std::ranges::max_element(step, {}, [](double part) { return std::abs(part); });
        letters += (*largest > 0 ? "RAS" : "LPI")[largest - step.begin()];
    }
    return letters;
}

void print_json(const volume::description& about, const io::statistics& values) {
    constexpr std::array placements{"none", "spacing", "world"};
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
    facts["placement"] = placements.at(static_cast<std::size_t>(about.placement));
    facts["affine"] = about.grid.to_world.rows;
    fmt::print("{}\n", facts.dump());
}

void print_text(const volume::description& about, const io::statistics& values) {
    const auto line = [](const char* name, const std::string& value) { fmt::print("{:<10}{}\n", name, value); };
    const auto only_if = [](bool shown, const std::string& words) { return shown ? words : std::string{}; };
    line("size", detail::text(about.grid.extent));
    line("frames", std::to_string(about.frames) + only_if(about.frames > 1 && about.frame_seconds > 0,
                                                          fmt::format(", {:g} s apart", about.frame_seconds)));
    line("channels", std::to_string(about.stored.channels));
    line("type",
         to_string(about.stored.type) + only_if(about.labels, ", labels") +
             only_if(io::is_scaled(about), fmt::format(", times {:g} plus {:g}", about.slope, about.intercept)));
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
        const auto source = io::open_reader(given->file, *reading);
        const io::statistics values = [&] {
            progress bar{"info"};
            return io::summarize(*source, [&](double done) { bar.update(done); });
        }();
        (given->json ? print_json : print_text)(source->about, values);
        return 0;
    };
}

const subcommand registered{"info", "Print a volume's size, type, geometry and range of values", define};

} // namespace
} // namespace texspan::cli
