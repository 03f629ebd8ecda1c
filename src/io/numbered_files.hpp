#pragma once

// The files of a folder that holds one series, such as slices.

#include "io/errors.hpp"

namespace texspan::io {

/// In order of name, without subfolders, hidden files and the indexes that systems leave.
std::vector<path> files_in(const path& folder);

/// Throws unless the names differ in one number only, which rises in equal steps. `noun` is what errors call a file.
std::vector<path> in_numeric_order(const std::vector<path>& files, std::string_view noun);

} // namespace texspan::io
