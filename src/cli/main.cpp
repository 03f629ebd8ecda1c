#include "cli/progress.hpp"
#include "cli/subcommand.hpp"

#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace texspan::cli {
namespace {

constexpr int failed = 1;
constexpr int wrong_usage = 2;

struct definition {
    const char* summary;
    subcommand::action (*define)(CLI::App&);
};

std::map<std::string, definition>& definitions() {
    static std::map<std::string, definition> all;
    return all;
}

std::vector<std::string> closing_lines;

int run(int argc, char** argv) {
    CLI::App app{"Volumes through GPU textures, and a checker for programs that use them.", "texspan"};
    app.set_version_flag("--version", "texspan " TEXSPAN_VERSION);
    app.require_subcommand(1);
    std::map<const CLI::App*, subcommand::action> actions;
    for (const auto& [name, entry] : definitions()) {
        CLI::App* command = app.add_subcommand(name, entry.summary);
        actions[command] = entry.define(*command);
        command->add_flag_callback("--quiet", be_quiet, "Print only results, warnings and errors");
    }
    try {
        app.parse(argc, argv);
        const int status = actions.at(app.get_subcommands().front())();
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
            say_error("standard output could not be written");
            return failed;
        }
        std::ranges::for_each(closing_lines, say);
        return status;
    } catch (const CLI::Success& help) {
        return app.exit(help);
    } catch (const CLI::ParseError& problem) {
        say_error(std::string{problem.what()} + " (see --help)");
        return wrong_usage;
    } catch (const std::bad_alloc&) {
        say_error("out of memory");
    } catch (const std::exception& problem) {
        say_error(problem.what());
    }
    return failed;
}

} // namespace

void say_when_done(std::string message) {
    closing_lines.push_back(std::move(message));
}

subcommand::subcommand(const char* name, const char* summary, action (*define)(CLI::App&)) {
    definitions()[name] = {summary, define};
}

} // namespace texspan::cli

int main(int argc, char** argv) {
    return texspan::cli::run(argc, argv);
}
