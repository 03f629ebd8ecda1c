#pragma once

// One DICOM file. GDCM does not parse it: as Debian builds it, GDCM aborts the process on a truncated file.

#include "io/bytes/disk.hpp"
#include "io/dicom/tags.hpp"

#include <map>

namespace texspan::io {

/// The value of each element by its tag.
using dicom_elements = std::map<std::uint32_t, std::string>;

struct byte_range {
    std::int64_t offset = 0;
    std::int64_t size = 0;
};

struct dicom_file {
    path name{};
    /// With those of the shared functional groups.
    dicom_elements elements{};
    /// Nuclear medicine states the place of its first frame here.
    dicom_elements detector{};
    /// The functional groups of each frame, if it has them.
    std::vector<dicom_elements> frame_elements{};
    std::string transfer_syntax{};
    bool big_endian = false;
    bool compressed = false;
    /// The bytes of each frame if they are compressed, and else one range for all. None if the file is no image.
    std::vector<std::vector<byte_range>> pixels{};
    /// Columns, rows and frames.
    extent3 size{};
    format pixel{};
    /// Why it cannot be read beyond the elements found so far. That matters only if its series is the one wanted.
    std::string fault{};

    /// An element's bytes, from the frame's own groups if they have it. Empty if it is absent.
    std::string_view value(std::uint32_t tag, std::int64_t frame = 0) const;
    /// The same as text, without its padding.
    std::string_view word(std::uint32_t tag, std::int64_t frame = 0) const;
    /// The same as binary numbers.
    template <class Number>
    std::vector<Number> binaries(std::uint32_t tag, std::int64_t frame = 0) const {
        const std::string_view bytes = value(tag, frame);
        std::vector<Number> numbers(bytes.size() / sizeof(Number));
        for (std::size_t i = 0; i < numbers.size() * sizeof(Number); ++i) {
            reinterpret_cast<char*>(numbers.data())[i] = bytes[big_endian ? i ^ (sizeof(Number) - 1) : i];
        }
        return numbers;
    }
    /// The value of a 16-bit binary element.
    int binary(std::uint32_t tag, int absent = 0) const;

    /// Whether nuclear medicine's frames are slices, and not projections.
    bool is_reconstruction() const { return word(dicom_tag::image_type).find("RECON") != std::string_view::npos; }
};

/// Reads all but the pixels. A file that is truncated, corrupt or unsupported gets a `fault`, or throws if its
/// series is not yet known.
dicom_file parse_dicom(const path& file);

/// A frame's stored values, interleaved, with color as RGB.
std::vector<std::byte> read_dicom_frame(const dicom_file& file, std::int64_t frame);

} // namespace texspan::io
