// Where the voxels of a .mhd or .nhdr output go.

#include "io/formats.hpp"

#include <algorithm>

namespace texspan::io {
namespace {

std::vector<path> spared_files(const path& output, const std::vector<path>& inputs) {
    std::vector<path> spared;
    for (const path& input : inputs) {
        if (same_file(input, output)) {
            continue;
        }
        for (path& data : data_files_of(input)) {
            if (same_file(data, output)) {
                fail("it is the data file of {}: choose another name", input.string());
            }
            spared.push_back(std::move(data));
        }
        spared.push_back(input);
    }
    return spared;
}

std::string data_stem(const path& header) {
    std::string stem{trimmed(header.stem().string())};
    // Readers take these for a pattern, a list or the end of the line.
    std::ranges::replace_if(stem, [](unsigned char c) { return c == '%' || c < ' '; }, '_');
    return lower(stem).starts_with("list") || lower(stem).starts_with("local") ? fmt::format("_{}", stem) : stem;
}

} // namespace

void choose_data_file(flat_plan& plan, const std::vector<path>& inputs) {
    const std::vector<path> spared = spared_files(plan.file, inputs);
    if (!has_extension(plan.file, ".mhd .nhdr")) {
        return;
    }
    const path header = followed(plan.file);
    const std::vector<path> replaced = data_files_of(header);
    for (int attempt = 1;; ++attempt) {
        const std::string name = data_stem(header) + (attempt == 1 ? ".raw" : fmt::format("-{}.raw", attempt));
        const path data = header.parent_path() / name;
        const auto is_data = [&](const path& other) { return same_file(data, other); };
        // Whoever opens a link to the header looks beside the link first.
        const path found = beside(plan.file, name);
        plan.replaces_data =
            is_data(found) && std::ranges::any_of(replaced, is_data) && std::ranges::none_of(spared, is_data);
        if (plan.replaces_data || !std::filesystem::exists(found)) {
            plan.data_file = data;
            return;
        }
    }
}

} // namespace texspan::io
