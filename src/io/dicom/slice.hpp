#pragma once

// What DICOM states of each frame: where it lies, what it shows, and when it was taken.

#include "io/dicom/file.hpp"

namespace texspan::io {

/// What tells apart images of one place and time.
struct dicom_contrast {
    /// Magnitude, phase, real or imaginary, from 0.
    int component = 0;
    /// In milliseconds. These are 0 if not stated.
    double echo_time = 0;
    double echo_number = 0;

    auto operator<=>(const dicom_contrast&) const = default;
};

std::string text(const dicom_contrast& contrast);

struct dicom_slice {
    const dicom_file* file = nullptr;
    std::int64_t frame = 0;
    /// From a pixel to LPS. z is the unit normal, on the side to which the file's frames are stacked.
    affine place{};
    volume::placement placement = volume::placement::none;
    /// The stated distance to the next slice, or else the thickness, or 0.
    double nominal_gap = 0;
    double slope = 1;
    double intercept = 0;
    dicom_contrast contrast{};

    // The evidence of its turn among the slices at its place, strongest first. What is not stated is 0 or empty.
    std::vector<std::uint32_t> dimension_indices{};
    double temporal_position = 0;
    /// The date and the time of day, which sort as text.
    std::string clock{};
    double trigger_time = 0;
    double reference_time = 0;
    double acquisition = 0;
    double instance = 0;

    vector3 origin() const { return column(place, 3); }
    std::string name() const;
};

/// The frames of a file, which must outlive them.
std::vector<dicom_slice> slices_of(const dicom_file& file);

/// The first number of an element that holds numbers as text.
double dicom_number(const dicom_file& file, std::int64_t frame, std::uint32_t tag, double absent);

} // namespace texspan::io
