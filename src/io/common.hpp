#pragma once

// What every format needs: errors that name the file, the words of text headers, and geometry's conventions.

#include <texspan/io/files.hpp>

#include "core/text.hpp"

#include <span>
#include <string_view>

namespace texspan::io {

using detail::fail;
using detail::text;
using std::filesystem::path;
using volume::affine;
using volume::description;
using volume::placement;
using volume::vector3;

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

std::string lower(std::string_view word);
std::string_view trimmed(std::string_view words);
/// The runs of characters between separators.
std::vector<std::string_view> split(std::string_view words, std::string_view separators = " \t\r\n");
/// Removes the first line from `rest`, and returns it trimmed.
std::string_view take_line(std::string_view& rest);
std::string_view without_byte_order_mark(std::string_view contents);
/// `extensions` are in lower case, between spaces, and may have two dots.
bool has_extension(const path& file, std::string_view extensions);

/// These throw, naming `field`, unless the whole of `word` is a number.
double parse_number(std::string_view word, std::string_view field);
std::int64_t parse_integer(std::string_view word, std::string_view field);
std::vector<double> parse_numbers(std::string_view words, std::string_view field);
/// The shortest text that reads back as each number.
std::string join(std::span<const double> numbers, std::string_view separator = " ");

affine scaling(const vector3& factors);
inline affine scaling(double factor) {
    return scaling({factor, factor, factor});
}
/// From LPS to RAS, and back.
inline affine flip_lps() {
    return scaling({-1, -1, 1});
}
vector3 column(const affine& map, int index);
void set_column(affine& map, int index, const vector3& values);
/// Makes the z column of an image's affine the unit normal of the other two.
void complete_image_affine(affine& map);
bool is_invertible(const affine& map);
/// Whether no voxel of `grid` is moved by more than `voxels` of its smallest spacing when `other` places it.
bool places_alike(const volume::grid& grid, const affine& other, double voxels = 1e-4);
/// Whether a format's two-dimensional form holds the volume and its place.
bool is_plane_image(const description& about);

/// A unit of length in millimeters, or nothing for a word such as "pixel". Throws for a word that it does not know.
std::optional<double> length_unit(std::string_view name);
/// The usual short name of a value that length_unit returns.
std::string length_unit_name(double millimeters);
/// A unit of time in seconds, or 0 for any other word.
double time_unit(std::string_view name);

/// The size of all frames in the stored format. Throws if a side is not positive or the size overflows.
std::int64_t payload_size(const description& about);
/// Throws unless the sizes, the affine and the scaling are usable.
void check_description(const description& about);
/// Throws unless `memory` is what a source or a sink takes for a box at `origin`.
void check_request(const description& about, std::int64_t frame, index3 origin, const any_view& memory);
/// Throws if a header's count of channels is past the limit.
int channel_count(std::int64_t stated);

inline bool is_scaled(const description& about) {
    return about.slope != 1 || about.intercept != 0;
}

inline std::byte* row_of(const any_view& memory, std::int64_t y, std::int64_t z) {
    return static_cast<std::byte*>(memory.data()) + detail::offset_of({0, y, z}, memory.strides());
}

/// The bytes of a header struct.
template <class Header>
std::string bytes_of(const Header& header) {
    return {reinterpret_cast<const char*>(&header), sizeof header};
}

} // namespace texspan::io
