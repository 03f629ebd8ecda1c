#include "cli/input.hpp"

#include "cli/progress.hpp"

#include <texspan/io/series.hpp>

namespace texspan::cli {
namespace {

std::vector<std::filesystem::path> opened;

void warn(const std::string& message) {
    say("warning: " + message);
}

} // namespace

io::read_options default_reading() {
    return {.warn = warn};
}

std::unique_ptr<volume::source> open_input(const std::string& file, const io::read_options& options) {
    opened.emplace_back(file);
    return io::open(file, options);
}

std::unique_ptr<volume::source> open_inputs(const std::vector<std::filesystem::path>& files,
                                            const io::read_options& options) {
    opened.insert(opened.end(), files.begin(), files.end());
    return io::open_joined(files, options);
}

std::unique_ptr<volume::sink> create_output(const std::string& file, const volume::description& about) {
    clean_up_on_signals();
    return io::create(file, about, {.inputs = opened, .warn = warn});
}

} // namespace texspan::cli
