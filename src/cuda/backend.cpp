#include "cuda/backend.hpp"

#include "core/text.hpp"
#include "cuda/arrays.hpp"
#include "cuda/kernels.hpp"
#include "cuda/memory.hpp"

#include <mutex>

namespace texspan::cuda {
namespace {

using namespace detail;

device_limits limits_of(const cudaDeviceProp& p, int ordinal) {
    // The limit of the largest texels holds for all.
    std::size_t linear_width = 0;
    check(driver().linear_texture_width(&linear_width, CU_AD_FORMAT_FLOAT, 4, ordinal),
          "cuDeviceGetTexture1DLinearMaxWidth");
    return {.array1d = {p.maxTexture1D, 1, 1},
            .array2d = {p.maxTexture2D[0], p.maxTexture2D[1], 1},
            .array3d = {p.maxTexture3D[0], p.maxTexture3D[1], p.maxTexture3D[2]},
            .layered1d = {p.maxTexture1DLayered[0], 1, p.maxTexture1DLayered[1]},
            .layered2d = {p.maxTexture2DLayered[0], p.maxTexture2DLayered[1], p.maxTexture2DLayered[2]},
            .cubemap = {p.maxTextureCubemap, p.maxTextureCubemap, 6},
            .layered_cubemap = {p.maxTextureCubemapLayered[0], p.maxTextureCubemapLayered[0],
                                p.maxTextureCubemapLayered[1]},
            .mipmapped1d = {p.maxTexture1DMipmap, 1, 1},
            .mipmapped2d = {p.maxTexture2DMipmap[0], p.maxTexture2DMipmap[1], 1},
            .linear_memory_texture = {static_cast<std::int64_t>(linear_width), 1, 1},
            .pitched_memory_texture = {p.maxTexture2DLinear[0], p.maxTexture2DLinear[1], 1},
            .texture_alignment = bytes{p.textureAlignment},
            .pitch_alignment = bytes{p.texturePitchAlignment}};
}

bool is_done(cudaError_t status, const char* call) {
    check(status == cudaErrorNotReady ? cudaSuccess : status, call);
    return status == cudaSuccess;
}

class cuda_backend final : public gpu_backend {
public:
    explicit cuda_backend(int ordinal) : ordinal_(ordinal) {
        check(cudaGetDeviceProperties(&properties_, ordinal), "cudaGetDeviceProperties");
        limits_ = limits_of(properties_, ordinal);
    }

    int ordinal() const override { return ordinal_; }
    std::string description() const override { return properties_.name; }
    const device_limits& limits() const override { return limits_; }
    bytes total_memory() const override { return bytes{properties_.totalGlobalMem}; }

    bool is_integrated() const override { return properties_.integrated != 0; }

    bytes free_memory() const override {
        const context_scope scope{ordinal_};
        std::size_t free = 0;
        std::size_t total = 0;
        check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
        return bytes{free};
    }

    std::shared_ptr<void> allocate(memory_kind kind, std::int64_t size) override {
        return cuda::allocate(as_device(), context_scope{ordinal_}, kind, size);
    }

    std::shared_ptr<void> allocate_from(const std::shared_ptr<const allocator>& source, std::int64_t size,
                                        const stream_tie& tie) override {
        return cuda::allocate_from(as_device(), context_scope{ordinal_, tie.native.get()}, source, size, tie);
    }

    std::shared_ptr<array_storage> make_array(const array_layout& layout) override {
        return cuda::make_array(*this, context_scope{ordinal_}, properties_, layout);
    }

    std::shared_ptr<mipmap_storage> make_mipmap(const std::vector<array_layout>& levels) override {
        return cuda::make_mipmap(*this, context_scope{ordinal_}, properties_, levels);
    }

    std::unique_ptr<texture_object> make_texture(const texture_source& source,
                                                 const texture_settings& settings) override {
        return cuda::make_texture(context_scope{ordinal_}, source, settings);
    }

    void convolve(const any_convolution& job, native_stream in) override {
        const context_scope scope{ordinal_, in};
        cuda::convolve(job, in);
    }

    void reduce(const reduction& job, native_stream in) override {
        const context_scope scope{ordinal_, in};
        cuda::reduce(job, in);
    }

    std::uint64_t context_id() override { return context_scope{ordinal_}.id(); }

    native_stream default_stream() override {
        return uses_per_thread_stream() ? cudaStreamPerThread : cudaStreamLegacy;
    }

    std::shared_ptr<CUstream_st> make_stream(bool non_blocking) override {
        const context_scope scope{ordinal_};
        cudaStream_t made = nullptr;
        check(cudaStreamCreateWithFlags(&made, non_blocking ? cudaStreamNonBlocking : cudaStreamDefault),
              "cudaStreamCreate");
        return owned(made, scope, cudaStreamDestroy);
    }

    void synchronize(native_stream in) override {
        const context_scope scope{ordinal_, in};
        check(cudaStreamSynchronize(in), "cudaStreamSynchronize");
    }

    bool is_idle(native_stream in) override {
        const context_scope scope{ordinal_, in};
        return is_done(cudaStreamQuery(in), "cudaStreamQuery");
    }

    bool is_capturing(native_stream in) override {
        const context_scope scope{ordinal_, in};
        return captures(in);
    }

    location locate_in_capture(const std::byte* begin, const std::byte* end, native_stream in) override {
        const context_scope scope{ordinal_, in};
        cudaGraph_t graph = captured_graph(in);
        return graph != nullptr ? locate_in_graph(begin, end, graph) : location{};
    }

    std::shared_ptr<CUevent_st> make_event(bool timed) override {
        const context_scope scope{ordinal_};
        cudaEvent_t made = nullptr;
        check(cudaEventCreateWithFlags(&made, timed ? cudaEventDefault : cudaEventDisableTiming), "cudaEventCreate");
        return owned(made, scope, cudaEventDestroy);
    }

    void record(native_event event, native_stream in) override {
        const context_scope scope{ordinal_, in};
        check(cudaEventRecord(event, in), "cudaEventRecord");
    }

    void wait(native_stream in, native_event event) override {
        const context_scope scope{ordinal_, in};
        check(cudaStreamWaitEvent(in, event, 0), "cudaStreamWaitEvent");
    }

    void synchronize(native_event event, native_stream recorded_in) override {
        const context_scope scope{ordinal_, recorded_in};
        check(cudaEventSynchronize(event), "cudaEventSynchronize");
    }

    bool is_reached(native_event event) override {
        const context_scope scope{ordinal_};
        return is_done(cudaEventQuery(event), "cudaEventQuery");
    }

    double seconds_between(native_event start, native_event end) override {
        const context_scope scope{ordinal_};
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, start, end), "cudaEventElapsedTime");
        return milliseconds / 1000.0;
    }

    void copy_by_runtime(const transfer& job, native_stream in) override {
        const context_scope scope{ordinal_, in};
        cuda::copy_by_runtime(job, in);
    }

    void copy_by_kernel(const transfer& job, native_stream in) override {
        const context_scope scope{ordinal_, in};
        cuda::copy_by_kernel(job, in);
    }

    bool copy_and_wait(const transfer& job, bool by_kernel) override {
        const context_scope scope{ordinal_};
        cudaStream_t in = default_stream();
        if (captures(in)) {
            return false;
        }
        if (by_kernel) {
            cuda::copy_by_kernel(job, in);
        } else {
            cuda::copy_by_runtime(job, in == cudaStreamLegacy ? std::nullopt : std::optional{in});
        }
        // CUDA's blocking calls wait only if they write host memory or read pinned memory.
        const bool has_waited = !by_kernel && in == cudaStreamLegacy && job.to.space != memory_space::managed &&
                                (!job.to.on_gpu() || job.from.space == memory_space::pinned);
        if (!has_waited) {
            check(driver().synchronize_stream(in), "cuStreamSynchronize");
        }
        return true;
    }

    void launch(const void* kernel, const void* body, extent3 extent, native_stream in) override {
        const context_scope scope{ordinal_, in};
        // 256 threads fit however many registers the body takes. A brick of them shares the most texels.
        cuda::launch(kernel, body, extent, block_for(extent, 256, 32, 4), in);
    }

private:
    int ordinal_;
    cudaDeviceProp properties_{};
    device_limits limits_;
};

std::string why_no_device(cudaError_t status) {
    int version = 0;
    cudaDriverGetVersion(&version);
    if (version == 0) {
        return "no NVIDIA driver is installed";
    }
    if (status != cudaErrorInsufficientDriver) {
        return cudaGetErrorString(status);
    }
    return fmt::format("the NVIDIA driver is for CUDA {}.{}, and this texspan was built with CUDA {}.{}. Update the "
                       "driver, or build with an older toolkit",
                       version / 1000, version % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

gpu_roster find_gpus() {
    int count = 0;
    start(count);
    gpu_roster found{.oldest_built = oldest_architecture()};
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        int major = 0;
        int minor = 0;
        check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal), "cudaDeviceGetAttribute");
        check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal), "cudaDeviceGetAttribute");
        found.capabilities.push_back(10 * major + minor);
    }
    return found;
}

} // namespace

const gpu_roster& roster() {
    // Never destroyed, since a static object's destructor may use a device.
    static const auto* const none = new gpu_roster;
    if (is_inherited()) {
        return *none;
    }
    static const auto* const found = new gpu_roster{find_gpus()};
    return *found;
}

int current_ordinal() {
    int ordinal = 0;
    check(cudaGetDevice(&ordinal), "cudaGetDevice");
    return ordinal;
}

std::unique_ptr<gpu_backend> make_backend(int ordinal) {
    return std::make_unique<cuda_backend>(ordinal);
}

gpu_backend& backend(int ordinal) {
    int count = 0;
    if (const cudaError_t status = start(count); status != cudaSuccess) {
        fail<device_error>("no CUDA device: {}", why_no_device(status));
    }
    driver();
    if (ordinal < 0 || ordinal >= count) {
        fail<device_error>("no CUDA device {}: this machine has {}, numbered from 0", ordinal, count);
    }
    if (!roster().can_use(ordinal)) {
        throw device_error{roster().why_not(ordinal)};
    }
    struct entry {
        std::once_flag made;
        gpu_backend* backend = nullptr;
    };
    static auto* const all = new entry[static_cast<std::size_t>(count)];
    std::call_once(all[ordinal].made, [&] { all[ordinal].backend = make_backend(ordinal).release(); });
    return *all[ordinal].backend;
}

gpu_backend& backend_of(native_stream foreign) {
    if (roster().count() == 0) {
        return backend(0);
    }
    int ordinal = 0;
    if (CUcontext own = context_of(foreign)) {
        const context_scope scope{own};
        check(driver().current_device(&ordinal), "cuCtxGetDevice");
    } else {
        ordinal = current_ordinal();
    }
    return backend(ordinal);
}

} // namespace texspan::cuda
