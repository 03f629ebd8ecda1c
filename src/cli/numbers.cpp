#include "cli/numbers.hpp"

#include <texspan/error.hpp>
#include <texspan/io/units.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>
#include <utility>

namespace texspan::cli {
namespace {

std::vector<std::string> words_in(std::string text) {
    std::ranges::replace_if(text, [](char c) { return std::string_view{",;[]()"}.find(c) != std::string::npos; }, ' ');
    std::istringstream words{text};
    return {std::istream_iterator<std::string>{words}, {}};
}

double unit_named(const char* flag, const std::string& name) {
    try {
        if (const std::optional<double> unit = io::length_unit(name)) {
            return *unit;
        }
    } catch (const error&) { // NOLINT(bugprone-empty-catch): the message below says more
    }
    throw CLI::ValidationError(flag, fmt::format("'{}' is not a number or a unit: use mm, um, nm or A", name));
}

} // namespace

std::vector<double> numbers_in(const char* flag, const std::string& text) {
    std::vector<double> numbers;
    for (const std::string& word : words_in(text)) {
        if (!CLI::detail::lexical_cast(word, numbers.emplace_back())) {
            throw CLI::ValidationError(flag, fmt::format("'{}' is not a number", word));
        }
    }
    return numbers;
}

CLI::Option* add_numbers(CLI::App& command, const char* flag, const char* form, const char* help,
                         std::vector<double>& into, std::size_t least, bool (*allowed)(double), const char* rule) {
    const auto read = [=, &into](const std::string& text) {
        into = numbers_in(flag, text);
        if (into.size() < least || into.size() > 3 || !std::ranges::all_of(into, allowed)) {
            throw CLI::ValidationError(flag, fmt::format("give {}, each {}", form, rule));
        }
    };
    return command.add_option_function<std::string>(flag, read, help)->type_name(form);
}

bool is_size(double number) {
    return number >= 1 && number < 0x1p31 && number == std::floor(number);
}

lengths lengths_in(const char* flag, const std::string& text, std::size_t least) {
    std::vector<double> numbers;
    std::vector<double> units;
    for (const std::string& word : words_in(text)) {
        char* rest = nullptr;
        if (const double number = std::strtod(word.c_str(), &rest); rest != word.c_str()) {
            numbers.push_back(number);
            units.push_back(0);
        }
        if (*rest != '\0') {
            const double unit = unit_named(flag, rest);
            if (units.empty() || std::exchange(units.back(), unit) != 0) {
                throw CLI::ValidationError(flag, fmt::format("the unit '{}' follows no number", rest));
            }
        }
    }
    const auto positive = [](double number) { return number > 0 && std::isfinite(number); };
    if (numbers.size() < least || numbers.size() > 3 || !std::ranges::all_of(numbers, positive)) {
        throw CLI::ValidationError(flag, fmt::format("give {} to 3 lengths, each a number above 0", least));
    }
    const auto stated = static_cast<std::size_t>(std::ranges::count_if(units, positive));
    if (stated > 0 && stated < numbers.size() && (stated > 1 || units.back() == 0)) {
        throw CLI::ValidationError(flag, "give a unit after each number, or only after the last");
    }
    for (std::size_t i = 0; i < numbers.size() && stated > 0; ++i) {
        numbers[i] *= units[i] > 0 ? units[i] : units.back();
    }
    return {numbers, stated > 0};
}

} // namespace texspan::cli
