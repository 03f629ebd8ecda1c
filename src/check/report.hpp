#pragma once

#include "check/observer.hpp"
#include "check/rules/finding.hpp"
#include "check/suppression.hpp"

#include <cstdio>
#include <map>
#include <set>
#include <tuple>

namespace texspan::check {

/// The findings of one rule at one line.
struct report_entry {
    std::string_view rule;
    severity level;
    std::string call;
    location where;
    std::vector<std::string> sentences;
    u64 count = 1;

    const char* level_name() const { return level == severity::error ? "error" : "warning"; }
};

/// The findings of all processes. Each is printed when first met, and counted after that.
class report {
public:
    report(const std::vector<std::string>& disabled_rules, const std::vector<std::string>& suppressions,
           std::FILE* out);

    /// Checkers that add to this report.
    observer_factory checkers();

    const std::vector<report_entry>& entries() const { return entries_; }
    std::size_t count(severity level) const;
    /// The repeats, and the totals.
    void print_summary(u64 calls) const;

private:
    using key = std::tuple<rule, severity, std::string, std::string, int>;

    void add(const finding& found, const site_locator& locate);

    std::set<std::string, std::less<>> disabled_;
    std::vector<suppression> suppressions_;
    std::FILE* out_;
    std::vector<report_entry> entries_;
    std::map<key, std::size_t> index_;
    std::set<key> suppressed_;
};

} // namespace texspan::check
