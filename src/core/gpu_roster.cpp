#include "core/gpu_roster.hpp"

#include <fmt/core.h>

namespace texspan::detail {

std::string gpu_roster::why_not(int ordinal) const {
    return fmt::format("cuda:{} is too old: its compute capability is {:.1f}, and this texspan was built for {:.1f} "
                       "and later (see CMAKE_CUDA_ARCHITECTURES)",
                       ordinal, capability(ordinal) / 10.0, oldest_built / 10.0);
}

} // namespace texspan::detail
