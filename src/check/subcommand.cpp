// `texspan check`. It adds itself to the command, which knows nothing of the checker.

#include "cli/subcommand.hpp"
#include "check/report.hpp"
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
class json_file {
public:
    explicit json_file(std::string path) : path_{std::move(path)}, file_{std::fopen(path_.c_str(), "we")} {
        if (file_ == nullptr) {
            fail();
        }
    }
    json_file(const json_file&) = delete;
    ~json_file() {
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
    std::vector<std::string> disabled;
    std::vector<std::string> command;
};

int run(const options& given) {
    std::optional<json_file> json;
    if (given.json) {
        json.emplace(*given.json);
    }
    check::report report{given.disabled, stderr};
    const check::outcome outcome = check::watch(given.command, report.checkers());
    if (json) {
        json->write(report.json());
    }
    if (WIFSIGNALED(outcome.wait_status)) {
        std::fprintf(stderr, "texspan: the program was ended by a signal: %s\n",
                     strsignal(WTERMSIG(outcome.wait_status)));
    }
    report.print_summary(outcome.calls);
    return report.has_errors() ? 1 : status_like(outcome.wait_status);
}

subcommand::action define(CLI::App& app) {
    const auto given = std::make_shared<options>();
    app.add_option("--json", given->json, "Also write the findings to this file")->type_name("FILE");
    app.add_option("--disable", given->disabled, "Rules to switch off, separated by commas")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(std::vector<std::string>{check::rule_names.begin(), check::rule_names.end()}));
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
               "  texspan check --json findings.json --disable leak -- python3 script.py\n\n"
               "The exit status is 1 if there is an error finding, and otherwise the program's own.");
    return [given] { return run(*given); };
}

const subcommand registered{"check", "Run a CUDA program, and say why its texture data is wrong", define};

} // namespace
} // namespace texspan::cli
