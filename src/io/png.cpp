#include <texspan/io/files.hpp>

#include "io/formats.hpp"

#include <png.h>

#include <csetjmp>
#include <cstring>

namespace texspan::io {
namespace {

constexpr std::int64_t longest_side = 1'000'000;

/// libpng reports an error by a long jump, so nothing with a destructor may be alive inside a call of `attempt`.
class png_session {
public:
    png_session(const png_session&) = delete;
    png_session& operator=(const png_session&) = delete;

protected:
    /// `failure` starts the message of an error.
    explicit png_session(const char* failure) : failure_(failure) {}
    ~png_session() = default;

    template <class Create>
    void start(const Create& create) {
        png_ = create(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
        info_ = ::png_create_info_struct(png_);
    }

    template <class Work>
    void attempt(const Work& work) {
        if (info_ == nullptr) {
            throw std::bad_alloc{};
        }
        if (setjmp(png_jmpbuf(png_)) != 0) {
            fail("{}{}", failure_, problem_);
        }
        work();
    }

    /// libpng's callback for the next bytes of the disk_file that is its I/O pointer.
    template <auto Move>
    static void on_bytes(png_structp png, png_bytep memory, std::size_t count) {
        auto& self = *static_cast<png_session*>(::png_get_error_ptr(png));
        try {
            const auto& file = *static_cast<const disk_file*>(::png_get_io_ptr(png));
            (file.*Move)(self.offset_, reinterpret_cast<std::byte*>(memory), static_cast<std::int64_t>(count));
            self.offset_ += static_cast<std::int64_t>(count);
            return;
        } catch (const error& problem) {
            self.problem_ = problem.what();
        }
        ::png_longjmp(png, 1);
    }

    png_structp png_ = nullptr;
    png_infop info_ = nullptr;

private:
    static void on_error(png_structp png, png_const_charp message) {
        static_cast<png_session*>(::png_get_error_ptr(png))->problem_ = message;
        ::png_longjmp(png, 1);
    }

    const char* failure_;
    std::string problem_;
    std::int64_t offset_ = 0;
};

class png_encoder : png_session {
public:
    png_encoder() : png_session("") { start(::png_create_write_struct); }
    ~png_encoder() { ::png_destroy_write_struct(&png_, &info_); }

    void write(const disk_file& file, const any_view& picture) {
        constexpr std::array kinds{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
        const extent3 size = picture.extent();
        attempt([&] {
            ::png_set_write_fn(png_, const_cast<disk_file*>(&file), on_bytes<&disk_file::write>, [](png_structp) {});
            ::png_set_IHDR(png_, info_, static_cast<png_uint_32>(size.width), static_cast<png_uint_32>(size.height), 8,
                           kinds.at(static_cast<std::size_t>(picture.format().channels - 1)), PNG_INTERLACE_NONE,
                           PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
            ::png_set_sRGB(png_, info_, PNG_sRGB_INTENT_PERCEPTUAL);
            ::png_write_info(png_, info_);
            for (std::int64_t y = 0; y < size.height; ++y) {
                ::png_write_row(png_, reinterpret_cast<png_const_bytep>(row_of(picture, y, 0)));
            }
            ::png_write_end(png_, info_);
        });
    }
};

class png_decoder : png_session {
public:
    explicit png_decoder(const path& file) : png_session("the PNG data is truncated or corrupt: "), file_(file) {
        if (!file_.read_text(0, 8).starts_with("\x89PNG")) {
            fail("not a PNG file: it does not start with PNG's signature");
        }
        start(::png_create_read_struct);
    }
    ~png_decoder() { ::png_destroy_read_struct(&png_, &info_, nullptr); }

    description read_header() {
        double packed_size = 0;
        attempt([&] {
            ::png_set_read_fn(png_, &file_, on_bytes<&disk_file::read>);
            ::png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
            ::png_read_info(png_, info_);
        });
        description about{.axes = 2};
        about.grid.extent = {::png_get_image_width(png_, info_), ::png_get_image_height(png_, info_)};
        if (std::max(about.grid.extent.width, about.grid.extent.height) > longest_side) {
            fail("it has {} x {} pixels, past the limit of {} a side for PNG", about.grid.extent.width,
                 about.grid.extent.height, longest_side);
        }
        attempt([&] {
            packed_size = static_cast<double>(::png_get_rowbytes(png_, info_)) * ::png_get_image_height(png_, info_);
            if (::png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) {
                ::png_set_palette_to_rgb(png_);
            }
            ::png_set_packing(png_);
            ::png_set_swap(png_);
            passes_ = ::png_set_interlace_handling(png_);
            ::png_read_update_info(png_, info_);
        });
        about.stored = {::png_get_bit_depth(png_, info_) == 16 ? scalar::uint16 : scalar::uint8,
                        ::png_get_channels(png_, info_)};
        about.color = about.stored.channels >= 3;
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
    disk_file file_;
    int passes_ = 1;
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
        const extent3 size = picture.extent();
        const format pixel = picture.format();
        if (pixel.type != scalar::uint8 || pixel.channels > 4 || size.depth != 1 || size.empty() ||
            std::max(size.width, size.height) > longest_side) {
            fail("a picture is one slice of 1 to 4 uint8 channels, up to {} pixels a side, not {} of {}", longest_side,
                 text(size), to_string(pixel));
        }
        if (!has_extension(file, ".png")) {
            fail("pictures are written as PNG: end the name with .png");
        }
        check_request({.grid = {size}, .stored = pixel}, 0, {}, picture);
        staged_file output{file};
        png_encoder{}.write(output.file(), picture);
        output.commit();
    });
}

} // namespace texspan::io
