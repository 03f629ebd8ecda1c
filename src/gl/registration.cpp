#include "gl/registration.hpp"

#include "core/text.hpp"
#include "core/texture/array.hpp"

#if TEXSPAN_WITH_CUDA

#include "cuda/context.hpp"

#include <cuda_gl_interop.h>

#include <algorithm>

namespace texspan::gl::detail {

using cuda::check;
using cuda::context_scope;

void check_context_runs_on(const char* what, device gpu) {
    const context_scope scope{gpu.ordinal()};
    std::array<int, 16> ordinals{};
    unsigned count = 0;
    if (cudaGLGetDevices(&count, ordinals.data(), ordinals.size(), cudaGLDeviceListAll) != cudaSuccess) {
        cudaGetLastError();
        count = 0;
    }
    const std::span found{ordinals.data(), std::min<std::size_t>(count, ordinals.size())};
    if (std::ranges::find(found, gpu.ordinal()) == found.end()) {
        fail("{}: the OpenGL context runs on {} ({}), so it shares no memory with {} ({}).\nMake the context on that "
             "GPU, or wrap the object with {{.through_host = true}}.",
             what, reinterpret_cast<const char*>(glGetString(GL_RENDERER)),
             found.empty() ? "no CUDA device" : fmt::format("cuda:{}", found[0]), gpu.name(), gpu.description());
    }
}

registration register_object(device gpu, const description& object, bool read_only) {
    const context_scope scope{gpu.ordinal()};
    const auto access = read_only ? cudaGraphicsRegisterFlagsReadOnly : cudaGraphicsRegisterFlagsNone;
    cudaGraphicsResource* registered = nullptr;
    cudaError_t status = cudaSuccess;
    if (object.kind == object_kind::buffer) {
        status = cudaGraphicsGLRegisterBuffer(&registered, object.name, access);
    } else {
        unsigned uses = read_only ? access : cudaGraphicsRegisterFlagsSurfaceLoadStore;
        if (object.shape == array_shape::array2d) {
            uses |= cudaGraphicsRegisterFlagsTextureGather;
        }
        status = cudaGraphicsGLRegisterImage(&registered, object.name, object.target, uses);
    }
    if (status != cudaSuccess) {
        check(status, fmt::format("registering {} ({}) with {}", name_of(object), storage_of(object), gpu.name()));
    }
    return cuda::owned(registered, scope, cudaGraphicsUnregisterResource);
}

void map_objects(std::span<cudaGraphicsResource*> objects, const stream& in) {
    const context_scope scope{in.device().ordinal(), in.native_handle()};
    check(cudaGraphicsMapResources(static_cast<int>(objects.size()), objects.data(), in.native_handle()),
          "cudaGraphicsMapResources");
}

void unmap_objects(std::span<cudaGraphicsResource*> objects, const stream& in) {
    const context_scope scope{in.device().ordinal(), in.native_handle()};
    check(cudaGraphicsUnmapResources(static_cast<int>(objects.size()), objects.data(), in.native_handle()),
          "cudaGraphicsUnmapResources");
}

std::shared_ptr<array_storage> mapped_array(device gpu, cudaGraphicsResource* mapped, const description& image) {
    const context_scope scope{gpu.ordinal()};
    cudaArray_t native = nullptr;
    if (is_layered(image.shape)) {
        // A sub-resource would be one layer.
        cudaMipmappedArray_t levels = nullptr;
        check(cudaGraphicsResourceGetMappedMipmappedArray(&levels, mapped),
              "cudaGraphicsResourceGetMappedMipmappedArray");
        check(cudaGetMipmappedArrayLevel(&native, levels, static_cast<unsigned>(image.level)),
              "cudaGetMipmappedArrayLevel");
    } else {
        check(cudaGraphicsSubResourceGetMappedArray(&native, mapped, 0, static_cast<unsigned>(image.level)),
              "cudaGraphicsSubResourceGetMappedArray");
    }
    std::shared_ptr<array_storage> array = wrap_array(native);
    if (array->shape != image.shape || array->extent != image.extent || array->texel != image.texel) {
        fail<device_error>("CUDA maps {} ({}) as {} of {} texels of {}.\nWrap it with {{.through_host = true}}.",
                           name_of(image), storage_of(image), shape_name(array->shape), text(array->extent),
                           to_string(array->texel));
    }
    return array;
}

std::byte* mapped_memory(device gpu, cudaGraphicsResource* mapped) {
    const context_scope scope{gpu.ordinal()};
    void* first = nullptr;
    std::size_t size = 0;
    check(cudaGraphicsResourceGetMappedPointer(&first, &size, mapped), "cudaGraphicsResourceGetMappedPointer");
    return static_cast<std::byte*>(first);
}

} // namespace texspan::gl::detail

#else

// Only a GPU comes here, and a build without CUDA has none.
namespace texspan::gl::detail {
namespace {

[[noreturn]] void throw_no_cuda() {
    fail<device_error>("no CUDA device: this texspan was built without the CUDA toolkit");
}

} // namespace

void check_context_runs_on(const char* /*what*/, device /*gpu*/) {
    throw_no_cuda();
}

registration register_object(device /*gpu*/, const description& /*object*/, bool /*read_only*/) {
    throw_no_cuda();
}

void map_objects(std::span<cudaGraphicsResource*> /*objects*/, const stream& /*in*/) {
    throw_no_cuda();
}

void unmap_objects(std::span<cudaGraphicsResource*> /*objects*/, const stream& /*in*/) {
    throw_no_cuda();
}

std::shared_ptr<array_storage> mapped_array(device /*gpu*/, cudaGraphicsResource* /*mapped*/,
                                            const description& /*image*/) {
    throw_no_cuda();
}

std::byte* mapped_memory(device /*gpu*/, cudaGraphicsResource* /*mapped*/) {
    throw_no_cuda();
}

} // namespace texspan::gl::detail

#endif
