#include "io/dicom_file.hpp"
#include "io/layout.hpp"
#include "io/values.hpp"

#include <gdcmBitmap.h>
#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGCodec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <sstream>

namespace texspan::io {
namespace {

namespace tag = dicom_tag;

constexpr std::string_view run_length_syntax = "1.2.840.10008.1.2.5";

/// Each byte of a pixel is a PackBits segment, most significant first. GDCM 3.0 mixes them up in wide color pixels.
std::vector<std::byte> unpack_runs(const dicom_file& file, std::string_view stream) {
    std::array<std::uint32_t, 16> table{};
    std::memcpy(table.data(), stream.data(), std::min(stream.size(), sizeof table));
    const auto pixel_size = static_cast<std::size_t>(file.pixel.size_bytes());
    const auto last_byte = static_cast<std::size_t>(detail::size_of(file.pixel.type) - 1);
    const std::size_t size = static_cast<std::size_t>(file.size.width * file.size.height) * pixel_size;
    const auto require = [](bool holds) {
        if (!holds) {
            fail("its run-length pixels are corrupt, or fewer than the header claims");
        }
    };
    // Two bytes give at most 128.
    require(table[0] == pixel_size && pixel_size < table.size() && size / 64 <= stream.size());
    std::vector<std::byte> pixels(size);
    for (std::size_t segment = 0; segment < pixel_size; ++segment) {
        std::size_t from = table.at(segment + 1);
        for (std::size_t to = segment ^ last_byte; to < size;) {
            require(from + 1 < stream.size());
            const std::size_t code = static_cast<unsigned char>(stream[from++]);
            const bool literal = code < 128;
            const std::size_t count = literal ? code + 1 : code == 128 ? 0 : 257 - code;
            require(!literal || from + count <= stream.size());
            for (std::size_t i = 0; i < count && to < size; ++i, to += pixel_size) {
                pixels[to] = static_cast<std::byte>(stream[from + (literal ? i : 0)]);
            }
            from += literal ? count : std::min<std::size_t>(count, 1);
        }
    }
    return pixels;
}

/// Whether a JPEG stream's segments follow each other up to its scan. GDCM aborts if libjpeg warns that they do not.
bool has_sound_segments(std::string_view stream) {
    constexpr std::size_t scan_marker = 0xda;
    const auto byte = [&](std::size_t at) -> std::size_t { return static_cast<unsigned char>(stream[at]); };
    for (std::size_t at = 2; at + 10 < stream.size() && byte(at) == 0xff && byte(at + 1) != 0;) {
        if (byte(at + 1) == scan_marker) {
            return true;
        }
        if (stream.substr(at + 4, 4) == "JFIF" && byte(at + 9) != 1) {
            return false;
        }
        at += byte(at + 1) == 0xff ? 1 : 2 + (byte(at + 2) << 8 | byte(at + 3));
    }
    return false;
}

/// GDCM trusts that a frame's own header agrees with the file's, so that is checked first.
void check_stream(const dicom_file& file, const std::string& stream, const gdcm::Bitmap& bitmap) {
    const gdcm::TransferSyntax& syntax = bitmap.GetTransferSyntax();
    gdcm::JPEGCodec jpeg;
    gdcm::JPEG2000Codec jpeg_2000;
    gdcm::JPEGLSCodec jpeg_ls;
    for (gdcm::ImageCodec* codec : std::array<gdcm::ImageCodec*, 3>{&jpeg, &jpeg_2000, &jpeg_ls}) {
        if (!codec->CanDecode(syntax)) {
            continue;
        }
        codec->SetPixelFormat(bitmap.GetPixelFormat());
        std::istringstream input{stream};
        gdcm::TransferSyntax found;
        if ((codec == &jpeg && !has_sound_segments(stream)) || !codec->GetHeaderInfo(input, found)) {
            fail("its compressed pixels are corrupt");
        }
        const unsigned* const sides = codec->GetDimensions();
        if (sides[0] != file.size.width || sides[1] != file.size.height ||
            codec->GetPixelFormat().GetPixelSize() != file.pixel.size_bytes()) {
            fail("the header claims {} x {} pixels of {} bytes, and the compressed frame has {} x {} of {}",
                 file.size.width, file.size.height, file.pixel.size_bytes(), sides[0], sides[1],
                 codec->GetPixelFormat().GetPixelSize());
        }
        return;
    }
    fail("the transfer syntax {} is not supported", file.transfer_syntax.substr(0, 64));
}

std::vector<std::byte> decompress(const dicom_file& file, std::string stream) {
    static std::once_flag quiet;
    std::call_once(quiet, [] {
        gdcm::Trace::WarningOff();
        gdcm::Trace::ErrorOff();
    });
    const auto bits = static_cast<unsigned short>(8 * detail::size_of(file.pixel.type));
    const auto used = static_cast<unsigned short>(std::clamp<int>(file.binary(tag::bits_stored, bits), 1, bits));
    const auto samples = static_cast<unsigned short>(file.pixel.channels);
    const gdcm::PhotometricInterpretation named{
        gdcm::PhotometricInterpretation::GetPIType(std::string{file.word(tag::photometric)}.c_str())};
    if ((samples != 1 && samples != 3) || bits > 32 || named == gdcm::PhotometricInterpretation::PI_END ||
        named.GetSamplesPerPixel() != samples) {
        fail("compressed pixels of {} in {} are not supported", to_string(file.pixel), file.word(tag::photometric));
    }
    gdcm::Bitmap bitmap;
    bitmap.SetNumberOfDimensions(2);
    bitmap.SetDimension(0, static_cast<unsigned>(file.size.width));
    bitmap.SetDimension(1, static_cast<unsigned>(file.size.height));
    bitmap.SetPixelFormat(gdcm::PixelFormat{samples, bits, used, static_cast<unsigned short>(used - 1),
                                            static_cast<unsigned short>(kind_of(file.pixel.type) == 'i')});
    bitmap.SetPhotometricInterpretation(samples == 1 ? gdcm::PhotometricInterpretation::MONOCHROME2 : named.GetType());
    bitmap.SetTransferSyntax(gdcm::TransferSyntax::GetTSType(file.transfer_syntax.c_str()));
    stream.resize(stream.size() + stream.size() % 2);
    check_stream(file, stream, bitmap);

    gdcm::Fragment fragment;
    fragment.SetByteValue(stream.data(), static_cast<std::uint32_t>(stream.size()));
    const gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = new gdcm::SequenceOfFragments;
    fragments->AddFragment(fragment);
    gdcm::DataElement element{gdcm::Tag{0x7fe0, 0x0010}};
    element.SetValue(*fragments);
    bitmap.SetDataElement(element);
    std::vector<std::byte> pixels(bitmap.GetBufferLength());
    if (!bitmap.GetBuffer(reinterpret_cast<char*>(pixels.data()))) {
        fail("its compressed pixels are corrupt");
    }
    return pixels;
}

/// The bits above BitsStored may hold anything, such as an overlay.
template <class Word>
void clear_unused_bits(std::span<std::byte> pixels, int used) {
    const int unused = 8 * static_cast<int>(sizeof(Word)) - used;
    for (std::size_t at = 0; unused > 0 && used > 0 && at < pixels.size(); at += sizeof(Word)) {
        Word word;
        std::memcpy(&word, &pixels[at], sizeof word);
        word = static_cast<Word>(static_cast<Word>(word << unused) >> unused);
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
        if (file.compressed) {
            std::string stream;
            for (const byte_range& part : file.pixels[static_cast<std::size_t>(frame)]) {
                stream += input.read_text(part.offset, part.size);
            }
            pixels = file.transfer_syntax == run_length_syntax ? unpack_runs(file, stream)
                                                               : decompress(file, std::move(stream));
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
        switch (const int used = file.binary(tag::bits_stored); file.pixel.type) {
        case scalar::uint8: clear_unused_bits<std::uint8_t>(pixels, used); break;
        case scalar::uint16: clear_unused_bits<std::uint16_t>(pixels, used); break;
        case scalar::int16: clear_unused_bits<std::int16_t>(pixels, used); break;
        case scalar::uint32: clear_unused_bits<std::uint32_t>(pixels, used); break;
        case scalar::int32: clear_unused_bits<std::int32_t>(pixels, used); break;
        default: break;
        }
        if (file.word(tag::photometric).starts_with("YBR_FULL") && file.pixel == format{scalar::uint8, 3}) {
            to_rgb(pixels);
        }
        return pixels;
    });
}

} // namespace texspan::io
