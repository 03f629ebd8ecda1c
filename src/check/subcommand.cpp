// `texspan check`. It adds itself to the command, which knows nothing of the checker.

#include "cli/subcommand.hpp"
#include "check/report_formats.hpp"
#include "check/watch.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <optional>
#include <system_error>

namespace texspan::cli {
namespace {

/// Opened before the program runs, so that a bad path costs no run, and removed unless the report is written: an
/// empty or an earlier report must not pass for this run's.
class report_file {
public:
    explicit report_file(std::string path) : path_{std::move(path)}, file_{std::fopen(path_.c_str(), "we")} {
        if (file_ == nullptr) {
            fail();
        }
    }
    report_file(const report_file&) = delete;
    ~report_file() {
        std::fclose(file_);
        std::error_code ignored;
        if (!written_ && std::filesystem::is_regular_file(std::filesystem::symlink_status(path_, ignored))) {
            std::filesystem::remove(path_, ignored);
        }
    }

    void write(const std::string& text) {
        if (std::fputs(text.c_str(), file_) < 0 || std::fflush(file_) != 0) {
            fail();
        }
        written_ = true;
    }

private:
    [[noreturn]] void fail() const { throw std::system_error{errno, std::generic_category(), "cannot write " + path_}; }

    std::string path_;
    std::FILE* file_;
    bool written_ = false;
};

/// Ends as the program did, so that a shell or a test runner sees the same signal.
int status_like(int wait_status) {
    if (WIFEXITED(wait_status)) {
        return WEXITSTATUS(wait_status);
    }
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(wait_status), SIG_DFL);
    std::raise(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}

struct options {
    std::optional<std::string> json;
    std::optional<std::string> sarif;
    std::vector<std::string> disabled;
    std::vector<std::string> suppressions;
    bool fail_on_warnings = false;
    std::vector<std::string> command;
};

int run(const options& given) {
    std::optional<report_file> json;
    if (given.json) {
        json.emplace(*given.json);
    }
    std::optional<report_file> sarif;
    if (given.sarif) {
        sarif.emplace(*given.sarif);
    }
    if (std::error_code ignored; json && sarif && std::filesystem::equivalent(*given.json, *given.sarif, ignored)) {
        throw std::runtime_error{"--json and --sarif name the same file, " + *given.sarif};
    }
    check::report report{given.disabled, given.suppressions, stderr};
    const check::outcome outcome = check::watch(given.command, report.checkers());
    if (json) {
        json->write(check::as_json(report));
    }
    if (sarif) {
        sarif->write(check::as_sarif(report));
    }
    if (WIFSIGNALED(outcome.wait_status)) {
        std::fprintf(stderr, "texspan: the program was ended by a signal: %s\n",
                     strsignal(WTERMSIG(outcome.wait_status)));
    }
    report.print_summary(outcome.calls);
    const bool fails = given.fail_on_warnings ? !report.entries().empty() : report.count(check::severity::error) > 0;
    return fails ? 1 : status_like(outcome.wait_status);
}

std::string problem_with_suppression(const std::string& text) {
    try {
        const check::suppression parsed{text};
        return {};
    } catch (const std::invalid_argument& problem) {
        return problem.what();
    }
}

subcommand::action define(CLI::App& app) {
    const auto given = std::make_shared<options>();
    app.add_option("--json", given->json, "Also write the findings to this file")->type_name("FILE");
    app.add_option("--sarif", given->sarif, "Also write them as SARIF, for code-review tools")->type_name("FILE");
    app.add_option("--disable", given->disabled, "Rules to switch off, separated by commas")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(std::vector<std::string>{check::rule_names.begin(), check::rule_names.end()}));
    app.add_option("--suppress", given->suppressions,
                   "Leave out one rule's findings, or all, in the files or folders that match")
        ->type_name("[RULE:]FILES")
        ->allow_extra_args(false)
        ->check(problem_with_suppression);
    app.add_flag("--fail-on-warnings", given->fail_on_warnings, "Exit with 1 after a warning too");
    // An option that takes any number of words reads "[a,b]" as two, so this one always wants one more.
    app.add_option("program", "The program and its arguments, after --")
        ->required()
        ->expected(CLI::detail::expected_max_vector_size, CLI::detail::expected_max_vector_size)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->allow_extra_args(false)
        ->each([given](const std::string& word) { given->command.push_back(word); });
    app.positionals_at_end();
    app.footer("Examples:\n"
               "  texspan check -- ./program input.raw\n"
               "  texspan check --json findings.json --disable leak -- python3 script.py\n"
               "  texspan check --suppress third_party --suppress 'pitch:old/*.cu' --sarif check.sarif -- ./tests\n\n"
               "The exit status is 1 if there is an error finding, and otherwise the program's own.");
    return [given] { return run(*given); };
}

const subcommand registered{"check", "Run a CUDA program, and say why its texture data is wrong", define};

} // namespace
} // namespace texspan::cli
