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

private:
    int descriptor_;
};

/// A file with no name in TMPDIR, for `size` bytes.
std::unique_ptr<disk_file> scratch_file(std::int64_t size);

/// Whether two names lead to one existing file.
bool same_file(const path& first, const path& second);

/// An output under a hidden name beside its target. It is removed unless it is committed.
class staged_file {
public:
    /// Throws unless the disk has room for `size` bytes, which is 0 if not known.
    explicit staged_file(const path& target, std::int64_t size = 0);
    staged_file(const staged_file&) = delete;
    staged_file& operator=(const staged_file&) = delete;
    ~staged_file();

    const disk_file& file() const { return *file_; }
    const path& temporary_name() const { return temporary_; }

    /// Gives `data`, if there is one, and then this file their names. No interrupt falls between the two.
    void commit(staged_file* data = nullptr);

private:
    void discard();

    path target_;
    path temporary_;
    bool replaces_ = false;
    std::unique_ptr<disk_file> file_;
};

/// For a process that is about to die of a signal: removes every unfinished output, and makes any later commit() wait
/// forever. Call it from a thread, not from the signal handler.
void abandon_outputs();

} // namespace texspan::io
