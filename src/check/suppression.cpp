#include "check/suppression.hpp"

#include "check/rules/finding.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <filesystem>
#include <stdexcept>

namespace texspan::check {

suppression::suppression(const std::string& text) {
    const std::size_t colon = text.find(':');
    if (colon != std::string::npos) {
        rule_ = text.substr(0, colon);
        if (std::ranges::count(rule_names, rule_) == 0) {
            throw std::invalid_argument{fmt::format("\"{}\" is no rule. The form is [RULE:]FILES, and the rules are {}",
                                                    rule_, fmt::join(rule_names, ", "))};
        }
    }
    std::filesystem::path files = text.substr(colon + 1);
    if (files.empty()) {
        throw std::invalid_argument{fmt::format("\"{}\" names no file. The form is [RULE:]FILES", text)};
    }
    if (*files.begin() == "." || *files.begin() == "..") {
        files = std::filesystem::absolute(files);
    }
    files = files.lexically_normal();
    pattern_ = files.has_filename() ? files : files.parent_path();
}

bool suppression::covers(std::string_view rule, const location& where) const {
    if (!rule_.empty() && rule_ != rule) {
        return false;
    }
    const std::string path = where.path();
    for (std::size_t begin = 0; begin < path.size(); ++begin) {
        if ((begin == 0 || path[begin - 1] == '/') &&
            fnmatch(pattern_.c_str(), path.c_str() + begin, FNM_PATHNAME | FNM_LEADING_DIR) == 0) {
            return true;
        }
    }
    return false;
}

} // namespace texspan::check
