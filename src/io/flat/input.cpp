#include "io/flat/input.hpp"

#include "io/values.hpp"

#include <algorithm>

namespace texspan::io {
namespace {

// A caller allocates what the header claims, so a claim above this is checked before the caller hears of it.
constexpr std::int64_t trusted_size = 32 << 20;
constexpr std::int64_t most_data_files = 1'000'000;
constexpr std::int64_t chunk_size = 1 << 20;

[[noreturn]] void fail_short(std::int64_t claimed, std::int64_t held) {
    fail("the header claims {} bytes of voxels, and the file holds only {}: it is truncated, or the header is wrong",
         claimed, std::max<std::int64_t>(held, 0));
}

std::int64_t after_lines(const disk_file& file, std::int64_t offset, std::int64_t lines) {
    while (lines > 0) {
        const std::string ahead = file.read_text(offset, 4096);
        if (ahead.empty()) {
            fail("the file is truncated: it ends within the lines to be skipped");
        }
        for (std::size_t i = 0; i < ahead.size() && lines > 0; ++i, ++offset) {
            lines -= ahead[i] == '\n' ? 1 : 0;
        }
    }
    return offset;
}

class flat_reader final : public reader {
public:
    flat_reader(const path& header, flat_input input) : reader(header, input.about), input_(std::move(input)) {
        if (input_.data_files.empty()) {
            input_.data_files.push_back(header);
        }
        size_ = payload_size(about);
        const std::int64_t files = std::ssize(input_.data_files);
        if (size_ / detail::size_of(about.stored.type) % files != 0) {
            fail("{} voxels cannot be shared equally among {} data files", text(about.grid.extent), files);
        }
        if (input_.bytes_to_skip < -1 || input_.bytes_to_skip > INT64_MAX / 4 || input_.offset < 0 ||
            input_.offset > INT64_MAX / 4) {
            fail("the header puts the voxels at byte {} after byte {}", input_.bytes_to_skip, input_.offset);
        }
        share_ = size_ / files;
        for (std::size_t i = 0; i < input_.data_files.size(); ++i) {
            watch(input_.data_files[i]);
            in_part(i, [&] { parts_.push_back(locate()); });
        }
    }

    bool reads_regions() const override { return input_.encoding == encoding::raw; }

    bool is_transposed() const override { return input_.order.find('z') < input_.order.find('x'); }

private:
    struct part {
        std::int64_t offset;
        std::int64_t skip;
    };

    template <class Work>
    void in_part(std::size_t index, const Work& work) {
        const path& name = input_.data_files[index];
        try {
            if (!open_ || index != current_) {
                stream_.reset();
                open_ = std::make_shared<disk_file>(name);
                current_ = index;
            }
            work();
        } catch (const error& problem) {
            stream_.reset();
            if (name == file) {
                throw;
            }
            fail("its data file {}: {}", name.string(), problem.what());
        }
    }

    part locate() const {
        std::int64_t offset = after_lines(*open_, input_.offset, input_.lines_to_skip);
        std::int64_t skip = input_.bytes_to_skip;
        if (skip > 0 && (input_.encoding == encoding::text || input_.encoding == encoding::hex)) {
            offset += std::exchange(skip, 0);
        }
        std::int64_t held = open_->size() - offset;
        if (input_.encoding != encoding::raw) {
            if (skip >= 0 &&
                (size_ <= trusted_size || input_.known_complete || trailer_confirms(offset, skip + share_))) {
                return {offset, skip};
            }
            held = start_stream(offset)->skip(skip < 0 ? INT64_MAX : skip + share_);
        }
        if (held - std::max<std::int64_t>(skip, 0) < share_) {
            fail_short(share_, held - std::max<std::int64_t>(skip, 0));
        }
        return {offset, skip < 0 ? held - share_ : skip};
    }

    /// A gzip member ends with its size modulo 2^32, and packs at most 1032 bytes into one.
    bool trailer_confirms(std::int64_t offset, std::int64_t claimed) const {
        if (!is_gzip(*open_, offset) || claimed / 1032 > open_->size()) {
            return false;
        }
        return open_->read_text(open_->size() - 4, 4) == bytes_of(static_cast<std::uint32_t>(claimed));
    }

    std::unique_ptr<decoder> start_stream(std::int64_t offset) const {
        return decode(open_, offset, input_.encoding, about.stored.type);
    }

    void finish_stream() {
        position_ += stream_->skip();
        stream_.reset();
        if (position_ < parts_[current_].skip + share_) {
            fail_short(share_, position_ - parts_[current_].skip);
        }
    }

    void read_part(std::int64_t at, std::byte* to, std::int64_t count) {
        const auto [offset, skip] = parts_[current_];
        if (input_.encoding == encoding::raw) {
            open_->read(offset + skip + at, to, count);
            return;
        }
        if (!stream_ || position_ > skip + at) {
            stream_ = start_stream(offset);
            position_ = 0;
        }
        position_ += stream_->skip(skip + at - position_);
        position_ += stream_->read(to, count);
        if (position_ < skip + at + count || at + count == share_) {
            finish_stream();
        }
    }

    void read_payload(std::int64_t at, std::byte* to, std::int64_t count) {
        for (std::int64_t done = 0; done < count;) {
            const std::int64_t within = (at + done) % share_;
            const std::int64_t length = std::min(count - done, share_ - within);
            in_part(static_cast<std::size_t>((at + done) / share_), [&] { read_part(within, to + done, length); });
            done += length;
        }
    }

    void unpack() {
        auto scratch = scratch_file(size_);
        std::vector<std::byte> chunk(chunk_size);
        for (std::int64_t at = 0; at < size_; at += chunk_size) {
            const std::int64_t count = std::min(chunk_size, size_ - at);
            read_payload(at, chunk.data(), count);
            scratch->write(at, chunk.data(), count);
        }
        unpacked_ = std::move(scratch);
    }

    void check_contents() override {
        if (stream_) {
            in_part(current_, [&] { finish_stream(); });
        }
    }

    void read_box(std::int64_t frame, index3 origin, const any_view& to) override {
        // Slices in order would otherwise decode the stream again and again.
        const bool whole = about.frames == 1 && to.extent() == about.grid.extent;
        if (!reads_regions() && !unpacked_ && !whole && !is_sequential(about, input_.order)) {
            unpack();
        }
        gather(about, input_.order, frame, origin, to, [&](std::int64_t at, std::byte* memory, std::int64_t count) {
            unpacked_ ? unpacked_->read(at, memory, count) : read_payload(at, memory, count);
        });
        for (std::int64_t z = 0; input_.big_endian && z < to.extent().depth; ++z) {
            for (std::int64_t y = 0; y < to.extent().height; ++y) {
                swap_bytes(about.stored.type, row_of(to, y, z), to.extent().width * about.stored.channels);
            }
        }
    }

    flat_input input_;
    std::int64_t size_ = 0;
    std::int64_t share_ = 0;
    std::vector<part> parts_;
    std::size_t current_ = 0;
    std::shared_ptr<const disk_file> open_;
    std::unique_ptr<decoder> stream_;
    std::int64_t position_ = 0;
    std::unique_ptr<disk_file> unpacked_;
};

/// The names of "slice.%03d 1 93 1", or none if `words` is not of that form. The pattern never reaches printf.
std::vector<std::string> numbered_names(std::string_view words) {
    const std::size_t percent = words.find('%');
    const std::size_t letter = words.find_first_not_of("0123456789", percent + 1);
    if (percent == std::string_view::npos || letter == std::string_view::npos || words[letter] != 'd') {
        return {};
    }
    const std::string_view width = words.substr(percent + 1, letter - percent - 1);
    const std::string_view tail = words.substr(letter + 1);
    const std::string_view suffix = tail.substr(0, tail.find_first_of(" \t"));
    const std::vector<std::string_view> range = split(tail.substr(suffix.size()));
    if (range.size() < 2 || width.size() > 2) {
        return {};
    }
    const auto number = [&](std::size_t i) {
        return std::clamp<std::int64_t>(parse_integer(range[i], "the data files' range"), INT32_MIN, INT32_MAX);
    };
    const std::int64_t step = range.size() > 2 ? number(2) : 1;
    const std::int64_t count = step == 0 ? 0 : (number(1) - number(0)) / step + 1;
    if (count < 1 || count > most_data_files) {
        fail("the data files' range names {} files, and 1 to {} are supported", count, most_data_files);
    }
    const std::int64_t digits = width.empty() ? 1 : std::max<std::int64_t>(parse_integer(width, "the pattern"), 1);
    std::vector<std::string> names;
    names.reserve(static_cast<std::size_t>(count));
    for (std::int64_t i = 0; i < count; ++i) {
        names.push_back(fmt::format(fmt::runtime(width.starts_with('0') ? "{0}{1:0{2}}{3}" : "{0}{1:{2}}{3}"),
                                    words.substr(0, percent), number(0) + i * step, digits, suffix));
    }
    return names;
}

/// Each file holds all but the slowest axis, unless a number of axes, such as "2" or "2D", ends `name`.
void check_file_count(std::string_view name, std::int64_t files, std::span<const std::int64_t> sides) {
    const std::vector<std::string_view> words = split(name.substr(is_file_list(name) ? 0 : name.find('%')));
    const bool stated = words.size() == (is_file_list(name) ? 2 : 5);
    const std::size_t axes = stated
                                 ? static_cast<std::size_t>(parse_integer(words.back().substr(0, 1), "the files' axes"))
                                 : sides.size() - 1;
    double needed = 1;
    for (std::size_t a = axes; a < sides.size(); ++a) {
        needed *= static_cast<double>(sides[a]);
    }
    if (axes < sides.size() ? static_cast<double>(files) != needed : sides.back() % files != 0) {
        fail("the header names {} data files, and files of {} axes each do not add up to its sizes", files, axes);
    }
}

} // namespace

std::unique_ptr<reader> open_flat(const path& file, flat_input input) {
    return std::make_unique<flat_reader>(file, std::move(input));
}

std::string read_start(const path& file, std::int64_t count) {
    const auto input = std::make_shared<disk_file>(file);
    if (!is_gzip(*input)) {
        return input->read_text(0, count);
    }
    std::string start(static_cast<std::size_t>(std::max<std::int64_t>(count, 0)), '\0');
    start.resize(static_cast<std::size_t>(
        decode(input, 0, encoding::deflate)->read(reinterpret_cast<std::byte*>(start.data()), std::ssize(start))));
    return start;
}

void check_header_ends(std::string_view start, std::string_view unread) {
    if (unread.empty() && std::ssize(start) >= longest_text_header) {
        fail("its header does not end within the limit of {}", text(bytes{longest_text_header}));
    }
}

bool is_file_list(std::string_view name) {
    // The number of axes in each file may follow, as "2" or "2D".
    const std::vector<std::string_view> words = split(name);
    return !words.empty() && lower(words[0]) == "list" &&
           (words.size() == 1 || (words.size() == 2 && words[1].size() <= 2));
}

std::vector<path> named_data_files(const path& header, std::string_view name, std::string_view rest,
                                   std::span<const std::int64_t> sides) {
    if (name.empty() || name.size() > 4096) {
        fail("the header names no data file");
    }
    std::vector<std::string> names;
    if (is_file_list(name)) {
        while (!rest.empty() && std::ssize(names) <= most_data_files) {
            if (const std::string_view line = take_line(rest); !line.empty()) {
                names.emplace_back(line);
            }
        }
        if (names.empty() || std::ssize(names) > most_data_files) {
            fail("the list of data files must have 1 to {} names", most_data_files);
        }
    } else if (names = numbered_names(name); names.empty()) {
        return {beside(header, name)};
    }
    check_file_count(name, std::ssize(names), sides);
    std::vector<path> files;
    for (const std::string& each : names) {
        files.push_back(beside(header, each));
        // One missing file is enough for the message, however many a pattern names.
        if (std::error_code unknown; !std::filesystem::exists(files.back(), unknown)) {
            fail("its data file {} is missing", files.back().string());
        }
    }
    return files;
}

} // namespace texspan::io
