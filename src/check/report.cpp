#include "check/report.hpp"

#include "check/rules/checker.hpp"

#include <fmt/core.h>

namespace texspan::check {
namespace {

std::string text(const location& at) {
    if (at.line != 0) {
        return fmt::format("{}:{}", at.file, at.line);
    }
    if (at.file.empty()) {
        return "an unknown place";
    }
    return at.function.empty() ? at.file : fmt::format("{} ({})", at.file, at.function);
}

} // namespace

report::report(const std::vector<std::string>& disabled_rules, const std::vector<std::string>& suppressions,
               std::FILE* out)
    : disabled_{disabled_rules.begin(), disabled_rules.end()}, suppressions_{suppressions.begin(), suppressions.end()},
      out_{out} {}

observer_factory report::checkers() {
    return [this](site_locator locate) {
        return make_checker([this, locate = std::move(locate)](const finding& found) { add(found, locate); });
    };
}

void report::add(const finding& found, const site_locator& locate) {
    report_entry added{rule_names[static_cast<std::size_t>(found.broken)],
                       found.level,
                       std::string{found.call.name.view()},
                       {},
                       {found.problem}};
    if (disabled_.contains(added.rule)) {
        return;
    }
    added.where = locate(found.call.site);
    const key place{found.broken, found.level, added.call, added.where.file, added.where.line};
    if (std::ranges::any_of(suppressions_,
                            [&](const suppression& each) { return each.covers(added.rule, added.where); })) {
        suppressed_.insert(place);
        return;
    }
    const auto [known, is_new] = index_.try_emplace(place, entries_.size());
    if (!is_new) {
        ++entries_[known->second].count;
        return;
    }
    for (const auto& [sentence, site, link] : found.notes) {
        const location at = locate(site);
        added.sentences.push_back(at.file.empty() ? sentence + "." : sentence + link + text(at) + ".");
    }
    added.sentences.push_back((found.level == severity::error ? "Fix: " : "This is a guess. If it is right: ") +
                              found.fix);

    // In one write, so that the program's own output does not land in the middle.
    std::string printed =
        fmt::format("{}: {}: {} [{}]\n", text(added.where), added.level_name(), added.call, added.rule);
    for (const std::string& sentence : added.sentences) {
        printed += fmt::format("    {}\n", sentence);
    }
    std::fputs(printed.c_str(), out_);
    entries_.push_back(std::move(added));
}

std::size_t report::count(severity level) const {
    return static_cast<std::size_t>(std::ranges::count(entries_, level, &report_entry::level));
}

void report::print_summary(u64 calls) const {
    std::string printed;
    for (const report_entry& each : entries_) {
        if (each.count > 1) {
            printed += fmt::format("{}: [{}] happened {} times\n", text(each.where), each.rule, each.count);
        }
    }
    if (std::ranges::any_of(entries_, [](const report_entry& each) { return each.where.line == 0; })) {
        printed += "texspan: compile with -g to get source lines\n";
    }
    printed += calls == 0 ? "texspan: nothing was checked: the program made no CUDA call that the checker follows\n"
                          : fmt::format("texspan: {} and {}{}\n", counted(count(severity::error), "error"),
                                        counted(count(severity::warning), "warning"),
                                        suppressed_.empty() ? "" : fmt::format("; {} suppressed", suppressed_.size()));
    std::fputs(printed.c_str(), out_);
}

} // namespace texspan::check
