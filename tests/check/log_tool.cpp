// `check_log record LOG PROGRAM ARGS...` writes a program's events as lines of JSON, and `check_log json|sarif LOG
// [--disable RULE | --suppress [RULE:]FILES]...` puts them through the rules and prints that report.

#include "check/event_json.hpp"
#include "check/report_formats.hpp"
#include "check/watch.hpp"

#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

namespace texspan::check {
namespace {

class recorder : public observer {
public:
    recorder(std::ostream& log, site_locator locate) : log_{log}, locate_{std::move(locate)} {}

    void observe(const event& next) override {
        define(next.call.site);
        if (const auto* copy = std::get_if<transfer>(&next.what)) {
            define(copy->from.block.site);
            define(copy->to.block.site);
        }
        log_ << json(next) << '\n';
    }
    void finish() override {}

private:
    void define(site_id site) {
        if (defined_.insert(site).second) {
            location at = locate_(site);
            at.file = std::filesystem::path{at.file}.filename();
            log_ << json{{"site", site}, {"at", at}} << '\n';
        }
    }

    std::ostream& log_;
    site_locator locate_;
    std::set<site_id> defined_{0};
};

int record(const std::string& path, const std::vector<std::string>& command) {
    std::ofstream log{path};
    const int status = watch(command, [&](site_locator locate) {
                           return std::make_unique<recorder>(log, std::move(locate));
                       }).wait_status;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int replay(const std::string& format, const std::string& path, const std::vector<std::string>& flags) {
    std::map<std::string, std::vector<std::string>> values;
    for (std::size_t i = 0; i + 1 < flags.size(); i += 2) {
        values[flags[i]].push_back(flags[i + 1]);
    }
    report findings{values["--disable"], values["--suppress"], stderr};
    std::map<site_id, location> sites;
    const auto checker = findings.checkers()([&](site_id site) { return sites[site]; });
    std::ifstream log{path};
    u64 calls = 0;
    for (std::string line; std::getline(log, line);) {
        if (const json entry = json::parse(line); entry.contains("at")) {
            sites[entry["site"]] = entry["at"];
        } else {
            checker->observe(entry.get<event>());
            ++calls;
        }
    }
    checker->finish();
    findings.print_summary(calls);
    std::cout << (format == "sarif" ? as_sarif(findings) : as_json(findings));
    return 0;
}

} // namespace
} // namespace texspan::check

int main(int argc, char** argv) {
    if (argc < 3) {
        std::cerr << "usage: check_log record LOG PROGRAM ARGS... | check_log json|sarif LOG [FLAG VALUE]...\n";
        return 2;
    }
    const std::string mode = argv[1];
    const std::vector<std::string> rest{argv + 3, argv + argc};
    try {
        return mode == "record" ? texspan::check::record(argv[2], rest) : texspan::check::replay(mode, argv[2], rest);
    } catch (const std::exception& problem) {
        std::cerr << problem.what() << '\n';
        return 1;
    }
}
