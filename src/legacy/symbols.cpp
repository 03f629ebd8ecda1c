// Before CUDA 5, the calls that take a __device__ or __constant__ variable also took its name.
#include "legacy/checker.hpp"
#include "legacy/last_error.hpp"
#include "legacy/names.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

namespace texspan::legacy {
namespace {

struct variables {
    std::mutex mutex;
    // From the host's copy of each to its symbol in device code.
    std::unordered_map<const void*, const char*> symbols;
    // Where the runtime puts the address of each __managed__ variable, which came too late to be named.
    std::vector<void* const*> managed;
    // Made when a name is first used.
    std::multimap<std::string, const void*> by_name;
    std::set<std::string> explained;

    // Never destroyed: the program's static destructors may still copy.
    static variables& instance() {
        static auto* const all = new variables;
        return *all;
    }
};

// A mistaken argument may point at a device's memory or at none, which must stay an error and not become a crash. So
// the system does the reading, through a pipe. What cannot be read is zero.
template <class Value>
Value read_what_is_there(const void* address) {
    constexpr std::size_t page = 4096;
    Value value{};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        return value;
    }
    const auto begin = reinterpret_cast<std::uintptr_t>(address);
    const std::size_t in_first_page = std::min(sizeof(Value), page - begin % page);
    // A sanitizer would object to write(), since this runs past the end of a short string.
    if (syscall(SYS_write, ends[1], begin, in_first_page) > 0) {
        syscall(SYS_write, ends[1], begin + in_first_page, sizeof(Value) - in_first_page);
        syscall(SYS_read, ends[0], &value, sizeof(Value));
    }
    close(ends[0]);
    close(ends[1]);
    return value;
}

// Empty unless there is text that could name a variable.
std::string name_at(const void* address) {
    const auto text = read_what_is_there<std::array<char, 1024>>(address);
    const auto end =
        std::ranges::find_if_not(text, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == ':'; });
    return end != text.end() && *end == '\0' ? text.data() : "";
}

void explain_once(const char* call, const std::string& name, const char* problem) {
    auto& all = variables::instance();
    const std::lock_guard lock{all.mutex};
    if (all.explained.insert(name).second) {
        std::fprintf(stderr, "texspan: %s failed: %s __device__ or __constant__ variable is named \"%s\"\n", call,
                     problem, name.c_str());
    }
}

struct lookup {
    const void* symbol;
    std::string name = {};
    std::size_t matches = 0;
};

lookup look_up(const void* given) {
    auto& all = variables::instance();
    const std::lock_guard lock{all.mutex};
    if (all.symbols.contains(given) || std::ranges::any_of(all.managed, [&](auto slot) { return *slot == given; })) {
        return {given};
    }
    if (all.by_name.empty()) {
        for (const auto& [host, symbol] : all.symbols) {
            all.by_name.emplace(readable_name(symbol), host);
        }
    }
    lookup found{given};
    // The C++ forms take the address of their argument, so a name in a `const char*` arrives as a pointer to that.
    // That is tried first, because a pointer's low bytes may happen to spell a short name.
    for (const void* text : {read_what_is_there<const void*>(given), given}) {
        const std::string name = name_at(text);
        if (const std::size_t matches = all.by_name.count(name)) {
            return {all.by_name.find(name)->second, name, matches};
        }
        found.name = found.name.empty() ? name : found.name;
    }
    return found;
}

// What is no name goes on to the runtime, which may know it as another library's variable.
template <class Call>
cudaError_t with_symbol(const char* name_of_call, const void* given, Call call) {
    const lookup found = look_up(given);
    if (found.matches > 1) {
        explain_once(name_of_call, found.name, "more than one");
        return record(refuse(name_of_call, cudaErrorDuplicateVariableName, "more than one variable has that name"));
    }
    const cudaError_t error = call(found.symbol);
    if (error == cudaErrorInvalidSymbol && found.matches == 0 && !found.name.empty()) {
        explain_once(name_of_call, found.name, "no");
    }
    return error;
}

} // namespace
} // namespace texspan::legacy

using namespace texspan::legacy;

extern "C" void __real___cudaRegisterVar(void**, char*, char*, const char*, int, size_t, int, int);
extern "C" void __wrap___cudaRegisterVar(void** module, char* host, char* device, const char* symbol, int external,
                                         size_t bytes, int constant, int global) {
    __real___cudaRegisterVar(module, host, device, symbol, external, bytes, constant, global);
    auto& all = variables::instance();
    const std::lock_guard lock{all.mutex};
    all.symbols.emplace(host, symbol);
    all.by_name.clear();
}

extern "C" void __real___cudaRegisterManagedVar(void**, void**, char*, const char*, int, size_t, int, int);
extern "C" void __wrap___cudaRegisterManagedVar(void** module, void** slot, char* device, const char* symbol,
                                                int external, size_t bytes, int constant, int global) {
    __real___cudaRegisterManagedVar(module, slot, device, symbol, external, bytes, constant, global);
    auto& all = variables::instance();
    const std::lock_guard lock{all.mutex};
    all.managed.push_back(slot);
}

// With --default-stream per-thread, a program calls a copy under its name with a suffix.
#define TEXSPAN_HOOK_AS(function, suffix, parameters, ...)                                                             \
    extern "C" cudaError_t __real_##function##suffix parameters;                                                       \
    extern "C" cudaError_t __wrap_##function##suffix parameters {                                                      \
        return with_symbol(#function, given,                                                                           \
                           [&](const void* symbol) { return __real_##function##suffix(__VA_ARGS__); });                \
    }
#define TEXSPAN_HOOK(function, ...) TEXSPAN_HOOK_AS(function, , __VA_ARGS__)
#define TEXSPAN_HOOK_BOTH(function, suffix, ...)                                                                       \
    TEXSPAN_HOOK(function, __VA_ARGS__) TEXSPAN_HOOK_AS(function, suffix, __VA_ARGS__)

#define TEXSPAN_TO_PARAMETERS const void *given, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind
#define TEXSPAN_TO symbol, from, bytes, offset, kind
#define TEXSPAN_FROM_PARAMETERS void *to, const void *given, size_t bytes, size_t offset, cudaMemcpyKind kind
#define TEXSPAN_FROM to, symbol, bytes, offset, kind

#define TEXSPAN_HOOK_COPIES(way, parameters, arguments)                                                                \
    TEXSPAN_HOOK_BOTH(cudaMemcpy##way, _ptds, (parameters), arguments)                                                 \
    TEXSPAN_HOOK_BOTH(cudaMemcpy##way##Async, _ptsz, (parameters, cudaStream_t stream), arguments, stream)             \
    TEXSPAN_HOOK(cudaGraphAddMemcpyNode##way,                                                                          \
                 (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count, parameters),  \
                 node, graph, after, count, arguments)                                                                 \
    TEXSPAN_HOOK(cudaGraphMemcpyNodeSetParams##way, (cudaGraphNode_t node, parameters), node, arguments)               \
    TEXSPAN_HOOK(cudaGraphExecMemcpyNodeSetParams##way, (cudaGraphExec_t graph, cudaGraphNode_t node, parameters),     \
                 graph, node, arguments)

TEXSPAN_HOOK_COPIES(ToSymbol, TEXSPAN_TO_PARAMETERS, TEXSPAN_TO)
TEXSPAN_HOOK_COPIES(FromSymbol, TEXSPAN_FROM_PARAMETERS, TEXSPAN_FROM)
TEXSPAN_HOOK(cudaGetSymbolAddress, (void** address, const void* given), address, symbol)
TEXSPAN_HOOK(cudaGetSymbolSize, (size_t* bytes, const void* given), bytes, symbol)
