#include "io/dicom/choice.hpp"

#include "io/words.hpp"

#include <algorithm>
#include <charconv>

namespace texspan::io {
namespace {

namespace tag = dicom_tag;

constexpr std::size_t most_listed = 200;

std::optional<std::int64_t> whole_number(std::string_view word) {
    std::int64_t number = 0;
    word.remove_prefix(word.starts_with('+') ? 1 : 0);
    const auto [end, problem] = std::from_chars(word.begin(), word.end(), number);
    return problem == std::errc{} && end == word.end() ? std::optional{number} : std::nullopt;
}

struct series {
    std::vector<dicom_file> files{};
    std::int64_t images = 0;
    /// Whether any file states a position, or could not be read far enough to tell.
    bool placed = false;

    std::string_view uid() const { return files[0].word(tag::series); }
    std::optional<std::int64_t> number() const { return whole_number(files[0].word(tag::series_number)); }
};

std::vector<series> group(std::vector<dicom_file> images) {
    std::map<std::string, series> by_uid;
    for (dicom_file& file : images) {
        series& own = by_uid[std::string{file.word(tag::series)}];
        own.images += file.fault.empty() ? file.size.depth : 1;
        own.placed = own.placed || !file.fault.empty() ||
                     (!file.word(tag::position).empty() && !file.word(tag::orientation).empty());
        own.files.push_back(std::move(file));
    }
    std::vector<series> all;
    all.reserve(by_uid.size());
    for (auto& [uid, each] : by_uid) {
        all.push_back(std::move(each));
    }
    std::ranges::sort(all, {},
                      [](const series& each) { return std::pair{each.number().value_or(INT64_MAX), each.uid()}; });
    return all;
}

/// In quotes, with escapes for quotes, control characters, and bytes that are no UTF-8.
std::string description_of(const dicom_file& file) {
    const std::string_view stored = file.word(tag::series_description).substr(0, 256);
    const std::string_view set = file.word(tag::character_set);
    std::string encoding{set == "GB18030" || set == "GBK" ? set : "UTF-8"};
    for (const std::string_view number : split("100 101 109 110 126 127 138 144 148 166")) {
        encoding = set.ends_with(number) ? fmt::format("ISO-IR-{}", number) : encoding;
    }
    return fmt::format("{:?}", to_utf8(stored, encoding.c_str()).value_or(std::string{stored}));
}

/// For a code or a UID, which have only these characters unless the file is faulty.
std::string plain_or_quoted(std::string_view word) {
    word = word.substr(0, 128);
    const bool plain = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._") == std::string_view::npos;
    return plain && !word.empty() ? std::string{word} : fmt::format("{:?}", word);
}

/// Each series goes by its number where that tells it apart, and else by its UID too.
std::string listed(std::span<const series> all) {
    std::string list;
    for (const series& each : all.first(std::min(all.size(), most_listed))) {
        const std::optional<std::int64_t> number = each.number();
        const std::string_view modality = each.files[0].word(tag::modality);
        const bool needs_uid = !number || std::ranges::count(all, number, &series::number) > 1;
        list += fmt::format("{}{}{} ({}{} slice{}{})", list.empty() ? "" : "; ",
                            number ? fmt::format("{} ", *number) : "", description_of(each.files[0]),
                            modality.empty() ? "" : plain_or_quoted(modality) + ", ", each.images,
                            each.images == 1 ? "" : "s", needs_uid ? ", UID " + plain_or_quoted(each.uid()) : "");
    }
    return all.size() > most_listed ? fmt::format("{}; and {} more", list, all.size() - most_listed) : list;
}

series& named(std::span<series> all, std::string_view wanted) {
    if (const auto found = std::ranges::find(all, wanted, &series::uid); found != all.end()) {
        return *found;
    }
    const std::optional<std::int64_t> number = whole_number(wanted);
    const auto first = number ? std::ranges::find(all, number, &series::number) : all.end();
    if (first == all.end()) {
        fail("no series has the number or UID {:?}. It holds {}", wanted, listed(all));
    }
    const auto count = static_cast<std::size_t>(std::ranges::count(all, number, &series::number));
    if (count > 1) {
        fail("{} series have the number {}, so give --series a UID: {}", count, *number, listed({&*first, count}));
    }
    return *first;
}

/// Scanners put screen captures beside a scan, as series of their own.
series& only(std::span<series> all, const remark_handler& remark) {
    if (all.size() == 1) {
        return all[0];
    }
    std::int64_t unplaced = 0;
    for (const series& each : all) {
        unplaced += each.placed ? 0 : each.images;
    }
    const auto scan = std::ranges::find(all, true, &series::placed);
    if (std::ranges::count(all, true, &series::placed) != 1 || unplaced > scan->images) {
        fail("it holds {} series, and --series chooses one: {}", all.size(), listed(all));
    }
    remark(fmt::format("images that state no position are left out: {} of them, such as {}", unplaced,
                       std::ranges::find(all, false, &series::placed)->files[0].name.filename().string()));
    return *scan;
}

} // namespace

std::vector<dicom_file> choose_series(std::vector<dicom_file> images, std::string_view wanted,
                                      const remark_handler& remark) {
    std::vector<series> all = group(std::move(images));
    series& chosen = wanted.empty() ? only(all, remark) : named(all, wanted);
    for (const dicom_file& file : chosen.files) {
        if (!file.fault.empty()) {
            throw file_error{about_file(file.name, file.fault)};
        }
    }
    return std::move(chosen.files);
}

} // namespace texspan::io
