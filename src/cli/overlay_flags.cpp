#include "cli/overlay_flags.hpp"

#include "cli/input.hpp"
#include "cli/numbers.hpp"
#include "cli/progress.hpp"
#include "cli/sampling_flags.hpp"
#include "cli/scene_names.hpp"

#include <fmt/core.h>

#include <cmath>

namespace texspan::cli {

std::optional<opened_overlay> overlay_flags::open(const volume::description& under, const io::read_options& reading,
                                                  const volume::work_options& options) const {
    if (!file) {
        return {};
    }
    auto input = open_input(*file, {.xform = reading.xform, .warn = reading.warn});
    volume::overlay layer{*input, options};
    if (const auto doubt = layer.warning(under)) {
        reading.warn(*doubt);
    }
    if (const volume::description& about = input->describe(); about.frames > 1) {
        say(fmt::format("showing the first of the overlay's {} frames", about.frames));
    }
    if (const int channels = input->describe().stored.channels; channels > 1) {
        say(fmt::format("showing the first of the overlay's {} channels", channels));
    }
    return opened_overlay{std::move(input), std::move(layer)};
}

std::shared_ptr<overlay_flags> add_overlay_flags(CLI::App& command) {
    auto flags = std::make_shared<overlay_flags>();
    const auto set_window = [flags](const std::string& text) {
        const std::vector<double> ends = numbers_in("--overlay-window", text);
        if (ends.size() != 2 || !std::isfinite(ends[0]) || !std::isfinite(ends[1]) || ends[0] > ends[1]) {
            throw CLI::ValidationError("--overlay-window", "give LOW,HIGH, the lower first");
        }
        flags->look.window = volume::value_window{ends[0], ends[1]};
    };
    CLI::Option* file =
        command.add_option("--overlay", flags->file, "A second volume, drawn over slices where it lies in the world")
            ->type_name("FILE")
            ->group("Overlay");
    for (CLI::Option* flag :
         {add_choice(command, "--overlay-style", overlay_style_names, "Default labels for a label map, else edges",
                     [flags](int choice) { flags->look.style = static_cast<volume::overlay_style>(choice); }),
          command.add_option_function<std::string>("--overlay-window", set_window, "The overlay's values that show")
              ->type_name("LOW,HIGH")}) {
        flag->needs(file)->group("Overlay");
    }
    return flags;
}

} // namespace texspan::cli
