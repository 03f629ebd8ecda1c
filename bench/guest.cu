// texspan inside a program of several streams, against the same work in plain CUDA. The argument names the row.

#include "measure.hpp"

#include <future>
#include <random>

namespace ts = texspan;
using bench::check;

namespace {

void fill_with_noise(ts::any_view to) {
    std::vector<float> values(to.extent().count());
    std::ranges::generate(values,
                          [random = std::minstd_rand{}]() mutable { return static_cast<float>(random() % 1000); });
    ts::copy(values, to);
}

void expect_same(const ts::buffer<float>& ours, const ts::buffer<float>& theirs) {
    if (ts::first_difference(ours, theirs)) {
        throw std::runtime_error{"texspan and plain CUDA disagree"};
    }
}

constexpr int side = 512;

__global__ void plain_stencil(cudaTextureObject_t in, float* out) {
    const uint3 i{blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                  blockIdx.z * blockDim.z + threadIdx.z};
    const float3 p{static_cast<float>(i.x) + 0.5F, static_cast<float>(i.y) + 0.5F, static_cast<float>(i.z) + 0.5F};
    const auto at = [&](float x, float y, float z) { return tex3D<float>(in, p.x + x, p.y + y, p.z + z); };
    out[(i.z * side + i.y) * side + i.x] =
        at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1) - 6 * at(0, 0, 0);
}

void stencil(ts::device gpu) {
    ts::buffer<float> ours{gpu, {side, side, side}};
    ts::buffer<float> theirs{gpu, ours.extent()};
    ts::array3d<float> volume{gpu, ours.extent()};
    fill_with_noise(ours.view());
    ts::copy(ours, volume);
    const ts::texture3d<float> texture{volume};
    const auto in = texture.sampler();
    const auto out = ours.view();
    const auto body = [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        const auto at = [&](int x, int y, int z) { return in.fetch(i + ts::index3{x, y, z}); };
        out[i] = at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1) - 6 * at(0, 0, 0);
    };
    const auto plain = [&] {
        plain_stencil<<<dim3{side / 32, side / 4, side / 2}, dim3{32, 4, 2}>>>(in.native_handle(), theirs.data());
        check(cudaDeviceSynchronize());
    };
    const bench::timing measured = bench::measure([&] { ts::for_each(gpu, out.extent(), body); }, plain);
    expect_same(ours, theirs);
    print(measured);
}

constexpr int width = 1920;
constexpr int height = 1080;

__global__ void plain_shift(cudaTextureObject_t in, float* out) {
    const uint2 i{blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y};
    out[i.y * width + i.x] = tex2D<float>(in, static_cast<float>(i.x) + 0.75F, static_cast<float>(i.y) + 0.5F);
}

/// One thread's frames. Each gets a new linear texture, is shifted by a quarter of a texel, and is waited for.
template <class T>
struct video {
    static constexpr bool is_float = std::is_same_v<T, float>;

    video(ts::device gpu, int count)
        : in(ts::stream::non_blocking(gpu)), frames(gpu, {width, height, count}, ts::memory_kind::pitched),
          ours(gpu, {width, height}), theirs(gpu, {width, height}) {
        fill_with_noise(ours.view());
        for (int number = 0; number < count; ++number) {
            ts::copy(ts::converted(ours, {.scale = 0.2, .offset = 0.2 * number}), frames.layer(number));
        }
    }

    void by_texspan() {
        for (int number = 0; number < frames.extent().depth; ++number) {
            ts::texture2d<T, is_float ? ts::read_mode::element : ts::read_mode::normalized> texture{
                frames.layer(number), {.filter = ts::filter::linear}};
            texture.tie_to(in);
            const auto frame = texture.sampler();
            const auto out = ours.view();
            ts::for_each_async(in, out.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
                out[i] = frame.sample({ts::center(i).x + 0.25F, ts::center(i).y});
            });
            in.synchronize();
        }
    }

    void by_cuda() {
        for (int number = 0; number < frames.extent().depth; ++number) {
            cudaResourceDesc resource{};
            resource.resType = cudaResourceTypePitch2D;
            resource.res.pitch2D = {frames.layer(number).data(), cudaCreateChannelDesc<T>(), width, height,
                                    static_cast<std::size_t>(frames.view().strides().y.count())};
            cudaTextureDesc settings{};
            settings.addressMode[0] = settings.addressMode[1] = cudaAddressModeClamp;
            settings.filterMode = cudaFilterModeLinear;
            settings.readMode = is_float ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
            cudaTextureObject_t texture = 0;
            check(cudaCreateTextureObject(&texture, &resource, &settings, nullptr));
            plain_shift<<<dim3{width / 32, height / 8}, dim3{32, 8}, 0, in.native_handle()>>>(texture, theirs.data());
            check(cudaStreamSynchronize(in.native_handle()));
            check(cudaDestroyTextureObject(texture));
        }
    }

    ts::stream in;
    ts::buffer<T> frames;
    ts::buffer<float> ours;
    ts::buffer<float> theirs;
};

template <class T>
void frames_on_four_threads(ts::device gpu) {
    using video = ::video<T>;
    std::array videos{video{gpu, 250}, video{gpu, 250}, video{gpu, 250}, video{gpu, 250}};
    const auto on_threads = [&](void (video::*play)()) {
        std::vector<std::future<void>> threads;
        threads.reserve(videos.size());
        for (video& own : videos) {
            threads.push_back(std::async(std::launch::async, [&own, play, gpu] {
                check(cudaSetDevice(gpu.ordinal()));
                (own.*play)();
            }));
        }
        std::ranges::for_each(threads, &std::future<void>::get);
    };
    const bench::timing measured =
        bench::measure([&] { on_threads(&video::by_texspan); }, [&] { on_threads(&video::by_cuda); }, 0.1);
    for (const video& own : videos) {
        expect_same(own.ours, own.theirs);
    }
    print(measured);
}

__global__ void spin(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

void frame_beside_busy(ts::device gpu) {
    using video = ::video<float>;
    video one{gpu, 1};
    one.by_texspan();
    one.by_cuda();
    int kilohertz = 0;
    check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, gpu.ordinal()));
    const ts::stream busy = ts::stream::non_blocking(gpu);
    // The other stream stays busy even if each frame waits for one of its kernels.
    const auto beside_busy = [&](void (video::*play)()) {
        if (busy.is_idle()) {
            spin<<<1, 1, 0, busy.native_handle()>>>(200LL * kilohertz);
        }
        (one.*play)();
    };
    const bench::timing measured =
        bench::measure([&] { beside_busy(&video::by_texspan); }, [&] { beside_busy(&video::by_cuda); });
    expect_same(one.ours, one.theirs);
    print(measured);
}

float table[64];

/// What looking for a __device__ variable adds to a copy from a static array of the host's.
void variable_check(ts::device gpu) {
    ts::buffer<float> to{gpu, {64}};
    const ts::view<float> stated{table, to.extent(), ts::memory_space::host};
    print(bench::measure([&] { ts::copy(table, to); }, [&] { ts::copy(stated, to); }));
}

} // namespace

int main(int count, char** arguments) {
    const std::string row = count == 2 ? arguments[1] : "";
    return bench::run(row == "sampler_fetch"         ? stencil
                      : row == "frame_texture"       ? frames_on_four_threads<std::uint8_t>
                      : row == "frame_texture_float" ? frames_on_four_threads<float>
                      : row == "frame_beside_busy"   ? frame_beside_busy
                      : row == "variable_check"      ? variable_check
                                                     : +[](ts::device) { throw std::runtime_error{"no such row"}; });
}
