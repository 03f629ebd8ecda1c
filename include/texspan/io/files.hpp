#pragma once

// Volume files. The extension, in any letter case, names the format: see docs/formats.md.

#include <texspan/error.hpp>
#include <texspan/volume/region.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace texspan::io {

/// A file could not be read or written. what() is one line that starts with the file's name.
class file_error : public error {
public:
    using error::error;
};

/// Hears one line that starts with the file's name. May be empty.
using warning_handler = std::function<void(const std::string&)>;

/// Which of a NIfTI file's two matrices places it. `automatic` is the sform, with a warning if the qform disagrees.
enum class xform { automatic, sform, qform };

struct read_options {
    /// What a .raw file holds. Other formats ignore these.
    std::optional<extent3> raw_extent{};
    std::optional<scalar> raw_type{};
    /// In millimeters. If the file states another, this replaces it, with a warning.
    std::optional<volume::vector3> spacing{};
    io::xform xform = io::xform::automatic;
    warning_handler warn{};
    /// The number or UID of the DICOM series to read, where a folder holds several. Other formats ignore it.
    std::string series{};
    /// Interpolates a DICOM series whose gaps are uneven onto an even grid, and does not refuse it.
    bool even_gaps = false;
};

struct write_options {
    /// The files that the output is made from. Their data files are never overwritten, unless the output replaces
    /// the header too.
    std::vector<std::filesystem::path> inputs{};
    /// Hears what the format cannot hold.
    warning_handler warn{};
};

/// Opens a file or a folder of slices. Voxels are read only when they are asked for.
std::unique_ptr<volume::source> open(const std::filesystem::path& file, const read_options& options = {});

/// Starts a file, which takes its name on commit(). The sink takes `about.stored`; where the format lacks that type or
/// a slope, the file gets a type that holds the values.
std::unique_ptr<volume::sink> create(const std::filesystem::path& file, const volume::description& about,
                                     const write_options& options = {});

/// Copies a volume to another format in bounded memory. `progress` hears the share that is done, from 0 to 1.
void convert(const std::filesystem::path& from, const std::filesystem::path& to, const read_options& options = {},
             const std::function<void(double)>& progress = {});

/// Writes a picture in host memory, of depth 1 and with contiguous rows, top row first: uint8 gray, gray and alpha, RGB
/// or RGBA. The file appears whole or not at all.
void write_png(const std::filesystem::path& file, const any_view& picture);

} // namespace texspan::io
