#pragma once

// Files on disk. Nothing is mapped, so memory use does not grow with a file's size.

#include "io/voxels.hpp"

namespace texspan::io {

/// An open file. Any number of threads may read and write at once.
class disk_file {
public:
    /// Opens a regular file to read. Throws if it is empty.
    explicit disk_file(const path& file);
    /// Takes over a descriptor.
    explicit disk_file(int descriptor) : descriptor_(descriptor) {}
    disk_file(const disk_file&) = delete;
    disk_file& operator=(const disk_file&) = delete;
    ~disk_file();

    int descriptor() const { return descriptor_; }
    std::int64_t size() const;
    /// Throws if the file ends too soon.
    void read(std::int64_t offset, std::byte* to, std::int64_t count) const;
    /// Up to `most` bytes from `offset`.
    std::string read_text(std::int64_t offset, std::int64_t most) const;
    void write(std::int64_t offset, const void* from, std::int64_t count) const;
    /// Throws if an earlier write turns out to have failed, as it can on a network's disk. `durable` waits for the
    /// disk.
    void close(bool durable);
    /// Sends large writes on to the disk at once, so that a durable close has little left to wait for.
    void write_early() { writes_early_ = true; }

private:
    int descriptor_;
    bool writes_early_ = false;
};

/// A file with no name in TMPDIR, for `size` bytes.
std::unique_ptr<disk_file> scratch_file(std::int64_t size);

/// Whether two names lead to one existing file.
bool same_file(const path& first, const path& second);

/// The absolute name at the end of any links, where there need be no file yet.
path followed(path file);

/// A file that a header names. If the header is a link and the file is not beside that, it is beside the real header.
path beside(const path& header, const path& name);

/// Throws unless the folder's disk has room for `size` bytes, once they are compressed by `ratio`.
void check_room(const path& folder, std::int64_t size, int ratio = 1);

/// Throws "cannot ACTION", with errno's text.
[[noreturn]] void fail_system(std::string_view action);

} // namespace texspan::io
