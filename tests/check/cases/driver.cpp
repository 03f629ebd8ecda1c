// The driver's API, with a texture reference in a PTX module.

#include "cases.hpp"

#include <cuda.h>
#include <dlfcn.h>

// Looked up at run time, so that the program starts on a machine with no driver.
#define QUOTED(name) #name
#define DRIVER(name) reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), QUOTED(name)))

namespace {

constexpr const char* module_text = R"(
.version 7.0
.target sm_75
.address_size 64
.global .texref image;
.visible .entry corner(.param .u64 out) {
    .reg .f32 x, r, g, b, a;
    .reg .u64 address;
    ld.param.u64 address, [out];
    mov.f32 x, 0.5;
    tex.2d.v4.f32.f32 {r, g, b, a}, [image, {x, x}];
    st.f32 [address], r;
    ret;
})";

struct program {
    void* out = zeroed_memory(4);
    CUfunction kernel = nullptr;
    CUtexref image = nullptr;
    CUarray array = nullptr;

    program() {
        CUmodule module = nullptr;
        ok(DRIVER(cuModuleLoadData)(&module, module_text));
        ok(DRIVER(cuModuleGetFunction)(&kernel, module, "corner"));
        ok(DRIVER(cuModuleGetTexRef)(&image, module, "image"));
        const CUDA_ARRAY_DESCRIPTOR shape{7, 5, CU_AD_FORMAT_FLOAT, 1};
        ok(DRIVER(cuArrayCreate)(&array, &shape));
        ok(DRIVER(cuTexRefSetArray)(image, array, CU_TRSA_OVERRIDE_FORMAT));
    }
    ~program() { ok(DRIVER(cuArrayDestroy)(array)); }

    CUDA_MEMCPY2D upload(const float* host, size_t pitch) const {
        CUDA_MEMCPY2D copy{};
        copy.srcMemoryType = CU_MEMORYTYPE_HOST;
        copy.srcHost = host;
        copy.srcPitch = pitch;
        copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.dstArray = array;
        copy.WidthInBytes = 28;
        copy.Height = 5;
        return copy;
    }
};

} // namespace

CASE(driver_copy_past_the_host_block) {
    const program state;
    const std::vector<float> host = ramp(35);
    const CUDA_MEMCPY2D copy = state.upload(host.data(), faulty ? 112 : 0);
    ok(DRIVER(cuMemcpy2D)(&copy)); // error: host_overrun
}

CASE(driver_memset_with_the_wrong_pitch) {
    ok(cudaFree(nullptr));
    CUdeviceptr memory = 0;
    size_t pitch = 0;
    ok(DRIVER(cuMemAllocPitch)(&memory, &pitch, 28, 5, 4));
    ok(DRIVER(cuMemsetD2D32Async)(memory, faulty ? pitch / 4 : pitch, 0, 7, 5, nullptr)); // warning: pitch
}

CASE(reference_sampled_before_any_write) {
    program state;
    const std::vector<float> host = ramp(35);
    const CUDA_MEMCPY2D copy = state.upload(host.data(), 28);
    if (!faulty) {
        ok(DRIVER(cuMemcpy2D)(&copy));
    }
    void* arguments[]{&state.out};
    ok(DRIVER(cuLaunchKernel)(state.kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr)); // warning: unwritten
    float corner = 0;
    ok(cudaMemcpy(&corner, state.out, 4, down));
    expect(corner == 1);
}

CASE(reference_mirrors_without_normalized_coordinates) {
    program state;
    const std::vector<float> host = ramp(35);
    const CUDA_MEMCPY2D copy = state.upload(host.data(), 28);
    ok(DRIVER(cuMemcpy2D)(&copy));
    ok(DRIVER(cuTexRefSetAddressMode)(state.image, 0, CU_TR_ADDRESS_MODE_MIRROR));
    ok(DRIVER(cuTexRefSetFlags)(state.image, faulty ? 0 : CU_TRSF_NORMALIZED_COORDINATES));
    void* all[]{&state.out};
    ok(DRIVER(cuLaunchKernel)(state.kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, all, nullptr)); // warning: ignored_setting
}

CASE(driver_launch_of_too_many_threads) {
    program state;
    const std::vector<float> host = ramp(35);
    const CUDA_MEMCPY2D copy = state.upload(host.data(), 28);
    ok(DRIVER(cuMemcpy2D)(&copy));
    void* all[]{&state.out};
    const unsigned side = faulty ? 33 : 32;
    ok(DRIVER(cuLaunchKernel)(state.kernel, 1, 1, 1, side, 32, 1, 0, nullptr, all, nullptr)); // error: limit
}
