#include "core/random_side.hpp"

#include "core/backend.hpp"
#include "core/fake_gpu.hpp"
#include "core/text.hpp"

#if TEXSPAN_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

using ts::detail::array_storage;
using ts::detail::text;

bool is_real_gpu(ts::device on) {
    return on.is_cuda() && on.description() != "fake";
}

std::vector<std::byte> noise(random_bits& random, std::int64_t size) {
    std::vector<std::byte> image(static_cast<std::size_t>(size) + 8);
    for (std::int64_t i = 0; i < size; i += 8) {
        const std::uint64_t bits = random();
        std::memcpy(image.data() + i, &bits, 8);
    }
    image.resize(static_cast<std::size_t>(size));
    return image;
}

#if TEXSPAN_WITH_CUDA
void check(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error{cudaGetErrorString(status)};
    }
}

cudaExtent cuda_extent(ts::extent3 extent) {
    return {static_cast<std::size_t>(extent.width), static_cast<std::size_t>(extent.height),
            static_cast<std::size_t>(extent.depth)};
}

/// An array of the same kind from the runtime, without the surface flag.
std::shared_ptr<array_storage> without_surface(const ts::any_array& model, std::shared_ptr<void>& owner) {
    cudaChannelFormatDesc channels{};
    cudaExtent extent{};
    unsigned flags = 0;
    cudaArray_t native = nullptr;
    check(cudaArrayGetInfo(&channels, &extent, &flags, model.native_handle()));
    check(cudaMalloc3DArray(&native, &channels, extent, flags & (cudaArrayLayered | cudaArrayCubemap)));
    owner = std::shared_ptr<cudaArray>{native, cudaFreeArray};
    const std::shared_ptr<array_storage> wrapped = ts::detail::wrap_array(native);
    wrapped->owner = &ts::detail::backend::of(model.device());
    return wrapped;
}
#endif

void move_bytes([[maybe_unused]] bool real_gpu, void* to, const void* from, std::size_t size) {
#if TEXSPAN_WITH_CUDA
    if (real_gpu) {
        check(cudaMemcpy(to, from, size, cudaMemcpyDefault));
        return check(cudaStreamSynchronize(nullptr));
    }
#endif
    std::memcpy(to, from, size);
}

void move_array(array_storage& array, std::vector<std::byte>& image, bool inward) {
#if TEXSPAN_WITH_CUDA
    if (array.host == nullptr) {
        // The runtime is slow with unaligned rows of pageable memory, and quick with device memory.
        ts::buffer<std::byte> dense{ts::device::cuda(), {.width = std::ssize(image)}};
        const auto row_size = static_cast<std::size_t>(array.extent.width * array.texel.size_bytes());
        cudaMemcpy3DParms copy{};
        (inward ? copy.dstArray : copy.srcArray) = array.native;
        (inward ? copy.srcPtr : copy.dstPtr) = {dense.data(), row_size, row_size,
                                                static_cast<std::size_t>(array.extent.height)};
        copy.extent = cuda_extent(array.extent);
        copy.kind = cudaMemcpyDeviceToDevice;
        move_bytes(true, dense.data(), image.data(), inward ? image.size() : 0);
        check(cudaMemcpy3D(&copy));
        return move_bytes(true, image.data(), dense.data(), inward ? 0 : image.size());
    }
#endif
    std::memcpy(inward ? array.host : image.data(), inward ? image.data() : array.host, image.size());
}

ts::array_shape shape_for(random_bits& random, ts::extent3 extent) {
    using enum ts::array_shape;
    std::vector shapes{array3d, layered2d};
    const auto allow = [&](ts::array_shape shape, bool fits) { shapes.insert(shapes.end(), fits ? 1 : 0, shape); };
    allow(array1d, extent.height == 1 && extent.depth == 1);
    allow(array2d, extent.depth == 1);
    allow(layered1d, extent.height == 1);
    allow(cubemap, extent.depth <= 6 && extent.width < 80 && extent.height < 80);
    allow(layered_cubemap, extent.width < 50 && extent.height < 50);
    return shapes[between(random, 0, std::ssize(shapes) - 1)];
}

random_side random_array(random_bits& random, ts::device on, ts::format texel, ts::extent3 extent) {
    using namespace ts::detail;
    const ts::array_shape shape = shape_for(random, extent);
    ts::extent3 whole = extent;
    for (int a = 0; a < 3 && !one_in(random, 4); ++a) {
        const bool exists = a < spatial_axes(shape) || (a == 2 && is_layered(shape));
        whole[a] += exists ? between(random, 0, a == 0 ? 37 : 3) : 0;
    }
    if (is_cubemap(shape)) {
        whole = {std::max(whole.width, whole.height), std::max(whole.width, whole.height), round_up(whole.depth, 6)};
    }
    random_side side;
    std::shared_ptr<array_storage> array = access::storage(ts::any_array{on, shape, texel, whole});
    const char* variety = "plain";
    if (one_in(random, 6) && extent.count() < 20'000) {
        variety = "level 1";
        ts::extent3 top = whole;
        for (int a = 0; a < spatial_axes(shape); ++a) {
            top[a] = 2 * top[a] + 1;
        }
        array = make_mipmap(on, shape, texel, top, 2)->levels[1];
    } else if (on.is_cuda() && one_in(random, 4)) {
        variety = "no surface";
#if TEXSPAN_WITH_CUDA
        array = is_real_gpu(on) ? without_surface(ts::any_array{array}, side.storage) : array;
#endif
        array = is_real_gpu(on) ? array : access::storage(fake_gpu::array_without_surface(on, shape, texel, whole));
    }
    ts::index3 origin;
    for (int a = 0; a < 3; ++a) {
        origin[a] = between(random, 0, whole[a] - extent[a]);
    }
    side.operand = operand_of(array, {origin, extent});
    side.on_device = on.is_cuda();
    side.strides = dense_strides(whole, texel.size_bytes());
    side.first = offset_of(origin, side.strides);
    side.image = noise(random, whole.count() * texel.size_bytes());
    move_array(*array, side.image, true);
    side.read_back = [array, size = side.image.size()] {
        std::vector<std::byte> image(size);
        move_array(*array, image, false);
        return image;
    };
    side.description =
        fmt::format("array of shape {} ({}), {} from {}", static_cast<int>(shape), variety, text(whole), text(origin));
    return side;
}

/// Sets the side's strides and first texel, and returns the size of its storage.
std::int64_t lay_out(random_bits& random, random_side& side, ts::format texel, ts::extent3 extent, bool as_rows) {
    const bool tidy = one_in(random, 2);
    const std::int64_t unit = tidy ? texel.size_bytes() : one_in(random, 4) ? 1 : texel.size_bytes() / texel.channels;
    std::array order{0, 1, 2};
    if (!tidy && !as_rows && one_in(random, 2)) {
        std::ranges::shuffle(order, random);
    }
    side.first = one_in(random, 2) ? 0 : unit * between(random, 0, 9);
    std::int64_t end = side.first + texel.size_bytes();
    std::int64_t stride = texel.size_bytes();
    for (const int a : order) {
        const bool may_stray = a != order[0] || (!tidy && !as_rows);
        if (may_stray && one_in(random, 3)) {
            stride += (tidy && a == 2 ? side.strides.y.count() : unit) * between(random, 1, 3);
        }
        const bool flipped = may_stray && !tidy && one_in(random, 5);
        side.strides[a] = ts::bytes{flipped ? -stride : stride};
        side.first += flipped ? (extent[a] - 1) * stride : 0;
        end += (extent[a] - 1) * stride;
        stride *= extent[a];
    }
    return end + (one_in(random, 2) ? 0 : 24);
}

} // namespace

random_side side_maker::linear(random_bits& random, ts::device on, ts::format texel, ts::extent3 extent, int role) {
    using enum ts::memory_kind;
    const ts::memory_kind kind =
        std::array{host, host, host, pinned, managed, device, device, pitched}[between(random, 0, 7)];
    const bool as_rows = kind == host && one_in(random, 4);
    random_side side;
    std::byte* memory = nullptr;
    std::int64_t size = 0;
    if (kind == pitched) {
        const ts::detail::allocation made = ts::detail::allocate(on, kind, texel, extent);
        side.storage = made.memory;
        side.strides = made.texels.strides();
        size = side.strides.z.count() * extent.depth;
        memory = static_cast<std::byte*>(made.texels.data());
    } else {
        size = lay_out(random, side, texel, extent, as_rows);
        auto& kept = kept_[{on.ordinal(), kind, role}];
        if (!kept || kept->extent().width < size || kind == host || kind == device) {
            kept = std::make_shared<ts::buffer<std::byte>>(on, ts::extent3{.width = size}, kind);
        }
        side.storage = kept;
        memory = kept->data();
    }
    const bool real_gpu = is_real_gpu(on) && kind != host;
    side.on_device = on.is_cuda() && kind != host && kind != pinned;
    side.image = noise(random, size);
    move_bytes(real_gpu, memory, side.image.data(), side.image.size());
    side.read_back = [=] {
        std::vector<std::byte> image(static_cast<std::size_t>(size));
        move_bytes(real_gpu, image.data(), memory, image.size());
        return image;
    };
    side.operand = ts::detail::operand_of(ts::any_view{memory + side.first, texel, extent, side.strides});
    if (as_rows) {
        side.operand.kind = ts::detail::operand::layout::rows;
        for (std::int64_t row = 0; row < extent.height * extent.depth; ++row) {
            side.operand.row_pointers.push_back(
                memory + (side.texel({0, row % extent.height, row / extent.height}) - side.image.data()));
        }
    }
    side.description =
        fmt::format("{} of kind {} from byte {}, strides {} {} {}", as_rows ? "rows" : "memory", static_cast<int>(kind),
                    side.first, side.strides.x.count(), side.strides.y.count(), side.strides.z.count());
    return side;
}

random_side side_maker::make(random_bits& random, ts::format texel, ts::extent3 extent, int role) {
    const ts::device on = devices_[between(random, 0, std::ssize(devices_) - 1)];
    const bool fits_array = texel.type != ts::scalar::opaque && texel.type != ts::scalar::bfloat16 &&
                            texel.size_bytes() / texel.channels <= 4 && texel.channels != 3 && texel.channels <= 4 &&
                            extent.width < 8000 && extent.depth < 1000;
    const bool as_array = fits_array && one_in(random, 2);
    // CUDA knows only one device, so linear memory cannot be on its double.
    const ts::device home = !as_array && is_real_gpu(on) ? ts::device::cuda() : on;
    random_side side = as_array ? random_array(random, home, texel, extent) : linear(random, home, texel, extent, role);
    side.device = home;
    side.description += fmt::format(" of {} on {}", to_string(texel), home.name());
    return side;
}
