#include "cuda/context.hpp"

#include "core/text.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <array>
#include <atomic>

namespace texspan::cuda {
namespace {

using detail::fail;

std::atomic<bool> started{false};
std::atomic<bool> inherited{false};

driver_api load_driver() {
    void* library = ::dlopen("libcuda.so.1", RTLD_LAZY);
    driver_api api{};
    const auto find = [&]<class Function>(const char* name, Function& function) {
        function = reinterpret_cast<Function>(library != nullptr ? ::dlsym(library, name) : nullptr);
        api.missing = function == nullptr ? name : api.missing;
    };
    find("cuCtxGetCurrent", api.current_context);
    find("cuCtxGetDevice", api.current_device);
    find("cuCtxGetId", api.context_id);
    find("cuCtxPushCurrent_v2", api.push_context);
    find("cuCtxPopCurrent_v2", api.pop_context);
    find("cuDevicePrimaryCtxRetain", api.retain_primary_context);
    find("cuDeviceGetTexture1DLinearMaxWidth", api.linear_texture_width);
    find("cuStreamGetCtx", api.stream_context);
    find("cuPointerGetAttributes", api.pointer_attributes);
    find("cuThreadExchangeStreamCaptureMode", api.exchange_capture_mode);
    find("cuStreamIsCapturing", api.is_capturing);
    find("cuStreamSynchronize", api.synchronize_stream);
    find("cuMemcpy", api.copy);
    find("cuMemcpyAsync", api.copy_async);
    find("cuMemcpy3D_v2", api.copy_3d);
    find("cuMemcpy3DAsync_v2", api.copy_3d_async);
    find("cuMemcpy3DPeerAsync", api.copy_3d_between_peers);
    return api;
}

bool is_alive(CUcontext context) {
    unsigned long long id = 0;
    return context != nullptr && driver().context_id(context, &id) == CUDA_SUCCESS;
}

CUcontext primary_context(int ordinal) {
    static std::array<std::atomic<CUcontext>, 256> retained{};
    std::atomic<CUcontext>& known = retained.at(static_cast<std::size_t>(ordinal));
    CUcontext context = known;
    // Retaining it again brings it back after cudaDeviceReset.
    if (!is_alive(context)) {
        check(driver().retain_primary_context(&context, ordinal), "cuDevicePrimaryCtxRetain");
        known = context;
    }
    return context;
}

CUcontext context_for(int ordinal, cudaStream_t stream, CUcontext current) {
    if (CUcontext own = context_of(stream)) {
        return own;
    }
    CUdevice device = -1;
    if (is_alive(current) && driver().current_device(&device) == CUDA_SUCCESS && device == ordinal) {
        return current;
    }
    return primary_context(ordinal);
}

} // namespace

const driver_api& driver_of_any_age() {
    static const driver_api api = load_driver();
    return api;
}

const driver_api& driver() {
    if (inherited) {
        fail<device_error>("CUDA was started before this process was forked, and cannot be used in the child.\n"
                           "Fork before the first GPU call, or use the CPU device here.");
    }
    const driver_api& api = driver_of_any_age();
    if (api.missing != nullptr) {
        fail<device_error>("the NVIDIA driver is missing, or older than CUDA 12: it has no {}", api.missing);
    }
    return api;
}

cudaError_t start(int& device_count) {
    static int count = 0;
    static const cudaError_t status = [] {
        const cudaError_t result = cudaGetDeviceCount(&count);
        if (result == cudaSuccess) {
            started = true;
            ::pthread_atfork(nullptr, nullptr, [] { inherited = true; });
        } else {
            cudaGetLastError();
        }
        return result;
    }();
    device_count = status == cudaSuccess ? count : 0;
    return status;
}

bool is_started() {
    return started && !inherited;
}

bool is_inherited() {
    return inherited;
}

bool is_running_elsewhere() {
    const auto is_driver = [](dl_phdr_info* library, std::size_t, void*) {
        return std::string_view{library->dlpi_name}.find("/libcuda.so") != std::string_view::npos ? 1 : 0;
    };
    if (inherited || ::dl_iterate_phdr(is_driver, nullptr) == 0) {
        return false;
    }
    const driver_api& api = driver_of_any_age();
    CUcontext current = nullptr;
    return api.current_context != nullptr && api.pointer_attributes != nullptr &&
           api.current_context(&current) == CUDA_SUCCESS;
}

void check(cudaError_t status, std::string_view call) {
    if (status == cudaSuccess) {
        return;
    }
    cudaGetLastError();
    const std::string message = fmt::format("{}: {} ({})", call, cudaGetErrorString(status), cudaGetErrorName(status));
    if (status == cudaErrorMemoryAllocation) {
        throw out_of_memory{message};
    }
    throw device_error{message};
}

void check(CUresult status, std::string_view call) {
    // The runtime numbers its errors as the driver does.
    check(static_cast<cudaError_t>(status), call);
}

CUcontext current_context() {
    CUcontext current = nullptr;
    check(driver().current_context(&current), "cuCtxGetCurrent");
    return current;
}

bool captures(cudaStream_t stream) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult status = driver().is_capturing(stream, &capture);
    if (status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) {
        return true;
    }
    check(status, "cuStreamIsCapturing");
    return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

cudaGraph_t captured_graph(cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    if (stream != cudaStreamLegacy) {
        check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), "cudaStreamGetCaptureInfo");
    }
    return status == cudaStreamCaptureStatusActive ? graph : nullptr;
}

void* kernel_address(void* memory) {
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    void* found = nullptr;
    void* answer = static_cast<void*>(&found);
    driver().pointer_attributes(1, &asked, &answer, reinterpret_cast<CUdeviceptr>(memory));
    return found != nullptr ? found : memory;
}

CUcontext context_of(cudaStream_t stream) {
    CUcontext context = nullptr;
    if (stream != nullptr && stream != cudaStreamLegacy && stream != cudaStreamPerThread) {
        const CUresult status = driver().stream_context(stream, &context);
        check(status, status == CUDA_ERROR_NOT_SUPPORTED
                          ? "a stream from cuGreenCtxStreamCreate needs driver 580 or later; cuStreamGetCtx"
                          : "cuStreamGetCtx");
    }
    return context;
}

context_scope::context_scope(int ordinal, cudaStream_t stream) {
    CUcontext current = current_context();
    context_ = context_for(ordinal, stream, current);
    enter(current);
}

context_scope::context_scope(CUcontext context) : context_(context) {
    enter(current_context());
}

void context_scope::enter(CUcontext current) {
    if (current != context_) {
        check(driver().push_context(context_), "cuCtxPushCurrent");
        pushed_ = true;
    }
    driver().exchange_capture_mode(&capture_mode_);
}

context_scope::~context_scope() {
    driver().exchange_capture_mode(&capture_mode_);
    if (pushed_) {
        driver().pop_context(&context_);
    }
}

unsigned long long context_scope::id() const {
    unsigned long long id = 0;
    check(driver().context_id(context_, &id), "cuCtxGetId");
    return id;
}

bool birthplace::still_exists() const noexcept {
    unsigned long long id = 0;
    return !inherited && driver().context_id(context_, &id) == CUDA_SUCCESS && id == id_;
}

cudaError_t wait_for_kernels() {
    void* token = nullptr;
    if (cudaMalloc(&token, 1) == cudaSuccess) {
        return cudaFree(token);
    }
    cudaGetLastError();
    return cudaDeviceSynchronize();
}

} // namespace texspan::cuda
