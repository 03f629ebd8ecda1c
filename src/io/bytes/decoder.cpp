#include "io/bytes/decoder.hpp"

#include "io/values.hpp"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace texspan::io {
namespace {

constexpr std::int64_t window_size = 256 << 10;
constexpr std::string_view gzip_magic = "\x1f\x8b\x08";

/// A window that slides over a file.
class window {
public:
    window(std::shared_ptr<const disk_file> file, std::int64_t offset) : file_(std::move(file)), offset_(offset) {}

    /// The unused bytes: at least `least` of them, unless the file ends first.
    std::span<char> peek(std::size_t least = 1) {
        if (held_.size() - used_ < least) {
            offset_ += static_cast<std::int64_t>(used_);
            used_ = 0;
            held_ = file_->read_text(offset_, window_size);
        }
        return std::span{held_}.subspan(used_);
    }

    std::string_view peek_text(std::size_t least) {
        const std::span<char> ahead = peek(least);
        return {ahead.data(), ahead.size()};
    }

    void use(std::size_t count) { used_ += count; }

private:
    std::shared_ptr<const disk_file> file_;
    std::int64_t offset_;
    std::string held_;
    std::size_t used_ = 0;
};

std::uint32_t at_most_1_gib(std::int64_t count) {
    return static_cast<std::uint32_t>(std::min<std::int64_t>(count, 1 << 30));
}

class inflater final : public decoder {
public:
    explicit inflater(window input) : input_(std::move(input)) { start(); }

    std::int64_t read_some(std::byte* to, std::int64_t most) override {
        while (true) {
            if (state_.block_state == ISAL_BLOCK_FINISH) {
                if (!input_.peek_text(gzip_magic.size()).starts_with(gzip_magic)) {
                    return 0;
                }
                start();
            }
            const std::span<char> ahead = input_.peek();
            state_.next_in = reinterpret_cast<std::uint8_t*>(ahead.data());
            state_.avail_in = static_cast<std::uint32_t>(ahead.size());
            state_.next_out = reinterpret_cast<std::uint8_t*>(to);
            state_.avail_out = at_most_1_gib(most);
            const int status = ::isal_inflate(&state_);
            if (status != ISAL_DECOMP_OK) {
                fail("the compressed data is corrupt{}",
                     status == ISAL_INCORRECT_CHECKSUM ? ": its checksum is wrong" : "");
            }
            input_.use(ahead.size() - state_.avail_in);
            if (const std::int64_t made = at_most_1_gib(most) - state_.avail_out; made > 0) {
                return made;
            }
            if (ahead.size() == state_.avail_in && state_.block_state != ISAL_BLOCK_FINISH) {
                fail("the file is truncated: its compressed data ends too soon");
            }
        }
    }

private:
    void start() {
        ::isal_inflate_init(&state_);
        // ISA-L 2.30 misreads a gzip header that comes in two parts.
        state_.crc_flag = input_.peek_text(window_size / 2).starts_with(gzip_magic) ? ISAL_GZIP : ISAL_ZLIB;
    }

    window input_;
    inflate_state state_{};
};

class bunzipper final : public decoder {
public:
    explicit bunzipper(window input) : input_(std::move(input)) { start(); }
    ~bunzipper() override { ::BZ2_bzDecompressEnd(&state_); }

    std::int64_t read_some(std::byte* to, std::int64_t most) override {
        while (true) {
            if (ended_) {
                if (!input_.peek_text(3).starts_with("BZh")) {
                    return 0;
                }
                ::BZ2_bzDecompressEnd(&state_);
                start();
            }
            const std::span<char> ahead = input_.peek();
            state_.next_in = ahead.data();
            state_.avail_in = static_cast<unsigned>(ahead.size());
            state_.next_out = reinterpret_cast<char*>(to);
            state_.avail_out = at_most_1_gib(most);
            const int status = ::BZ2_bzDecompress(&state_);
            ended_ = status == BZ_STREAM_END;
            if (status != BZ_OK && !ended_) {
                fail("the bzip2 data is corrupt, or its checksum is wrong");
            }
            input_.use(ahead.size() - state_.avail_in);
            if (const std::int64_t made = at_most_1_gib(most) - state_.avail_out; made > 0) {
                return made;
            }
            if (ahead.empty() && !ended_) {
                fail("the file is truncated: its compressed data ends too soon");
            }
        }
    }

private:
    void start() {
        if (::BZ2_bzDecompressInit(&state_, 0, 0) != BZ_OK) {
            throw std::bad_alloc{};
        }
    }

    window input_;
    bz_stream state_{};
    bool ended_ = false;
};

class text_decoder final : public decoder {
public:
    text_decoder(window input, bool hex, scalar type) : input_(std::move(input)), hex_(hex), type_(type) {}

    std::int64_t read_some(std::byte* to, std::int64_t most) override {
        if (unread_.empty() && !(hex_ ? next_byte() : next_number())) {
            return 0;
        }
        const std::size_t count = std::min(unread_.size(), static_cast<std::size_t>(most));
        std::memcpy(to, unread_.data(), count);
        unread_ = unread_.subspan(count);
        return static_cast<std::int64_t>(count);
    }

private:
    static constexpr std::string_view separators = " \t\r\n\v\f,";
    static constexpr std::size_t longest_number = 400;

    std::string_view next_word(std::size_t longest) {
        std::string_view ahead = input_.peek_text(longest);
        while (!ahead.empty() && separators.find(ahead.front()) != std::string_view::npos) {
            input_.use(1);
            ahead = input_.peek_text(longest);
        }
        ahead = ahead.substr(0, longest);
        ahead = ahead.substr(0, ahead.find_first_of(separators));
        input_.use(ahead.size());
        return ahead;
    }

    bool next_number() {
        const std::string_view word = next_word(longest_number);
        if (!word.empty()) {
            parse_value(type_, word, value_.data());
            unread_ = std::span{value_}.first(static_cast<std::size_t>(detail::size_of(type_)));
        }
        return !word.empty();
    }

    bool next_byte() {
        std::string digits{next_word(1)};
        digits += next_word(1);
        unsigned value = 0;
        if (digits.size() < 2) {
            return false;
        }
        if (std::from_chars(digits.data(), digits.data() + 2, value, 16).ptr != digits.data() + 2) {
            fail("the data holds \"{}\", which is not hexadecimal", digits);
        }
        value_[0] = static_cast<std::byte>(value);
        unread_ = std::span{value_}.first(1);
        return true;
    }

    window input_;
    bool hex_;
    scalar type_;
    std::array<std::byte, 8> value_{};
    std::span<std::byte> unread_;
};

} // namespace

std::int64_t decoder::read(std::byte* to, std::int64_t count) {
    std::int64_t done = 0;
    for (std::int64_t got = 1; done < count && got > 0; done += got) {
        got = read_some(to + done, count - done);
    }
    return done;
}

std::int64_t decoder::skip(std::int64_t count) {
    std::vector<std::byte> unwanted(static_cast<std::size_t>(std::min(count, window_size)));
    std::int64_t done = 0;
    for (std::int64_t got = 1; done < count && got > 0; done += got) {
        got = read_some(unwanted.data(), std::min(count - done, window_size));
    }
    return done;
}

std::unique_ptr<decoder> decode(std::shared_ptr<const disk_file> file, std::int64_t offset, encoding how, scalar type) {
    window input{std::move(file), offset};
    switch (how) {
    case encoding::deflate: return std::make_unique<inflater>(std::move(input));
    case encoding::bzip2: return std::make_unique<bunzipper>(std::move(input));
    default: return std::make_unique<text_decoder>(std::move(input), how == encoding::hex, type);
    }
}

bool is_gzip(const disk_file& file, std::int64_t offset) {
    return file.read_text(offset, gzip_magic.size()) == gzip_magic;
}

} // namespace texspan::io
