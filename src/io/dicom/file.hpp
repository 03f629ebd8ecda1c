#pragma once

// One DICOM file. GDCM does not parse it: as Debian builds it, GDCM aborts the process on a truncated file.

#include "io/bytes/disk.hpp"

#include <map>

namespace texspan::io {

/// The value of each element by its tag: the group in the upper half, the element in the lower.
using dicom_elements = std::map<std::uint32_t, std::string>;

struct byte_range {
    std::int64_t offset = 0;
    std::int64_t size = 0;
};

struct dicom_file {
    path name{};
    /// With those of the shared functional groups.
    dicom_elements elements{};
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

    /// An element's text, from the frame's own groups if they have it. Empty if it is absent.
    std::string_view word(std::uint32_t tag, std::int64_t frame = 0) const;
    /// The value of a 16-bit binary element.
    int binary(std::uint32_t tag, int absent = 0) const;
};

/// Reads all but the pixels. Throws if the file is truncated, or holds fewer pixels than it claims.
dicom_file parse_dicom(const path& file);

/// A frame's stored values, interleaved, with color as RGB.
std::vector<std::byte> read_dicom_frame(const dicom_file& file, std::int64_t frame);

namespace dicom_tag {
inline constexpr std::uint32_t transfer_syntax = 0x00020010;
inline constexpr std::uint32_t image_type = 0x00080008;
inline constexpr std::uint32_t slice_thickness = 0x00180050;
inline constexpr std::uint32_t repetition_time = 0x00180080;
inline constexpr std::uint32_t slice_spacing = 0x00180088;
inline constexpr std::uint32_t imager_spacing = 0x00181164;
inline constexpr std::uint32_t series = 0x0020000e;
inline constexpr std::uint32_t instance_number = 0x00200013;
inline constexpr std::uint32_t position = 0x00200032;
inline constexpr std::uint32_t orientation = 0x00200037;
inline constexpr std::uint32_t samples = 0x00280002;
inline constexpr std::uint32_t photometric = 0x00280004;
inline constexpr std::uint32_t planar = 0x00280006;
inline constexpr std::uint32_t frames = 0x00280008;
inline constexpr std::uint32_t rows = 0x00280010;
inline constexpr std::uint32_t columns = 0x00280011;
inline constexpr std::uint32_t pixel_spacing = 0x00280030;
inline constexpr std::uint32_t bits_allocated = 0x00280100;
inline constexpr std::uint32_t bits_stored = 0x00280101;
inline constexpr std::uint32_t high_bit = 0x00280102;
inline constexpr std::uint32_t is_signed = 0x00280103;
inline constexpr std::uint32_t intercept = 0x00281052;
inline constexpr std::uint32_t slope = 0x00281053;
inline constexpr std::uint32_t modality_table = 0x00283000;
inline constexpr std::uint32_t frame_offsets = 0x3004000c;
inline constexpr std::uint32_t dose_scaling = 0x3004000e;
} // namespace dicom_tag

} // namespace texspan::io
