// The copies that CUDA has itself. They call the driver, which spares the runtime's half microsecond of look-ups.

#include "core/text.hpp"
#include "cuda/kernels.hpp"

namespace texspan::cuda {
namespace {

using detail::side;

std::size_t size(std::int64_t count) {
    return static_cast<std::size_t>(count);
}

CUmemorytype memory_type(const side& texels) {
    if (texels.kind == side::layout::array) {
        return CU_MEMORYTYPE_ARRAY;
    }
    return texels.space == memory_space::managed ? CU_MEMORYTYPE_UNIFIED
           : texels.on_gpu()                     ? CU_MEMORYTYPE_DEVICE
                                                 : CU_MEMORYTYPE_HOST;
}

CUarray array_of(const side& texels) {
    return texels.kind == side::layout::array ? reinterpret_cast<CUarray>(texels.array->native) : nullptr;
}

std::size_t rows_in_slice(const side& texels) {
    return texels.kind == side::layout::array ? 0 : size(texels.strides.z.count() / texels.strides.y.count());
}

/// The driver counts x and width in bytes, and reads only the fields of each side's memory type.
template <class Parameters>
Parameters parameters_for(const detail::transfer& job) {
    const auto& [from, to, extent, change] = job;
    Parameters p{}; // NOLINT(bugprone-invalid-enum-default-initialization): both memory types are set below
    p.srcMemoryType = memory_type(from);
    p.srcArray = array_of(from);
    p.srcXInBytes = size(from.origin.x * from.texel.size_bytes());
    p.srcY = size(from.origin.y);
    p.srcZ = size(from.origin.z);
    p.srcHost = from.first;
    p.srcDevice = reinterpret_cast<CUdeviceptr>(from.first);
    p.srcPitch = size(from.strides.y.count());
    p.srcHeight = rows_in_slice(from);
    p.dstMemoryType = memory_type(to);
    p.dstArray = array_of(to);
    p.dstXInBytes = size(to.origin.x * to.texel.size_bytes());
    p.dstY = size(to.origin.y);
    p.dstZ = size(to.origin.z);
    p.dstHost = to.first;
    p.dstDevice = reinterpret_cast<CUdeviceptr>(to.first);
    p.dstPitch = size(to.strides.y.count());
    p.dstHeight = rows_in_slice(to);
    p.WidthInBytes = size(extent.width * to.texel.size_bytes());
    p.Height = size(extent.height);
    p.Depth = size(extent.depth);
    return p;
}

} // namespace

void copy_by_runtime(const detail::transfer& job, std::optional<cudaStream_t> stream) {
    const auto& [from, to, extent, change] = job;
    const bool one_run = from.array == nullptr && to.array == nullptr && extent.height * extent.depth == 1;
    if (from.on_gpu() && to.on_gpu() && from.owner != to.owner && !one_run) {
        if (stream && captures(*stream)) {
            detail::fail("copy_async: between two GPUs, a graph can capture only one dense run of linear memory.\n"
                         "Copy through a dense buffer on each GPU, or make this call before the capture.");
        }
        auto peers = parameters_for<CUDA_MEMCPY3D_PEER>(job);
        peers.srcContext = context_scope{from.owner->ordinal()}.context();
        peers.dstContext = context_scope{to.owner->ordinal()}.context();
        return check(driver().copy_3d_between_peers(&peers, stream.value_or(cudaStreamLegacy)), "cuMemcpy3DPeerAsync");
    }
    auto p = parameters_for<CUDA_MEMCPY3D>(job);
    if (one_run) {
        // The driver sends one pageable run of up to 64 KiB within its commands, which past 32 KiB is slower than rows.
        if (from.space != memory_space::host || p.WidthInBytes <= 32768 || p.WidthInBytes > 65536 ||
            p.WidthInBytes % 64 != 0) {
            return check(stream ? driver().copy_async(p.dstDevice, p.srcDevice, p.WidthInBytes, *stream)
                                : driver().copy(p.dstDevice, p.srcDevice, p.WidthInBytes),
                         "cuMemcpy");
        }
        const std::size_t row_size = std::min<std::size_t>(p.WidthInBytes & -p.WidthInBytes, 1024);
        p.Height = p.srcHeight = p.dstHeight = p.WidthInBytes / row_size;
        p.WidthInBytes = p.srcPitch = p.dstPitch = row_size;
    }
    check(stream ? driver().copy_3d_async(&p, *stream) : driver().copy_3d(&p), "cuMemcpy3D");
}

} // namespace texspan::cuda
