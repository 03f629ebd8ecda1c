#pragma once

// Errors and warnings that name the file.

#include <texspan/io/files.hpp>

#include "core/text.hpp"

#include <string_view>

namespace texspan::io {

using detail::fail;
using detail::text;
using std::filesystem::path;

/// "file: message", on one line.
std::string about_file(const path& file, std::string_view message);

/// Throws the exception being handled as a file_error about `file`, unless it is one, or is a lack of memory.
[[noreturn]] void rethrow_about(const path& file);

/// Calls `work`, whose errors need give only the cause.
template <class Work>
auto naming(const path& file, const Work& work) {
    try {
        return work();
    } catch (...) {
        rethrow_about(file);
    }
}

void warn(const warning_handler& handler, const path& file, std::string_view message);

} // namespace texspan::io
