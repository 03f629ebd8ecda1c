#include "cli/transform_flags.hpp"

namespace texspan::cli {

transform_flags::transform_flags(CLI::App& command) : command_(command) {
    const auto files = [&](const char* flag, std::vector<std::string>& into, const char* help) {
        return command.add_option(flag, into, help)->allow_extra_args(false)->type_name("FILE");
    };
    const std::array chained{
        files("--transform", transforms_, "An ITK or ANTs linear transform, text or .mat"),
        files("--inverse-transform", inverse_transforms_, "The inverse of such a transform"),
        files("--warp", warps_,
              "A displacement field. These three repeat: an output point meets the first listed first")};
    CLI::Option* flirt =
        command.add_option("--flirt", flirt_, "An FSL matrix from the input to REF")->type_name("FILE");
    flirt->needs("--like")->excludes("--matrix")->excludes("--rotate")->group("Geometry");
    for (CLI::Option* flag : chained) {
        flag->excludes("--matrix")->excludes(flirt)->group("Geometry");
    }
}

bool transform_flags::any() const {
    return !transforms_.empty() || !inverse_transforms_.empty() || !warps_.empty() || command_.count("--flirt") > 0;
}

std::vector<io::registration> transform_flags::chains(const volume::description& input,
                                                      const volume::description& reference,
                                                      const io::read_options& options,
                                                      const volume::affine& rotation) const {
    io::registration chain{input, reference, options};
    auto transform = transforms_.begin();
    auto inverse = inverse_transforms_.begin();
    auto warp = warps_.begin();
    for (const CLI::Option* flag : command_.parse_order()) {
        if (flag->check_lname("rotate")) {
            chain.add(rotation);
        } else if (flag->check_lname("transform")) {
            chain.add_itk(*transform++);
        } else if (flag->check_lname("inverse-transform")) {
            chain.add_itk(*inverse++, true);
        } else if (flag->check_lname("warp")) {
            chain.add_warp(*warp++);
        } else if (flag->check_lname("flirt")) {
            chain.add_flirt(flirt_);
        }
    }
    return {chain};
}

} // namespace texspan::cli
