#pragma once

#include "legacy/sampling.hpp"
#include "legacy/symbol_uses.hpp"

#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace texspan::legacy {

struct device_module;
struct kernel;

enum class reference_kind { texture, surface };

// A host variable. A template's static member has one, and a copy on the device for each module that names it.
struct reference {
    struct device_copy {
        const device_module* module;
        const char* symbol;
    };

    const void* host;
    std::string name;
    reference_kind kind;
    bool reads_normalized;
    std::size_t index;
    std::vector<device_copy> copies;

    const textureReference& settings() const { return *static_cast<const textureReference*>(host); }
};

// The device code of one translation unit, or of all those that were linked together.
struct device_module {
    struct member {
        const reference* variable;
        std::string_view symbol;
    };

    const void* fatbinary_wrapper = nullptr;
    std::vector<const kernel*> kernels;
    std::vector<member> references;
    std::optional<symbol_uses> uses;
};

struct kernel {
    const void* host;
    device_module* module;
    const char* symbol;
    // Several if it is a template that they all instantiate.
    int modules_that_have_it = 0;
    // For each of the module's references, whether the kernel uses it, and whether it has been named as unbound.
    // Empty until that is first asked.
    std::vector<bool> uses = {}, warned_of = {};
    bool uses_are_known = false;
};

// One reference in one context.
struct binding {
    bool bound = false;
    std::vector<CUtexref> handles;
    texel_format format{};
    // Only linear and pitched memory have one.
    std::optional<std::size_t> offset = {};
    // What the driver has, and what was last refused with a message.
    std::optional<textureReference> applied = {}, refused = {};
    // If the last bind failed: the call, its status and the reason.
    std::string failure = {};
};

// All that the program registered at start-up, and what it has bound since. Hold `mutex` to use it.
class registry {
public:
    static registry& instance();

    reference* find(const void* host, reference_kind kind);

    // The bindings of the calling thread's context, by reference::index. Starts the context as a runtime call would.
    cudaError_t current_bindings(std::vector<binding>*& bindings);

    std::mutex mutex;
    std::unordered_map<void**, device_module> modules;
    std::deque<reference> references;
    std::unordered_map<const void*, reference*> references_by_host;
    std::deque<kernel> kernels;
    // By all that a launch may be given: the host function, a cudaKernel_t or a CUfunction.
    std::unordered_map<const void*, kernel*> kernels_by_handle;

private:
    // A reset keeps a primary context's address and changes its id.
    struct context {
        unsigned long long id = 0;
        std::vector<binding> bindings;
    };

    std::unordered_map<CUcontext, context> contexts_;
    context* latest_ = nullptr;
};

// Gives the driver the reference's present settings, unless it has them.
cudaError_t refresh(const reference& variable, binding& state);

} // namespace texspan::legacy
