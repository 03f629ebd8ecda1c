#pragma once

// Which columns of a text table hold x, y and z.

#include "io/tables/rows.hpp"

namespace texspan::io {

struct point_columns {
    char separator = ',';
    /// Of x, y and perhaps z.
    std::vector<std::size_t> axes{};
    /// The header, or the first point if there is none.
    table_row model{};
    bool named = false;
};

/// Moves `rows` past the titles, comments and header, to the first point.
point_columns find_point_columns(row_reader& rows);

} // namespace texspan::io
