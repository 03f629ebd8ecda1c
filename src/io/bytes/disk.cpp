#include "io/bytes/disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

namespace texspan::io {
namespace {

namespace fs = std::filesystem;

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
    if (constexpr std::int64_t large = 256 << 10; writes_early_ && count >= large) {
        ::sync_file_range(descriptor_, offset, count, SYNC_FILE_RANGE_WRITE); // close() reports any failure
    }
}

void disk_file::close(bool durable) {
    // Some file systems cannot sync.
    if ((durable && ::fdatasync(descriptor_) != 0 && errno != EINVAL) || ::close(std::exchange(descriptor_, -1)) != 0) {
        fail_system("write it");
    }
}

std::unique_ptr<disk_file> scratch_file(std::int64_t size) {
    const char* const named = std::getenv("TMPDIR");
    const path folder = named != nullptr && *named != '\0' ? named : "/tmp";
    check_room(folder, size);
    std::string name = folder / "texspan-XXXXXX";
    const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) {
        fail_system(fmt::format("create a scratch file in {} (TMPDIR names the folder)", folder.string()));
    }
    ::unlink(name.c_str());
    return std::make_unique<disk_file>(descriptor);
}

bool same_file(const path& first, const path& second) {
    std::error_code missing;
    return fs::equivalent(first, second, missing);
}

path followed(path file) {
    // exists() throws for links that form a circle.
    while (!fs::exists(file) && fs::is_symlink(file)) {
        file = file.parent_path() / fs::read_symlink(file);
    }
    return fs::weakly_canonical(fs::absolute(file));
}

path beside(const path& header, const path& name) {
    std::error_code unknown;
    path file = header.parent_path() / name;
    return fs::exists(file, unknown) || !fs::is_symlink(header, unknown) ? file : followed(header).parent_path() / name;
}

void check_room(const path& folder, std::int64_t size, int ratio) {
    std::error_code unknown;
    const fs::space_info space = fs::space(folder, unknown);
    if (!unknown && space.capacity > 0 && std::cmp_less(space.available, size / ratio)) {
        fail("no space on the disk: {} are needed in {}{}, and {} are free", text(bytes{size / ratio}), folder.string(),
             ratio > 1 ? fmt::format(" even if the {} shrink {} times", text(bytes{size}), ratio) : "",
             text(bytes{space.available}));
    }
}

void fail_system(std::string_view action) {
    fail("cannot {}: {}", action, std::generic_category().message(errno));
}

} // namespace texspan::io
