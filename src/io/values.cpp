#include "io/values.hpp"

#include "core/copy/channel_conversion.hpp"
#include "core/copy/host_copy.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

namespace texspan::io {
namespace {

static_assert(std::endian::native == std::endian::little, "texspan::io writes memory's bytes as little-endian");

template <class Word>
void swap_words(std::byte* values, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
        Word word;
        std::memcpy(&word, values + i * sizeof word, sizeof word);
        word = static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
        std::memcpy(values + i * sizeof word, &word, sizeof word);
    }
}

/// NRRD takes any word with "nan" or "inf" in it for that value, since Windows prints 1.#QNAN and 1.#INF.
double parse_real(std::string_view word) {
    const std::string letters = word.find_first_of("nN") == std::string_view::npos ? "" : lower(word);
    if (letters.find("nan") != std::string::npos) {
        return NAN;
    }
    if (letters.find("inf") != std::string::npos) {
        return word.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
    }
    return parse_number(word, "the data");
}

/// `Wide` is the 64-bit integer of the type's sign.
template <class Wide>
void parse_integer(scalar type, std::string_view word, std::byte* to) {
    Wide value = 0;
    const auto [end, problem] = std::from_chars(word.begin(), word.end(), value);
    bool valid = problem == std::errc{} && end == word.end();
    if (!valid) {
        // MetaIO prints every type as a double, such as 1e+06.
        const double number = parse_number(word, "the data");
        valid = number == std::trunc(number) && std::abs(number) < 0x1p53 && (std::is_signed_v<Wide> || number >= 0);
        value = valid ? static_cast<Wide>(number) : 0;
    }
    if (!valid || std::cmp_less(value, detail::smallest_of(type)) ||
        std::cmp_greater(value, detail::largest_of(type))) {
        fail("the data holds \"{}\", which is no {}", word, to_string(type));
    }
    detail::convert_numbers(format_of<Wide>.type, &value, type, to, 1);
}

} // namespace

void load_values(scalar type, const std::byte* from, std::int64_t count, double* to, double slope, double intercept) {
    detail::convert_numbers(type, from, scalar::float64, to, count, {.scale = slope, .offset = intercept});
}

void store_values(scalar type, const double* from, std::int64_t count, std::byte* to) {
    detail::convert_numbers(scalar::float64, from, type, to, count);
}

void parse_value(scalar type, std::string_view word, std::byte* to) {
    if (!detail::is_integer(type)) {
        const double value = parse_real(word);
        store_values(type, &value, 1, to);
    } else if (detail::is_signed(type)) {
        parse_integer<std::int64_t>(type, word, to);
    } else {
        parse_integer<std::uint64_t>(type, word, to);
    }
}

void swap_bytes(scalar type, std::byte* values, std::int64_t count) {
    switch (detail::size_of(type)) {
    case 2: return swap_words<std::uint16_t>(values, count);
    case 4: return swap_words<std::uint32_t>(values, count);
    case 8: return swap_words<std::uint64_t>(values, count);
    default: return;
    }
}

char kind_of(scalar type) {
    return detail::is_integer(type) ? to_string(type).front() : 'f';
}

std::optional<scalar> scalar_of_kind(char kind, std::int64_t size) {
    using enum scalar;
    for (const scalar type : {uint8, int8, uint16, int16, uint32, int32, uint64, int64, float16, float32, float64}) {
        if (detail::size_of(type) == size && kind_of(type) == kind) {
            return type;
        }
    }
    return {};
}

} // namespace texspan::io
