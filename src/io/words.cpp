#include "io/words.hpp"

#include <iconv.h>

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

} // namespace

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

std::optional<std::string> to_utf8(std::string_view stored, const char* encoding) {
    std::string result(3 * stored.size(), '\0');
    iconv_t converter = ::iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        return {};
    }
    char* from = const_cast<char*>(stored.data());
    char* to = result.data();
    std::size_t unread = stored.size();
    std::size_t room = result.size();
    ::iconv(converter, &from, &unread, &to, &room);
    ::iconv_close(converter);
    result.resize(result.size() - room);
    return unread == 0 ? std::optional{std::move(result)} : std::nullopt;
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

} // namespace texspan::io
