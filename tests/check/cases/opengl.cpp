#include "cases.hpp"

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <cuda_gl_interop.h>

namespace {

/// Ends the program with status 77 where NVIDIA's driver has no OpenGL.
void make_context_current() {
    const auto list = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    const auto query = reinterpret_cast<PFNEGLQUERYDEVICEATTRIBEXTPROC>(eglGetProcAddress("eglQueryDeviceAttribEXT"));
    EGLDeviceEXT devices[16];
    EGLint count = 0;
    if (list != nullptr) {
        list(16, devices, &count);
    }
    for (int i = 0; i < count; ++i) {
        if (EGLAttrib ordinal = -1; query(devices[i], EGL_CUDA_DEVICE_NV, &ordinal) == EGL_TRUE && ordinal == 0) {
            EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
            eglInitialize(display, nullptr, nullptr);
            eglBindAPI(EGL_OPENGL_API);
            EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
            expect(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_TRUE);
            return;
        }
    }
    std::exit(77);
}

GLuint gl_texture(GLenum target, GLint format = GL_RGBA32F) {
    make_context_current();
    GLuint texture = 0;
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    if (format != 0 && target == GL_TEXTURE_2D) {
        glTexImage2D(target, 0, format, 7, 5, 0, GL_RGBA, GL_FLOAT, nullptr);
    } else if (format != 0) {
        glTexImage3D(target, 0, format, 7, 5, 3, 0, GL_RGBA, GL_FLOAT, nullptr);
    }
    return texture;
}

/// A texture of 7 x 5 (x 3) texels, registered and mapped.
struct shared_texture {
    GLenum target;
    cudaGraphicsResource_t resource = nullptr;
    cudaArray_t array = nullptr;
    bool mapped = true;

    explicit shared_texture(GLenum kind, unsigned flags = 0, GLint format = GL_RGBA32F) : target{kind} {
        ok(cudaGraphicsGLRegisterImage(&resource, gl_texture(target, format), target, flags));
        ok(cudaGraphicsMapResources(1, &resource));
        ok(cudaGraphicsSubResourceGetMappedArray(&array, resource, 0, 0));
    }
    ~shared_texture() {
        unmap();
        ok(cudaGraphicsUnregisterResource(resource));
    }

    void unmap() {
        if (mapped) {
            ok(cudaGraphicsUnmapResources(1, &resource));
        }
        mapped = false;
    }

    std::vector<float> as_opengl_sees_it() {
        unmap();
        std::vector<float> texels(420);
        glGetTexImage(target, 0, GL_RGBA, GL_FLOAT, texels.data());
        return texels;
    }
};

void* ramp_on_device() {
    void* memory = zeroed_memory(1680);
    ok(cudaMemcpy(memory, ramp(420).data(), 1680, up));
    return memory;
}

} // namespace

CASE(pitch_of_the_whole_volume_into_a_read_only_texture) {
    shared_texture texture{GL_TEXTURE_3D, faulty ? cudaGraphicsRegisterFlagsReadOnly : cudaGraphicsRegisterFlagsNone};
    const auto copy = copy_of({ramp_on_device(), faulty ? 1680U : 112U, 7, 5}, texture.array, {7, 5, 3});
    ok(cudaMemcpy3D(&copy)); // error: pitch, error: read_only
    expect(texture.as_opengl_sees_it() == ramp(420));
}

CASE(depth_as_ysize) {
    shared_texture texture{GL_TEXTURE_3D};
    const auto copy = copy_of({ramp_on_device(), 112, 7, faulty ? 3U : 5U}, texture.array, {7, 5, 3});
    ok(cudaMemcpy3D(&copy)); // error: slice_height
    expect(texture.as_opengl_sees_it() == ramp(420));
}

CASE(layers_into_one_sub_resource_left_mapped) {
    cudaGraphicsResource_t resource = nullptr;
    ok(cudaGraphicsGLRegisterImage(&resource, gl_texture(GL_TEXTURE_2D_ARRAY), GL_TEXTURE_2D_ARRAY, 0));
    ok(cudaGraphicsMapResources(1, &resource)); // warning: still_mapped
    cudaArray_t array = nullptr;
    if (faulty) {
        ok(cudaGraphicsSubResourceGetMappedArray(&array, resource, 0, 0));
    } else {
        cudaMipmappedArray_t levels = nullptr;
        ok(cudaGraphicsResourceGetMappedMipmappedArray(&levels, resource));
        ok(cudaGetMipmappedArrayLevel(&array, levels, 0));
    }
    const cudaExtent extent = faulty ? cudaExtent{7, 7, 5} : cudaExtent{7, 5, 3};
    const auto copy = copy_of(zeroed_volume({extent.width * 16, extent.height, extent.depth}), array, extent);
    ok(cudaMemcpy3D(&copy)); // error: one_layer
    if (!faulty) {
        ok(cudaGraphicsUnmapResources(1, &resource));
        ok(cudaGraphicsUnregisterResource(resource));
    }
}

CASE(only_the_first_sub_resource_filled) {
    shared_texture texture{GL_TEXTURE_2D_ARRAY};
    const std::vector<float> host = ramp(420);
    for (size_t layer = 0; layer < (faulty ? 1 : 3); ++layer) {
        ok(cudaGraphicsSubResourceGetMappedArray(&texture.array, texture.resource, layer, 0));
        ok(cudaMemcpy2DToArray(texture.array, 0, 0, &host[layer * 140], 112, 112, 5, up)); // warning: one_layer
    }
    expect(texture.as_opengl_sees_it() == host);
}

CASE(floats_into_unsized_rgba) {
    const shared_texture texture{GL_TEXTURE_2D, 0, faulty ? GL_RGBA : GL_RGBA32F};
    ok(cudaMemcpy2DToArray(texture.array, 0, 0, ramp(140).data(), 112, 112, 5, up)); // error: texel_size
}

CASE(float_volume_into_unsized_rgba) {
    const shared_texture texture{GL_TEXTURE_3D, 0, faulty ? GL_RGBA : GL_RGBA32F};
    const auto copy = copy_of({ramp_on_device(), 112, 7, 5}, texture.array, {7, 5, 3});
    ok(cudaMemcpy3D(&copy)); // warning: texel_size
}

CASE(rgb_rows_into_four_channels) {
    const shared_texture texture{GL_TEXTURE_3D};
    const auto copy = copy_of({ramp_on_device(), faulty ? 84U : 112U, 7, 5}, texture.array, {7, 5, 3});
    ok(cudaMemcpy3D(&copy)); // error: texel_size
}

CASE(texture_with_no_storage) {
    cudaGraphicsResource_t resource = nullptr;
    const GLuint texture = gl_texture(GL_TEXTURE_2D, faulty ? 0 : GL_RGBA8);
    ok(cudaGraphicsGLRegisterImage(&resource, texture, GL_TEXTURE_2D, 0)); // error: gl_storage
    if (resource != nullptr) {
        ok(cudaGraphicsUnregisterResource(resource));
    }
}

CASE(no_current_context) {
    cudaGraphicsResource_t resource = nullptr;
    const GLuint texture = gl_texture(GL_TEXTURE_2D);
    if (faulty) {
        eglMakeCurrent(eglGetCurrentDisplay(), EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    }
    ok(cudaGraphicsGLRegisterImage(&resource, texture, GL_TEXTURE_2D, 0)); // error: gl_context
    if (resource != nullptr) {
        ok(cudaGraphicsUnregisterResource(resource));
    }
}

CASE(texture_asked_for_a_pointer) {
    const shared_texture texture{GL_TEXTURE_2D};
    GLuint buffer = 0;
    glCreateBuffers(1, &buffer);
    glNamedBufferData(buffer, 560, nullptr, GL_DYNAMIC_DRAW);
    cudaGraphicsResource_t pixels = nullptr;
    ok(cudaGraphicsGLRegisterBuffer(&pixels, buffer, 0));
    ok(cudaGraphicsMapResources(1, &pixels));
    void* pointer = nullptr;
    size_t size = 0;
    cudaGraphicsResource_t asked = faulty ? texture.resource : pixels;
    ok(cudaGraphicsResourceGetMappedPointer(&pointer, &size, asked)); // error: wrong_handle
    if (pointer != nullptr) {
        ok(cudaMemcpy(ramp(140).data(), pointer, size, down));
    }
    ok(cudaGraphicsUnmapResources(1, &pixels));
    ok(cudaGraphicsUnregisterResource(pixels));
}

CASE_ALONE(array_used_after_unmap) {
    shared_texture texture{GL_TEXTURE_2D};
    if (faulty) {
        texture.unmap();
    }
    ok(cudaMemcpy2DToArray(texture.array, 0, 0, ramp(140).data(), 112, 112, 5, up)); // error: not_mapped
}

CASE(mapped_twice) {
    shared_texture texture{GL_TEXTURE_2D};
    if (!faulty) {
        ok(cudaGraphicsUnmapResources(1, &texture.resource));
    }
    ok(cudaGraphicsMapResources(1, &texture.resource)); // error: still_mapped
}

CASE(surface_on_a_plain_registration) {
    const shared_texture texture{GL_TEXTURE_2D, faulty ? 0U : cudaGraphicsRegisterFlagsSurfaceLoadStore * 1U};
    const cudaResourceDesc target = source_of(texture.array);
    cudaSurfaceObject_t surface = 0;
    ok(cudaCreateSurfaceObject(&surface, &target)); // error: surface_flag
    if (surface != 0) {
        ok(cudaDestroySurfaceObject(surface));
    }
}
