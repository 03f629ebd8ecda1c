#include "io/bytes/disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <random>
#include <utility>

namespace texspan::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_system(const char* action) {
    fail("cannot {}: {}", action, std::generic_category().message(errno));
}

struct unfinished_outputs {
    std::mutex mutex;
    std::vector<path> names;
};

/// Never destroyed, since a signal can come while the process exits.
unfinished_outputs& unfinished() {
    static auto* const all = new unfinished_outputs;
    return *all;
}

void check_room(const path& folder, std::int64_t size) {
    std::error_code unknown;
    const fs::space_info space = fs::space(folder, unknown);
    if (!unknown && space.capacity > 0 && std::cmp_less(space.available, size)) {
        fail("no space on the disk: {} are needed in {}, and {} are free", text(bytes{size}), folder.string(),
             text(bytes{space.available}));
    }
}

int open_to_read(const path& file) {
    // Without O_NONBLOCK, opening a pipe would wait for its writer.
    const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        fail_system("open it");
    }
    return descriptor;
}

struct stat status_of(int descriptor) {
    struct stat status{};
    if (::fstat(descriptor, &status) != 0) {
        fail_system("read it");
    }
    return status;
}

} // namespace

disk_file::disk_file(const path& file) : disk_file(open_to_read(file)) {
    const struct stat status = status_of(descriptor_);
    if (!S_ISREG(status.st_mode)) {
        fail("it is {}, not a file", S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    }
    if (status.st_size == 0) {
        fail("the file is empty");
    }
}

disk_file::~disk_file() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

std::int64_t disk_file::size() const {
    return status_of(descriptor_).st_size;
}

void disk_file::read(std::int64_t offset, std::byte* to, std::int64_t count) const {
    for (std::int64_t done = 0; done < count;) {
        const ssize_t got = ::pread(descriptor_, to + done, static_cast<std::size_t>(count - done), offset + done);
        if (got == 0) {
            fail("the file is truncated: it ends after {} bytes, and {} are needed", size(), offset + count);
        }
        if (got < 0 && errno != EINTR) {
            fail_system("read it");
        }
        done += std::max<ssize_t>(got, 0);
    }
}

std::string disk_file::read_text(std::int64_t offset, std::int64_t most) const {
    const std::int64_t count = std::clamp<std::int64_t>(size() - offset, 0, most);
    std::string contents(static_cast<std::size_t>(count), '\0');
    read(offset, reinterpret_cast<std::byte*>(contents.data()), count);
    return contents;
}

void disk_file::write(std::int64_t offset, const void* from, std::int64_t count) const {
    for (std::int64_t done = 0; done < count;) {
        const ssize_t put = ::pwrite(descriptor_, static_cast<const std::byte*>(from) + done,
                                     static_cast<std::size_t>(count - done), offset + done);
        if (put < 0 && errno != EINTR) {
            fail_system("write it");
        }
        done += std::max<ssize_t>(put, 0);
    }
}

void disk_file::close(bool durable) {
    // Some file systems cannot sync.
    if ((durable && ::fdatasync(descriptor_) != 0 && errno != EINVAL) || ::close(std::exchange(descriptor_, -1)) != 0) {
        fail_system("write it");
    }
}

std::unique_ptr<disk_file> scratch_file(std::int64_t size) {
    const path folder = fs::temp_directory_path();
    check_room(folder, size);
    std::string name = folder / "texspan-XXXXXX";
    const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) {
        fail_system("create a scratch file in TMPDIR");
    }
    ::unlink(name.c_str());
    return std::make_unique<disk_file>(descriptor);
}

bool same_file(const path& first, const path& second) {
    std::error_code missing;
    return fs::equivalent(first, second, missing);
}

// Resolving links makes the output replace what a link points to, and not the link.
staged_file::staged_file(const path& target, std::int64_t size) : target_(fs::weakly_canonical(fs::absolute(target))) {
    struct stat earlier{};
    replaces_ = ::stat(target_.c_str(), &earlier) == 0;
    if (replaces_ && !S_ISREG(earlier.st_mode)) {
        fail("cannot write it: it is {}", S_ISDIR(earlier.st_mode) ? "a folder" : "a pipe or a device");
    }
    if (replaces_ && ::access(target_.c_str(), W_OK) != 0) {
        fail_system("replace it");
    }
    check_room(target_.parent_path(), size);
    const path name = target_.parent_path() / fmt::format(".texspan-{:08x}.part", std::random_device{}());
    {
        const std::scoped_lock lock{unfinished().mutex};
        const int descriptor = ::open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            fail_system("create it");
        }
        file_ = std::make_unique<disk_file>(descriptor);
        temporary_ = name;
        unfinished().names.push_back(name);
    }
    if (replaces_) {
        ::fchmod(file_->descriptor(), earlier.st_mode & 0777);
    }
    if (::ftruncate(file_->descriptor(), size) != 0) {
        const int cause = errno;
        discard();
        errno = cause;
        fail_system("write it");
    }
}

staged_file::~staged_file() {
    discard();
}

void staged_file::discard() {
    const std::scoped_lock lock{unfinished().mutex};
    if (std::erase(unfinished().names, temporary_) > 0) {
        ::unlink(temporary_.c_str());
    }
}

void staged_file::commit(staged_file* data) {
    // If the power failed, a rename that reached the disk before its data would lose the earlier file.
    if (data != nullptr) {
        data->file_->close(replaces_);
    }
    file_->close(replaces_);
    const std::scoped_lock lock{unfinished().mutex};
    for (const staged_file* part : {data, this}) {
        if (part != nullptr) {
            fs::rename(part->temporary_, part->target_);
            std::erase(unfinished().names, part->temporary_);
        }
    }
}

void abandon_outputs() {
    unfinished().mutex.lock();
    for (const path& name : unfinished().names) {
        ::unlink(name.c_str());
    }
}

} // namespace texspan::io
