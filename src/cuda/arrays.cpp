#include "cuda/arrays.hpp"

#include "core/copy/channel_conversion.hpp"
#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "core/texture/texture.hpp"
#include "cuda/backend.hpp"
#include "cuda/spares.hpp"

#include <mutex>

namespace texspan::cuda {
namespace {

using namespace detail;

cudaChannelFormatDesc channel_description(format texel) {
    const auto bits = [&](int channel) { return channel < texel.channels ? 8 * size_of(texel.type) : 0; };
    return {bits(0), bits(1), bits(2), bits(3),
            !is_integer(texel.type) ? cudaChannelFormatKindFloat
            : is_signed(texel.type) ? cudaChannelFormatKindSigned
                                    : cudaChannelFormatKindUnsigned};
}

// CUDA's kinds are in block_format's order.
constexpr int first_block_kind = cudaChannelFormatKindUnsignedBlockCompressed1;
constexpr int last_block_kind = cudaChannelFormatKindUnsignedBlockCompressed7SRGB;
static_assert(last_block_kind - first_block_kind == static_cast<int>(block_format::bc7_srgb));

bool holds_halves(block_format blocks) {
    return blocks == block_format::bc6h || blocks == block_format::bc6h_signed;
}

bool is_srgb(block_format blocks) {
    using enum block_format;
    return blocks == bc1_srgb || blocks == bc2_srgb || blocks == bc3_srgb || blocks == bc7_srgb;
}

cudaChannelFormatDesc channel_description(const array_layout& layout) {
    if (!layout.compressed) {
        return channel_description(layout.texel);
    }
    using enum block_format;
    const block_format blocks = layout.compressed->blocks;
    cudaChannelFormatDesc described =
        channel_description(holds_halves(blocks)                    ? format{scalar::float16, 3}
                            : blocks == bc4 || blocks == bc4_signed ? format{scalar::uint8, 1}
                            : blocks == bc5 || blocks == bc5_signed ? format{scalar::uint8, 2}
                                                                    : format{scalar::uint8, 4});
    described.f = static_cast<cudaChannelFormatKind>(first_block_kind + static_cast<int>(blocks));
    return described;
}

format format_of_description(cudaChannelFormatDesc described) {
    if (described.f >= cudaChannelFormatKindUnsignedNormalized8X1 &&
        described.f <= cudaChannelFormatKindSignedNormalized16X4) {
        described.f = described.f <= cudaChannelFormatKindUnsignedNormalized16X4 ? cudaChannelFormatKindUnsigned
                                                                                 : cudaChannelFormatKindSigned;
    }
    const int channels = described.w != 0 ? 4 : described.y != 0 ? 2 : 1;
    for (const scalar type : number_types) {
        const format texel{type, channels};
        const cudaChannelFormatDesc candidate = channel_description(texel);
        if (type != scalar::bfloat16 && std::memcmp(&candidate, &described, sizeof described) == 0) {
            return texel;
        }
    }
    fail("array: its channel format (kind {}, with {}, {}, {} and {} bits) is packed or planar.\n"
         "Only 1, 2 or 4 equal channels of integers or floats, and BC1 to BC7, can be wrapped.",
         static_cast<int>(described.f), described.x, described.y, described.z, described.w);
}

/// The runtime wants 0 for the axes that a shape lacks.
cudaExtent allocation_extent(const array_layout& layout) {
    const bool flat = layout.shape == array_shape::array1d || layout.shape == array_shape::array2d;
    const extent3 extent = layout.sampled_extent();
    return {static_cast<std::size_t>(extent.width),
            static_cast<std::size_t>(spatial_axes(layout.shape) == 1 ? 0 : extent.height),
            static_cast<std::size_t>(flat ? 0 : extent.depth)};
}

extent3 surface_limit(const cudaDeviceProp& p, array_shape shape) {
    switch (shape) {
    case array_shape::array1d: return {p.maxSurface1D, 1, 1};
    case array_shape::array2d: return {p.maxSurface2D[0], p.maxSurface2D[1], 1};
    case array_shape::array3d: return {p.maxSurface3D[0], p.maxSurface3D[1], p.maxSurface3D[2]};
    case array_shape::layered1d: return {p.maxSurface1DLayered[0], 1, p.maxSurface1DLayered[1]};
    case array_shape::layered2d: return {p.maxSurface2DLayered[0], p.maxSurface2DLayered[1], p.maxSurface2DLayered[2]};
    case array_shape::cubemap: return {p.maxSurfaceCubemap, p.maxSurfaceCubemap, 6};
    default: return {p.maxSurfaceCubemapLayered[0], p.maxSurfaceCubemapLayered[0], p.maxSurfaceCubemapLayered[1]};
    }
}

unsigned allocation_flags(const cudaDeviceProp& p, const array_layout& layout) {
    const extent3 extent = layout.sampled_extent();
    const index3 last{extent.width - 1, extent.height - 1, extent.depth - 1};
    const bool gathers =
        layout.shape == array_shape::array2d && contains({p.maxTexture2DGather[0], p.maxTexture2DGather[1], 1}, last);
    return (is_layered(layout.shape) ? cudaArrayLayered : 0U) | (is_cubemap(layout.shape) ? cudaArrayCubemap : 0U) |
           (!layout.compressed && contains(surface_limit(p, layout.shape), last) ? cudaArraySurfaceLoadStore : 0U) |
           (gathers ? cudaArrayTextureGather : 0U);
}

std::string allocation_text(const array_layout& layout) {
    return fmt::format("allocating {} of {} texels ({})", shape_name(layout.shape), text(layout.sampled_extent()),
                       text(bytes{layout.extent.count() * layout.texel.size_bytes()}));
}

cudaError_t make_surface(cudaSurfaceObject_t& made, cudaArray_t array) {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    return cudaCreateSurfaceObject(&made, &resource);
}

/// For a call that makes a surface or a texture of an array.
void check_reach(cudaError_t status, const char* call) {
    if (status == cudaErrorPeerAccessNotEnabled) {
        cudaGetLastError();
        fail("array: it was made in another CUDA context than this call's, whose kernels cannot reach it.\n"
             "Make that context current in this thread, or pass one of its streams.");
    }
    check(status, call);
}

class cuda_array final : public array_storage {
public:
    cuda_array(detail::backend& on, const context_scope& scope, const array_layout& layout, cudaArray_t handle,
               unsigned flags, std::shared_ptr<void> allocation)
        : array_storage(on, layout), home_(scope), allocation_(std::move(allocation)) {
        native = handle;
        has_surface = (flags & cudaArraySurfaceLoadStore) != 0;
    }

    ~cuda_array() override {
        const auto destroy = [ending = surface_] { return cudaDestroySurfaceObject(ending); };
        if (surface_ != 0 && surface_escaped) {
            release_in_order(home_, *tie, destroy);
        } else if (surface_ != 0) {
            home_.clean_up(destroy);
        }
    }

    unsigned long long surface() override {
        const std::scoped_lock lock{mutex_};
        if (surface_ == 0) {
            const context_scope scope{home_.context()};
            check_reach(make_surface(surface_, native), "cudaCreateSurfaceObject");
        }
        return surface_;
    }

    CUcontext context() const { return home_.context(); }

private:
    birthplace home_;
    std::shared_ptr<void> allocation_;
    std::mutex mutex_;
    cudaSurfaceObject_t surface_ = 0;
};

std::shared_ptr<array_storage> wrap(gpu_backend& owner, const context_scope& scope, cudaArray_t native) {
    cudaChannelFormatDesc described{};
    cudaExtent size{};
    unsigned flags = 0;
    check(cudaArrayGetInfo(&described, &size, &flags, native), "cudaArrayGetInfo");
    const bool layered = (flags & cudaArrayLayered) != 0;
    array_shape shape = size.depth != 0    ? array_shape::array3d
                        : size.height != 0 ? array_shape::array2d
                                           : array_shape::array1d;
    if ((flags & cudaArrayCubemap) != 0) {
        shape = layered ? array_shape::layered_cubemap : array_shape::cubemap;
    } else if (layered) {
        shape = size.height != 0 ? array_shape::layered2d : array_shape::layered1d;
    }
    const auto side = [](std::size_t length) { return std::max<std::int64_t>(static_cast<std::int64_t>(length), 1); };
    const extent3 extent{side(size.width), side(size.height), side(size.depth)};
    const array_layout layout =
        described.f >= first_block_kind && described.f <= last_block_kind
            ? compressed_layout(shape, static_cast<block_format>(described.f - first_block_kind), extent)
            : array_layout{shape, format_of_description(described), extent};
    return std::make_shared<cuda_array>(owner, scope, layout, native, flags, nullptr);
}

cudaResourceDesc resource_description(const texture_source& source) {
    cudaResourceDesc resource{};
    const any_view& memory = source.memory;
    if (source.mipmap) {
        resource.resType = cudaResourceTypeMipmappedArray;
        resource.res.mipmap.mipmap = source.mipmap->native;
    } else if (source.array) {
        resource.resType = cudaResourceTypeArray;
        resource.res.array.array = source.array->native;
    } else if (source.unshaped) {
        resource.resType = cudaResourceTypeLinear;
        resource.res.linear.devPtr = kernel_address(memory.data());
        resource.res.linear.desc = channel_description(memory.format());
        resource.res.linear.sizeInBytes =
            static_cast<std::size_t>(memory.extent().count() * memory.format().size_bytes());
    } else {
        resource.resType = cudaResourceTypePitch2D;
        resource.res.pitch2D.devPtr = kernel_address(memory.data());
        resource.res.pitch2D.desc = channel_description(memory.format());
        resource.res.pitch2D.width = static_cast<std::size_t>(memory.extent().width);
        resource.res.pitch2D.height = static_cast<std::size_t>(memory.extent().height);
        resource.res.pitch2D.pitchInBytes = static_cast<std::size_t>(memory.strides().y.count());
    }
    return resource;
}

cudaTextureDesc texture_description(const texture_source& source, const texture_settings& settings) {
    static constexpr std::array modes{cudaAddressModeClamp, cudaAddressModeWrap, cudaAddressModeMirror,
                                      cudaAddressModeBorder};
    const auto filter = [](filter_mode mode) {
        return mode == filter_mode::linear ? cudaFilterModeLinear : cudaFilterModePoint;
    };
    const std::shared_ptr<array_storage> array = top_array(source);
    const int axes = array ? spatial_axes(array->shape) : 2;
    cudaTextureDesc texture{};
    for (int a = 0; a < 3; ++a) {
        // The hardware sees a 1D texture as 2D, and in border mode would blend in the rows above and below it.
        texture.addressMode[a] =
            a < axes ? modes.at(static_cast<std::size_t>(settings.modes[a])) : cudaAddressModeClamp;
    }
    texture.filterMode = filter(settings.filter);
    texture.readMode = settings.read == read_mode::element ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
    texture.sRGB = settings.read == read_mode::srgb ? 1 : 0;
    if (array && array->compressed) {
        // CUDA takes no other settings for these.
        const block_format blocks = array->compressed->blocks;
        texture.readMode = holds_halves(blocks) ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
        texture.sRGB = is_srgb(blocks) ? 1 : 0;
    }
    std::memcpy(texture.borderColor, &settings.border, sizeof texture.borderColor);
    texture.normalizedCoords = settings.normalized ? 1 : 0;
    if (source.mipmap) {
        texture.mipmapFilterMode = filter(settings.mip_filter);
        texture.maxMipmapLevelClamp = static_cast<float>(source.mipmap->levels.size() - 1);
        texture.disableTrilinearOptimization = 1;
    }
    return texture;
}

class cuda_texture final : public texture_object {
public:
    cuda_texture(const context_scope& scope, const texture_source& source, const texture_settings& settings)
        : home_(scope) {
        const cudaResourceDesc resource = resource_description(source);
        const cudaTextureDesc texture = texture_description(source, settings);
        check_reach(cudaCreateTextureObject(&object_, &resource, &texture, nullptr), "cudaCreateTextureObject");
    }

    ~cuda_texture() override {
        home_.clean_up([&] { return cudaDestroyTextureObject(object_); });
    }

    texture_handle handle() const override { return {.gpu = object_}; }

    void outlive_kernels(const stream_tie& tie, const std::shared_ptr<void>& objects) const noexcept override {
        release_in_order(home_, tie, [objects] { return cudaSuccess; });
    }

private:
    birthplace home_;
    cudaTextureObject_t object_ = 0;
};

/// An array or a mipmapped array, which follows `tie` at its end.
template <class Native, cudaError_t (*Free)(Native*), class Allocate>
std::shared_ptr<Native> owned_array(const context_scope& scope, const array_layout& top, std::size_t levels,
                                    const std::shared_ptr<stream_tie>& tie, const Allocate& allocate) {
    const birthplace home{scope};
    const allocation_kind kind{.size = top.extent.count() * top.texel.size_bytes(),
                               .shape = top.shape,
                               .texel = top.texel,
                               .extent = top.extent,
                               .levels = levels,
                               .compressed = top.compressed};
    void* handle = nullptr;
    const cudaError_t status = reuse_or_allocate(home, kind, handle, [&] {
        Native* made = nullptr;
        const cudaError_t result = allocate(&made);
        handle = made;
        return result;
    });
    if (status != cudaSuccess) {
        check(status, allocation_text(top));
    }
    return {static_cast<Native*>(handle), [home, kind, tie](Native* ending) {
                spare_or_free(home, *tie, kind, ending, [](void* spare) { return Free(static_cast<Native*>(spare)); });
            }};
}

std::shared_ptr<mipmap_storage> levels_of(detail::backend& owner, const context_scope& scope,
                                          const std::vector<array_layout>& levels, unsigned flags,
                                          const std::shared_ptr<cudaMipmappedArray>& allocation,
                                          const std::shared_ptr<stream_tie>& tie) {
    auto mipmap = std::make_shared<mipmap_storage>();
    mipmap->native = allocation.get();
    for (const array_layout& layout : levels) {
        cudaArray_t level = nullptr;
        check(cudaGetMipmappedArrayLevel(&level, mipmap->native, mipmap->levels.size()), "cudaGetMipmappedArrayLevel");
        mipmap->levels.push_back(std::make_shared<cuda_array>(owner, scope, layout, level, flags, allocation));
        mipmap->levels.back()->tie = tie;
    }
    return mipmap;
}

} // namespace

std::shared_ptr<array_storage> make_array(detail::backend& owner, const context_scope& scope,
                                          const cudaDeviceProp& properties, const array_layout& layout) {
    const cudaChannelFormatDesc described = channel_description(layout);
    const unsigned flags = allocation_flags(properties, layout);
    const auto tie = std::make_shared<stream_tie>();
    const auto allocation = owned_array<cudaArray, cudaFreeArray>(scope, layout, 0, tie, [&](cudaArray_t* made) {
        return cudaMalloc3DArray(made, &described, allocation_extent(layout), flags);
    });
    auto array = std::make_shared<cuda_array>(owner, scope, layout, allocation.get(), flags, allocation);
    array->tie = tie;
    return array;
}

std::shared_ptr<mipmap_storage> make_mipmap(detail::backend& owner, const context_scope& scope,
                                            const cudaDeviceProp& properties, const std::vector<array_layout>& levels) {
    const array_layout& top = levels.front();
    const cudaChannelFormatDesc described = channel_description(top);
    const unsigned flags = allocation_flags(properties, top);
    const auto tie = std::make_shared<stream_tie>();
    const auto allocation = owned_array<cudaMipmappedArray, cudaFreeMipmappedArray>(
        scope, top, levels.size(), tie, [&](cudaMipmappedArray_t* made) {
            return cudaMallocMipmappedArray(made, &described, allocation_extent(top), levels.size(), flags);
        });
    return levels_of(owner, scope, levels, flags, allocation, tie);
}

std::shared_ptr<mipmap_storage> map_mipmap(detail::backend& owner, const context_scope& scope,
                                           const cudaDeviceProp& properties, const std::vector<array_layout>& levels,
                                           const std::shared_ptr<CUexternalMemory_st>& memory, std::uint64_t offset,
                                           bool color_attachment) {
    const array_layout& top = levels.front();
    cudaExternalMemoryMipmappedArrayDesc described{};
    described.offset = offset;
    described.formatDesc = channel_description(top);
    described.extent = allocation_extent(top);
    described.flags = allocation_flags(properties, top) | (color_attachment ? cudaArrayColorAttachment : 0U);
    described.numLevels = levels.size();
    cudaMipmappedArray_t mapped = nullptr;
    check(
        cudaExternalMemoryGetMappedMipmappedArray(&mapped, memory.get(), &described),
        fmt::format("mapping {} of {} texels onto imported memory", shape_name(top.shape), text(top.sampled_extent())));
    const auto tie = std::make_shared<stream_tie>();
    const auto release = [home = birthplace{scope}, tie, memory](cudaMipmappedArray_t ending) {
        release_in_order(home, *tie, [ending, memory] { return cudaFreeMipmappedArray(ending); });
    };
    return levels_of(owner, scope, levels, described.flags, {mapped, release}, tie);
}

std::unique_ptr<texture_object> make_texture(const context_scope& scope, const texture_source& source,
                                             const texture_settings& settings) {
    return std::make_unique<cuda_texture>(scope, source, settings);
}

cudaSurfaceObject_t kernel_surface(array_storage& array) {
    // In another context the handle names some other surface, or none, and the kernel still succeeds. A green context
    // shares its primary's handles; CUDA tells the two apart by whether it lets a surface be made.
    if (static_cast<cuda_array&>(array).context() != current_context()) {
        cudaSurfaceObject_t trial = 0;
        check_reach(make_surface(trial, array.native), "cudaCreateSurfaceObject");
        check(cudaDestroySurfaceObject(trial), "cudaDestroySurfaceObject");
    }
    return array.surface();
}

std::shared_ptr<array_storage> wrap_array(cudaArray* native) {
    gpu_backend& owner = cuda::backend_of(nullptr);
    return wrap(owner, context_scope{owner.ordinal()}, native);
}

std::shared_ptr<mipmap_storage> wrap_mipmap(cudaMipmappedArray* native, int levels) {
    gpu_backend& owner = cuda::backend_of(nullptr);
    const context_scope scope{owner.ordinal()};
    auto mipmap = std::make_shared<mipmap_storage>();
    mipmap->native = native;
    cudaArray_t level = nullptr;
    check(cudaGetMipmappedArrayLevel(&level, native, 0), "cudaGetMipmappedArrayLevel");
    mipmap->levels.push_back(wrap(owner, scope, level));
    // CUDA tells the number of levels only by refusing the one after the last.
    const int most = levels != 0 ? levels : full_level_count(*mipmap->levels.front());
    for (int number = 1; number < most; ++number) {
        if (cudaGetMipmappedArrayLevel(&level, native, number) != cudaSuccess) {
            cudaGetLastError();
            break;
        }
        mipmap->levels.push_back(wrap(owner, scope, level));
    }
    return mipmap;
}

} // namespace texspan::cuda
