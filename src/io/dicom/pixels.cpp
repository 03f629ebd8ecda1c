#include "io/dicom/codecs.hpp"
#include "io/dicom/file.hpp"
#include "io/flat/layout.hpp"
#include "io/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace texspan::io {
namespace {

namespace tag = dicom_tag;

/// The other bits may hold anything, such as an overlay. Before 2014, the stored bits could start above bit 0.
template <class Word>
void keep_stored_bits(std::span<std::byte> pixels, int stored, int high_bit) {
    constexpr int bits = 8 * sizeof(Word);
    const int above = bits - (high_bit >= stored && high_bit < bits ? high_bit + 1 : stored);
    for (std::size_t at = 0; stored > 0 && stored < bits && at < pixels.size(); at += sizeof(Word)) {
        Word word;
        std::memcpy(&word, &pixels[at], sizeof word);
        word = static_cast<Word>(static_cast<Word>(word << above) >> (bits - stored));
        std::memcpy(&pixels[at], &word, sizeof word);
    }
}

void to_rgb(std::span<std::byte> pixels) {
    for (std::size_t at = 0; at < pixels.size(); at += 3) {
        const double luma = std::to_integer<int>(pixels[at]);
        const double blue = std::to_integer<int>(pixels[at + 1]) - 128;
        const double red = std::to_integer<int>(pixels[at + 2]) - 128;
        const vector3 rgb{luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red, luma + 1.772 * blue};
        for (std::size_t c = 0; c < 3; ++c) {
            pixels[at + c] = static_cast<std::byte>(std::clamp(std::lround(rgb[c]), 0L, 255L));
        }
    }
}

} // namespace

std::vector<std::byte> read_dicom_frame(const dicom_file& file, std::int64_t frame) {
    return naming(file.name, [&] {
        const disk_file input{file.name};
        const description about{.grid = {{file.size.width, file.size.height}}, .stored = file.pixel};
        const std::int64_t size = payload_size(about);
        std::vector<std::byte> pixels;
        bool is_ybr = file.word(tag::photometric).starts_with("YBR_FULL");
        int high_bit = file.binary(tag::high_bit);
        if (file.compressed) {
            std::string stream;
            for (const byte_range& part : file.pixels[static_cast<std::size_t>(frame)]) {
                stream += input.read_text(part.offset, part.size);
            }
            dicom_frame decoded{file.size.width, file.size.height, file.pixel};
            decode_frame(file.transfer_syntax, stream, decoded);
            pixels = std::move(decoded.bytes);
            is_ybr = decoded.is_ybr.value_or(is_ybr);
            // The JPEG codecs give values, not the words that held them.
            high_bit = file.transfer_syntax == "1.2.840.10008.1.2.5" ? high_bit : 0;
        } else {
            pixels.resize(static_cast<std::size_t>(size));
            gather(about, file.binary(tag::planar) == 1 ? "xyczt" : interleaved, 0, {},
                   {pixels.data(), file.pixel, about.grid.extent},
                   [&](std::int64_t at, std::byte* memory, std::int64_t count) {
                       input.read(file.pixels[0][0].offset + frame * size + at, memory, count);
                   });
            if (file.big_endian) {
                swap_bytes(file.pixel.type, pixels.data(), size / detail::size_of(file.pixel.type));
            }
        }
        switch (const int stored = file.binary(tag::bits_stored); file.pixel.type) {
        case scalar::uint8: keep_stored_bits<std::uint8_t>(pixels, stored, high_bit); break;
        case scalar::int8: keep_stored_bits<std::int8_t>(pixels, stored, high_bit); break;
        case scalar::uint16: keep_stored_bits<std::uint16_t>(pixels, stored, high_bit); break;
        case scalar::int16: keep_stored_bits<std::int16_t>(pixels, stored, high_bit); break;
        case scalar::uint32: keep_stored_bits<std::uint32_t>(pixels, stored, high_bit); break;
        case scalar::int32: keep_stored_bits<std::int32_t>(pixels, stored, high_bit); break;
        default: break;
        }
        if (is_ybr && file.pixel.channels == 3) {
            if (file.pixel.type != scalar::uint8) {
                fail("YBR pixels of {} are not supported", to_string(file.pixel.type));
            }
            to_rgb(pixels);
        }
        return pixels;
    });
}

} // namespace texspan::io
