#pragma once

// An output is whole or absent: it is written under a hidden name, and then renamed.

#include "io/bytes/disk.hpp"

namespace texspan::io {

/// A hidden name, whose file is removed when this ends or by abandon_outputs().
class unfinished_name {
public:
    explicit unfinished_name(path name);
    unfinished_name(const unfinished_name&) = delete;
    unfinished_name& operator=(const unfinished_name&) = delete;
    ~unfinished_name();

    const path& get() const { return name_; }

private:
    path name_;
};

/// An output beside its target, or beside what that links to. It is removed unless it is committed.
class staged_file {
public:
    /// Throws unless the disk has room for `size` bytes, which is 0 if not known. A file is replaced only if it exists
    /// now and `may_replace`.
    explicit staged_file(const path& target, std::int64_t size = 0, bool may_replace = true);

    const disk_file& file() const { return *file_; }
    const path& temporary_name() const { return temporary_.get(); }

    /// Gives `data`, if there is one, and then this file their names. No interrupt falls between the two.
    void commit(staged_file* data = nullptr);

private:
    void take_name() const;

    path target_;
    unfinished_name temporary_;
    bool replaces_ = false;
    std::unique_ptr<disk_file> file_;
};

} // namespace texspan::io
