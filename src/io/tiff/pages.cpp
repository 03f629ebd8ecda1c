#include "io/tiff/pages.hpp"

#include "io/flat/layout.hpp"
#include "io/values.hpp"

#include <isa-l/igzip_lib.h>
#include <tiffio.h>

#include <algorithm>
#include <cstdarg>
#include <cstring>

namespace texspan::io {
namespace {

// A compressed strip or tile is decoded whole. Zstandard, which packs best, gets 32768 bytes into one.
constexpr std::int64_t largest_chunk = std::int64_t{4} << 30;
constexpr std::int64_t trusted_chunk = 32 << 20;

std::int64_t best_ratio(int compression) {
    return compression == COMPRESSION_ZSTD || compression == COMPRESSION_LZMA ? 40'000 : 3'000;
}

template <class Value>
Value field(TIFF* tiff, ttag_t tag, Value absent = {}) {
    ::TIFFGetField(tiff, tag, &absent);
    return absent;
}

int keep_first_error(TIFF*, void* problem, const char*, const char* pattern, va_list arguments) {
    std::array<char, 256> message{};
    std::vsnprintf(message.data(), message.size(), pattern, arguments);
    if (auto& kept = *static_cast<std::string*>(problem); kept.empty()) {
        kept = message.data();
    }
    return 1;
}

/// The values of a tag that libtiff has no name for. None unless they are of that type.
template <class Value>
std::span<const Value> private_field(TIFF* tiff, ttag_t tag, TIFFDataType type) {
    const TIFFField* const known = ::TIFFFindField(tiff, tag, type);
    std::uint32_t count = 0;
    const Value* values = nullptr;
    if (known == nullptr || ::TIFFFieldReadCount(known) != TIFF_VARIABLE2 ||
        ::TIFFGetField(tiff, tag, &count, &values) == 0) {
        return {};
    }
    return {values, count};
}

std::vector<std::string> imagej_parts_of(TIFF* tiff) {
    std::span<const char> rest = private_field<char>(tiff, imagej_parts_tag, TIFF_BYTE);
    std::vector<std::string> parts;
    for (const std::uint32_t size : private_field<std::uint32_t>(tiff, imagej_sizes_tag, TIFF_LONG)) {
        if (size > rest.size()) {
            return {};
        }
        parts.emplace_back(rest.begin(), rest.begin() + size);
        rest = rest.subspan(size);
    }
    return parts;
}

/// What a zlib stream holds. Nothing unless it ends within `most` bytes, and has the right checksum there.
std::optional<std::int64_t> inflated_size(std::string& stream, std::int64_t most) {
    std::int64_t size = 0;
    const auto state = std::make_unique_for_overwrite<inflate_state>();
    ::isal_inflate_init(state.get());
    state->crc_flag = ISAL_ZLIB;
    std::array<std::uint8_t, 1 << 16> unused;
    for (std::size_t used = 0; state->block_state != ISAL_BLOCK_FINISH;) {
        const auto offered = static_cast<std::uint32_t>(std::min<std::size_t>(stream.size() - used, 1 << 30));
        state->next_in = reinterpret_cast<std::uint8_t*>(stream.data() + used);
        state->avail_in = offered;
        state->next_out = unused.data();
        state->avail_out = unused.size();
        const bool failed = ::isal_inflate(state.get()) != ISAL_DECOMP_OK;
        const bool stuck = state->avail_in == offered && state->avail_out == unused.size();
        used += offered - state->avail_in;
        size += std::ssize(unused) - state->avail_out;
        if (failed || size > most || (stuck && state->block_state != ISAL_BLOCK_FINISH)) {
            return {};
        }
    }
    return size;
}

std::int64_t divide_up(std::int64_t whole, std::int64_t part) {
    return (whole + part - 1) / part;
}

} // namespace

std::string text(const page_shape& shape) {
    return fmt::format("{} x {} pixels of {}", shape.width, shape.height, to_string(shape.pixel));
}

tiff_pages::tiff_pages(const path& file) : file_(file), tiff_(nullptr, ::TIFFClose) {
    if (const std::string order = file_.read_text(0, 2); order != "II" && order != "MM") {
        fail("not a TIFF file: it does not start with II or MM");
    }
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options{::TIFFOpenOptionsAlloc(),
                                                                               ::TIFFOpenOptionsFree};
    ::TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_first_error, &problem_);
    ::TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    // m: do not map the file. c: do not chop its strips.
    tiff_.reset(::TIFFOpenExt(file.c_str(), "rmc", options.get()));
    if (!tiff_) {
        fail_damaged();
    }
    while (true) {
        const auto kind = field<std::uint32_t>(tiff_.get(), TIFFTAG_SUBFILETYPE);
        if (is_ome() || (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
            check_page();
            directories_.push_back(::TIFFCurrentDirOffset(tiff_.get()));
        }
        if (::TIFFLastDirectory(tiff_.get()) != 0) {
            break;
        }
        problem_.clear();
        if (::TIFFReadDirectory(tiff_.get()) == 0) {
            fail_damaged();
        }
    }
    if (directories_.empty()) {
        fail("it holds only thumbnails");
    }
}

void tiff_pages::check_page() try {
    const chunking page = examine();
    check_chunks(page);
    if (directories_.empty()) {
        describe_first(page);
    } else if (page.shape != shape) {
        fail("page {} has {}, and page 1 has {}: they make no volume", count() + 1, text(page.shape), text(shape));
    }
} catch (const error& problem) {
    if (!is_ome()) {
        throw;
    }
    faults[count()] = problem.what();
}

void tiff_pages::fail_damaged() const {
    fail("the TIFF file is truncated or corrupt: {}", problem_.empty() ? "a part of it cannot be read" : problem_);
}

tiff_pages::chunking tiff_pages::examine() const {
    TIFF* const tiff = tiff_.get();
    const int bits = field<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    const int kind = field<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    const int samples = channel_count(field<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL, 1));
    const auto compression = field<std::uint16_t>(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    chunking page{};
    page.bilevel = bits == 1 && samples == 1;
    const std::optional<scalar> type = page.bilevel ? scalar::uint8
                                       : bits % 8 == 0 && kind >= 1 && kind <= 4
                                           ? scalar_of_kind("uifu"[kind - 1], bits / 8)
                                           : std::nullopt;
    if (!type) {
        fail("samples of {} bits in TIFF's format {} are not supported", bits, kind);
    }
    if (field<std::uint32_t>(tiff, TIFFTAG_IMAGEDEPTH, 1) > 1) {
        fail("pages with an ImageDepth are not supported: save one slice a page");
    }
    if (::TIFFIsCODECConfigured(compression) == 0) {
        fail("TIFF compression {} is not supported by this libtiff", compression);
    }
    if (field<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
        (compression != COMPRESSION_JPEG || ::TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) == 0)) {
        fail("YCbCr pixels are supported only in JPEG compression");
    }
    page.shape = {field<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH),
                  field<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH),
                  {*type, samples}};
    page.tiled = ::TIFFIsTiled(tiff) != 0;
    // libtiff also undoes a reversed order of bits.
    page.compressed = compression != COMPRESSION_NONE || page.bilevel ||
                      field<std::uint16_t>(tiff, TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB;
    page.width = page.tiled ? field<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : page.shape.width;
    page.height = page.tiled ? field<std::uint32_t>(tiff, TIFFTAG_TILELENGTH)
                             : std::min<std::int64_t>(field(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), page.shape.height);
    payload_size({.grid = {{page.shape.width, page.shape.height}}, .stored = page.shape.pixel});
    payload_size({.grid = {{page.width, page.height}}, .stored = page.shape.pixel});
    page.across = divide_up(page.shape.width, page.width);
    page.down = divide_up(page.shape.height, page.height);
    page.planes = field<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples : 1;
    page.pixel_size = page.shape.pixel.size_bytes() / page.planes;
    page.row_size = page.bilevel ? divide_up(page.width, 8) : page.width * page.pixel_size;
    return page;
}

void tiff_pages::check_chunks(const chunking& page) const {
    const auto file_size = static_cast<std::uint64_t>(file_.size());
    const std::int64_t ratio = best_ratio(field<std::uint16_t>(tiff_.get(), TIFFTAG_COMPRESSION));
    for (std::int64_t chunk = 0; chunk < page.across * page.down * page.planes; ++chunk) {
        const std::int64_t top = chunk / page.across % page.down * page.height;
        const std::int64_t size =
            page.row_size * (page.tiled ? page.height : std::min(page.height, page.shape.height - top));
        const std::uint64_t offset = ::TIFFGetStrileOffset(tiff_.get(), static_cast<std::uint32_t>(chunk));
        const std::uint64_t held = ::TIFFGetStrileByteCount(tiff_.get(), static_cast<std::uint32_t>(chunk));
        if (offset == 0 || offset > file_size || held > file_size - offset || held == 0 ||
            (page.compressed ? size > trusted_chunk && std::cmp_greater(size / ratio, held)
                             : std::cmp_less(held, size))) {
            fail("page {} claims {}, more than the file holds: it is truncated, or the header is wrong", count() + 1,
                 text(page.shape));
        }
        if (page.compressed && size > largest_chunk) {
            fail("a compressed strip of {} is past the limit of {}", text(bytes{size}), text(bytes{largest_chunk}));
        }
    }
}

void tiff_pages::describe_first(const chunking& page) {
    TIFF* const tiff = tiff_.get();
    shape = page.shape;
    comment = field<const char*>(tiff, TIFFTAG_IMAGEDESCRIPTION, "");
    imagej_parts = imagej_parts_of(tiff);
    const auto photometric = field<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC);
    color = photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR;
    planar = page.planes > 1;
    resolution = {field<float>(tiff, TIFFTAG_XRESOLUTION), field<float>(tiff, TIFFTAG_YRESOLUTION)};
    const int unit = field<std::uint16_t>(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    resolution_unit = unit == RESUNIT_INCH ? 25.4 : unit == RESUNIT_CENTIMETER ? 10 : 0;
    big_endian = ::TIFFIsBigEndian(tiff) != 0;
    turned = field<std::uint16_t>(tiff, TIFFTAG_ORIENTATION) > ORIENTATION_TOPLEFT;
    const auto offset = [&](std::int64_t strip) {
        return static_cast<std::int64_t>(::TIFFGetStrileOffset(tiff, static_cast<std::uint32_t>(strip)));
    };
    bool dense = !page.compressed && !page.tiled && page.planes == 1;
    for (std::int64_t strip = 1; dense && strip < page.down; ++strip) {
        dense = offset(strip) == offset(strip - 1) + page.height * page.row_size;
    }
    if (dense) {
        dense_offset = offset(0);
    }
}

/// libtiff stops once it has a chunk's `size` bytes, which may be before the checksum.
void tiff_pages::check_deflated(std::uint32_t chunk, std::int64_t size) {
    TIFF* const tiff = tiff_.get();
    const auto compression = field<std::uint16_t>(tiff, TIFFTAG_COMPRESSION);
    if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) {
        return;
    }
    const auto start = static_cast<std::int64_t>(::TIFFGetStrileOffset(tiff, chunk));
    const auto held = static_cast<std::int64_t>(::TIFFGetStrileByteCount(tiff, chunk));
    // Unless libtiff has undone a predictor or an order of bytes, the checksum is that of what it gave.
    const std::uint32_t sum =
        ::isal_adler32(1, reinterpret_cast<const unsigned char*>(buffer_.data()), static_cast<std::uint64_t>(size));
    if (file_.read_text(start + held - 4, 4) == bytes_of(__builtin_bswap32(sum))) {
        return;
    }
    std::string stream = file_.read_text(start, held);
    if (field<std::uint16_t>(tiff, TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB) {
        ::TIFFReverseBits(reinterpret_cast<std::uint8_t*>(stream.data()), std::ssize(stream));
    }
    const std::optional<std::int64_t> whole = inflated_size(stream, chunks_.height * chunks_.row_size + trusted_chunk);
    if (!whole) {
        fail("the TIFF file is corrupt: {} {} of page {} fails its checksum", chunks_.tiled ? "tile" : "strip",
             chunk + 1, page_ + 1);
    }
    // Some programs fill the last strip with rows that the page does not have. Given too little room for those,
    // libdeflate may stop short of filling it, and libtiff reports success.
    if (*whole > size) {
        ::TIFFSetField(tiff, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
        decode(chunk, size);
    }
}

void tiff_pages::decode(std::uint32_t chunk, std::int64_t size) {
    problem_.clear();
    const auto decoder = chunks_.tiled ? ::TIFFReadEncodedTile : ::TIFFReadEncodedStrip;
    if (decoder(tiff_.get(), chunk, buffer_.data(), size) != size) {
        fail_damaged();
    }
}

const std::byte* tiff_pages::decoded(std::uint32_t chunk, std::int64_t rows) {
    if (std::exchange(buffered_, -1) != chunk) {
        const std::int64_t size = rows * chunks_.row_size;
        buffer_.resize(static_cast<std::size_t>(rows * chunks_.width * chunks_.pixel_size));
        decode(chunk, size);
        check_deflated(chunk, size);
        // From the end, so that no bit is overwritten before it is read.
        for (std::int64_t i = chunks_.bilevel ? std::ssize(buffer_) : 0; i-- > 0;) {
            const std::int64_t x = i % chunks_.width;
            buffer_.data()[i] =
                buffer_.data()[i / chunks_.width * chunks_.row_size + x / 8] >> (7 - x % 8) & std::byte{1};
        }
    }
    buffered_ = chunk;
    return buffer_.data();
}

void tiff_pages::read_chunk(std::uint32_t chunk, std::int64_t rows, index3 origin, const any_view& to) {
    const description held{.grid = {{chunks_.width, rows}}, .stored = to.format()};
    const std::byte* const pixels = chunks_.compressed ? decoded(chunk, rows) : nullptr;
    const auto start = static_cast<std::int64_t>(::TIFFGetStrileOffset(tiff_.get(), chunk));
    gather(held, interleaved, 0, origin, to, [&](std::int64_t at, std::byte* memory, std::int64_t count) {
        if (pixels != nullptr) {
            std::memcpy(memory, pixels + at, static_cast<std::size_t>(count));
            return;
        }
        file_.read(start + at, memory, count);
        if (big_endian) {
            swap_bytes(held.stored.type, memory, count / detail::size_of(held.stored.type));
        }
    });
}

void tiff_pages::read(std::int64_t page, int first_sample, index3 origin, const any_view& to) {
    if (page != std::exchange(page_, -1)) {
        buffered_ = -1;
        problem_.clear();
        if (::TIFFSetSubDirectory(tiff_.get(), directories_.at(static_cast<std::size_t>(page))) == 0) {
            fail_damaged();
        }
        chunks_ = examine();
        if (chunks_.shape != shape) {
            fail("the file changed while it was open");
        }
    }
    page_ = page;
    const index3 end{origin.x + to.extent().width, origin.y + to.extent().height};
    if (chunks_.planes == 1 && to.format() != shape.pixel) {
        fail("page {} has its samples interleaved, and page 1 has not", page + 1);
    }
    for (int channel = 0; channel < (chunks_.planes > 1 ? to.format().channels : 1); ++channel) {
        const any_view samples = chunks_.planes > 1 ? to.channel(channel) : to;
        const std::int64_t plane = first_sample + channel;
        for (std::int64_t down = origin.y / chunks_.height; down * chunks_.height < end.y; ++down) {
            for (std::int64_t across = origin.x / chunks_.width; across * chunks_.width < end.x; ++across) {
                const index3 corner{across * chunks_.width, down * chunks_.height};
                const index3 first{std::max(origin.x, corner.x), std::max(origin.y, corner.y)};
                const extent3 size{std::min(end.x, corner.x + chunks_.width) - first.x,
                                   std::min(end.y, corner.y + chunks_.height) - first.y};
                read_chunk(static_cast<std::uint32_t>((plane * chunks_.down + down) * chunks_.across + across),
                           chunks_.tiled ? chunks_.height : std::min(chunks_.height, shape.height - corner.y),
                           first - corner, samples.box({first - index3{origin.x, origin.y}, size}));
            }
        }
    }
}

} // namespace texspan::io
