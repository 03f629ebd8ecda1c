// Lists of points as spreadsheets save them.

#include "io/formats.hpp"
#include "io/tables/columns.hpp"
#include "io/tables/numbers.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

constexpr std::int64_t longest_table = std::int64_t{2} << 30;

/// Only the numbers matter, so text in any encoding that extends ASCII stays as it is.
std::string read_table(const path& file) {
    const disk_file disk{file};
    if (disk.size() > longest_table) {
        fail("its {} are past the limit of {} for text: save the points as .npy", text(bytes{disk.size()}),
             text(bytes{longest_table}));
    }
    std::string stored = disk.read_text(0, longest_table);
    if (!stored.starts_with("\xff\xfe") && !stored.starts_with("\xfe\xff")) {
        return stored;
    }
    std::optional<std::string> decoded = to_utf8(stored, "UTF-16");
    if (!decoded) {
        fail("its UTF-16 text is damaged or truncated");
    }
    return std::move(*decoded);
}

std::size_t filled_width(const table_row& row) {
    const auto last = std::ranges::find_if_not(row.cells.rbegin(), row.cells.rend(), &std::string_view::empty);
    return static_cast<std::size_t>(row.cells.rend() - last);
}

/// Throws if the row's cells may have slipped into other columns, or if it sums up the others.
void check_shape(const table_row& row, const point_columns& columns) {
    const table_row& model = columns.model;
    if (row.broken_quote) {
        fail("line {} has a quote that is not closed at the end of its cell", row.line);
    }
    if (row.cells.size() < filled_width(model) || filled_width(row) > model.cells.size()) {
        fail("line {} has {} columns, and line {} has {}{}", row.line, row.cells.size(), model.line, model.cells.size(),
             columns.separator == ',' && row.cells.size() > model.cells.size()
                 ? ": a decimal comma needs quotes, or semicolons between the columns"
                 : "");
    }
    for (std::size_t i = 0; i < row.cells.size() && !columns.named; ++i) {
        if (std::ranges::count(columns.axes, i) == 0 && number_in(row.cells[i])) {
            fail("line {} has a number in column {}, and line {} has none: add a header that names x, y and z",
                 row.line, i + 1, model.line);
        }
    }
    if (const std::string name = lower(row.cells[0].substr(0, 8)); name == "total" || name == "sum") {
        fail("line {} is called {:?}: remove it, or rename it if it is a point", row.line, row.cells[0]);
    }
}

point_list read_text_points(const path& file) {
    const std::string contents = read_table(file);
    row_reader rows{without_byte_order_mark(contents)};
    const point_columns columns = find_point_columns(rows);
    point_list list{.columns = static_cast<int>(columns.axes.size())};
    decimal_marks marks{columns.separator};
    while (!rows.at_end()) {
        const table_row row = rows.next(columns.separator);
        if (row.is_blank()) {
            continue;
        }
        check_shape(row, columns);
        vector3& point = list.points.emplace_back();
        for (std::size_t a = 0; a < columns.axes.size(); ++a) {
            const std::string_view cell = row.cells[columns.axes[a]];
            point[a] = number_in(cell).value_or(NAN);
            if (!std::isfinite(point[a])) {
                fail("line {} has {:?} for {}, which must be a finite number", row.line, cell.substr(0, 40), "xyz"[a]);
            }
            marks.see(cell, row.line);
        }
    }
    marks.check();
    return list;
}

} // namespace

point_list read_points(const path& file) {
    return naming(
        file, [&] { return has_extension(file, ".csv .tsv .txt") ? read_text_points(file) : read_npy_points(file); });
}

} // namespace texspan::io
