#include "check/report_formats.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cctype>
#include <filesystem>

namespace texspan::check {
namespace {

using json = nlohmann::ordered_json;

std::string message_of(const report_entry& entry) {
    return fmt::format("{}", fmt::join(entry.sentences, " "));
}

std::string dumped(const json& document) {
    // A path need not be UTF-8.
    return document.dump(2, ' ', false, json::error_handler_t::replace) + "\n";
}

std::string percent_encoded(std::string_view path) {
    std::string encoded;
    for (const unsigned char letter : path) {
        const bool is_plain = std::isalnum(letter) != 0 ||
                              std::string_view{"-._~/"}.find(static_cast<char>(letter)) != std::string_view::npos;
        encoded += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
    }
    return encoded;
}

/// In SARIF's messages, single braces mark placeholders.
std::string with_braces_doubled(std::string_view text) {
    std::string doubled;
    for (const char letter : text) {
        doubled.append(letter == '{' || letter == '}' ? 2 : 1, letter);
    }
    return doubled;
}

json sarif_location(const location& where, const std::filesystem::path& root) {
    const std::filesystem::path path = where.path();
    const std::filesystem::path relative = path.is_absolute() ? path.lexically_relative(root) : path;
    json place;
    if (path.is_absolute() && *relative.begin() == "..") {
        place["artifactLocation"] = {{"uri", "file://" + percent_encoded(path.native())}};
    } else {
        place["artifactLocation"] = {{"uri", percent_encoded(relative.native())}, {"uriBaseId", "SRCROOT"}};
    }
    if (where.line != 0) {
        place["region"]["startLine"] = where.line;
    }
    return {{"physicalLocation", place}};
}

} // namespace

std::string as_json(const report& findings) {
    json all = json::array();
    for (const report_entry& each : findings.entries()) {
        all.push_back({{"rule", each.rule},
                       {"severity", each.level_name()},
                       {"call", each.call},
                       {"file", each.where.file},
                       {"line", each.where.line},
                       {"message", message_of(each)},
                       {"count", each.count}});
    }
    return dumped({{"findings", all}});
}

std::string as_sarif(const report& findings) {
    const std::filesystem::path root = std::filesystem::current_path();
    json run;
    run["tool"]["driver"]["name"] = "texspan check";
    for (const std::string_view name : rule_names) {
        run["tool"]["driver"]["rules"].push_back({{"id", name}});
    }
    run["originalUriBaseIds"]["SRCROOT"]["uri"] = "file://" + percent_encoded((root / "").native());
    run["results"] = json::array();
    for (const report_entry& each : findings.entries()) {
        json result{{"ruleId", each.rule}, {"level", each.level_name()}, {"occurrenceCount", each.count}};
        result["message"]["text"] = with_braces_doubled(each.call + ": " + message_of(each));
        if (!each.where.file.empty()) {
            result["locations"].push_back(sarif_location(each.where, root));
        }
        run["results"].push_back(result);
    }
    return dumped(
        {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
         {"version", "2.1.0"},
         {"runs", json::array({run})}});
}

} // namespace texspan::check
