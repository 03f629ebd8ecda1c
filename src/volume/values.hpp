#pragma once

// The type in which values pass through the kernels, and how they enter and leave it.

#include <texspan/conversion.hpp>
#include <texspan/volume/interpolation.hpp>
#include <texspan/volume/region.hpp>

namespace texspan::volume::detail {

struct value_path {
    scalar working = scalar::float32;
    conversion entering{};
    conversion leaving{};
    /// In the working type's units.
    double fill = 0;
};

/// Filters that blend work in float32. Nearest keeps the stored type, or takes one that holds every value and the fill.
value_path value_path_of(const description& input, const description& output, const interpolation& how);

inline bool is_identity(const conversion& change) {
    return change.scale == 1 && change.offset == 0;
}

/// How many of the values, which are dense in host memory, `change` takes outside the range of the type `to`.
std::int64_t count_clipped(const any_view& values, const conversion& change, scalar to);

} // namespace texspan::volume::detail
