#pragma once

// The pages of one TIFF file, through libtiff.

#include "io/bytes/disk.hpp"
#include "io/words.hpp"

#include <map>

struct tiff;

namespace texspan::io {

/// ImageJ's private tags: the sizes of some parts, and the parts end to end.
inline constexpr std::uint16_t imagej_sizes_tag = 50838;
inline constexpr std::uint16_t imagej_parts_tag = 50839;

struct page_shape {
    std::int64_t width = 0;
    std::int64_t height = 0;
    format pixel{};

    bool operator==(const page_shape&) const = default;
};

std::string text(const page_shape& shape);

class tiff_pages {
public:
    /// Reads every directory, and throws if one is missing, unlike the first, or points past the end of the file. In
    /// OME-TIFF, where only the pages that the description names count, the last two go to `faults`.
    explicit tiff_pages(const path& file);
    tiff_pages(const tiff_pages&) = delete;
    tiff_pages& operator=(const tiff_pages&) = delete;

    /// Thumbnails and masks do not count, but in OME-TIFF.
    std::int64_t count() const { return std::ssize(directories_); }

    /// Reads the box at (origin.x, origin.y) of a page. The pixels of `to` may lie any distance apart. They hold
    /// all samples, or from a planar page just `first_sample`.
    void read(std::int64_t page, int first_sample, index3 origin, const any_view& to);

    bool is_ome() const { return comment.starts_with('<') && trimmed(comment).ends_with("OME>"); }

    /// Why each of these pages cannot be read.
    std::map<std::int64_t, std::string> faults;

    // Of the first page.
    page_shape shape;
    std::string comment;
    std::vector<std::string> imagej_parts;
    bool color = false;
    /// Whether it has several samples, each in strips of its own.
    bool planar = false;
    /// Pixels in a unit on x and y, or 0; and the tag's unit in millimeters, or 0.
    std::array<double, 2> resolution{};
    double resolution_unit = 0;
    bool big_endian = false;
    /// Whether its Orientation asks for it to be shown turned or mirrored.
    bool turned = false;
    /// Where its pixels start, if they are dense and not compressed.
    std::optional<std::int64_t> dense_offset;

private:
    /// How the current page is cut into strips or tiles.
    struct chunking {
        page_shape shape;
        std::int64_t width, height;
        std::int64_t across, down, planes;
        /// Of a row in a chunk, and of a pixel there.
        std::int64_t row_size, pixel_size;
        bool tiled, compressed, bilevel;
    };

    [[noreturn]] void fail_damaged() const;
    chunking examine() const;
    void check_chunks(const chunking& page) const;
    void describe_first(const chunking& page);
    void check_page();
    void check_deflated(std::uint32_t chunk, std::int64_t size);
    void decode(std::uint32_t chunk, std::int64_t size);
    const std::byte* decoded(std::uint32_t chunk, std::int64_t rows);
    void read_chunk(std::uint32_t chunk, std::int64_t rows, index3 origin, const any_view& to);

    disk_file file_;
    std::string problem_;
    std::unique_ptr<::tiff, void (*)(::tiff*)> tiff_;
    std::vector<std::uint64_t> directories_;
    std::int64_t page_ = -1;
    chunking chunks_{};
    /// The chunk of `page_` that `buffer_` holds.
    std::int64_t buffered_ = -1;
    std::vector<std::byte> buffer_;
};

} // namespace texspan::io
