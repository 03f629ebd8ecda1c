#pragma once

// The encodings of a file's bytes, each read from start to end in bounded memory.

#include "io/bytes/disk.hpp"

namespace texspan::io {

/// `deflate` is a gzip stream of any number of members, or a zlib stream. `text` is numbers between white space.
enum class encoding { raw, deflate, bzip2, text, hex };

class decoder {
public:
    virtual ~decoder() = default;

    /// Decodes up to `most` bytes. Returns 0 only at the end, once every checksum has been found right.
    virtual std::int64_t read_some(std::byte* to, std::int64_t most) = 0;

    /// These return less than `count` only at the end.
    std::int64_t read(std::byte* to, std::int64_t count);
    std::int64_t skip(std::int64_t count = INT64_MAX);
};

/// Decodes a file from `offset` on. `how` is not raw, and `type` is what text turns into.
std::unique_ptr<decoder> decode(std::shared_ptr<const disk_file> file, std::int64_t offset, encoding how,
                                scalar type = scalar::uint8);

bool is_gzip(const disk_file& file, std::int64_t offset = 0);

} // namespace texspan::io
