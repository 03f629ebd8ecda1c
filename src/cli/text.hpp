#pragma once

// Sizes in the command's messages, and throwing with such a message.

#include <texspan/error.hpp>
#include <texspan/geometry.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace texspan::cli {

inline std::string text(extent3 size) {
    return fmt::format("{} x {} x {}", size.width, size.height, size.depth);
}

inline std::string text(index3 place) {
    return fmt::format("({}, {}, {})", place.x, place.y, place.z);
}

inline std::string text(bytes size) {
    const int power = std::ilogb(std::max<std::int64_t>(size.count(), 1)) / 10;
    return power == 0 ? fmt::format("{} bytes", size.count())
                      : fmt::format("{:.4g} {}iB", std::ldexp(size.count(), -10 * power), " KMGTPE"[power]);
}

template <class Error = usage_error, class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, const Arguments&... arguments) {
    throw Error(fmt::vformat(message, fmt::make_format_args(arguments...)));
}

} // namespace texspan::cli
