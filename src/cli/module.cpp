#include "cli/module.hpp"

#include "cli/text.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace texspan::cli {

void* load_module(const char* name, const char* asked, const char* libraries) {
    const std::string entry = fmt::format("texspan_{}", name);
    const std::filesystem::path file = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
                                       "lib" / "texspan" / fmt::format("lib{}.so", entry);
    if (!std::filesystem::exists(file)) {
        fail<error>("{} needs {}, which is missing. Install texspan again, or move its bin and lib folders together.",
                    asked, file.string());
    }
    // Global, since an MPI library's own plug-ins may look for its symbols there.
    void* const handle = ::dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* const address = handle != nullptr ? ::dlsym(handle, entry.c_str()) : nullptr;
    if (address == nullptr) {
        const char* const reason = ::dlerror();
        fail<error>("{} cannot start: {}. It needs {}.", asked, reason, libraries);
    }
    return address;
}

} // namespace texspan::cli
