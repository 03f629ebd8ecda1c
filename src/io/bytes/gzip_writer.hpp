#pragma once

#include "io/bytes/disk.hpp"

namespace texspan::io {

/// Compresses on all cores into one gzip member. Its bytes depend neither on the cores nor on the sizes of the writes.
class gzip_writer {
public:
    explicit gzip_writer(const disk_file& file);

    void write(const void* from, std::int64_t count);
    void finish();

private:
    struct block {
        std::vector<std::uint8_t> plain;
        std::vector<std::uint8_t> packed;
        std::vector<std::uint8_t> tables;
        std::uint32_t packed_size = 0;
        std::uint32_t checksum = 0;

        void compress();
    };

    void append(const void* from, std::int64_t count);
    void flush();

    const disk_file& file_;
    std::vector<block> blocks_;
    std::size_t full_blocks_ = 0;
    std::int64_t file_size_ = 0;
    std::uint32_t checksum_ = 0;
    /// Modulo 2^32, as the trailer has it.
    std::uint32_t plain_size_ = 0;
};

} // namespace texspan::io
