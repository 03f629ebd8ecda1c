#pragma once

// Lists of points, and tables of the values at them.

#include <texspan/io/files.hpp>

#include <cstdint>
#include <vector>

namespace texspan::io {

struct point_list {
    /// z is 0 where the file has two columns.
    std::vector<volume::vector3> points{};
    int columns = 3;
};

/// Reads N rows of x, y or x, y, z, where N may be 0: a .npy file of any numeric type, or a .csv, .tsv or .txt table as
/// spreadsheets save it. A table's header may name x, y and z among other columns: see docs/formats.md.
point_list read_points(const std::filesystem::path& file);

/// Writes a .npy file of the numbers in `values`, one row of adjacent texels in host memory. `shape` is NumPy's: its
/// last axis is the fastest.
void write_npy(const std::filesystem::path& file, const any_view& values, const std::vector<std::int64_t>& shape);

} // namespace texspan::io
