#include "cli/device_option.hpp"
#include "cli/input.hpp"
#include "cli/module.hpp"
#include "cli/overlay_flags.hpp"
#include "cli/reading_flags.hpp"
#include "cli/subcommand.hpp"
#include "cli/text.hpp"
#include "cli/view/module.hpp"

namespace texspan::cli {
namespace {

void check_fits(const std::string& file, const volume::description& about, device on) {
    if (!volume::renderer::fits(on, about)) {
        fail("{}: its {} voxels do not fit in one texture on {}, as `view` needs. `texspan render` draws any "
             "size, and `texspan resample --spacing` makes a smaller copy.",
             file, text(about.grid.extent), on.name());
    }
}

subcommand::action define(CLI::App& command) {
    const auto file = std::make_shared<std::string>();
    command.add_option("FILE", *file, "A volume or image file, or a folder of slices")->required();
    const device_option where{command};
    const auto second = add_overlay_flags(command);
    const auto reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan view head.nii.gz\n"
                   "  texspan view head.nii.gz --overlay atlas.nii.gz\n"
                   "  texspan view dicom_folder --device cpu");
    return [file, where, second, reading] {
        const auto input = open_input(*file, *reading);
        auto overlay = second->open(input->describe(), *reading, {.devices = {device::cpu()}});
        const auto choose_device = [&] {
            const device on = where.choose(HUGE_VAL);
            check_fits(*file, input->describe(), on);
            return on;
        };
        const std::filesystem::path path{*file};
        const auto show = reinterpret_cast<decltype(&texspan_view)>(
            load_module("view", "view", "the libraries GLFW, epoxy and stb; `texspan render IN OUT.png` does not"));
        show(*input, (path.has_filename() ? path : path.parent_path()).filename().string(), choose_device,
             overlay ? &overlay->layer : nullptr, second->look);
        return 0;
    };
}

const subcommand registered{"view", "Explore a volume in a window", define};

} // namespace
} // namespace texspan::cli
