#pragma once

// The key-value pairs that programs add to a NRRD or MetaImage header.

#include "io/header_fields.hpp"

#include <map>

namespace texspan::io {

/// Sorts a header's lines by what they depend on, so that a resampling drops only those that it makes untrue.
class key_value_pairs {
public:
    /// `key` is in lower case, and `line` is as the output should have it.
    void add(std::string_view key, std::string_view value, std::string_view line);

    /// `format` is as messages call it.
    void carry(const char* format, file_header& rest) const;

    bool has_gradients() const { return lines_.contains("diffusion"); }

private:
    std::map<std::string_view, std::string> lines_;
};

/// The lines that are still true of a plan's `written`.
std::string kept_pairs(const description& about);

} // namespace texspan::io
