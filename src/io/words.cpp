#include "io/common.hpp"

#include <algorithm>
#include <charconv>

namespace texspan::io {
namespace {

template <class Number, class... Style>
Number parse(std::string_view digits, std::string_view word, std::string_view field, const char* kind, Style... style) {
    Number number{};
    const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), number, style...);
    if (problem != std::errc{} || end != digits.end()) {
        fail("{} holds \"{}\" where {} should be", field, trimmed(word).substr(0, 40), kind);
    }
    return number;
}

std::string_view without_plus(std::string_view word) {
    word = trimmed(word);
    return word.substr(word.starts_with('+') ? 1 : 0);
}

struct unit_names {
    double size;
    std::string_view names;
};

// ImageJ escapes the micro sign, and Unicode has two of it and two signs for the angstrom.
constexpr std::array length_units{
    unit_names{1, "mm millimeter millimetre"},
    unit_names{1e-3, "um micron micrometer micrometre µm μm \xb5m \\u00b5m"},
    unit_names{1e-6, "nm nanometer nanometre"},
    unit_names{1e-7, "angstrom a \u00c5 \u00e5 \u212b \xc5 \\u00c5 \\u212b"},
    unit_names{1e-9, "pm picometer picometre"},
    unit_names{10, "cm centimeter centimetre"},
    unit_names{100, "dm decimeter decimetre"},
    unit_names{25.4, "inch in inches"},
    unit_names{1e3, "m meter metre"},
    unit_names{1e6, "km kilometer kilometre"},
};

constexpr std::array time_units{unit_names{1, "s sec second"},
                                unit_names{1e-3, "ms msec millisecond"},
                                unit_names{1e-6, "us µs μs usec microsecond"},
                                unit_names{1e-9, "ns nanosecond"},
                                unit_names{60, "min minute"},
                                unit_names{3600, "h hr hour"},
                                unit_names{86400, "d day"}};

double find_unit(std::span<const unit_names> units, std::string_view name) {
    const std::string word = lower(trimmed(name));
    for (const unit_names& unit : units) {
        for (const std::string_view known : split(unit.names)) {
            if (word == known || (known.size() > 2 && word == std::string{known} + 's')) {
                return unit.size;
            }
        }
    }
    return 0;
}

} // namespace

std::string about_file(const path& file, std::string_view message) {
    std::string line = fmt::format("{}: {}", file.string(), message);
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    return line;
}

void rethrow_about(const path& file) {
    try {
        throw;
    } catch (const file_error&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::filesystem::filesystem_error& problem) {
        throw file_error{about_file(file, problem.code().message())};
    } catch (const std::exception& problem) {
        throw file_error{about_file(file, problem.what())};
    }
}

void warn(const warning_handler& handler, const path& file, std::string_view message) {
    if (handler) {
        handler(about_file(file, message));
    }
}

std::string lower(std::string_view word) {
    std::string result{word};
    for (char& c : result) {
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return result;
}

std::string_view trimmed(std::string_view words) {
    constexpr std::string_view blanks{" \t\r\n\0", 5};
    words.remove_prefix(std::min(words.find_first_not_of(blanks), words.size()));
    return words.substr(0, words.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split(std::string_view words, std::string_view separators) {
    std::vector<std::string_view> parts;
    for (std::size_t start = words.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::size_t end = words.find_first_of(separators, start);
        parts.push_back(words.substr(start, end - start));
        start = words.find_first_not_of(separators, end);
    }
    return parts;
}

std::string_view take_line(std::string_view& rest) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    return trimmed(line);
}

std::string_view without_byte_order_mark(std::string_view contents) {
    if (contents.starts_with("\xff\xfe") || contents.starts_with("\xfe\xff")) {
        fail("the text is UTF-16: save it as UTF-8");
    }
    return contents.substr(contents.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

bool has_extension(const path& file, std::string_view extensions) {
    const std::string name = lower(file.filename().string());
    return std::ranges::any_of(split(extensions), [&](std::string_view each) { return name.ends_with(each); });
}

double parse_number(std::string_view word, std::string_view field) {
    const std::string_view digits = without_plus(word);
    // Some builds of FSL write C's hexadecimal form.
    if (const std::size_t sign = digits.starts_with('-') ? 1 : 0; digits.substr(sign).starts_with("0x")) {
        return (sign == 1 ? -1 : 1) *
               parse<double>(digits.substr(sign + 2), word, field, "a number", std::chars_format::hex);
    }
    return parse<double>(digits, word, field, "a number");
}

std::int64_t parse_integer(std::string_view word, std::string_view field) {
    return parse<std::int64_t>(without_plus(word), word, field, "a whole number");
}

std::vector<double> parse_numbers(std::string_view words, std::string_view field) {
    std::vector<double> numbers;
    for (const std::string_view word : split(words)) {
        numbers.push_back(parse_number(word, field));
    }
    return numbers;
}

std::string join(std::span<const double> numbers, std::string_view separator) {
    std::string result;
    for (const double number : numbers) {
        // Adding 0 turns -0 into 0.
        result += fmt::format("{}{}", result.empty() ? "" : separator, number + 0.0);
    }
    return result;
}

std::optional<double> length_unit(std::string_view name) {
    if (const double size = find_unit(length_units, name); size > 0) {
        return size;
    }
    const std::string word = lower(trimmed(name));
    if (!word.empty() && !word.starts_with("pixel") && !word.starts_with("voxel") && word != "px" &&
        word != "reference frame") {
        fail("the unit of length \"{}\" is not known", name.substr(0, 40));
    }
    return {};
}

std::string length_unit_name(double millimeters) {
    const auto found = std::ranges::find(length_units, millimeters, &unit_names::size);
    if (found == length_units.end()) {
        fail("no unit of length is {} mm", millimeters);
    }
    return std::string{split(found->names).front()};
}

double time_unit(std::string_view name) {
    return find_unit(time_units, name);
}

} // namespace texspan::io
