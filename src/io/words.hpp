#pragma once

// The words and numbers of text headers.

#include "io/errors.hpp"

#include <span>

namespace texspan::io {

std::string lower(std::string_view word);
std::string_view trimmed(std::string_view words);
/// The runs of characters between separators.
std::vector<std::string_view> split(std::string_view words, std::string_view separators = " \t\r\n");
/// Removes the first line from `rest`, and returns it trimmed.
std::string_view take_line(std::string_view& rest);
std::string_view without_byte_order_mark(std::string_view contents);
/// Nothing if `stored` is not valid in the encoding, which is one of iconv's.
std::optional<std::string> to_utf8(std::string_view stored, const char* encoding);
/// `extensions` are in lower case, between spaces, and may have two dots.
bool has_extension(const path& file, std::string_view extensions);

/// These throw, naming `field`, unless the whole of `word` is a number.
double parse_number(std::string_view word, std::string_view field);
std::int64_t parse_integer(std::string_view word, std::string_view field);
std::vector<double> parse_numbers(std::string_view words, std::string_view field);
/// The shortest text that reads back as each number.
std::string join(std::span<const double> numbers, std::string_view separator = " ");

/// A unit of time in seconds, or 0 for any other word.
double time_unit(std::string_view name);

} // namespace texspan::io
