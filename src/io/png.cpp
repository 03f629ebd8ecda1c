#include <texspan/io/files.hpp>

#include "io/formats.hpp"

#include <png.h>

#include <csetjmp>
#include <cstring>

namespace texspan::io {
namespace {

/// libpng reports an error by a long jump, so nothing with a destructor may be alive inside a call of `attempt`.
class png_decoder {
public:
    explicit png_decoder(const path& file) : file_(file) {
        if (!file_.read_text(0, 8).starts_with("\x89PNG")) {
            fail("not a PNG file: it does not start with PNG's signature");
        }
        png_ = ::png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
        info_ = ::png_create_info_struct(png_);
    }
    png_decoder(const png_decoder&) = delete;
    png_decoder& operator=(const png_decoder&) = delete;
    ~png_decoder() { ::png_destroy_read_struct(&png_, &info_, nullptr); }

    description read_header() {
        if (info_ == nullptr) {
            throw std::bad_alloc{};
        }
        double packed_size = 0;
        attempt([&] {
            ::png_set_read_fn(png_, this, on_read);
            ::png_read_info(png_, info_);
            packed_size = static_cast<double>(::png_get_rowbytes(png_, info_)) * ::png_get_image_height(png_, info_);
            if (::png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) {
                ::png_set_palette_to_rgb(png_);
            }
            ::png_set_packing(png_);
            ::png_set_swap(png_);
            passes_ = ::png_set_interlace_handling(png_);
            ::png_read_update_info(png_, info_);
        });
        description about{.axes = 2};
        about.grid.extent = {::png_get_image_width(png_, info_), ::png_get_image_height(png_, info_)};
        about.stored = {::png_get_bit_depth(png_, info_) == 16 ? scalar::uint16 : scalar::uint8,
                        ::png_get_channels(png_, info_)};
        // Deflate packs at most 1032 bytes into one.
        if (packed_size / 1032 > static_cast<double>(file_.size())) {
            fail("the header claims {} pixels, more than a file of {} can hold", text(about.grid.extent),
                 text(bytes{file_.size()}));
        }
        return about;
    }

    void read_pixels(const any_view& to) {
        attempt([&] {
            for (int pass = 0; pass < passes_; ++pass) {
                for (std::int64_t y = 0; y < to.extent().height; ++y) {
                    ::png_read_row(png_, reinterpret_cast<png_bytep>(row_of(to, y, 0)), nullptr);
                }
            }
            ::png_read_end(png_, nullptr);
        });
    }

private:
    template <class Work>
    void attempt(const Work& work) {
        if (setjmp(png_jmpbuf(png_)) != 0) {
            fail("the PNG data is truncated or corrupt: {}", problem_);
        }
        work();
    }

    static void on_error(png_structp png, png_const_charp message) {
        static_cast<png_decoder*>(::png_get_error_ptr(png))->problem_ = message;
        ::png_longjmp(png, 1);
    }

    static void on_read(png_structp png, png_bytep to, std::size_t count) {
        auto& self = *static_cast<png_decoder*>(::png_get_io_ptr(png));
        try {
            self.file_.read(self.offset_, reinterpret_cast<std::byte*>(to), static_cast<std::int64_t>(count));
            self.offset_ += static_cast<std::int64_t>(count);
            return;
        } catch (const error& problem) {
            self.problem_ = problem.what();
        }
        ::png_longjmp(png, 1);
    }

    disk_file file_;
    std::int64_t offset_ = 0;
    png_structp png_ = nullptr;
    png_infop info_ = nullptr;
    int passes_ = 1;
    std::string problem_;
};

class png_reader final : public reader {
public:
    explicit png_reader(const path& name) : reader(name, png_decoder{name}.read_header()) {}

    bool reads_regions() const override { return false; }

private:
    void read_box(std::int64_t, index3 origin, const any_view& to) override {
        if (!pixels_) {
            png_decoder decoder{file};
            const description found = decoder.read_header();
            if (found.grid.extent != about.grid.extent || found.stored != about.stored) {
                fail("the file changed while it was open");
            }
            // NOLINTNEXTLINE(*-avoid-c-arrays): pages that a truncated file does not fill are never touched
            auto pixels = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(payload_size(about)));
            decoder.read_pixels({pixels.get(), about.stored, about.grid.extent});
            pixels_ = std::move(pixels);
        }
        gather(about, interleaved, 0, origin, to, [&](std::int64_t at, std::byte* memory, std::int64_t count) {
            std::memcpy(memory, pixels_.get() + at, static_cast<std::size_t>(count));
        });
    }

    std::unique_ptr<std::byte[]> pixels_;
};

} // namespace

std::unique_ptr<reader> open_png(const path& file, const read_options&) {
    return std::make_unique<png_reader>(file);
}

void write_png(const path& file, const any_view& picture) {
    naming(file, [&] {
        constexpr std::array<png_uint_32, 4> formats{PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
        const extent3 size = picture.extent();
        const format pixel = picture.format();
        if (pixel.type != scalar::uint8 || pixel.channels > 4 || size.depth != 1 || size.empty() ||
            std::max(size.width, size.height) > PNG_USER_WIDTH_MAX) {
            fail("a picture is one slice of 1 to 4 uint8 channels, up to {} pixels a side, not {} of {}",
                 PNG_USER_WIDTH_MAX, text(size), to_string(pixel));
        }
        if (!has_extension(file, ".png")) {
            fail("pictures are written as PNG: end the name with .png");
        }
        const description about{.grid = {size}, .stored = pixel};
        check_request(about, 0, {}, picture);
        std::vector<std::byte> dense(static_cast<std::size_t>(payload_size(about)));
        scatter(about, interleaved, 0, {}, picture, [&](std::int64_t at, std::byte* memory, std::int64_t count) {
            std::memcpy(dense.data() + at, memory, static_cast<std::size_t>(count));
        });

        png_image image{};
        image.version = PNG_IMAGE_VERSION;
        image.width = static_cast<png_uint_32>(size.width);
        image.height = static_cast<png_uint_32>(size.height);
        image.format = formats.at(static_cast<std::size_t>(pixel.channels - 1));
        png_alloc_size_t length = dense.size() + dense.size() / 4 + 2 * std::size_t{image.height} + 4096;
        std::vector<std::byte> encoded(length);
        if (::png_image_write_to_memory(&image, encoded.data(), &length, 0, dense.data(), 0, nullptr) == 0) {
            fail("the picture could not be encoded: {}", image.message);
        }
        staged_file output{file};
        output.file().write(0, encoded.data(), static_cast<std::int64_t>(length));
        output.commit();
    });
}

} // namespace texspan::io
