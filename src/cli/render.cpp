#include <texspan/buffer.hpp>
#include <texspan/io/files.hpp>

#include "cli/device_option.hpp"
#include "cli/input.hpp"
#include "cli/output_check.hpp"
#include "cli/overlay_flags.hpp"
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
    /// Three slices in one picture; `mode` is then slice.
    bool planes = false;
    std::optional<int> view;
    std::optional<double> azimuth;
    std::optional<double> elevation;
    std::optional<std::int64_t> slice;
    std::vector<double> center;
    bool center_in_world = false;
    std::vector<double> size;
    std::optional<double> opacity;
    /// Its mode, and its camera but for the zoom, are set later.
    volume::scene scene;
    std::int64_t frame = 0;
    std::optional<int> channel;
    std::optional<bytes> memory;
    std::shared_ptr<overlay_flags> overlay;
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
          add_numbers(command, "--center", "X,Y[,Z]", 2, 3,
                      "The voxel in the middle of the picture, or where the planes cross",
                      [&](const auto& at) {
                          given.center = at;
                          return true;
                      }),
          add_choice(command, "--coords", {"index", "world"}, "--center counts voxels (default), or RAS millimeters",
                     [&](int choice) { given.center_in_world = choice == 1; }),
          add_index(command, "--slice", "Shows this stored slice, from 0, of the axis that faces the camera",
                    given.slice),
          add_numbers(command, "--size", "W[,H]", 1, 2,
                      "In whole pixels, from 1 to 16384; H follows the volume's shape",
                      [&](const auto& sides) { return are_whole(given.size = sides, 1, longest_side); })}) {
        flag->group("Camera");
    }
    command.get_option("--coords")->needs("--center");
}

void add_appearance_flags(CLI::App& command, arguments& given) {
    volume::scene& scene = given.scene;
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
          add_number(command, "--opacity", "F",
                     "Above 0. Scales the density of shaded matter, or is an overlay's, up to 1", given.opacity, 0),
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

void check_planes_flags(const arguments& given) {
    for (const auto& [flag, is_given] : {std::pair{"--view", given.view.has_value()},
                                         {"--azimuth", given.azimuth.has_value()},
                                         {"--elevation", given.elevation.has_value()},
                                         {"--slice", given.slice.has_value()}}) {
        if (is_given) {
            throw CLI::ValidationError(flag, "--mode planes has three fixed views. --center chooses where they cross");
        }
    }
}

volume::vector3 center_voxel(const arguments& given, const volume::grid& grid) {
    const std::vector<double>& at = given.center;
    const bool has_z = at.size() == 3;
    if (given.center_in_world && !has_z) {
        throw CLI::ValidationError("--center", "with --coords world, give X,Y,Z");
    }
    const std::int64_t middle_slice = grid.extent.depth / 2;
    const volume::vector3 point{at[0], at[1], has_z ? at[2] : static_cast<double>(middle_slice)};
    return given.center_in_world ? grid.to_world.inverse()(point) : point;
}

/// An overlay asks for three planes, unless the flags or the volume's shape ask for something else.
bool shows_planes(const arguments& given, const volume::description& about) {
    const bool aimed = given.mode || given.view || given.azimuth || given.elevation || given.slice || given.scene.level;
    return given.planes || (given.overlay->file && !aimed && volume::default_scene(about).mode != render_mode::slice);
}

volume::scene scene_for(const arguments& given, const volume::description& about) {
    std::optional<render_mode> implied;
    if (given.scene.level) {
        implied = render_mode::iso;
    } else if (given.slice || given.view >= first_slice_view || given.overlay->file) {
        implied = render_mode::slice;
    }
    const volume::scene usual = volume::default_scene(about, given.mode ? given.mode : implied);
    if (given.slice && usual.mode != render_mode::slice) {
        throw CLI::ValidationError("--slice", "it needs --mode slice");
    }
    if (given.scene.level && usual.mode != render_mode::iso) {
        throw CLI::ValidationError("--level", "it needs --mode iso");
    }
    if (given.overlay->file && usual.mode != render_mode::slice) {
        throw CLI::ValidationError("--overlay", fmt::format("--mode {} cannot show one. Use --mode planes or slice",
                                                            mode_names[static_cast<int>(usual.mode)]));
    }
    if (given.overlay->file && given.opacity > 1) {
        throw CLI::ValidationError("--opacity", "an overlay's is at most 1");
    }
    const bool turns = given.azimuth || given.elevation;
    volume::camera eye = given.view ? views[*given.view] : turns ? coronal : usual.camera;
    eye = turns ? eye.turned(given.azimuth.value_or(0), given.elevation.value_or(0)) : eye;
    if (!given.center.empty()) {
        eye.center = center_voxel(given, about.grid);
    }
    eye.zoom = given.scene.camera.zoom;

    volume::scene scene = given.scene;
    scene.mode = usual.mode;
    scene.opacity = given.opacity.value_or(1);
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

extent3 planes_size(const std::vector<double>& asked, const volume::description& about) {
    const extent3 usual = volume::planes_extent(about);
    if (asked.empty()) {
        return usual;
    }
    const double height = asked[0] * static_cast<double>(usual.height) / static_cast<double>(usual.width);
    return {std::lround(asked[0]), std::lround(asked.size() == 2 ? asked[1] : std::min<double>(height, longest_side))};
}

/// About how long one CPU core takes.
double core_seconds(render_mode mode, extent3 volume, extent3 picture) {
    const double depth = std::cbrt(static_cast<double>(volume.count()));
    const double a_ray = mode == render_mode::slice ? 1e-7 : mode == render_mode::iso ? 1e-6 : 2e-8 * depth;
    return a_ray * static_cast<double>(picture.count()) + 1e-8 * static_cast<double>(volume.count());
}

std::string text(const volume::value_window& window) {
    return fmt::format("{},{}", static_cast<float>(window.low), static_cast<float>(window.high));
}

/// What was chosen, in the words of the flags, so that they can be adjusted.
std::string flags_of(const std::string& mode, const volume::scene& scene, extent3 picture) {
    const bool has_level = scene.mode == render_mode::iso && scene.colormap != volume::colormap::labels;
    return fmt::format("--mode {} --colormap {} --size {},{} {}", mode,
                       colormap_names[static_cast<int>(*scene.colormap)], picture.width, picture.height,
                       has_level ? fmt::format("--level {}", static_cast<float>(*scene.level))
                                 : "--window " + text(*scene.window));
}

struct drawing {
    std::vector<volume::pane> panes;
    std::string flags;
    std::string remarks{};
};

drawing draw_view(volume::source& input, const arguments& given, const volume::scene& scene,
                  view<volume::pixel> picture, const volume::work_options& options) {
    const auto made = volume::render(input, given.frame, given.channel, scene, picture, options);
    const auto side = [&](double azimuth, double elevation) {
        return volume::side_name(input.describe(), scene.camera.turned(azimuth, elevation).from);
    };
    return {{{{{}, picture.extent()}, scene.camera}},
            flags_of(mode_names[static_cast<int>(scene.mode)], made.scene, picture.extent()),
            fmt::format("; {} is to the right and {} is up{}", side(90, 0), side(0, 90),
                        made.bricks > 1 ? fmt::format("; {} bricks", made.bricks) : "")};
}

drawing draw_planes(volume::source& input, const arguments& given, const volume::scene& scene,
                    view<volume::pixel> picture, const volume::work_options& options) {
    const auto made = volume::render_planes(input, given.frame, given.channel, scene, picture, options);
    const volume::vector3& at = *made.scene.camera.center;
    return {{made.panes.begin(), made.panes.end()},
            fmt::format("{} --center {:g},{:g},{:g}", flags_of("planes", made.scene, picture.extent()), at[0], at[1],
                        at[2])};
}

void add_overlay(volume::overlay& layer, const arguments& given, const volume::description& under, drawing& made,
                 view<volume::pixel> picture) {
    volume::overlay_look look = given.overlay->look;
    look.opacity = given.opacity;
    bool shows = false;
    for (const auto& [area, eye] : made.panes) {
        shows = layer.draw(look, under, eye, picture.box(area)) || shows;
    }
    if (!shows) {
        say("warning: nothing of the overlay shows in this picture; --center chooses another place");
    }
    look = layer.completed(look);
    made.flags += fmt::format(" --overlay-style {} --overlay-window {} --opacity {}",
                              overlay_style_names[static_cast<int>(*look.style)], text(*look.window), *look.opacity);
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
    if (given.planes) {
        check_planes_flags(given);
    }
    check_output(given.output, ".png");
    const auto input = open_input(given.input, reading);
    const volume::description& about = input->describe();
    const volume::scene scene = scene_for(given, about);
    if (const int channels = about.stored.channels; !given.channel && (channels == 2 || channels > 4)) {
        say(fmt::format("showing the first of {} channels; --channel picks another", channels));
    } else if (!given.channel && channels > 1 && scene.colormap && scene.colormap != volume::colormap::labels) {
        say("showing the channels as color; --colormap applies only with --channel");
    }
    const bool planes = shows_planes(given, about);
    const extent3 size = planes ? planes_size(given.size, about) : picture_size(given.size, scene.camera, about);
    // Untouched, it takes no memory until the cap has been checked.
    buffer<volume::pixel> pixels{device::cpu(), size};
    const view picture = pixels.view();

    limit_staging(given.memory);
    progress bar{"render"};
    const volume::work_options options{.devices = {where.choose(core_seconds(scene.mode, about.grid.extent, size))},
                                       .memory = given.memory,
                                       .progress = [&](double done) { bar.update(done); }};
    std::optional<opened_overlay> overlay = given.overlay->open(about, reading, options);
    drawing made = (planes ? draw_planes : draw_view)(*input, given, scene, picture, options);
    if (overlay) {
        add_overlay(overlay->layer, given, about, made, picture);
    }
    write_picture(given.output, picture, scene.background.w == 255);
    say("drew " + made.flags + made.remarks);
    return 0;
}

subcommand::action define(CLI::App& command) {
    const auto given = std::make_shared<arguments>();
    command.add_option("IN", given->input, "A volume or image file, or a folder of slices")->required();
    command.add_option("OUT", given->output, "A .png file")->required();
    std::vector<std::string> modes = mode_names;
    modes.emplace_back("planes");
    add_choice(command, "--mode", modes, "Default shaded; slice for an image or a thin stack; planes with an overlay",
               [given](int choice) {
                   given->planes = choice == std::ssize(mode_names);
                   given->mode = given->planes ? render_mode::slice : static_cast<render_mode>(choice);
               });
    add_index(command, "--frame", "The time point, from 0", given->frame);
    add_index(command, "--channel", "Shows one channel, from 0. By default three or four show as color",
              given->channel);
    const device_option where{command};
    add_memory_flag(command, [given](bytes cap) { given->memory = cap; });
    add_camera_flags(command, *given);
    add_appearance_flags(command, *given);
    given->overlay = add_overlay_flags(command);
    const auto reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan render head.nii.gz head.png\n"
                   "  texspan render registered.nii.gz check.png --mode planes --overlay template.nii.gz\n"
                   "  texspan render ct_folder bone.png --mode iso --level 300 --view left\n"
                   "  texspan render head.nii.gz slice.png --view sagittal --slice 90 --window 0,160\n"
                   "  texspan render stack.tif mip.png --mode mip --view axial --colormap hot --memory 2G");
    return [given, reading, where] { return run(*given, *reading, where); };
}

const subcommand registered{"render", "Draw a volume as a PNG picture", define};

} // namespace
} // namespace texspan::cli
