#pragma once

// The tags that end an MGH file: its history, its color table, and more.

#include "io/header_fields.hpp"

namespace texspan::io {

/// Every byte of `tags` goes into a field, in order, whether or not it is understood.
std::vector<header_field> read_mgh_tags(std::string_view tags);

/// The tags among a plan's fields. Without `same_frames`, the one that has an entry for each frame is left out.
std::string mgh_tags_of(const description& about, bool same_frames);

} // namespace texspan::io
