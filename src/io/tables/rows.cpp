#include "io/tables/rows.hpp"

#include <algorithm>

namespace texspan::io {
namespace {

constexpr std::size_t most_cells = 100'000;

bool ends_line(std::string_view rest) {
    return rest.empty() || rest[0] == '\r' || rest[0] == '\n';
}

} // namespace

bool table_row::is_blank() const {
    return !broken_quote && std::ranges::all_of(cells, &std::string_view::empty);
}

void row_reader::skip_blanks(char separator) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(separator == '\t' ? " " : " \t"), rest_.size()));
}

std::optional<std::string_view> row_reader::take_quoted(char separator) {
    std::size_t end = rest_.find('"', 1);
    while (end != std::string_view::npos && rest_.substr(end).starts_with("\"\"")) {
        end = rest_.find('"', end + 2);
    }
    if (end == std::string_view::npos) {
        return {};
    }
    const std::string_view cell = rest_.substr(1, end - 1);
    row_reader after{rest_.substr(end + 1)};
    after.skip_blanks(separator);
    if (!ends_line(after.rest_) && after.rest_[0] != separator && separator != ' ') {
        return {};
    }
    for (std::size_t i = 0; i < cell.size(); ++i) {
        line_ += cell[i] == '\n' || (cell[i] == '\r' && rest_[i + 2] != '\n') ? 1 : 0;
    }
    rest_ = after.rest_;
    return cell;
}

table_row row_reader::next(char separator) {
    table_row row{line_};
    const std::array<char, 4> stops{'\r', '\n', separator, separator == ' ' ? '\t' : separator};
    for (bool more = true; more;) {
        skip_blanks(separator);
        std::optional<std::string_view> cell;
        if (rest_.starts_with('"')) {
            cell = take_quoted(separator);
        } else {
            cell = std::string_view{rest_.begin(), std::ranges::find_first_of(rest_, stops)};
            rest_.remove_prefix(cell->size());
        }
        if (row.cells.size() == most_cells) {
            fail("line {} has more than {} columns", row.line, most_cells);
        }
        row.broken_quote = !cell;
        row.cells.push_back(trimmed(cell.value_or("")));
        skip_blanks(separator);
        more = cell && !ends_line(rest_);
        rest_.remove_prefix(more && separator != ' ' ? 1 : 0);
    }
    take_line(rest_);
    ++line_;
    return row;
}

} // namespace texspan::io
