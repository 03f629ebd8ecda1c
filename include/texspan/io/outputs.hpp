#pragma once

// Outputs in a program that works for long, handles signals, or runs as several processes.

#include <texspan/io/files.hpp>

#include <cstddef>
#include <cstdint>

namespace texspan::io {

/// Throws the file_error that writing `file` would, if its folder is missing or it may not be made or replaced. For an
/// output that is written only after the work, as by write_png(). It leaves nothing on the disk.
void check_output_path(const std::filesystem::path& file);

/// For a process that is about to die of a signal: removes every unfinished output, and makes any later commit() wait
/// forever, as does the end of a sink. Call it from a thread, not from the signal handler.
void abandon_outputs();

/// How the processes of one job, such as MPI's ranks, write one file together. All call each function but write() at
/// the same time.
class shared_file {
public:
    virtual ~shared_file() = default;

    /// True in exactly one process.
    virtual bool is_first() const = 0;
    /// Returns the text that the first process passes.
    virtual std::string broadcast(const std::string& text) = 0;
    /// The file exists, at its full size.
    virtual void open(const std::filesystem::path& file) = 0;
    virtual void write(std::int64_t offset, const std::byte* from, std::int64_t count) = 0;
    /// Returns once every process's writes are in the file.
    virtual void close() = 0;
};

/// As create(), called by every process. Each writes its own boxes, and the file takes its name once all have called
/// commit(). It cannot be compressed.
std::unique_ptr<volume::sink> create_shared(const std::filesystem::path& file, const volume::description& about,
                                            std::unique_ptr<shared_file> through, const write_options& options = {});

} // namespace texspan::io
