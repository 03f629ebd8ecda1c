#include "io/tables/numbers.hpp"

#include <algorithm>
#include <charconv>

namespace texspan::io {
namespace {

constexpr std::string_view digits = "0123456789";
/// Tables that are copied from a paper have this minus sign.
constexpr std::string_view typeset_minus = "\u2212";

std::string_view without_sign(std::string_view cell) {
    return cell.substr(cell.starts_with(typeset_minus)                  ? typeset_minus.size()
                       : cell.starts_with('-') || cell.starts_with('+') ? 1
                                                                        : 0);
}

/// As 1,234 and 123.456 do.
bool could_group(std::string_view number) {
    const std::size_t mark = number.find_first_not_of(digits);
    return mark >= 1 && mark <= 3 && number[0] != '0' && number.size() == mark + 4 &&
           number.find_last_not_of(digits) == mark;
}

} // namespace

std::optional<double> number_in(std::string_view cell) {
    std::string plain{without_sign(cell)};
    if (plain.starts_with('-') || plain.starts_with(',') || plain.ends_with(',')) {
        return {};
    }
    std::ranges::replace(plain, ',', '.');
    double number = 0;
    const auto [end, problem] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
    if (problem != std::errc{} || end != plain.data() + plain.size()) {
        return {};
    }
    return cell.starts_with('-') || cell.starts_with(typeset_minus) ? -number : number;
}

void decimal_marks::see(std::string_view number, std::int64_t line) {
    const std::size_t at = number.find_first_of(".,");
    if (at == std::string_view::npos) {
        all_marked_ = false;
        return;
    }
    if (mark_ == 0) {
        mark_ = number[at];
        first_ = number.substr(0, 40);
        first_line_ = line;
    } else if (number[at] != mark_) {
        fail("line {} has {} and line {} has {}: use one decimal mark, and no thousands separator", first_line_, first_,
             line, number.substr(0, 40));
    }
    could_all_group_ = could_all_group_ && could_group(without_sign(number));
}

void decimal_marks::check() const {
    // Semicolons go with decimal commas, and other separators with decimal points. Three decimals on every number are
    // common enough to let points pass between semicolons.
    const bool doubtful = separator_ == ';' ? mark_ == '.' && !all_marked_ : mark_ == ',';
    if (doubtful && could_all_group_) {
        fail("line {} has {}, where the {} may mark decimals or thousands: save the numbers with no thousands "
             "separator, and with 2 or 4 decimals",
             first_line_, first_, mark_ == ',' ? "comma" : "point");
    }
}

} // namespace texspan::io
