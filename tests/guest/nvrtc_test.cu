#include "guest/device_code.hpp"
#include "support/devices.hpp"

#include <nvrtc.h>

namespace {

/// Machine code, with NVRTC's default flags and no header of the toolkit's. A warning is a failure.
std::string compiled(const std::string& source, int architecture) {
    const std::string tree = TEXSPAN_SOURCE;
    const std::string flags[]{"-I" + tree + "/include", "-I" + tree + "/tests",
                              "-arch=sm_" + std::to_string(architecture)};
    const char* options[]{"-std=c++20", flags[0].c_str(), flags[1].c_str(), flags[2].c_str()};
    nvrtcProgram program = nullptr;
    nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
    EXPECT_EQ(nvrtcCompileProgram(program, std::size(options), options), NVRTC_SUCCESS);
    std::size_t size = 0;
    nvrtcGetProgramLogSize(program, &size);
    std::string text(size, '\0');
    nvrtcGetProgramLog(program, text.data());
    EXPECT_STREQ(text.c_str(), "");
    nvrtcGetCUBINSize(program, &size);
    text.resize(size);
    nvrtcGetCUBIN(program, text.data());
    nvrtcDestroyProgram(&program);
    return text;
}

constexpr const char* kernel_source = R"(
    #include "guest/device_code.hpp"
    extern "C" __global__ void run(device_code code) { code({threadIdx.x, blockIdx.x}); }
)";

TEST(nvrtc, compiles_each_header_of_device_code_alone) {
    for (const std::string name : {"accumulator", "array_shape", "atomic", "float16", "format", "geometry",
                                   "interpolator", "sampler", "sampling", "surface", "view", "view_sampler"}) {
        EXPECT_FALSE(compiled("#include <texspan/" + name + ".hpp>\n__global__ void run() {}", 75).empty()) << name;
    }
}

TEST(nvrtc, compiles_a_kernel_that_uses_them_all_beside_another_stand_in_for_std) {
    const std::string theirs = "namespace std { typedef long long int64_t; template <class> struct remove_cv; }\n";
    EXPECT_FALSE(compiled(theirs + kernel_source, 75).empty());
}

constexpr ts::extent3 points{37, 23, 1};

/// All that device_code writes, when `launch` runs it.
std::vector<float> results_on(ts::device dev, const std::function<void(device_code&)>& launch) {
    constexpr ts::extent3 size{13, 11, 9};
    const std::vector<float> values = numbered<float>(size);
    ts::array3d<float> volume{dev, size};
    ts::buffer<float> voxels{dev, size};
    ts::buffer<ts::float16> halves{dev, size};
    ts::array2d<ts::vec<unsigned char, 4>> picture{dev, {13, 11}};
    ts::array2d<float> image{dev, {13, 11}};
    ts::buffer<ts::vec<float, 3>> places{dev, points};
    ts::copy(values, volume);
    ts::copy(values, voxels);
    ts::copy(ts::converted(values), halves);
    ts::copy(ts::any_view{values.data(), picture.format(), picture.extent()}, picture);
    ts::copy(volume.layer(4), image);
    const std::vector<float> coordinates = numbered<float>({3 * points.count()});
    ts::copy(ts::converted(ts::any_view{coordinates.data(), {ts::scalar::float32, 3}, points}, {-0.13, 4}), places);

    const ts::texture3d<float> texture{volume, {.filter = ts::filter::linear}};
    const ts::texture2d<ts::vec<unsigned char, 4>, ts::read_mode::normalized> colors{picture,
                                                                                     {.filter = ts::filter::linear}};
    const ts::linear_memory_texture<float> list{voxels};
    ts::texel_sums sums{dev, size, 1e6F};
    ts::buffer<float> out{dev, {points.width, points.height, device_code::results + 3}};
    ts::fill(out, 0);
    device_code code{texture.sampler(),
                     colors.sampler(),
                     list.sampler(),
                     texture.sampler(ts::filter::cubic, ts::precision::exact),
                     texture.sampler(ts::filter::cubic, ts::precision::hardware),
                     ts::sampler_of(halves.view(), ts::filter::quintic, ts::address::border, 3),
                     ts::sampler_of(voxels.view(), ts::filter::keys, ts::address::reflect),
                     sums.accumulator(ts::filter::linear, ts::address::wrap),
                     image.surface<ts::boundary::zero>(),
                     places.view(),
                     out.view(),
                     out.layer(device_code::results)};
    launch(code);
    ts::copy(image, out.box({{0, 0, device_code::results + 1}, image.extent()}));
    const auto summed = out.layer(device_code::results + 2);
    const auto terms = code.sums;
    ts::for_each(dev, {13, 11}, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { summed[i] = terms.sum(i); });
    return downloaded<float>(out);
}

using nvrtc_on_gpu = on_gpu;

TEST_F(nvrtc_on_gpu, gives_the_bits_of_nvcc_and_of_the_cpu) {
#if CUDART_VERSION < 12080
    GTEST_SKIP() << "needs the runtime of CUDA 12.8 to load machine code";
#else
    cudaDeviceProp gpu{};
    cudaGetDeviceProperties(&gpu, dev.ordinal());
    const std::string machine_code = compiled(kernel_source, 10 * gpu.major + gpu.minor);
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    ASSERT_EQ(cudaLibraryLoadData(&library, machine_code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
              cudaSuccess);
    ASSERT_EQ(cudaLibraryGetKernel(&kernel, library, "run"), cudaSuccess);
    const std::vector<float> of_nvrtc = results_on(dev, [&](device_code& code) {
        void* arguments[]{&code};
        ASSERT_EQ(
            cudaLaunchKernel(static_cast<const void*>(kernel), points.height, points.width, arguments, 0, nullptr),
            cudaSuccess);
    });
    EXPECT_EQ(of_nvrtc[device_code::results * points.count()], points.count());
    for (const ts::device on : {dev, ts::device::cpu()}) {
        const std::vector<float> expected = results_on(on, [&](device_code& code) { ts::for_each(on, points, code); });
        EXPECT_EQ(ts::first_difference(of_nvrtc, expected), std::nullopt) << on.name();
    }
    cudaLibraryUnload(library);
#endif
}

} // namespace
