#pragma once

// The rows of a text table, with cells quoted as spreadsheets do.

#include "io/words.hpp"

namespace texspan::io {

struct table_row {
    /// Where it starts, from 1.
    std::int64_t line = 0;
    /// Trimmed, and without their outer quotes.
    std::vector<std::string_view> cells{};
    /// A quote is not closed where its cell ends. The row then ends with its line.
    bool broken_quote = false;

    bool is_blank() const;
};

/// A place in a table. Copy it to look ahead.
class row_reader {
public:
    explicit row_reader(std::string_view contents) : rest_(contents) {}

    bool at_end() const { return rest_.empty(); }

    /// A `separator` of ' ' stands for any run of blanks.
    table_row next(char separator);

private:
    void skip_blanks(char separator);
    std::optional<std::string_view> take_quoted(char separator);

    std::string_view rest_;
    std::int64_t line_ = 1;
};

} // namespace texspan::io
