#pragma once

#include "check/observer.hpp"

namespace texspan::check {

/// `[RULE:]FILES`, where FILES is a shell's pattern for a file or a folder, from any folder of the path on.
class suppression {
public:
    /// Throws std::invalid_argument.
    explicit suppression(const std::string& text);

    bool covers(std::string_view rule, const location& where) const;

private:
    /// Empty for all.
    std::string rule_;
    std::string pattern_;
};

} // namespace texspan::check
