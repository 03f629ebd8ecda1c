#include "legacy/registry.hpp"

#include <algorithm>

namespace texspan::legacy {
namespace {

cudaError_t current_context_id(unsigned long long& id) {
    return TEXSPAN_DRIVER(cuCtxGetId, CUcontext{}, &id);
}

// nvcc passes the device's symbol where the signature promises an address, and the C++ name as the "device name".
void add_reference(void** handle, const void* host, const void* device_symbol, std::string_view name,
                   reference_kind kind, bool reads_normalized) {
    auto& all = registry::instance();
    const std::lock_guard lock{all.mutex};
    auto& variable = all.references_by_host[host];
    if (!variable) {
        name.remove_prefix(name.starts_with("::") ? 2 : 0);
        variable = &all.references.emplace_back(
            reference{host, std::string{name}, kind, reads_normalized, all.references.size(), {}});
    }
    auto& module = all.modules[handle];
    if (std::ranges::count(variable->copies, &module, &reference::device_copy::module) == 0) {
        const auto* symbol = static_cast<const char*>(device_symbol);
        variable->copies.push_back({&module, symbol});
        module.references.push_back({variable, symbol});
    }
}

template <class Error, class Handle>
Error add_handle(Error error, Handle* handle, const void* known_as) {
    if (!error) {
        auto& all = registry::instance();
        const std::lock_guard lock{all.mutex};
        if (const auto found = all.kernels_by_handle.find(known_as); found != all.kernels_by_handle.end()) {
            all.kernels_by_handle.insert_or_assign(*handle, +found->second);
        }
    }
    return error;
}

} // namespace

registry& registry::instance() {
    // Never destroyed: the program's static destructors may still unbind and launch.
    static auto* const all = new registry;
    return *all;
}

reference* registry::find(const void* host, reference_kind kind) {
    const auto found = references_by_host.find(host);
    return found != references_by_host.end() && found->second->kind == kind ? found->second : nullptr;
}

cudaError_t registry::current_bindings(std::vector<binding>*& bindings) {
    unsigned long long id = 0;
    if (current_context_id(id)) {
        int device = 0;
        TEXSPAN_RETURN_IF_ERROR(cudaGetDevice(&device));
        TEXSPAN_RETURN_IF_ERROR(cudaSetDevice(device));
        TEXSPAN_RETURN_IF_ERROR(current_context_id(id));
    }
    if (!latest_ || latest_->id != id) {
        CUcontext handle = nullptr;
        TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuCtxGetCurrent, &handle));
        latest_ = &contexts_[handle];
        if (latest_->id != id) {
            *latest_ = {id, {}};
        }
    }
    latest_->bindings.resize(references.size());
    bindings = &latest_->bindings;
    return cudaSuccess;
}

cudaError_t refresh(const reference& variable, binding& state) {
    if (state.applied && same_settings(*state.applied, variable.settings())) {
        return cudaSuccess;
    }
    const textureReference settings = variable.settings();
    TEXSPAN_RETURN_IF_ERROR(check_settings(settings, variable.reads_normalized, state.format));
    state.applied.reset();
    for (const auto handle : state.handles) {
        TEXSPAN_RETURN_IF_ERROR(apply_settings(handle, settings, variable.reads_normalized));
    }
    state.applied = settings;
    return cudaSuccess;
}

} // namespace texspan::legacy

using namespace texspan::legacy;

// nvcc's generated code calls the first four before main. The runtime no longer defines the first two.
extern "C" {

void __cudaRegisterTexture(void** handle, const textureReference* host, const void** symbol, const char* name,
                           int /*kind*/, int reads_normalized, int /*external*/) {
    add_reference(handle, host, static_cast<const void*>(symbol), name, reference_kind::texture, reads_normalized != 0);
}

void __cudaRegisterSurface(void** handle, const surfaceReference* host, const void** symbol, const char* name,
                           int /*kind*/, int /*external*/) {
    add_reference(handle, host, static_cast<const void*>(symbol), name, reference_kind::surface, false);
}

void** __real___cudaRegisterFatBinary(void*);
void** __wrap___cudaRegisterFatBinary(void* wrapper) {
    void** handle = __real___cudaRegisterFatBinary(wrapper);
    auto& all = registry::instance();
    const std::lock_guard lock{all.mutex};
    all.modules[handle].fatbinary_wrapper = wrapper;
    return handle;
}

void __real___cudaRegisterFunction(void**, const char*, char*, const char*, int, uint3*, uint3*, dim3*, dim3*, int*);
void __wrap___cudaRegisterFunction(void** handle, const char* host, char* device, const char* symbol, int threads,
                                   uint3* thread, uint3* block, dim3* block_size, dim3* grid_size, int* warp_size) {
    __real___cudaRegisterFunction(handle, host, device, symbol, threads, thread, block, block_size, grid_size,
                                  warp_size);
    auto& all = registry::instance();
    const std::lock_guard lock{all.mutex};
    auto& module = all.modules[handle];
    auto& known = all.kernels_by_handle[host];
    if (!known) {
        known = &all.kernels.emplace_back(kernel{host, &module, symbol});
    }
    ++known->modules_that_have_it;
    module.kernels.push_back(known);
}

cudaError_t __real___cudaGetKernel(CUkernel*, const void*);
cudaError_t __wrap___cudaGetKernel(CUkernel* handle, const void* host) {
    return add_handle(__real___cudaGetKernel(handle, host), handle, host);
}

#if CUDART_VERSION >= 12010
cudaError_t __real_cudaGetKernel(CUkernel*, const void*);
cudaError_t __wrap_cudaGetKernel(CUkernel* handle, const void* host) {
    return add_handle(__real_cudaGetKernel(handle, host), handle, host);
}
#endif

cudaError_t __real_cudaGetFuncBySymbol(CUfunction*, const void*);
cudaError_t __wrap_cudaGetFuncBySymbol(CUfunction* handle, const void* host) {
    return add_handle(__real_cudaGetFuncBySymbol(handle, host), handle, host);
}

CUresult __wrap_cuKernelGetFunction(CUfunction* handle, CUkernel of) {
    const auto result =
        call_driver<decltype(cuKernelGetFunction)>(TEXSPAN_DRIVER_SYMBOL(cuKernelGetFunction), handle, of);
    return add_handle(result, handle, of);
}
}
