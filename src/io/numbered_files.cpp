#include "io/numbered_files.hpp"

#include "io/words.hpp"

#include <algorithm>

namespace texspan::io {
namespace {

constexpr std::string_view digits = "0123456789";

/// A name as its runs of digits, and what is left with # for each run.
struct numbered_name {
    path file;
    std::string pattern{};
    std::vector<std::int64_t> numbers{};

    explicit numbered_name(path name) : file(std::move(name)) {
        const std::string stem = lower(file.stem().string());
        for (const std::string_view rest = stem; const char& letter : rest) {
            const bool digit = digits.find(letter) != std::string_view::npos;
            if (!digit) {
                pattern += letter;
            } else if (&letter == rest.data() || digits.find(*(&letter - 1)) == std::string_view::npos) {
                pattern += '#';
                numbers.push_back(letter - '0');
            } else {
                numbers.back() = numbers.back() % 100'000'000'000'000'000 * 10 + (letter - '0');
            }
        }
    }

    std::string shown() const { return file.filename().string(); }
};

} // namespace

std::vector<path> files_in(const path& folder) {
    std::vector<path> files;
    for (const auto& entry : std::filesystem::directory_iterator{folder}) {
        const std::string name = lower(entry.path().filename().string());
        if (!entry.is_directory() && !name.starts_with('.') && name != "dicomdir" && name != "thumbs.db" &&
            name != "desktop.ini") {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

std::vector<path> in_numeric_order(const std::vector<path>& files, std::string_view noun) {
    std::vector<numbered_name> names{files.begin(), files.end()};
    std::ranges::sort(names, {}, [](const numbered_name& name) { return std::tie(name.numbers, name.file); });
    std::optional<std::size_t> counter;
    std::int64_t step = INT64_MAX;
    for (std::size_t i = 1; i < names.size(); ++i) {
        const numbered_name& before = names[i - 1];
        const numbered_name& after = names[i];
        const bool alike = before.pattern == after.pattern && before.numbers.size() == after.numbers.size();
        bool one_series = alike && before.numbers != after.numbers;
        for (std::size_t n = 0; one_series && n < after.numbers.size(); ++n) {
            if (before.numbers[n] != after.numbers[n]) {
                counter = counter.value_or(n);
                one_series = n == counter;
                step = std::min(step, after.numbers[n] - before.numbers[n]);
            }
        }
        if (!one_series) {
            fail("it holds more than one series, as {} and {} show: the {}s' names must differ in one number only",
                 before.shown(), after.shown(), noun);
        }
    }
    std::vector<path> ordered;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (i > 0 && names[i].numbers[*counter] - names[i - 1].numbers[*counter] != step) {
            fail("a {} is missing between {} and {}", noun, names[i - 1].shown(), names[i].shown());
        }
        ordered.push_back(names[i].file);
    }
    return ordered;
}

} // namespace texspan::io
