// Threads, streams, contexts, resets, and each way to launch.
#include "declarations.hpp"
#include "facts.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <thread>

static texture<float> same_name;
static texture<float, 2> image;
static texture<float> forgotten;
static surface<void, 2> forgotten_surface;

static __global__ void read_first(float* out) {
    *out = tex1Dfetch(same_name, 0);
}
static __global__ void read_member(float* out) {
    *out = tex1Dfetch(shared_member<float>::reference, 0);
}
static __global__ void read_between(float* out) {
    *out = tex2D(image, 2, 0.5f);
}

static __global__ void read_late(float* out) {
    for (const long long start = clock64(); clock64() - start < 2000000;) {
    }
    *out = tex2D(image, 2, 0.5f);
}

static __global__ void read_forgotten(float* out, bool really) {
    if (really) {
        surf2Dwrite(tex1Dfetch(forgotten, 0), forgotten_surface, 0, 0);
    }
    *out = 1;
}

float read_same_name_of_other_unit(const float* memory) {
    OK(cudaBindTexture(0, same_name, memory));
    float* out = counting(0);
    read_first<<<1, 1>>>(out);
    return value_at(out);
}

float read_shared_member_in_other_unit() {
    float* out = counting(0);
    read_member<<<1, 1>>>(out);
    return value_at(out);
}

// The program must start with no driver, so it cannot link to one.
#define DRIVER(function, symbol) reinterpret_cast<decltype(&function)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol))

CUresult create_context(CUcontext*, unsigned flags, CUdevice);

static float between() {
    float* out = counting(0);
    read_between<<<1, 1>>>(out);
    return value_at(out);
}

static void bind_image(float first) {
    image.filterMode = cudaFilterModePoint;
    OK(cudaBindTextureToArray(image, counting_array(first)));
}

// The filter changes after the bind, so only a launch that texspan sees can give 11.5.
template <class Launch>
static void expect_current_settings(Launch launch) {
    bind_image(10);
    float* out = counting(0);
    void* arguments[] = {&out};
    image.filterMode = cudaFilterModeLinear;
    launch(arguments);
    EXPECT(value_at(out) == 11.5f);
}

static void* const kernel = reinterpret_cast<void*>(read_between);

FACT(launches_through_the_runtimes_functions_see_current_settings) {
    expect_current_settings([](void** arguments) { OK(cudaLaunchKernel(kernel, 1, 1, arguments, 0, 0)); });
    expect_current_settings([](void** arguments) { OK(cudaLaunchCooperativeKernel(kernel, 1, 1, arguments, 0, 0)); });
    expect_current_settings([](void** arguments) {
        const cudaLaunchConfig_t configuration = {1, 1, 0, 0, nullptr, 0};
        OK(cudaLaunchKernelExC(&configuration, kernel, arguments));
    });
}

FACT(launches_through_the_driver_see_current_settings) {
    cudaFunction_t function = nullptr;
    OK(cudaGetFuncBySymbol(&function, kernel));
    expect_current_settings([=](void** arguments) {
        EXPECT(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) == CUDA_SUCCESS);
    });
    expect_current_settings([=](void** arguments) {
        EXPECT(cuLaunchCooperativeKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, arguments) == CUDA_SUCCESS);
    });
    expect_current_settings([=](void** arguments) {
        const CUlaunchConfig configuration = {1, 1, 1, 1, 1, 1, 0, 0, nullptr, 0};
        EXPECT(cuLaunchKernelEx(&configuration, function, arguments, nullptr) == CUDA_SUCCESS);
    });
    cudaKernel_t handle = nullptr;
    OK(cudaGetKernel(&handle, kernel));
    // CUDA 12.1 hands back the host function, which the driver refuses with or without texspan.
    if (CUDART_VERSION >= 12090 || static_cast<void*>(handle) != kernel) {
        expect_current_settings([=](void** arguments) {
            EXPECT(cuLaunchKernel(reinterpret_cast<CUfunction>(handle), 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) ==
                   CUDA_SUCCESS);
        });
    }
}

FACT(a_launch_that_texspan_cannot_see_still_has_the_binding) {
    bind_image(20);
    cudaFunction_t function = nullptr;
    OK(cudaGetFuncBySymbol(&function, kernel));
    float* out = counting(0);
    void* arguments[] = {&out};
    EXPECT(DRIVER(cuLaunchKernel, "cuLaunchKernel")(function, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) ==
           CUDA_SUCCESS);
    EXPECT(value_at(out) == 22);
}

FACT(a_queued_launch_keeps_the_binding_and_settings_that_it_was_launched_with) {
    const int launches = 12;
    cudaArray_t arrays[launches];
    cudaStream_t streams[3];
    for (int i = 0; i < launches; ++i) {
        arrays[i] = counting_array(static_cast<float>(100 * i));
    }
    for (cudaStream_t& stream : streams) {
        OK(cudaStreamCreate(&stream));
    }
    float* out = counting(0);
    for (int i = 0; i < launches; ++i) {
        OK(cudaBindTextureToArray(image, arrays[i]));
        image.filterMode = i % 2 ? cudaFilterModeLinear : cudaFilterModePoint;
        read_late<<<1, 1, 0, streams[i % 3]>>>(out + i);
        OK(cudaUnbindTexture(image));
    }
    for (int i = 0; i < launches; ++i) {
        EXPECT(value_at(out + i) == static_cast<float>(100 * i) + (i % 2 ? 1.5f : 2));
    }
}

static texture<float> per_thread_0, per_thread_1, per_thread_2;

template <int Index>
__global__ void add_own(float* sum) {
    *sum += Index == 0   ? tex1Dfetch(per_thread_0, 0)
            : Index == 1 ? tex1Dfetch(per_thread_1, 0)
                         : tex1Dfetch(per_thread_2, 0);
}

template <int Index>
static void rebind_and_add(const float* memory, float* sum) {
    const texture<float>* own[] = {&per_thread_0, &per_thread_1, &per_thread_2};
    for (size_t round = 0; round < 200; ++round) {
        cudaBindTexture(0, *own[Index], memory + 128 * (round % 2), 4);
        add_own<Index><<<1, 1, 0, cudaStreamPerThread>>>(sum);
    }
    cudaStreamSynchronize(cudaStreamPerThread);
}

FACT(threads_bind_and_launch_at_once) {
    float* sums = static_cast<float*>(allocate(3 * sizeof(float)));
    std::thread threads[] = {std::thread(rebind_and_add<0>, counting(0, 200), sums),
                             std::thread(rebind_and_add<1>, counting(1, 200), sums + 1),
                             std::thread(rebind_and_add<2>, counting(2, 200), sums + 2)};
    for (std::thread& thread : threads) {
        thread.join();
    }
    EXPECT(value_at(sums) == 12800 && value_at(sums + 1) == 13000 && value_at(sums + 2) == 13200);
}

FACT(a_threads_first_call_may_be_a_launch_of_what_another_bound) {
    expect_current_settings([](void** arguments) {
        std::thread([=] { read_between<<<1, 1>>>(*static_cast<float**>(arguments[0])); }).join();
    });
}

static bool is_bound(const texture<float>& reference) {
    size_t offset = 0;
    cudaGetTextureAlignmentOffset(&offset, reference);
    return cudaGetLastError() != cudaErrorInvalidTextureBinding;
}

// A device is a context to texspan, so this is also the test of several devices.
FACT(each_context_has_bindings_of_its_own) {
    bind_image(10);
    OK(cudaBindTexture(0, same_name, counting(0)));
    CUcontext second = nullptr;
    EXPECT(DRIVER(create_context, "cuCtxCreate_v2")(&second, 0, 0) == CUDA_SUCCESS);
    EXPECT(!is_bound(same_name));
    bind_image(20);
    image.filterMode = cudaFilterModeLinear;
    EXPECT(between() == 21.5f);
    EXPECT(DRIVER(cuCtxDestroy, "cuCtxDestroy_v2")(second) == CUDA_SUCCESS);
    EXPECT(between() == 11.5f && is_bound(same_name));
}

FACT(a_reset_unbinds_everything_and_references_work_again_after_it) {
    for (cudaError_t (*reset)() : {cudaDeviceReset, cudaThreadExit}) {
        bind_image(10);
        OK(cudaBindTexture(0, same_name, counting(0)));
        EXPECT(between() == 12 && is_bound(same_name));
        OK(reset());
        EXPECT(!is_bound(same_name));
        bind_image(20);
        EXPECT(between() == 22);
    }
}

static size_t count(const std::string& text, const char* part) {
    const size_t at = text.find(part);
    return at == std::string::npos ? 0 : 1 + count(text.substr(at + 1), part);
}

FACT(a_launch_names_once_each_unbound_reference_that_its_kernel_uses) {
    const std::string said = standard_error_of([] {
        float* out = counting(0);
        read_forgotten<<<1, 1>>>(out, false);
        read_forgotten<<<1, 1>>>(out, false);
        EXPECT(value_at(out) == 1);
    });
    EXPECT(count(said, "uses the texture reference forgotten,") == 1);
    EXPECT(count(said, "uses the surface reference forgotten_surface,") == 1);
    EXPECT(count(said, "read_forgotten(float*, bool)") == 2 && count(said, "\n") == 2);
}

FACT(a_launch_is_silent_about_unbound_references_that_its_kernel_does_not_use) {
    EXPECT(standard_error_of([] { EXPECT(read_same_name_of_other_unit(counting(5)) == 5); }).empty());
}

static texture<int, 2> labels;
static __global__ void read_label(int* out) {
    *out = tex2D(labels, 0, 0);
}

FACT(a_launch_refused_for_its_settings_names_the_reference) {
    const std::string said = standard_error_of([] {
        int* memory = static_cast<int*>(allocate(64));
        labels.filterMode = cudaFilterModeLinear;
        OK(cudaBindTexture2D(0, labels, memory, 3, 2, 32));
        read_label<<<1, 1>>>(memory);
        EXPECT(cudaGetLastError() == cudaErrorInvalidFilterSetting);
        OK(cudaUnbindTexture(labels));
    });
    EXPECT(count(said, "reference labels asks for linear filtering of integers") == 1);
}

// Both units instantiate the kernel, and the runtime picks one of the two.
FACT(a_template_kernel_of_two_units_sees_the_binding) {
    OK(cudaBindTexture(0, shared_member<float>::reference, counting(7)));
    float* out = counting(0);
    read_shared_member<float><<<1, 1>>>(out);
    EXPECT(value_at(out) == 7);
}

struct warp_results {
    int shuffled, up, down, flipped, some, every, plain_some, plain_every;
    unsigned voters, plain_voters;
    double wide;
    float saturated;
};

static __global__ void use_warp(warp_results* out) {
    const int lane = static_cast<int>(threadIdx.x);
    // The lanes that leave would make a shuffle over the whole warp undefined.
    if (lane >= 16) {
        return;
    }
    out[lane] = warp_results{
        __shfl(lane * 3, 5), __shfl_up(lane, 2), __shfl_down(lane, 1, 8),   __shfl_xor(lane, 3),
        __any(lane == 9),    __all(lane < 16),   any(lane == 20),           all(lane < 16),
        __ballot(lane % 2),  ballot(lane < 3),   __shfl(lane + 0.1, 1, 16), saturate(static_cast<float>(lane - 2) / 4)};
}

FACT(shuffles_and_votes_without_sync_involve_the_active_threads) {
    warp_results* out = static_cast<warp_results*>(allocate(16 * sizeof(warp_results)));
    use_warp<<<1, 32>>>(out);
    for (int lane = 0; lane < 16; ++lane) {
        const warp_results got = value_at(out + lane);
        EXPECT(got.shuffled == 15 && got.up == (lane < 2 ? lane : lane - 2) && got.flipped == (lane ^ 3));
        EXPECT(got.down == (lane % 8 == 7 ? lane : lane + 1) && got.wide == 1.1);
        EXPECT(got.some && got.every && !got.plain_some && got.plain_every);
        EXPECT(got.voters == 0xaaaa && got.plain_voters == 7);
        EXPECT(got.saturated == (lane < 2 ? 0 : lane > 6 ? 1 : static_cast<float>(lane - 2) / 4));
    }
}

static __global__ void use_old_names(int4* out) {
    *out = make_int4(mul24(-3, 0x1000005), int(umul24(3, 0x1000005)), float_as_int(1), int(int_as_float(0x40a00000)));
}

FACT(intrinsics_work_under_their_names_without_underscores) {
    int4* out = static_cast<int4*>(allocate(sizeof(int4)));
    use_old_names<<<1, 1>>>(out);
    const int4 got = value_at(out);
    EXPECT(got.x == -15 && got.y == 15 && got.z == 0x3f800000 && got.w == 5);
}
