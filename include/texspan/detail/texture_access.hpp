#pragma once

// One fetch from the texture unit, or from its twin on the CPU.

#include <texspan/array_shape.hpp>
#include <texspan/geometry.hpp>
#include <texspan/sampling.hpp>

namespace texspan::detail {

enum class fetch_kind { plain, level, gradients, gather, linear_memory };

/// Templates name this type where they make one: nvcc 12.0 to 12.2 garble a bare list of designated members there.
struct fetch_request {
    fetch_kind kind = fetch_kind::plain;
    point3 at{};
    /// The layer; for gather the channel; for linear memory the index.
    int number = 0;
    float level = 0;
    point3 along_x{};
    point3 along_y{};
};

/// Four channels of float, int32 or uint32, as the texture unit returns them.
using fetch_bits = vec<std::uint32_t, 4>;

#if defined(__CUDACC_RTC__)
class host_texture;
#else
class host_texture {
public:
    virtual ~host_texture() = default;
    virtual fetch_bits fetch(const fetch_request& request) const = 0;

    /// Level 0, for samplers that need nothing of the twin.
    const std::byte* top_texels = nullptr;
    strides3 top_strides{};
};

[[noreturn]] void throw_fetch_on_host();
#endif

struct texture_handle {
    unsigned long long gpu = 0;
    const host_texture* host = nullptr;
};

/// The type in which the texture unit returns a channel.
template <class Channel>
using register_t = std::conditional_t<!std::is_integral_v<Channel>, float,
                                      std::conditional_t<std::is_signed_v<Channel>, int, unsigned>>;

#if defined(__CUDACC__)

template <class Result, array_shape Shape, fetch_kind Kind>
__device__ Result gpu_fetch(cudaTextureObject_t t, const fetch_request& r) {
    const float x = r.at.x;
    [[maybe_unused]] const float y = r.at.y;
    [[maybe_unused]] const float z = r.at.z;
    if constexpr (Kind == fetch_kind::linear_memory) {
        return tex1Dfetch<Result>(t, r.number);
    } else if constexpr (Kind == fetch_kind::gather) {
        return tex2Dgather<Result>(t, x, y, r.number);
    } else if constexpr (Kind == fetch_kind::plain) {
        switch (Shape) {
        case array_shape::array1d: return tex1D<Result>(t, x);
        case array_shape::array2d: return tex2D<Result>(t, x, y);
        case array_shape::array3d: return tex3D<Result>(t, x, y, z);
        case array_shape::layered1d: return tex1DLayered<Result>(t, x, r.number);
        case array_shape::layered2d: return tex2DLayered<Result>(t, x, y, r.number);
        case array_shape::cubemap: return texCubemap<Result>(t, x, y, z);
        default: return texCubemapLayered<Result>(t, x, y, z, r.number);
        }
    } else if constexpr (Kind == fetch_kind::level) {
        switch (Shape) {
        case array_shape::array1d: return tex1DLod<Result>(t, x, r.level);
        case array_shape::array2d: return tex2DLod<Result>(t, x, y, r.level);
        case array_shape::array3d: return tex3DLod<Result>(t, x, y, z, r.level);
        case array_shape::layered1d: return tex1DLayeredLod<Result>(t, x, r.number, r.level);
        case array_shape::layered2d: return tex2DLayeredLod<Result>(t, x, y, r.number, r.level);
        case array_shape::cubemap: return texCubemapLod<Result>(t, x, y, z, r.level);
        default: return texCubemapLayeredLod<Result>(t, x, y, z, r.number, r.level);
        }
    } else {
        const float4 dx{r.along_x.x, r.along_x.y, r.along_x.z, 0};
        const float4 dy{r.along_y.x, r.along_y.y, r.along_y.z, 0};
        switch (Shape) {
        case array_shape::array1d: return tex1DGrad<Result>(t, x, dx.x, dy.x);
        case array_shape::array2d: return tex2DGrad<Result>(t, x, y, {dx.x, dx.y}, {dy.x, dy.y});
        case array_shape::array3d: return tex3DGrad<Result>(t, x, y, z, dx, dy);
        case array_shape::layered1d: return tex1DLayeredGrad<Result>(t, x, r.number, dx.x, dy.x);
        case array_shape::layered2d: return tex2DLayeredGrad<Result>(t, x, y, r.number, {dx.x, dx.y}, {dy.x, dy.y});
        case array_shape::cubemap: return texCubemapGrad<Result>(t, x, y, z, dx, dy);
        default: return texCubemapLayeredGrad<Result>(t, x, y, z, r.number, dx, dy);
        }
    }
}

/// With integer coordinates the texture unit returns the stored bits, whatever its filter, and zero outside.
template <class Floats>
__device__ Floats load_by_index(cudaTextureObject_t t, int x, int y) {
    float channels[4];
    asm volatile("tex.2d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
                 : "=f"(channels[0]), "=f"(channels[1]), "=f"(channels[2]), "=f"(channels[3])
                 : "l"(t), "r"(x), "r"(y));
    Floats result;
    std::memcpy(static_cast<void*>(&result), channels, sizeof result);
    return result;
}

#endif

/// `Result` is a channel type, or a vector of them.
template <class Result, array_shape Shape, fetch_kind Kind>
TEXSPAN_HOST_DEVICE Result texture_fetch(const texture_handle& texture, fetch_request request) {
    using channel = channel_t<Result>;
    using lane = register_t<channel>;
    request.kind = Kind;
#if defined(__CUDA_ARCH__)
    using lanes = std::conditional_t<std::is_same_v<lane, float>, float4,
                                     std::conditional_t<std::is_same_v<lane, int>, int4, uint4>>;
    const lanes fetched = gpu_fetch<lanes, Shape, Kind>(texture.gpu, request);
#else
    if (texture.host == nullptr) {
        throw_fetch_on_host();
    }
    const fetch_bits bits = texture.host->fetch(request);
    vec<lane, 4> fetched;
    std::memcpy(static_cast<void*>(&fetched), &bits, sizeof fetched);
#endif
    const channel channels[4]{static_cast<channel>(fetched.x), static_cast<channel>(fetched.y),
                              static_cast<channel>(fetched.z), static_cast<channel>(fetched.w)};
    Result result;
    std::memcpy(static_cast<void*>(&result), channels, sizeof result);
    return result;
}

} // namespace texspan::detail
