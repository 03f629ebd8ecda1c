#pragma once

// The order of a series' slices in space and in time.

#include "io/dicom/slice.hpp"

namespace texspan::io {

/// Hears what was left out, or could be taken in two ways.
using remark_handler = std::function<void(const std::string&)>;

/// Removes slices that repeat another file's, in their headers and in their pixels.
void drop_duplicates(std::vector<dicom_slice>& slices, const remark_handler& remark);

/// Sorts by frame and then along the normal, and returns the slices in a frame. Slices at one place are frames.
std::int64_t sort_by_place(std::vector<dicom_slice>& slices, const remark_handler& remark);

/// For slices that state no position.
void sort_by_number(std::vector<dicom_slice>& slices);

} // namespace texspan::io
