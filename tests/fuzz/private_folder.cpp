#include "fuzz/private_folder.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

namespace {

/// With a final slash. Empty between inputs, when libFuzzer opens files of its own.
std::string allowed_folder;

} // namespace

// The linker's --wrap=open sends texspan's calls here. It opens every file itself before it lets a library do so.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __real_open(const char* name, int flags, mode_t mode);
extern "C" int __wrap_open(const char* name, int flags, mode_t mode) {
    if (!(std::filesystem::path{name} / "").lexically_normal().string().starts_with(allowed_folder)) {
        errno = EACCES;
        return -1;
    }
    return __real_open(name, flags, mode);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace texspan::fuzz {

private_folder::private_folder() {
    std::string name = std::filesystem::canonical(std::filesystem::temp_directory_path()) / "texspan-fuzz-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) {
        throw std::system_error{errno, std::generic_category(), name};
    }
    path_ = name;
    allowed_folder = name + '/';
}

private_folder::~private_folder() {
    allowed_folder.clear();
    std::filesystem::remove_all(path_);
}

std::filesystem::path private_folder::save(std::string_view name, std::string_view contents) const {
    std::ofstream{path_ / name, std::ios::binary} << contents;
    return path_ / name;
}

} // namespace texspan::fuzz
