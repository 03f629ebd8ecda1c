#pragma once

// The numbers in a table's cells, with a decimal point or a decimal comma.

#include "io/words.hpp"

namespace texspan::io {

/// The number that the whole of `cell` spells, if any.
std::optional<double> number_in(std::string_view cell);

/// Finds out whether the points and commas in a table's numbers can only be decimal marks.
class decimal_marks {
public:
    explicit decimal_marks(char separator) : separator_(separator) {}

    /// Throws if this number has another mark than an earlier one.
    void see(std::string_view number, std::int64_t line);

    /// Call after the last number. Throws if every mark could as well separate thousands.
    void check() const;

private:
    char separator_;
    char mark_ = 0;
    std::string_view first_;
    std::int64_t first_line_ = 0;
    bool could_all_group_ = true;
    bool all_marked_ = true;
};

} // namespace texspan::io
