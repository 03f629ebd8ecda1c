#pragma once

// Stored numbers of a type known at run time.

#include "io/voxels.hpp"
#include "io/words.hpp"

namespace texspan::io {

/// Reads `count` numbers as stored * slope + intercept.
void load_values(scalar type, const std::byte* from, std::int64_t count, double* to, double slope = 1,
                 double intercept = 0);

/// Writes `count` numbers. Integers round half away from zero, and saturate, as in every conversion.
void store_values(scalar type, const double* from, std::int64_t count, std::byte* to);

/// Writes the number that `word` spells. Throws if the type cannot hold it.
void parse_value(scalar type, std::string_view word, std::byte* to);

/// Reverses the byte order of `count` numbers.
void swap_bytes(scalar type, std::byte* values, std::int64_t count);

/// The type of a kind ('u', 'i' or 'f') and a size in bytes, if there is one.
std::optional<scalar> scalar_of_kind(char kind, std::int64_t size);
char kind_of(scalar type);

} // namespace texspan::io
