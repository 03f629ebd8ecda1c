#include "io/dicom/file.hpp"

#include "io/formats.hpp"
#include "io/values.hpp"

#include <algorithm>
#include <cstring>

namespace texspan::io {
namespace {

namespace tag = dicom_tag;

constexpr std::uint32_t detectors = 0x00540022;
constexpr std::uint32_t shared_groups = 0x52009229;
constexpr std::uint32_t frame_groups = 0x52009230;
constexpr std::uint32_t float_pixels = 0x7fe00008;
constexpr std::uint32_t double_pixels = 0x7fe00009;
constexpr std::uint32_t integer_pixels = 0x7fe00010;
constexpr std::uint32_t item = 0xfffee000;
constexpr std::uint32_t item_end = 0xfffee00d;
constexpr std::uint32_t sequence_end = 0xfffee0dd;
constexpr std::uint32_t undefined_length = 0xffffffff;

/// The functional groups for timing, echo, cardiac phase, frame type, frame content, position, orientation, spacing
/// and scaling.
constexpr std::array<std::uint32_t, 9> wanted_groups{0x00189112, 0x00189114, 0x00189118, 0x00189226, 0x00209111,
                                                     0x00209113, 0x00209116, 0x00289110, 0x00289145};

constexpr std::int64_t preamble_size = 132;
constexpr std::int64_t longest_value = 1 << 20;
constexpr std::int64_t most_frames = 200'000;
constexpr std::int64_t largest_compressed_frame = 1 << 30;
constexpr int deepest_nesting = 32;

bool has_preamble(const disk_file& file) {
    return file.read_text(preamble_size - 4, 4) == "DICM";
}

/// Old files start straight away with an element of group 8, or of group 2.
bool starts_with_element(const disk_file& file) {
    const std::string start = file.read_text(0, 4);
    return start.size() == 4 && (start[0] == 8 || start[0] == 2) && start[1] == 0 && start[3] == 0;
}

class parser {
public:
    explicit parser(const path& file) : file_(file), size_(file_.size()) { result_.name = file; }

    dicom_file run() {
        try {
            read_elements();
        } catch (const error& problem) {
            if (result_.word(tag::series).empty()) {
                throw;
            }
            result_.fault = problem.what();
        }
        return std::move(result_);
    }

private:
    void read_elements() {
        if (!has_preamble(file_) && !starts_with_element(file_)) {
            fail("not a DICOM file, or a truncated one: it has no DICM at byte 128");
        }
        at_ = has_preamble(file_) ? preamble_size : 0;
        while (peek(2) == std::string_view{"\2\0", 2}) {
            read_value(next(true), &result_.elements, true, 0);
        }
        const std::string_view syntax = result_.transfer_syntax = result_.word(tag::transfer_syntax);
        if (syntax == "1.2.840.10008.1.2.1.99") {
            fail("the deflated transfer syntax {} is not supported", syntax);
        }
        result_.big_endian = syntax == "1.2.840.10008.1.2.2";
        // Some files have another form than their transfer syntax names.
        const bool typed = std::ranges::all_of(peek(6).substr(4), [](char c) { return c >= 'A' && c <= 'Z'; });
        while (at_ < size_) {
            const element found = next(typed);
            if (found.tag == integer_pixels || found.tag == float_pixels || found.tag == double_pixels) {
                read_pixels(found);
                take_place_from_detector();
                return;
            }
            read_value(found, found.tag == detectors ? &result_.detector : &result_.elements, typed, 0);
        }
        if (result_.elements.contains(tag::samples) && result_.elements.contains(tag::photometric)) {
            fail("the file is truncated: it ends before its pixels");
        }
    }

    struct element {
        std::uint32_t tag;
        std::uint32_t length;
        /// Empty where the file states none.
        std::string type;
    };

    void require(std::int64_t count) const {
        if (count > size_ - at_) {
            fail("the file is truncated or corrupt: it ends after {} bytes, and an element needs {}", size_,
                 at_ + count);
        }
    }

    std::string_view peek(std::int64_t count) {
        require(count);
        if (at_ + count > window_start_ + std::ssize(window_)) {
            window_ = file_.read_text(at_, std::max<std::int64_t>(count, 16 << 10));
            window_start_ = at_;
        }
        return std::string_view{window_}.substr(static_cast<std::size_t>(at_ - window_start_),
                                                static_cast<std::size_t>(count));
    }

    void skip(std::int64_t count) {
        require(count);
        at_ += count;
    }

    std::uint32_t take(int size) {
        std::uint32_t value = 0;
        std::memcpy(&value, peek(size).data(), static_cast<std::size_t>(size));
        at_ += size;
        return result_.big_endian ? __builtin_bswap32(value) >> (32 - 8 * size) : value;
    }

    element next(bool typed) {
        const std::uint32_t group = take(2);
        const std::uint32_t number = group << 16 | take(2);
        if (!typed || group == 0xfffe) {
            return {number, take(4), {}};
        }
        std::string type{peek(2)};
        at_ += 2;
        if (std::string_view{"OB OD OF OL OV OW SQ SV UC UN UR UT UV"}.find(type) == std::string_view::npos) {
            return {number, take(2), std::move(type)};
        }
        skip(2);
        return {number, take(4), std::move(type)};
    }

    /// Keeps the wanted elements in `into`, unless that is null.
    void read_value(const element& found, dicom_elements* into, bool typed, int depth) {
        const bool groups = depth == 0
                                ? found.tag == shared_groups || found.tag == frame_groups || found.tag == detectors
                                : std::ranges::count(wanted_groups, found.tag) > 0;
        if (found.tag == tag::modality_table && depth == 0 && found.length > 0) {
            result_.elements[found.tag];
        }
        if (found.length == undefined_length || (groups && into != nullptr)) {
            // The items of a sequence of unknown type state no types.
            read_items(found, groups ? into : nullptr, typed && found.type != "UN", depth + 1);
            return;
        }
        // A camera's further heads may repeat the elements, empty.
        const bool repeated = into == &result_.detector && !result_.detector[found.tag].empty();
        if (into != nullptr && !repeated && found.length <= longest_value &&
            std::ranges::count(tag::kept, found.tag) > 0) {
            (*into)[found.tag] = peek(found.length);
        }
        skip(found.length);
    }

    /// Calls `use` for each element up to a length or, if that is undefined, up to `end_tag`.
    void for_each_element(std::uint32_t length, std::uint32_t end_tag, bool typed,
                          const std::function<void(const element&)>& use) {
        for (const std::int64_t end = length == undefined_length ? INT64_MAX : at_ + length; at_ < end;) {
            const element found = next(typed);
            if (found.tag == end_tag) {
                return;
            }
            use(found);
        }
    }

    void read_items(const element& sequence, dicom_elements* into, bool typed, int depth) {
        if (depth > deepest_nesting) {
            fail("its sequences are nested more than {} deep", deepest_nesting);
        }
        for_each_element(sequence.length, sequence_end, typed, [&](const element& each) {
            if (each.tag != item || std::ssize(result_.frame_elements) > most_frames) {
                fail("the file is corrupt before byte {}, or has more than {} frames", at_, most_frames);
            }
            if (into == nullptr && each.length != undefined_length) {
                skip(each.length);
                return;
            }
            dicom_elements* const target =
                sequence.tag == frame_groups && depth == 1 ? &result_.frame_elements.emplace_back() : into;
            for_each_element(each.length, item_end, typed,
                             [&](const element& inner) { read_value(inner, target, typed, depth); });
        });
    }

    void read_fragments() {
        std::vector<byte_range> fragments;
        for_each_element(undefined_length, sequence_end, false, [&](const element& each) {
            if (each.tag != item || std::ssize(fragments) > 16 * most_frames) {
                fail("its compressed pixels are corrupt before byte {}", at_);
            }
            fragments.push_back({at_, each.length});
            skip(each.length);
        });
        // The first item is a table of offsets, often empty. A frame in several fragments starts with a JPEG marker.
        const bool one_each = std::ssize(fragments) == result_.size.depth + 1;
        for (std::size_t i = 1; i < fragments.size(); ++i) {
            const std::string start = one_each ? "" : file_.read_text(fragments[i].offset, 3);
            if (i == 1 || one_each ||
                (result_.size.depth > 1 && (start == "\xff\xd8\xff" || start == "\xff\x4f\xff"))) {
                result_.pixels.emplace_back();
            }
            result_.pixels.back().push_back(fragments[i]);
        }
        if (std::ssize(result_.pixels) != result_.size.depth) {
            fail("the header claims {} frames, and the file holds {}", result_.size.depth, result_.pixels.size());
        }
    }

    void read_pixels(const element& found) {
        const int bits = result_.binary(tag::bits_allocated);
        const char kind = found.tag != integer_pixels ? 'f' : result_.binary(tag::is_signed) != 0 ? 'i' : 'u';
        const std::optional<scalar> type = bits % 8 == 0 ? scalar_of_kind(kind, bits / 8) : std::nullopt;
        if (!type) {
            fail("pixels of {} bits are not supported", bits);
        }
        if (bits == 8 && result_.big_endian && found.type == "OW") {
            fail("8-bit pixels in big-endian words are not supported");
        }
        const std::string_view frames = result_.word(tag::frames);
        result_.pixel = {*type, channel_count(result_.binary(tag::samples, 1))};
        result_.size = {result_.binary(tag::columns), result_.binary(tag::rows),
                        frames.empty() ? 1 : parse_integer(frames, "NumberOfFrames")};
        const std::int64_t claimed = payload_size({.grid = {result_.size}, .stored = result_.pixel});
        result_.compressed = found.length == undefined_length;
        if (!result_.compressed && result_.word(tag::photometric).ends_with("_422")) {
            fail("{} pixels are supported only when they are compressed", result_.word(tag::photometric));
        }
        if (!result_.compressed) {
            require(found.length);
            if (claimed > found.length) {
                fail("the header claims {} bytes of pixels, and the file holds only {}", claimed, found.length);
            }
            result_.pixels = {{{at_, claimed}}};
        } else {
            read_fragments();
        }
        if (result_.size.depth > most_frames ||
            (result_.compressed && claimed / result_.size.depth > largest_compressed_frame)) {
            fail("the header claims {} pixels, past the limits of {} frames and {} a compressed frame",
                 text(result_.size), most_frames, text(bytes{largest_compressed_frame}));
        }
    }

    /// Only for a reconstruction: the detector's place says nothing of where a projection's frames lie.
    void take_place_from_detector() {
        for (const std::uint32_t number : {tag::position, tag::orientation}) {
            if (result_.is_reconstruction() && result_.word(number).empty()) {
                result_.elements[number] = result_.detector[number];
            }
        }
    }

    disk_file file_;
    std::int64_t size_;
    std::int64_t at_ = 0;
    std::string window_;
    std::int64_t window_start_ = 0;
    dicom_file result_;
};

} // namespace

std::string_view dicom_file::value(std::uint32_t number, std::int64_t frame) const {
    const dicom_elements& own =
        frame < std::ssize(frame_elements) ? frame_elements[static_cast<std::size_t>(frame)] : elements;
    const dicom_elements& holder = own.contains(number) ? own : elements;
    const auto found = holder.find(number);
    return found == holder.end() ? std::string_view{} : found->second;
}

std::string_view dicom_file::word(std::uint32_t number, std::int64_t frame) const {
    return trimmed(value(number, frame));
}

int dicom_file::binary(std::uint32_t number, int absent) const {
    const std::vector<std::uint16_t> numbers = binaries<std::uint16_t>(number);
    return numbers.empty() ? absent : numbers[0];
}

dicom_file parse_dicom(const path& file) {
    return naming(file, [&] { return parser{file}.run(); });
}

bool is_dicom(const path& file) {
    return has_extension(file, ".dcm .ima .dicom") || naming(file, [&] {
               const disk_file input{file};
               return has_preamble(input) || starts_with_element(input);
           });
}

} // namespace texspan::io
