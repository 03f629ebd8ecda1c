#include "cli/transform_flags.hpp"

#include "cli/input.hpp"

#include <algorithm>
#include <map>

namespace texspan::cli {
namespace {

struct chain_flag {
    const char* name;
    const char* help;
};

constexpr std::array<chain_flag, 7> chain_flags{{
    {"--transform", "ITK's or ANTs' text, .mat or .h5, or an .lta; or a folder or list, one for each frame"},
    {"--inverse-transform", "The inverse of such a transform, if it is linear"},
    {"--warp", "A displacement field of ITK, ANTs, FNIRT, SPM or NiftyReg"},
    {"--flirt", "An FSL matrix; or a folder or list, one for each frame"},
    {"--fnirt", "An FSL field of displacements, whatever its header says"},
    {"--fnirt-absolute", "An FSL field of positions"},
    {"--via", "The volume between an FSL matrix and another program's step"},
}};

} // namespace

transform_flags::transform_flags(CLI::App& command) : command_(command) {
    for (const auto& [name, help] : chain_flags) {
        command.add_option(name)
            ->description(help)
            ->type_name("FILE")
            ->take_all()
            ->excludes("--matrix")
            ->group("Registrations (they repeat, and an output point meets the first listed first)");
    }
}

std::vector<std::pair<std::string, std::string>> transform_flags::steps() const {
    std::vector<std::pair<std::string, std::string>> all;
    std::map<std::string, std::size_t> met;
    for (const CLI::Option* flag : command_.parse_order()) {
        const std::string name = flag->get_name();
        if (name == "--rotate" || std::ranges::count(chain_flags, name, &chain_flag::name) > 0) {
            all.emplace_back(name, flag->results().at(met[name]++));
        }
    }
    return all;
}

bool transform_flags::any() const {
    return std::ranges::any_of(steps(),
                               [](const auto& step) { return step.first != "--rotate" && step.first != "--via"; });
}

int transform_flags::warp_count() const {
    return static_cast<int>(std::ranges::count_if(steps(), [](const auto& step) {
        return step.first == "--warp" || step.first.starts_with("--fnirt") || step.second.ends_with(".h5");
    }));
}

std::vector<io::registration> transform_flags::chains(const volume::description& input,
                                                      const volume::description& reference,
                                                      const io::read_options& options,
                                                      const volume::affine& rotation) const {
    io::registration chain{input, reference, options};
    bool starts_from_input = command_.count("--like") == 0;
    for (const auto& [flag, file] : steps()) {
        if (flag == "--rotate") {
            chain.add(rotation);
            continue;
        }
        if (flag == "--via") {
            chain.add_via(open_input(file, options)->describe());
        } else if (flag == "--warp") {
            chain.add_warp(file);
        } else if (flag.starts_with("--fnirt")) {
            chain.add_fnirt(file, flag == "--fnirt-absolute");
        } else if (flag == "--flirt") {
            chain.add_flirt(file);
            if (starts_from_input && chain.each_frame().size() == 1) {
                throw CLI::ValidationError("--flirt", "the matrix counts the voxels of its -ref: give that to --like");
            }
        } else {
            chain.add_transform(file, flag == "--inverse-transform");
        }
        starts_from_input = false;
    }
    return chain.each_frame();
}

} // namespace texspan::cli
