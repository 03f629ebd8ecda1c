#include "io/values.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace texspan::io {
namespace {

static_assert(std::endian::native == std::endian::little, "texspan::io writes memory's bytes as little-endian");

template <class Use>
void with_type(scalar type, const Use& use) {
    switch (type) {
    case scalar::int8: return use(std::int8_t{});
    case scalar::uint16: return use(std::uint16_t{});
    case scalar::int16: return use(std::int16_t{});
    case scalar::uint32: return use(std::uint32_t{});
    case scalar::int32: return use(std::int32_t{});
    case scalar::uint64: return use(std::uint64_t{});
    case scalar::int64: return use(std::int64_t{});
    case scalar::float16: return use(float16{});
    case scalar::float32: return use(float{});
    case scalar::float64: return use(double{});
    default: return use(std::uint8_t{});
    }
}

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

} // namespace

void load_values(scalar type, const std::byte* from, std::int64_t count, double* to, double slope, double intercept) {
    with_type(type, [=](auto value) {
        for (std::int64_t i = 0; i < count; ++i) {
            std::memcpy(&value, from + i * sizeof value, sizeof value);
            to[i] = static_cast<double>(value);
        }
    });
    if (slope != 1 || intercept != 0) {
        for (std::int64_t i = 0; i < count; ++i) {
            to[i] = to[i] * slope + intercept;
        }
    }
}

void store_values(scalar type, const double* from, std::int64_t count, std::byte* to) {
    with_type(type, [=]<class T>(T value) {
        for (std::int64_t i = 0; i < count; ++i) {
            value = static_cast<T>(from[i]);
            std::memcpy(to + i * sizeof value, &value, sizeof value);
        }
    });
}

void parse_value(scalar type, std::string_view word, std::byte* to) {
    with_type(type, [=]<class T>(T value) {
        if constexpr (std::is_integral_v<T>) {
            const auto [end, problem] = std::from_chars(word.begin(), word.end(), value);
            if (problem != std::errc{} || end != word.end()) {
                // MetaIO prints every type as a double, such as 1e+06.
                const double number = parse_number(word, "the data");
                using limits = std::numeric_limits<T>;
                if (number != std::trunc(number) || std::abs(number) >= 0x1p53 ||
                    number < static_cast<double>(limits::min()) || number > static_cast<double>(limits::max())) {
                    fail("the data holds \"{}\", which is no {}", word, to_string(type));
                }
                value = static_cast<T>(number);
            }
        } else {
            value = static_cast<T>(parse_real(word));
        }
        std::memcpy(to, &value, sizeof value);
    });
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
    for (int number = 0; number < static_cast<int>(scalar::opaque); ++number) {
        const auto type = static_cast<scalar>(number);
        if (detail::size_of(type) == size && kind_of(type) == kind) {
            return type;
        }
    }
    return {};
}

} // namespace texspan::io
