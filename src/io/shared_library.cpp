#include "io/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace texspan::io {

shared_library::shared_library(const char* soname, const char* folder)
    : soname_(soname), handle_(::dlopen(soname, RTLD_LAZY)) {
    if (handle_ != nullptr) {
        return;
    }
    const std::string reason = ::dlerror();
    handle_ = ::dlopen(fmt::format("{}/{}", folder, soname).c_str(), RTLD_LAZY);
    if (handle_ == nullptr) {
        throw std::runtime_error{fmt::format("reading it needs the library {}, which does not load ({}). Install "
                                             "that, or name its folder in LD_LIBRARY_PATH.",
                                             soname, reason)};
    }
}

void* shared_library::address_of(const char* name) const {
    // A program that links the library itself may hold the live copies of its variables.
    void* const programs = ::dlsym(RTLD_DEFAULT, name);
    void* const address = programs != nullptr ? programs : ::dlsym(handle_, name);
    if (address == nullptr) {
        throw std::runtime_error{fmt::format(
            "reading it needs {} of the library {}, which lacks it. Install the version that texspan was built with.",
            name, soname_)};
    }
    return address;
}

} // namespace texspan::io
