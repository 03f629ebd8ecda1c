#pragma once

#include <optional>
#include <string>
#include <vector>

namespace texspan::detail {

/// Which of a machine's GPUs can run this build's kernels. A compute capability of 7.5 is 75.
struct gpu_roster {
    /// By ordinal.
    std::vector<int> capabilities{};
    int oldest_built = 0;

    int count() const { return static_cast<int>(capabilities.size()); }
    int capability(int ordinal) const { return capabilities.at(static_cast<std::size_t>(ordinal)); }
    bool can_use(int ordinal) const { return capability(ordinal) >= oldest_built; }

    /// `preferred` if it can be used, and else the first that can.
    std::optional<int> choose(int preferred) const {
        for (int ordinal = 0; ordinal < count(); ++ordinal) {
            if (can_use(ordinal)) {
                return can_use(preferred) ? preferred : ordinal;
            }
        }
        return {};
    }

    std::string why_not(int ordinal) const;
};

} // namespace texspan::detail
