#include "io/bytes/gzip_writer.hpp"

#include "core/threads/parallel.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>

namespace texspan::io {
namespace {

constexpr std::size_t block_size = 256 << 10;
constexpr int most_blocks = 64;

constexpr std::array<std::uint8_t, 10> gzip_header{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
constexpr std::array<std::uint8_t, 2> empty_last_block{3, 0};

} // namespace

// A full flush ends the block on a byte and refers to nothing before it, so blocks can simply be joined.
void gzip_writer::block::compress() {
    packed.resize(block_size + block_size / 64);
    tables.resize(ISAL_DEF_LVL2_MEDIUM);
    const auto stream = std::make_unique<isal_zstream>();
    ::isal_deflate_stateless_init(stream.get());
    stream->level = 2;
    stream->level_buf = tables.data();
    stream->level_buf_size = static_cast<std::uint32_t>(tables.size());
    stream->flush = FULL_FLUSH;
    stream->next_in = plain.data();
    stream->avail_in = static_cast<std::uint32_t>(plain.size());
    stream->next_out = packed.data();
    stream->avail_out = static_cast<std::uint32_t>(packed.size());
    if (const int status = ::isal_deflate_stateless(stream.get()); status != COMP_OK) {
        fail("compression failed with ISA-L's status {}", status);
    }
    packed_size = stream->total_out;
    checksum = ::crc32_gzip_refl(0, plain.data(), plain.size());
}

gzip_writer::gzip_writer(const disk_file& file)
    : file_(file), blocks_(static_cast<std::size_t>(std::min(4 * detail::thread_count(), most_blocks))) {
    append(gzip_header.data(), gzip_header.size());
}

void gzip_writer::write(const void* from, std::int64_t count) {
    std::span rest{static_cast<const std::uint8_t*>(from), static_cast<std::size_t>(count)};
    while (!rest.empty()) {
        std::vector<std::uint8_t>& plain = blocks_[full_blocks_].plain;
        const auto part = rest.first(std::min(rest.size(), block_size - plain.size()));
        plain.reserve(block_size);
        plain.insert(plain.end(), part.begin(), part.end());
        rest = rest.subspan(part.size());
        if (plain.size() == block_size && ++full_blocks_ == blocks_.size()) {
            flush();
        }
    }
}

void gzip_writer::finish() {
    full_blocks_ += blocks_[full_blocks_].plain.empty() ? 0 : 1;
    flush();
    append(empty_last_block.data(), empty_last_block.size());
    const std::array trailer{checksum_, plain_size_};
    append(trailer.data(), sizeof trailer);
}

void gzip_writer::append(const void* from, std::int64_t count) {
    file_.write(file_size_, from, count);
    file_size_ += count;
}

void gzip_writer::flush() {
    const std::span ready{blocks_.data(), std::exchange(full_blocks_, 0)};
    detail::parallel_for(std::ssize(ready), [&](std::int64_t i) { ready[static_cast<std::size_t>(i)].compress(); });
    for (block& part : ready) {
        append(part.packed.data(), part.packed_size);
        checksum_ = static_cast<std::uint32_t>(::crc32_combine(checksum_, part.checksum, std::ssize(part.plain)));
        plain_size_ += static_cast<std::uint32_t>(part.plain.size());
        part.plain.clear();
    }
}

} // namespace texspan::io
