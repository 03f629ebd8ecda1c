#include "io/bytes/staged_file.hpp"

#include <texspan/io/outputs.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <random>

namespace texspan::io {
namespace {

struct unfinished_outputs {
    std::mutex mutex;
    std::vector<path> names;
};

/// Never destroyed, since a signal can come while the process exits.
unfinished_outputs& unfinished() {
    static auto* const all = new unfinished_outputs;
    return *all;
}

path hidden_name_beside(const path& target) {
    std::random_device random;
    return target.parent_path() / fmt::format(".texspan-{:08x}{:08x}.part", random(), random());
}

/// Only root may keep the owner. A group that cannot be kept must not hand its rights to the user's own.
void take_over_rights(int descriptor, const struct stat& earlier) {
    mode_t mode = earlier.st_mode & 0777;
    if (::fchown(descriptor, earlier.st_uid, earlier.st_gid) != 0 &&
        ::fchown(descriptor, static_cast<uid_t>(-1), earlier.st_gid) != 0) {
        mode = (mode & 0707) | (mode & 0007) << 3;
    }
    ::fchmod(descriptor, mode);
}

} // namespace

unfinished_name::unfinished_name(path name) : name_(std::move(name)) {
    const std::scoped_lock lock{unfinished().mutex};
    unfinished().names.push_back(name_);
}

unfinished_name::~unfinished_name() {
    const std::scoped_lock lock{unfinished().mutex};
    std::erase(unfinished().names, name_);
    ::unlink(name_.c_str());
}

staged_file::staged_file(const path& target, std::int64_t size, bool may_replace)
    : target_(followed(target)), temporary_(hidden_name_beside(target_)) {
    struct stat earlier{};
    replaces_ = may_replace && ::stat(target_.c_str(), &earlier) == 0;
    if (replaces_ && !S_ISREG(earlier.st_mode)) {
        fail("cannot write it: it is {}", S_ISDIR(earlier.st_mode) ? "a folder" : "a pipe or a device");
    }
    if (replaces_ && ::access(target_.c_str(), W_OK) != 0) {
        fail_system("replace it");
    }
    check_room(target_.parent_path(), size);
    {
        // No file may appear after abandon_outputs().
        const std::scoped_lock lock{unfinished().mutex};
        const int descriptor = ::open(temporary_name().c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            fail_system("create it");
        }
        file_ = std::make_unique<disk_file>(descriptor);
    }
    if (replaces_) {
        file_->write_early();
        take_over_rights(file_->descriptor(), earlier);
    }
    if (::ftruncate(file_->descriptor(), size) != 0) {
        fail_system("write it");
    }
}

void staged_file::take_name() const {
    if (!replaces_ &&
        ::renameat2(AT_FDCWD, temporary_name().c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) == 0) {
        return;
    }
    // NFS and some others refuse that flag, which leaves an instant between this look and the rename.
    if (!replaces_ && std::filesystem::exists(target_)) {
        fail("another program made {} in the meantime, and it is left as it is: run again", target_.string());
    }
    std::filesystem::rename(temporary_name(), target_);
}

void staged_file::commit(staged_file* data) {
    // If the power failed, a rename that reached the disk before its data would lose the earlier file.
    if (data != nullptr) {
        data->file_->close(replaces_);
    }
    file_->close(replaces_);
    const std::scoped_lock lock{unfinished().mutex};
    if (data != nullptr) {
        data->take_name();
    }
    try {
        take_name();
    } catch (...) {
        if (data != nullptr && !data->replaces_) {
            ::unlink(data->target_.c_str());
        }
        throw;
    }
}

void check_output_path(const path& file) {
    naming(file, [&] { const staged_file discarded{file}; });
}

void abandon_outputs() {
    unfinished().mutex.lock();
    for (const path& name : unfinished().names) {
        ::unlink(name.c_str());
    }
}

} // namespace texspan::io
