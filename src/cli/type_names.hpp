#pragma once

#include <texspan/format.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace texspan::cli {

/// The types that a file can hold, as flags name them.
inline constexpr std::array file_types{scalar::uint8,   scalar::int8,    scalar::uint16, scalar::int16,
                                       scalar::uint32,  scalar::int32,   scalar::uint64, scalar::int64,
                                       scalar::float16, scalar::float32, scalar::float64};

inline std::vector<std::string> type_names() {
    std::vector<std::string> names(file_types.size());
    std::ranges::transform(file_types, names.begin(), [](scalar type) { return to_string(type); });
    return names;
}

/// `name` is one of type_names().
inline scalar type_named(const std::string& name) {
    return *std::ranges::find(file_types, name, [](scalar type) { return to_string(type); });
}

} // namespace texspan::cli
