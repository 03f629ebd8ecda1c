// Compiled against each of GDCM's three builds of libjpeg, which unlike Debian 12's own read 12 bits and lossless JPEG.
// They are GDCM's own, so they are loaded only for a file that needs them.

#include "io/dicom/codecs.hpp"
#include "io/shared_library.hpp"

#include <csetjmp>
#include <cstdio>

extern "C" {
#include <jpeglib.h>
// After the header above.
#include <jerror.h>
}

namespace texspan::io {
namespace {

struct libjpeg_symbols {
    shared_library library{TEXSPAN_SONAME, TEXSPAN_LIBRARY_FOLDER};
    TEXSPAN_SYMBOL(jpeg_CreateDecompress);
    TEXSPAN_SYMBOL(jpeg_destroy_decompress);
    TEXSPAN_SYMBOL(jpeg_read_header);
    TEXSPAN_SYMBOL(jpeg_read_scanlines);
    TEXSPAN_SYMBOL(jpeg_resync_to_restart);
    TEXSPAN_SYMBOL(jpeg_start_decompress);
    TEXSPAN_SYMBOL(jpeg_std_error);
};

const libjpeg_symbols& libjpeg() {
    static const libjpeg_symbols loaded;
    return loaded;
}

/// libjpeg reports an error by a long jump, so nothing with a destructor may be alive inside a call of `attempt`.
class jpeg_decoder {
public:
    explicit jpeg_decoder(std::string_view stream) {
        state.err = libjpeg().jpeg_std_error(&errors_);
        state.client_data = this;
        errors_.error_exit = on_error;
        errors_.emit_message = on_message;
        source_.next_input_byte = reinterpret_cast<const JOCTET*>(stream.data());
        source_.bytes_in_buffer = stream.size();
        source_.init_source = source_.term_source = [](j_decompress_ptr) {};
        source_.fill_input_buffer = on_end;
        source_.skip_input_data = skip;
        source_.resync_to_restart = libjpeg().jpeg_resync_to_restart;
    }
    jpeg_decoder(const jpeg_decoder&) = delete;
    jpeg_decoder& operator=(const jpeg_decoder&) = delete;
    ~jpeg_decoder() { libjpeg().jpeg_destroy_decompress(&state); }

    bool read_header() {
        return attempt([&] {
            libjpeg().jpeg_CreateDecompress(&state, JPEG_LIB_VERSION, sizeof state);
            state.src = &source_;
            libjpeg().jpeg_read_header(&state, TRUE);
        });
    }

    bool read_samples(dicom_frame& frame) {
        std::vector<JSAMPLE> row(state.image_width * frame.channels());
        state.jpeg_color_space = state.out_color_space = JCS_UNKNOWN;
        return attempt([&] {
            libjpeg().jpeg_start_decompress(&state);
            for (std::size_t to = 0; state.output_scanline < state.output_height;) {
                JSAMPROW first = row.data();
                libjpeg().jpeg_read_scanlines(&state, &first, 1);
                for (const JSAMPLE sample : row) {
                    frame.set(to++, sample);
                }
            }
        });
    }

    jpeg_decompress_struct state{};
    std::array<char, JMSG_LENGTH_MAX> problem{};

private:
    template <class Work>
    bool attempt(const Work& work) {
        if (setjmp(escape_) != 0) {
            return false;
        }
        work();
        return true;
    }

    static void on_error(j_common_ptr common) {
        auto& self = *static_cast<jpeg_decoder*>(common->client_data);
        common->err->format_message(common, self.problem.data());
        std::longjmp(self.escape_, 1);
    }

    /// After most warnings, libjpeg would go on with pixels that it makes up.
    static void on_message(j_common_ptr common, int level) {
        const int code = common->err->msg_code;
        if (level < 0 && code != JWRN_NOT_SEQUENTIAL && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM) {
            on_error(common);
        }
    }

    static boolean on_end(j_decompress_ptr decoder) {
        ERREXIT(decoder, JERR_INPUT_EOF);
        return FALSE;
    }

    static void skip(j_decompress_ptr decoder, long count) {
        const std::size_t skipped = std::min<std::size_t>(std::max(count, 0L), decoder->src->bytes_in_buffer);
        decoder->src->next_input_byte += skipped;
        decoder->src->bytes_in_buffer -= skipped;
    }

    jpeg_error_mgr errors_{};
    jpeg_source_mgr source_{};
    std::jmp_buf escape_{};
};

} // namespace

template <>
bool decode_jpeg<BITS_IN_JSAMPLE>(std::string_view stream, dicom_frame& frame) {
    jpeg_decoder decoder{stream};
    const bool has_header = decoder.read_header();
    const jpeg_decompress_struct& found = decoder.state;
    const bool lossless = found.process == JPROC_LOSSLESS;
    if (found.data_precision != 0 && (lossless ? 16 : found.data_precision) != BITS_IN_JSAMPLE) {
        return false;
    }
    if (!has_header) {
        fail_corrupt_frame(decoder.problem.data());
    }
    frame.check(found.image_width, found.image_height, found.num_components, found.data_precision);
    if (found.comp_info[0].component_id == 'R') {
        frame.is_ybr = false;
    } else if (found.saw_JFIF_marker != 0 && !lossless) {
        frame.is_ybr = true;
    }
    frame.allocate();
    if (!decoder.read_samples(frame)) {
        fail_corrupt_frame(decoder.problem.data());
    }
    return true;
}

} // namespace texspan::io
