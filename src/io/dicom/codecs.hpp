#pragma once

// The decoders of a compressed DICOM frame. Each codec's library is called directly: GDCM's classes around the same
// libraries abort the process on a corrupt frame.

#include "io/voxels.hpp"
#include "io/words.hpp"

#include <cstring>

namespace texspan::io {

/// The samples of one frame, interleaved, in the size and type that the DICOM header gives.
class dicom_frame {
public:
    dicom_frame(std::int64_t width, std::int64_t height, format pixel) : size_{width, height}, pixel_(pixel) {}

    /// Throws unless a stream's own header agrees.
    void check(std::int64_t width, std::int64_t height, std::int64_t samples, std::int64_t bits) const;
    void allocate() { bytes.resize(count() * sample_size()); }

    std::size_t count() const { return static_cast<std::size_t>(size_.count() * pixel_.channels); }
    std::size_t channels() const { return static_cast<std::size_t>(pixel_.channels); }
    std::size_t sample_size() const { return sample_size_; }

    void set(std::size_t index, std::int64_t value) {
        if (sample_size_ == 2) {
            std::memcpy(&bytes[2 * index], &value, 2);
        } else {
            std::memcpy(&bytes[sample_size_ * index], &value, sample_size_);
        }
    }

    std::vector<std::byte> bytes;
    /// Whether three samples are luma and chroma, if the stream says so itself.
    std::optional<bool> is_ybr;

private:
    extent3 size_;
    format pixel_;
    std::size_t sample_size_ = static_cast<std::size_t>(detail::size_of(pixel_.type));
};

/// Throws if the transfer syntax is not supported, or the stream is corrupt.
void decode_frame(std::string_view transfer_syntax, std::string_view stream, dicom_frame& frame);

[[noreturn]] void fail_corrupt_frame(std::string_view cause);

/// libjpeg is built once for each size of sample. Returns false if the stream needs another size.
template <int Bits>
bool decode_jpeg(std::string_view stream, dicom_frame& frame);
template <>
bool decode_jpeg<8>(std::string_view stream, dicom_frame& frame);
template <>
bool decode_jpeg<12>(std::string_view stream, dicom_frame& frame);
template <>
bool decode_jpeg<16>(std::string_view stream, dicom_frame& frame);

} // namespace texspan::io
