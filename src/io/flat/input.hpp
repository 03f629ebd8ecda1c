#pragma once

// Reading the formats that are a header and a dense payload. Each has only to say where its payload is.

#include "io/bytes/decoder.hpp"
#include "io/flat/layout.hpp"
#include "io/reader.hpp"

namespace texspan::io {

struct flat_input {
    description about{};
    axis_order order = interleaved;
    bool big_endian = false;
    io::encoding encoding = encoding::raw;
    /// The files that hold equal shares of the payload. None means the header's own file.
    std::vector<path> data_files{};
    /// In each file: where the encoded bytes start, after which this many lines are passed over.
    std::int64_t offset = 0;
    std::int64_t lines_to_skip = 0;
    /// The bytes before the payload, or -1 if the payload is the last of them. They count after decompression, but
    /// before text is read.
    std::int64_t bytes_to_skip = 0;
    /// The parser has decoded the whole payload already, so its length needs no check.
    bool known_complete = false;
};

/// Throws if a data file is missing or too short. Compressed data is decoded for that only if it claims much.
std::unique_ptr<reader> open_flat(const path& file, flat_input input);

/// The data files of a NRRD or MetaImage header: one `name`, "LIST" and a name a line in `rest`, or a name with %d and
/// the first, last and step of its numbers. Throws unless the files are as many as `sides`, fastest first, call for.
std::vector<path> named_data_files(const path& header, std::string_view name, std::string_view rest,
                                   std::span<const std::int64_t> sides);

bool is_file_list(std::string_view name);

/// Up to `count` of the first bytes of a file, or of its contents if it is gzipped.
std::string read_start(const path& file, std::int64_t count);

/// The most of a file that is searched for the end of a text header.
inline constexpr std::int64_t longest_text_header = 16 << 20;

/// Throws if nothing is left `unread` of a text header because `start` was cut at that limit.
void check_header_ends(std::string_view start, std::string_view unread);

} // namespace texspan::io
