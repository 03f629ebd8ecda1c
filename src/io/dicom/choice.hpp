#pragma once

// Which series of a folder is read.

#include "io/dicom/order.hpp"

namespace texspan::io {

/// The images of the series whose number or UID is `wanted`, or of the only one if that is empty. Throws a list of the
/// series unless that makes it one.
std::vector<dicom_file> choose_series(std::vector<dicom_file> images, std::string_view wanted,
                                      const remark_handler& remark);

} // namespace texspan::io
