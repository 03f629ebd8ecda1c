// The linker's --wrap sends the program's launches here first.
#include "legacy/checker.hpp"
#include "legacy/last_error.hpp"
#include "legacy/names.hpp"
#include "legacy/registry.hpp"

#include <fatbinary_section.h>

#include <cstdio>
#include <string>

namespace texspan::legacy {
namespace {

symbol_uses read_uses(const device_module& module) {
    int device = 0;
    int major = 0;
    int minor = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    const auto architecture = static_cast<unsigned>(10 * major + minor);

    symbol_uses uses;
    const auto& wrapper = *static_cast<const __fatBinC_Wrapper_t*>(module.fatbinary_wrapper);
    if (wrapper.version == FATBINC_LINK_VERSION) {
        // Linked code gives a kernel references that it does not use, so read the units that went into it.
        for (auto* unit = static_cast<const void* const*>(wrapper.filename_or_fatbins); *unit; ++unit) {
            uses.add(*unit, architecture);
        }
    } else {
        uses.add(wrapper.data, architecture);
    }
    return uses;
}

bool may_use(kernel& launched, std::size_t member) {
    auto& module = *launched.module;
    if (launched.uses.size() != module.references.size()) {
        if (!module.uses) {
            module.uses = read_uses(module);
        }
        const auto used = module.uses->reachable_from(launched.symbol);
        launched.uses_are_known = used.has_value();
        launched.uses.clear();
        for (const auto& each : module.references) {
            launched.uses.push_back(!used || used->contains(each.symbol));
        }
        launched.warned_of.resize(launched.uses.size());
    }
    return launched.uses[member];
}

void warn_if_used(kernel& launched, std::size_t member, const binding& state) {
    if (!may_use(launched, member) || launched.warned_of[member]) {
        return;
    }
    launched.warned_of[member] = true;
    const reference& variable = *launched.module->references[member].variable;
    std::fprintf(stderr, "texspan: the kernel %s %s the %s reference %s, which %s%s%s\n",
                 readable_name(launched.symbol).c_str(), launched.uses_are_known ? "uses" : "may use",
                 variable.kind == reference_kind::texture ? "texture" : "surface", variable.name.c_str(),
                 state.bound ? "keeps an earlier binding" : "is not bound on this device",
                 state.failure.empty() ? "" : ": ", state.failure.c_str());
}

const char* why_refused(cudaError_t error) {
    switch (error) {
    case cudaErrorInvalidFilterSetting:
        return "asks for linear filtering of integers, which needs cudaReadModeNormalizedFloat";
    case cudaErrorInvalidNormSetting:
        return "asks for normalized reads of 32-bit integers, and only 8 and 16 bits have them";
    default: return "has a field that the driver refuses";
    }
}

void report_use(const char* call, kernel& launched, std::size_t member, const binding& state, cudaError_t error) {
    if (!may_use(launched, member) && !error) {
        return;
    }
    const reference& variable = *launched.module->references[member].variable;
    const std::string reason = error ? "the texture reference " + variable.name + " " + why_refused(error) : "";
    tell_checker({.what = notice::kind::use,
                  .call = call,
                  .status = error,
                  .reason = error ? reason.c_str() : nullptr,
                  .reference = variable.host,
                  .name = variable.name.c_str(),
                  .is_surface = variable.kind == reference_kind::surface,
                  .reads_normalized = variable.reads_normalized,
                  .kernel = launched.symbol,
                  .is_certain = launched.uses_are_known,
                  .is_bound = state.bound});
}

// A launch with <<<>>> returns nothing, and old programs seldom ask for its error.
void explain_refusal(const kernel& launched, const reference& variable, binding& state, cudaError_t error) {
    if (state.refused && same_settings(*state.refused, variable.settings())) {
        return;
    }
    state.refused = variable.settings();
    std::fprintf(stderr, "texspan: the kernel %s was not launched: the texture reference %s %s\n",
                 readable_name(launched.symbol).c_str(), variable.name.c_str(), why_refused(error));
}

// Covers the kernel's whole module, since the kernel may reach any of it through a function pointer or a child launch.
cudaError_t prepare(const char* call, const void* handle) {
    auto& all = registry::instance();
    const std::lock_guard lock{all.mutex};
    const auto found = all.kernels_by_handle.find(handle);
    if (found == all.kernels_by_handle.end() || found->second->module->references.empty()) {
        return cudaSuccess;
    }
    kernel& launched = *found->second;
    const own_calls own;
    std::vector<binding>* bindings = nullptr;
    TEXSPAN_RETURN_IF_ERROR(all.current_bindings(bindings));
    const auto& members = launched.module->references;
    for (std::size_t member = 0; member < members.size(); ++member) {
        const reference& variable = *members[member].variable;
        binding& state = (*bindings)[variable.index];
        if (!state.bound || !state.failure.empty()) {
            warn_if_used(launched, member, state);
        }
        const bool has_settings = state.bound && variable.kind == reference_kind::texture;
        const cudaError_t error = has_settings ? refresh(variable, state) : cudaSuccess;
        if (is_checked()) {
            report_use(call, launched, member, state, error);
        }
        if (error) {
            explain_refusal(launched, variable, state, error);
            return error;
        }
    }
    return cudaSuccess;
}

} // namespace
} // namespace texspan::legacy

using namespace texspan::legacy;

#define TEXSPAN_RUNTIME_HOOK(function, parameters, ...)                                                                \
    extern "C" cudaError_t __real_##function parameters;                                                               \
    extern "C" cudaError_t __wrap_##function parameters {                                                              \
        TEXSPAN_RETURN_IF_ERROR(record(prepare("cudaLaunchKernel", launched)));                                        \
        return __real_##function(__VA_ARGS__);                                                                         \
    }

// These call the driver as we do, so a program that never calls them does not need it to link.
#define TEXSPAN_DRIVER_HOOK(function, parameters, ...)                                                                 \
    extern "C" CUresult __wrap_##function parameters {                                                                 \
        return prepare("cuLaunchKernel", launched)                                                                     \
                   ? CUDA_ERROR_INVALID_VALUE                                                                          \
                   : call_driver<CUresult parameters>(TEXSPAN_DRIVER_SYMBOL(function), __VA_ARGS__);                   \
    }

// With --default-stream per-thread, a program calls each function under a second name.
#define TEXSPAN_BOTH(hook, function, ...) hook(function, __VA_ARGS__) hook(function##_ptsz, __VA_ARGS__)

#define TEXSPAN_RUNTIME_LAUNCH(function)                                                                               \
    TEXSPAN_BOTH(TEXSPAN_RUNTIME_HOOK, function,                                                                       \
                 (const void* launched, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t stream),  \
                 launched, grid, block, arguments, shared, stream)

TEXSPAN_RUNTIME_LAUNCH(__cudaLaunchKernel)
TEXSPAN_RUNTIME_LAUNCH(cudaLaunchKernel)
TEXSPAN_RUNTIME_LAUNCH(cudaLaunchCooperativeKernel)
TEXSPAN_BOTH(TEXSPAN_RUNTIME_HOOK, cudaLaunchKernelExC,
             (const cudaLaunchConfig_t* shape, const void* launched, void** arguments), shape, launched, arguments)

TEXSPAN_BOTH(TEXSPAN_DRIVER_HOOK, cuLaunchKernel,
             (CUfunction launched, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
              unsigned shared, CUstream stream, void** arguments, void** extra),
             launched, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra)
TEXSPAN_BOTH(TEXSPAN_DRIVER_HOOK, cuLaunchCooperativeKernel,
             (CUfunction launched, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
              unsigned shared, CUstream stream, void** arguments),
             launched, gx, gy, gz, bx, by, bz, shared, stream, arguments)
TEXSPAN_BOTH(TEXSPAN_DRIVER_HOOK, cuLaunchKernelEx,
             (const CUlaunchConfig* shape, CUfunction launched, void** arguments, void** extra), shape, launched,
             arguments, extra)
