#include <texspan/buffer.hpp>
#include <texspan/io/files.hpp>

#include "cli/device_option.hpp"
#include "cli/input.hpp"
#include "cli/output_check.hpp"
#include "cli/progress.hpp"
#include "cli/reading_flags.hpp"
#include "cli/sampling_flags.hpp"
#include "cli/scene_names.hpp"
#include "cli/subcommand.hpp"

#include <fmt/core.h>

#include <climits>
#include <cstring>

namespace texspan::cli {
namespace {

using volume::render_mode;

constexpr double usual_side = 640;
constexpr double longest_default_side = 4096;
constexpr int longest_side = 16384;

const std::vector<std::string> view_names{"front",  "back",  "left",    "right",   "top",
                                          "bottom", "axial", "coronal", "sagittal"};
constexpr volume::camera views[]{coronal,
                                 {.from = {0, -1, 0}},
                                 sagittal,
                                 {.from = {1, 0, 0}},
                                 {.from = {0, 0, 1}, .up = {0, 1, 0}},
                                 axial,
                                 axial,
                                 coronal,
                                 sagittal};

constexpr int first_slice_view = 6;

struct arguments {
    std::string input;
    std::string output;
    std::optional<render_mode> mode;
    std::optional<int> view;
    std::optional<double> azimuth;
    std::optional<double> elevation;
    std::optional<std::int64_t> slice;
    std::vector<double> center;
    std::vector<double> size;
    /// Its mode, and its camera but for the zoom, are set later.
    volume::scene scene;
    std::int64_t frame = 0;
    std::optional<int> channel;
    std::optional<bytes> memory;
};

/// Adds a flag that takes from `fewest` to `most` finite numbers, with commas between them.
CLI::Option* add_numbers(CLI::App& command, const std::string& flag, const std::string& form, std::size_t fewest,
                         std::size_t most, const char* help,
                         const std::function<bool(const std::vector<double>&)>& accept) {
    const auto read = [=](const std::vector<double>& numbers) {
        const bool finite = std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
        if (!finite || numbers.size() < fewest || numbers.size() > most || !accept(numbers)) {
            throw CLI::ValidationError(flag, fmt::format("give {}. {}", form, help));
        }
    };
    return command.add_option_function<std::vector<double>>(flag, read, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->option_text(form);
}

template <class Number>
CLI::Option* add_number(CLI::App& command, const char* flag, const char* form, const char* help, Number& to,
                        double above = -HUGE_VAL) {
    return add_numbers(command, flag, form, 1, 1, help, [&to, above](const auto& given) {
        to = given[0];
        return given[0] > above;
    });
}

bool are_whole(const std::vector<double>& numbers, double least, double most) {
    return std::ranges::all_of(numbers, [&](double n) { return n == std::floor(n) && n >= least && n <= most; });
}

/// CLI11 would read the 010 of a file name as octal.
template <class Index>
CLI::Option* add_index(CLI::App& command, const char* flag, const char* help, Index& to) {
    return add_numbers(command, flag, "N", 1, 1, help, [&to](const auto& given) {
        const bool valid = are_whole(given, 0, INT_MAX);
        to = valid ? static_cast<int>(given[0]) : 0;
        return valid;
    });
}

void add_camera_flags(CLI::App& command, arguments& given) {
    for (CLI::Option* flag :
         {add_choice(command, "--view", view_names,
                     "The side that faces the camera; axial, coronal and sagittal imply a slice",
                     [&](int choice) { given.view = choice; }),
          add_number(command, "--azimuth", "DEG", "Circles the camera to its right, from --view or the front",
                     given.azimuth),
          add_number(command, "--elevation", "DEG", "Then raises it", given.elevation),
          add_number(command, "--zoom", "Z", "Above 0. Default 1: the whole volume fits", given.scene.camera.zoom, 0),
          add_numbers(command, "--center", "X,Y[,Z]", 2, 3, "The voxel in the middle of the picture, and on the slice",
                      [&](const auto& at) {
                          given.center = at;
                          return true;
                      }),
          add_index(command, "--slice", "Shows this stored slice, from 0, of the axis that faces the camera",
                    given.slice),
          add_numbers(command, "--size", "W[,H]", 1, 2,
                      "In whole pixels, from 1 to 16384; H follows the volume's shape",
                      [&](const auto& sides) { return are_whole(given.size = sides, 1, longest_side); })}) {
        flag->group("Camera");
    }
}

void add_appearance_flags(CLI::App& command, volume::scene& scene) {
    for (CLI::Option* flag :
         {add_numbers(command, "--window", "LOW,HIGH", 2, 2, "The values at the ends of the color map, the lower first",
                      [&](const auto& ends) {
                          scene.window = volume::value_window{ends[0], ends[1]};
                          return ends[0] <= ends[1];
                      }),
          add_choice(command, "--colormap", colormap_names,
                     "Default tissue where lit, else gray; labels for a label map",
                     [&](int choice) { scene.colormap = static_cast<volume::colormap>(choice); }),
          add_number(command, "--level", "V", "The value of the iso surface", scene.level),
          add_number(command, "--opacity", "F", "Above 0. Scales the density of shaded matter; default 1",
                     scene.opacity, 0),
          add_choice(command, "--filter", {"nearest", "linear"}, "Default linear, and nearest for labels",
                     [&](int choice) { scene.filter = static_cast<filter_mode>(choice); }),
          add_numbers(command, "--background", "R,G,B[,A]", 3, 4, "Each a whole number from 0 to 255; default black",
                      [&](const auto& color) {
                          const bool valid = are_whole(color, 0, 255);
                          if (valid) {
                              scene.background = {color[0], color[1], color[2], color.size() == 4 ? color[3] : 255};
                          }
                          return valid;
                      })}) {
        flag->group("Appearance");
    }
}

volume::scene scene_for(const arguments& given, const volume::description& about) {
    std::optional<render_mode> implied;
    if (given.scene.level) {
        implied = render_mode::iso;
    } else if (given.slice || given.view >= first_slice_view) {
        implied = render_mode::slice;
    }
    const volume::scene usual = volume::default_scene(about, given.mode ? given.mode : implied);
    if (given.slice && usual.mode != render_mode::slice) {
        throw CLI::ValidationError("--slice", "it needs --mode slice");
    }
    if (given.scene.level && usual.mode != render_mode::iso) {
        throw CLI::ValidationError("--level", "it needs --mode iso");
    }
    const bool turns = given.azimuth || given.elevation;
    volume::camera eye = given.view ? views[*given.view] : turns ? coronal : usual.camera;
    eye = turns ? eye.turned(given.azimuth.value_or(0), given.elevation.value_or(0)) : eye;
    if (const auto& at = given.center; !at.empty()) {
        const std::int64_t middle_slice = about.grid.extent.depth / 2;
        eye.center = volume::vector3{at[0], at[1], at.size() == 3 ? at[2] : static_cast<double>(middle_slice)};
    }
    eye.zoom = given.scene.camera.zoom;

    volume::scene scene = given.scene;
    scene.mode = usual.mode;
    scene.camera = given.slice ? eye.facing_slice(about, given.slice) : eye;
    return scene;
}

/// The shape of the volume's outline; by default with no fewer pixels than voxels.
extent3 picture_size(const std::vector<double>& asked, volume::camera eye, const volume::description& about) {
    if (asked.size() == 2) {
        return {std::lround(asked[0]), std::lround(asked[1])};
    }
    eye.zoom = 1;
    const volume::affine to_picture = eye.picture_to_voxel(about, {1, 1}).inverse();
    double spans[2]{};
    double voxels = 0;
    for (int a = 0; a < 3; ++a) {
        const auto count = static_cast<double>(about.grid.extent[a]);
        spans[0] += std::abs(to_picture.rows[0][a]) * count;
        spans[1] += std::abs(to_picture.rows[1][a]) * count;
        voxels = std::max(voxels, count);
    }
    const double scale = asked.empty() ? std::clamp(voxels, usual_side, longest_default_side) : asked[0] / spans[0];
    const auto side = [&](double span) { return std::lround(std::clamp<double>(scale * span, 1, longest_side)); };
    return {side(spans[0]), side(spans[1])};
}

/// About how long one CPU core takes.
double core_seconds(render_mode mode, extent3 volume, extent3 picture) {
    const double depth = std::cbrt(static_cast<double>(volume.count()));
    const double a_ray = mode == render_mode::slice ? 1e-7 : mode == render_mode::iso ? 1e-6 : 2e-8 * depth;
    return a_ray * static_cast<double>(picture.count()) + 1e-8 * static_cast<double>(volume.count());
}

/// Says what was chosen in the words of the flags, so that they can be adjusted.
void describe(const volume::render_report& made, const volume::description& about, extent3 picture) {
    const volume::scene& scene = made.scene;
    std::string line =
        fmt::format("drew --mode {} --colormap {} --size {},{}", mode_names[static_cast<int>(scene.mode)],
                    colormap_names[static_cast<int>(*scene.colormap)], picture.width, picture.height);
    line += scene.mode == render_mode::iso && scene.colormap != volume::colormap::labels
                ? fmt::format(" --level {}", static_cast<float>(*scene.level))
                : fmt::format(" --window {},{}", static_cast<float>(scene.window->low),
                              static_cast<float>(scene.window->high));
    if (about.placement == volume::placement::world) {
        line += fmt::format("; {} is to the right and {} is up", anatomical_letter(scene.camera.turned(90, 0).from),
                            anatomical_letter(scene.camera.turned(0, 90).from));
    }
    say(made.bricks > 1 ? fmt::format("{}; {} bricks", line, made.bricks) : line);
}

void write_picture(const std::string& file, view<volume::pixel> picture, bool opaque) {
    if (!opaque) {
        io::write_png(file, picture);
        return;
    }
    // Packed where they lie, since a copy would pass the memory cap.
    auto* const colors = reinterpret_cast<std::uint8_t*>(picture.data());
    for (std::int64_t i = 0; i < picture.extent().count(); ++i) {
        std::memmove(colors + 3 * i, colors + 4 * i, 3);
    }
    io::write_png(file, {colors, {scalar::uint8, 3}, picture.extent()});
}

int run(const arguments& given, const io::read_options& reading, const device_option& where) {
    check_output(given.output, ".png");
    const auto input = open_input(given.input, reading);
    const volume::description& about = input->describe();
    const volume::scene scene = scene_for(given, about);
    if (const int channels = about.stored.channels; !given.channel && (channels == 2 || channels > 4)) {
        say(fmt::format("showing the first of {} channels; --channel picks another", channels));
    } else if (!given.channel && channels > 1 && scene.colormap && scene.colormap != volume::colormap::labels) {
        say("showing the channels as color; --colormap applies only with --channel");
    }
    const extent3 size = picture_size(given.size, scene.camera, about);
    // Untouched, it takes no memory until the cap has been checked.
    buffer<volume::pixel> pixels{device::cpu(), size};
    const view picture = pixels.view();

    limit_staging(given.memory);
    progress bar{"render"};
    const auto made = volume::render(*input, given.frame, given.channel, scene, picture,
                                     {.devices = {where.choose(core_seconds(scene.mode, about.grid.extent, size))},
                                      .memory = given.memory,
                                      .progress = [&](double done) { bar.update(done); }});
    write_picture(given.output, picture, scene.background.w == 255);
    describe(made, about, size);
    return 0;
}

subcommand::action define(CLI::App& command) {
    const auto given = std::make_shared<arguments>();
    command.add_option("IN", given->input, "A volume or image file, or a folder of slices")->required();
    command.add_option("OUT", given->output, "A .png file")->required();
    add_choice(command, "--mode", mode_names, "Default shaded; slice for an image or a thin stack",
               [given](int choice) { given->mode = static_cast<render_mode>(choice); });
    add_index(command, "--frame", "The time point, from 0", given->frame);
    add_index(command, "--channel", "Shows one channel, from 0. By default three or four show as color",
              given->channel);
    const device_option where{command};
    add_memory_flag(command, [given](bytes cap) { given->memory = cap; });
    add_camera_flags(command, *given);
    add_appearance_flags(command, given->scene);
    const auto reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan render head.nii.gz head.png\n"
                   "  texspan render ct_folder bone.png --mode iso --level 300 --view left\n"
                   "  texspan render head.nii.gz slice.png --view sagittal --slice 90 --window 0,160\n"
                   "  texspan render stack.tif mip.png --mode mip --view axial --colormap hot --memory 2G");
    return [given, reading, where] { return run(*given, *reading, where); };
}

const subcommand registered{"render", "Draw a volume as a PNG picture", define};

} // namespace
} // namespace texspan::cli
