#include "cli/input.hpp"
#include "cli/progress.hpp"
#include "cli/reading_flags.hpp"
#include "cli/subcommand.hpp"

namespace texspan::cli {
namespace {

struct arguments {
    std::string input;
    std::string output;
};

subcommand::action define(CLI::App& command) {
    const auto given = std::make_shared<arguments>();
    command.add_option("IN", given->input, "A volume file, or a folder of DICOM, TIFF or PNG slices")->required();
    command
        .add_option("OUT", given->output,
                    ".nii, .nii.gz, .nrrd, .nhdr, .mha, .mhd, .mrc, .mgh, .mgz, .tif, .npy or .raw")
        ->required();
    const auto reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan convert dicom_folder ct.nii.gz\n"
                   "  texspan convert study_folder head.mgz --series 4 --even-gaps\n"
                   "  texspan convert stack.tif stack.nrrd --input-spacing 0.5,0.5,2um\n"
                   "  texspan convert scan.raw scan.npy --raw-size 256,256,128 --raw-type uint16");
    return [given, reading] {
        clean_up_on_signals();
        progress bar{"convert"};
        io::convert(given->input, given->output, *reading, [&](double done) { bar.update(done); });
        return 0;
    };
}

const subcommand registered{"convert", "Write a volume in another format, with every value preserved", define};

} // namespace
} // namespace texspan::cli
