#include "cli/device_option.hpp"
#include "cli/input.hpp"
#include "cli/reading_flags.hpp"
#include "cli/subcommand.hpp"
#include "cli/view/viewer.hpp"
#include "cli/view/window.hpp"
#include "core/text.hpp"
#include "volume/bricks/usable_memory.hpp"
#include "volume/render/survey.hpp"
#include "volume/render/textured_brick.hpp"

namespace texspan::cli {
namespace {

void check_fits(const std::string& file, const volume::description& about, device on) {
    const extent3 size = about.grid.extent;
    const std::int64_t stored = size.count() * about.stored.size_bytes();
    const std::int64_t textures =
        volume::detail::textured_brick::bytes_for(size, volume::detail::shows_rgb(about.stored));
    if (!contains(on.limits().array3d, {size.width - 1, size.height - 1, size.depth - 1}) ||
        stored > volume::detail::usable_memory(device::cpu()).count() ||
        textures + (on.is_cuda() ? 0 : stored) > volume::detail::usable_memory(on).count()) {
        detail::fail("{}: its {} voxels do not fit in one texture on {}, as `view` needs. `texspan render` draws any "
                     "size, and `texspan resample --spacing` makes a smaller copy.",
                     file, detail::text(size), on.name());
    }
}

subcommand::action define(CLI::App& command) {
    const auto file = std::make_shared<std::string>();
    command.add_option("FILE", *file, "A volume or image file, or a folder of slices")->required();
    const device_option where{command};
    const auto reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan view head.nii.gz\n"
                   "  texspan view dicom_folder --device cpu");
    return [file, where, reading] {
        const auto input = open_input(*file, *reading);
        window frame;
        const device on = where.choose(HUGE_VAL);
        check_fits(*file, input->describe(), on);
        const std::filesystem::path path{*file};
        viewer contents{*input, on, (path.has_filename() ? path : path.parent_path()).filename().string()};
        while (frame.begin_frame(contents.is_busy())) {
            contents.show();
            frame.end_frame(contents.title());
        }
        return 0;
    };
}

const subcommand registered{"view", "Explore a volume in a window", define};

} // namespace
} // namespace texspan::cli
