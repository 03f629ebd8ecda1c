#include "io/dicom/codecs.hpp"

#include <charls/charls.h>
#include <openjpeg.h>

#include <algorithm>

namespace texspan::io {
namespace {

/// Each byte of a pixel is a PackBits segment, most significant first.
void decode_runs(std::string_view stream, dicom_frame& frame) {
    const auto require = [](bool holds) {
        if (!holds) {
            fail_corrupt_frame("the runs are fewer than the header claims");
        }
    };
    std::array<std::uint32_t, 16> table{};
    stream.copy(reinterpret_cast<char*>(table.data()), sizeof table);
    const std::size_t segments = frame.channels() * frame.sample_size();
    const std::size_t size = frame.count() * frame.sample_size();
    // Two bytes give at most 128.
    require(table[0] == segments && segments < table.size() && size / 64 <= stream.size());
    frame.allocate();
    for (std::size_t segment = 0; segment < segments; ++segment) {
        const std::string_view runs = segment + 1 < segments ? stream.substr(0, table.at(segment + 2)) : stream;
        std::size_t from = table.at(segment + 1);
        for (std::size_t to = segment ^ (frame.sample_size() - 1); to < size;) {
            require(from + 1 < runs.size());
            const std::size_t code = static_cast<unsigned char>(runs[from++]);
            const bool literal = code < 128;
            const std::size_t count = literal ? code + 1 : code == 128 ? 0 : 257 - code;
            require(!literal || from + count <= runs.size());
            for (std::size_t i = 0; i < count && to < size; ++i, to += segments) {
                frame.bytes[to] = static_cast<std::byte>(runs[from + (literal ? i : 0)]);
            }
            from += literal ? count : std::min<std::size_t>(count, 1);
        }
    }
}

void decode_any_jpeg(std::string_view stream, dicom_frame& frame) {
    if (!decode_jpeg<8>(stream, frame) && !decode_jpeg<12>(stream, frame) && !decode_jpeg<16>(stream, frame)) {
        fail_corrupt_frame("lossy JPEG has 8 or 12 bits");
    }
}

void decode_jpeg_ls(std::string_view stream, dicom_frame& frame) try {
    // CharLS 2.4 reads billions of zeros past the end of a stream that no marker closes.
    const std::size_t end = stream.rfind("\xff\xd9");
    if (end == std::string_view::npos) {
        fail_corrupt_frame("they are truncated");
    }
    charls::jpegls_decoder decoder{stream.data(), end + 2};
    const charls::frame_info found = decoder.frame_info();
    frame.check(found.width, found.height, found.component_count, found.bits_per_sample);
    const bool planar = decoder.interleave_mode() == charls::interleave_mode::none;
    const auto decoded = decoder.decode<std::vector<std::uint8_t>>();
    frame.allocate();
    const std::size_t pixels = frame.count() / frame.channels();
    for (std::size_t pixel = 0, to = 0; pixel < pixels; ++pixel) {
        for (std::size_t channel = 0; channel < frame.channels(); ++channel, ++to) {
            const std::size_t from = planar ? channel * pixels + pixel : to;
            frame.set(to, found.bits_per_sample > 8 ? decoded[2 * from] | decoded[2 * from + 1] << 8 : decoded[from]);
        }
    }
} catch (const charls::jpegls_error& problem) {
    fail_corrupt_frame(problem.what());
}

struct memory_input {
    std::string_view bytes;
    std::size_t at = 0;

    static OPJ_SIZE_T read(void* to, OPJ_SIZE_T most, void* input) {
        auto& [all, next] = *static_cast<memory_input*>(input);
        const std::size_t count = next < all.size() ? all.copy(static_cast<char*>(to), most, next) : 0;
        next += count;
        return count > 0 ? count : static_cast<OPJ_SIZE_T>(-1);
    }

    static OPJ_OFF_T skip(OPJ_OFF_T count, void* input) {
        static_cast<memory_input*>(input)->at += static_cast<std::size_t>(count);
        return count;
    }

    static OPJ_BOOL seek(OPJ_OFF_T offset, void* input) {
        static_cast<memory_input*>(input)->at = static_cast<std::size_t>(offset);
        return OPJ_TRUE;
    }
};

template <class Object>
using owned = std::unique_ptr<Object, void (*)(Object*)>;

void decode_jpeg_2000(std::string_view stream, dicom_frame& frame) {
    // DICOM forbids JP2's boxes, but some programs write them. The code stream's first two markers follow them.
    memory_input input{stream.substr(std::min(stream.find("\xff\x4f\xff\x51"), stream.size()))};
    const owned<opj_stream_t> source{::opj_stream_create(64 << 10, OPJ_TRUE), ::opj_stream_destroy};
    const owned<opj_codec_t> codec{::opj_create_decompress(OPJ_CODEC_J2K), ::opj_destroy_codec};
    if (!source || !codec) {
        throw std::bad_alloc{};
    }
    ::opj_stream_set_user_data(source.get(), &input, nullptr);
    ::opj_stream_set_user_data_length(source.get(), input.bytes.size());
    ::opj_stream_set_read_function(source.get(), memory_input::read);
    ::opj_stream_set_skip_function(source.get(), memory_input::skip);
    ::opj_stream_set_seek_function(source.get(), memory_input::seek);
    std::string problem;
    ::opj_set_error_handler(
        codec.get(), [](const char* message, void* kept) { *static_cast<std::string*>(kept) += message; }, &problem);
    const auto require = [&](OPJ_BOOL succeeded) {
        if (succeeded == OPJ_FALSE) {
            fail_corrupt_frame(problem.substr(0, problem.find('\n')));
        }
    };
    opj_dparameters_t defaults;
    ::opj_set_default_decoder_parameters(&defaults);
    require(::opj_setup_decoder(codec.get(), &defaults));
    opj_image_t* header = nullptr;
    const OPJ_BOOL has_header = ::opj_read_header(source.get(), codec.get(), &header);
    const owned<opj_image_t> image{header, ::opj_image_destroy};
    require(has_header);
    for (const opj_image_comp_t& plane : std::span{image->comps, image->numcomps}) {
        frame.check(plane.w, plane.h, image->numcomps, plane.prec);
    }
    require(::opj_decode(codec.get(), source.get(), image.get()));
    frame.allocate();
    for (std::size_t channel = 0; channel < frame.channels(); ++channel) {
        const OPJ_INT32* from = image->comps[channel].data;
        require(from != nullptr ? OPJ_TRUE : OPJ_FALSE);
        for (std::size_t to = channel, count = frame.count(); to < count; to += frame.channels()) {
            frame.set(to, *from++);
        }
    }
}

} // namespace

void fail_corrupt_frame(std::string_view cause) {
    fail("its compressed pixels are corrupt: {}", cause.empty() ? "they cannot be decoded" : cause);
}

void dicom_frame::check(std::int64_t width, std::int64_t height, std::int64_t samples, std::int64_t bits) const {
    if (extent3{width, height} != size_ || samples != pixel_.channels || std::cmp_greater(bits, 8 * sample_size_)) {
        fail("the header claims {} x {} pixels of {}, and the compressed frame has {} x {} of {} x {} bits",
             size_.width, size_.height, to_string(pixel_), width, height, samples, bits);
    }
}

void decode_frame(std::string_view transfer_syntax, std::string_view stream, dicom_frame& frame) {
    struct codec {
        std::string_view endings;
        void (*decode)(std::string_view, dicom_frame&);
    };
    for (const auto& [endings, decode] :
         {codec{"5", decode_runs}, codec{"4.50 4.51 4.53 4.55 4.57 4.70", decode_any_jpeg},
          codec{"4.80 4.81", decode_jpeg_ls}, codec{"4.90 4.91 4.92 4.93", decode_jpeg_2000}}) {
        for (const std::string_view ending : split(endings)) {
            if (transfer_syntax == fmt::format("1.2.840.10008.1.2.{}", ending)) {
                return decode(stream, frame);
            }
        }
    }
    fail("the transfer syntax {} is not supported", transfer_syntax.substr(0, 64));
}

} // namespace texspan::io
