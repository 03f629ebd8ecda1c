#pragma once

// How a reader hands the rest of a header to the writer of its format.

#include "io/geometry.hpp"
#include "volume/file_header.hpp"

#include <algorithm>
#include <string_view>

namespace texspan::io {

using volume::detail::file_header;
using volume::detail::header_field;
using volume::detail::needs;

/// Call once the grid is known.
inline void attach(file_header rest, description& about) {
    rest.grid = about.grid;
    about.header = std::make_shared<const file_header>(std::move(rest));
}

/// For a format whose unit of length ITK ignores.
inline void count_in_own_unit(const description& about, file_header& rest) {
    if (about.unit != 1) {
        rest.itk_grid = scaling(1 / about.unit) * flip_lps() * about.grid.to_world;
        rest.itk_unit = about.unit;
    }
}

/// A plan's `written` has only those fields that are of its format, and still true.
inline std::optional<std::string_view> field_of(const description& about, std::string_view key) {
    if (about.header) {
        const auto found = std::ranges::find(about.header->fields, key, &header_field::key);
        if (found != about.header->fields.end()) {
            return found->value;
        }
    }
    return {};
}

} // namespace texspan::io
