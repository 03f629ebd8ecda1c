#include "legacy/checker.hpp"

#include <dlfcn.h>

#include <cstdlib>

namespace texspan::legacy {
namespace {

using listener = void (*)(const notice*);

listener checker() {
    static const auto found = [] {
        const char* library = secure_getenv("TEXSPAN_CHECK_SOCKET") ? secure_getenv("CUDA_INJECTION64_PATH") : nullptr;
        // CUDA loads it too, but may not have started yet.
        void* opened = library ? dlopen(library, RTLD_LAZY) : nullptr;
        return reinterpret_cast<listener>(opened ? dlsym(opened, checker_entry_point) : nullptr);
    }();
    return found;
}

} // namespace

bool is_checked() {
    return checker() != nullptr;
}

void tell_checker(const notice& news) {
    if (const listener listen = checker()) {
        listen(&news);
    }
}

} // namespace texspan::legacy
