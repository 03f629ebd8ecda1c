#pragma once

// What surrounds every CUDA call of ours: the driver's entry points, the current context, and errors.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>

namespace texspan::cuda {

/// Looked up at run time, so that a program starts on a machine with no driver.
struct driver_api {
    decltype(&cuCtxGetCurrent) current_context;
    decltype(&cuCtxGetDevice) current_device;
    decltype(&cuCtxGetId) context_id;
    decltype(&cuCtxPushCurrent) push_context;
    decltype(&cuCtxPopCurrent) pop_context;
    decltype(&cuDevicePrimaryCtxRetain) retain_primary_context;
    decltype(&cuDeviceGetTexture1DLinearMaxWidth) linear_texture_width;
    decltype(&cuStreamGetCtx) stream_context;
    decltype(&cuPointerGetAttributes) pointer_attributes;
    decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode;
    decltype(&cuStreamIsCapturing) is_capturing;
    decltype(&cuStreamSynchronize) synchronize_stream;
    decltype(&cuMemcpy) copy;
    decltype(&cuMemcpyAsync) copy_async;
    decltype(&cuMemcpy3D) copy_3d;
    decltype(&cuMemcpy3DAsync) copy_3d_async;
    decltype(&cuMemcpy3DPeerAsync) copy_3d_between_peers;
    /// One of these that the driver lacks, or null.
    const char* missing;
};

/// Throws if an entry point is missing, and in a child that was forked after CUDA started.
const driver_api& driver();
/// With null for what is missing. However old a driver is, it can say where memory lies.
const driver_api& driver_of_any_age();

/// Starts CUDA, and gives the number of devices or the reason why there are none.
cudaError_t start(int& device_count);
/// Whether start() has found a device in this very process.
bool is_started();
/// Whether CUDA was started in a process that then forked this one.
bool is_inherited();
/// Whether any code in this process has initialized the driver.
bool is_running_elsewhere();

/// Throws device_error or out_of_memory, and clears the runtime's last error.
void check(cudaError_t status, std::string_view call);
void check(CUresult status, std::string_view call);

/// Makes a context of the device current, and puts the caller's back at its end: the stream's own, else the caller's
/// if it is on that device, else the primary one. Meanwhile this thread's calls do not spoil a graph capture.
class context_scope {
public:
    explicit context_scope(int ordinal, cudaStream_t stream = nullptr);
    explicit context_scope(CUcontext context);
    ~context_scope();

    context_scope(const context_scope&) = delete;
    context_scope& operator=(const context_scope&) = delete;

    CUcontext context() const { return context_; }
    unsigned long long id() const;

private:
    void enter(CUcontext current);

    CUcontext context_ = nullptr;
    bool pushed_ = false;
    CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

CUcontext current_context();
/// For the legacy stream: whether using it would spoil another stream's capture.
bool captures(cudaStream_t stream);
/// The graph that the stream is captured into; null if it is not, or if the capture has failed.
cudaGraph_t captured_graph(cudaStream_t stream);
/// Where the current context's kernels see memory. Registered and write-combined host memory may be at another
/// address than on the host.
void* kernel_address(void* memory);
/// Null for the default streams, which belong to whichever context is current.
CUcontext context_of(cudaStream_t stream);

/// Remembers the context in which something was made, to destroy it there unless a reset or a fork already has.
class birthplace {
public:
    explicit birthplace(const context_scope& scope) : context_(scope.context()), id_(scope.id()) {}

    CUcontext context() const { return context_; }
    unsigned long long id() const { return id_; }

    template <class Destroy>
    void clean_up(const Destroy& destroy) const noexcept {
        if (still_exists()) {
            try {
                const context_scope scope{context_};
                check(destroy(), "cleaning up");
            } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the context is lost, and all that it held
            }
        }
    }

private:
    bool still_exists() const noexcept;

    CUcontext context_;
    unsigned long long id_;
};

template <class T>
std::shared_ptr<T> owned(T* handle, const context_scope& scope, cudaError_t (*destroy)(T*)) {
    return {handle, [home = birthplace{scope}, destroy](T* ending) { home.clean_up([&] { return destroy(ending); }); }};
}

/// Waits for every kernel of the current context. cudaDeviceSynchronize would spoil a graph capture in another
/// thread; freeing memory waits in the same way and does not. CUDA says only that it may wait, so a test holds it to
/// it.
cudaError_t wait_for_kernels();

} // namespace texspan::cuda
