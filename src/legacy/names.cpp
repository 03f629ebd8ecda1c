#include "legacy/names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace texspan::legacy {

std::string readable_name(std::string symbol) {
    // Separate compilation makes a static symbol __nv_static_LENGTH_UNIT_SYMBOL.
    if (constexpr std::string_view prefix = "__nv_static_"; symbol.starts_with(prefix)) {
        char* end = nullptr;
        const auto length = std::strtoul(symbol.c_str() + prefix.size(), &end, 10);
        symbol.erase(0, static_cast<std::size_t>(end - symbol.c_str()) + length + 2);
    }
    const std::unique_ptr<char, void (*)(void*)> demangled{
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free};
    std::string name = demangled && symbol.starts_with("_Z") ? demangled.get() : symbol;
    // nvcc puts what has no linkage into a namespace of its file's own.
    for (const std::string_view unnamed : {"_INTERNAL_", "(anonymous namespace)"}) {
        if (const auto end = name.find("::"); name.starts_with(unnamed) && end != std::string::npos) {
            name.erase(0, end + 2);
        }
    }
    return name;
}

} // namespace texspan::legacy
