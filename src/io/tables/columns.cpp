#include "io/tables/columns.hpp"

#include "io/tables/numbers.hpp"

#include <algorithm>

namespace texspan::io {
namespace {

/// The rarer in text, the sooner it is tried.
constexpr std::string_view separators = "\t;, ";
constexpr std::string_view between_words = " \t\r\n#_-.:/()[]";
constexpr std::string_view other_units = "um µm μm \xb5m micron microns nm cm m";
constexpr int most_rows_above = 1000;

/// The columns called "x" or, if there are none, those with that word in their name, as "Position X (mm)" has.
std::vector<std::size_t> columns_called(const table_row& row, std::string_view axis) {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> loose;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
        const std::string name = lower(row.cells[i].substr(0, 200));
        const std::vector<std::string_view> words = split(name, between_words);
        if (std::ranges::count(words, axis) > 0) {
            (words.size() == 1 ? exact : loose).push_back(i);
        }
    }
    return exact.empty() ? loose : exact;
}

std::vector<std::size_t> numeric_columns(const table_row& row) {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
        if (number_in(row.cells[i])) {
            columns.push_back(i);
        }
    }
    return columns;
}

bool is_header(const table_row& row) {
    const std::vector<std::size_t> x = columns_called(row, "x");
    const std::vector<std::size_t> y = columns_called(row, "y");
    return !x.empty() && !y.empty() && x != y;
}

bool is_comment(const table_row& row) {
    return row.cells[0].starts_with('#') || row.cells[0].starts_with("sep=");
}

/// Between blanks, the header "# x y z" that NumPy writes has a word more than its rows.
table_row take_row(row_reader& rows, char separator) {
    table_row row = rows.next(separator);
    if (separator == ' ' && row.cells.size() > 1 && row.cells[0] == "#") {
        row.cells.erase(row.cells.begin());
    }
    return row;
}

void name_axes(point_columns& found) {
    const table_row& header = found.model;
    for (const std::string_view axis : {"x", "y", "z"}) {
        const std::vector<std::size_t> columns = columns_called(header, axis);
        if (columns.size() > 1) {
            fail("line {} has two columns for {}, {:?} and {:?}: rename the one that is not meant", header.line, axis,
                 header.cells[columns[0]].substr(0, 40), header.cells[columns[1]].substr(0, 40));
        }
        found.axes.insert(found.axes.end(), columns.begin(), columns.end());
    }
    for (const std::size_t column : found.axes) {
        const std::string name = lower(header.cells[column].substr(0, 200));
        const std::vector<std::string_view> words = split(name, between_words);
        if (std::ranges::count(found.axes, column) > 1) {
            fail("line {} has one column for two axes, {:?}", header.line, header.cells[column].substr(0, 40));
        }
        if (std::ranges::find_first_of(words, split(other_units)) != words.end()) {
            fail("line {} has the column {:?}, and points count voxels or millimeters: convert it", header.line,
                 header.cells[column].substr(0, 40));
        }
    }
}

/// The next row as a header or a point, under the first separator that makes it one.
std::optional<point_columns> recognize(const row_reader& rows) {
    for (const char separator : separators) {
        row_reader ahead = rows;
        const table_row row = take_row(ahead, separator);
        if (is_header(row) && numeric_columns(row).size() < 2) {
            return point_columns{separator, {}, row, true};
        }
    }
    for (const char separator : separators) {
        const table_row row = row_reader{rows}.next(separator);
        if (std::vector<std::size_t> axes = numeric_columns(row); axes.size() >= 2) {
            return point_columns{separator, std::move(axes), row};
        }
    }
    return {};
}

bool is_blank(const row_reader& rows) {
    return std::ranges::any_of(separators, [&](char each) { return row_reader{rows}.next(each).is_blank(); });
}

} // namespace

point_columns find_point_columns(row_reader& rows) {
    std::optional<point_columns> header;
    std::optional<point_columns> first_point;
    std::int64_t last_title = 0;
    for (int count = 0; !rows.at_end() && count < most_rows_above; ++count) {
        std::optional<point_columns> found = recognize(rows);
        if (found && found->named) {
            // What seemed a header before this one was a title.
            header = std::move(found);
            rows.next(header->separator);
            continue;
        }
        const table_row words = row_reader{rows}.next(' ');
        if (!is_blank(rows)) {
            if (header) {
                break;
            }
            if (found && (found->separator != ' ' || words.cells[0] != "#")) {
                first_point = std::move(found);
                break;
            }
            last_title = is_comment(words) ? last_title : words.line;
        }
        rows.next(',');
    }
    if (header) {
        name_axes(*header);
        return *header;
    }
    if (last_title != 0) {
        fail("line {} is neither a point nor a header that names the columns x, y and z", last_title);
    }
    if (!first_point) {
        fail("it holds no points: each is a line of x, y or of x, y, z");
    }
    const std::vector<std::size_t>& axes = first_point->axes;
    if (axes.size() > 3 || axes.back() - axes.front() >= axes.size()) {
        fail("line {} has {} numbers{}, so it is not clear which are the point: add a header that names x, y and z",
             first_point->model.line, axes.size(), axes.size() > 3 ? "" : " with something else between them");
    }
    return *first_point;
}

} // namespace texspan::io
