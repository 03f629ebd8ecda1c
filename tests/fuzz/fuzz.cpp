// Usage: fuzz --target=NAME ..., with libFuzzer's arguments. Built without libFuzzer, it takes only files, and prints
// the names of those that the target refuses.

#include "fuzz/targets.hpp"

#include <cstdint>
#include <fstream>
#include <iostream>
#include <sstream>

namespace {

texspan::fuzz::target target = nullptr;

} // namespace

#ifdef TEXSPAN_WITH_LIBFUZZER

// On refusing a header, Teem can lose one small list, or the copy of a surplus unit. Neither is within our reach.
extern "C" const char* __lsan_default_suppressions() {
    return "leak:airArrayNew\nleak:airStrdup\n";
}

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    target = texspan::fuzz::chosen_target(*count, *arguments);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    target({reinterpret_cast<const char*>(data), size});
    return 0;
}

#else

int main(int count, char** arguments) {
    target = texspan::fuzz::chosen_target(count, arguments);
    for (int i = 2; i < count; ++i) {
        std::ostringstream contents;
        contents << std::ifstream{arguments[i], std::ios::binary}.rdbuf();
        if (!target(contents.str())) {
            std::cout << arguments[i] << '\n';
        }
    }
}

#endif
