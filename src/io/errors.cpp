#include "io/errors.hpp"

#include <algorithm>

namespace texspan::io {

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

} // namespace texspan::io
