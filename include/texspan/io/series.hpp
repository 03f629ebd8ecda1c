#pragma once

#include <texspan/io/files.hpp>

#include <span>

namespace texspan::io {

/// Opens files on one grid as one volume, with the frames of each in turn. Only a few are open at a time. Where their
/// types or scalings differ, the values come as floats. Throws if their grids or their numbers of channels differ.
std::unique_ptr<volume::source> open_joined(std::span<const std::filesystem::path> files,
                                            const read_options& options = {});

} // namespace texspan::io
