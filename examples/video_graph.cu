// Shrinks video frames on two streams. Each stream replays a graph that was captured once: upload, mipmaps, a kernel
// and a download.

#include <texspan/texspan.hpp>

#include <cstdio>

namespace ts = texspan;
using rgba = ts::vec<std::uint8_t, 4>;

constexpr ts::extent3 frame_size{1920, 1080};
constexpr ts::extent3 preview_size{320, 180};

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error{cudaGetErrorString(status)};
    }
}

void queue_preview(const ts::buffer<rgba>& frame, ts::buffer<rgba>& preview, const ts::stream& in) {
    ts::mipmapped<ts::array2d<rgba>> levels{in.device(), frame.extent()};
    levels.tie_to(in); // so that it, and its texture, are dropped without waiting
    ts::copy_async(frame, levels.level(0), in);
    levels.generate_levels_async(in);

    const ts::texture2d<rgba, ts::read_mode::normalized> texture{
        levels,
        {.filter = ts::filter::linear, .coordinates = ts::coordinates::normalized, .mip_filter = ts::filter::linear}};
    ts::buffer<ts::vec<float, 4>> colors{in, preview.extent()}; // allocated in the stream, and tied to it
    const auto picture = texture.sampler();
    const auto out = colors.view();
    ts::for_each_async(in, out.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        const ts::point3 at = ts::center(i);
        out[i] = 255 * picture.sample_lod({at.x / preview_size.width, at.y / preview_size.height}, 2.58F);
    });
    ts::copy_async(ts::converted(colors), preview, in);
}

/// One stream, with the memory that its graph reads and writes.
struct lane {
    explicit lane(ts::device dev)
        : in(ts::stream::non_blocking(dev)), frame(in, frame_size, ts::memory_kind::pinned),
          preview(in, preview_size, ts::memory_kind::pinned) {
        cudaGraph_t graph = nullptr;
        check(cudaStreamBeginCapture(in.native_handle(), cudaStreamCaptureModeGlobal));
        queue_preview(frame, preview, in); // what it drops lives as long as the graph
        check(cudaStreamEndCapture(in.native_handle(), &graph));
        check(cudaGraphInstantiate(&replay, graph, 0));
        check(cudaGraphDestroy(graph));
    }
    ~lane() { cudaGraphExecDestroy(replay); }

    ts::stream in;
    ts::buffer<rgba> frame;
    ts::buffer<rgba> preview;
    cudaGraphExec_t replay = nullptr;
};

/// Stands in for a decoder: stripes one texel wide, whose mean is the frame's number plus 50.
void decode(int number, ts::view<rgba> frame) {
    ts::for_each(ts::device::cpu(), frame.extent(),
                 [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { frame[i] = {number + i.x % 2 * 100, 0, 0, 255}; });
}

int main() {
    const ts::device dev = ts::device::best();
    if (!dev.is_cuda()) {
        std::puts("skipped: needs a GPU");
        return 77;
    }
    constexpr int frames = 100;
    lane lanes[]{lane{dev}, lane{dev}};
    int right = 0;
    for (int number = 0; number < frames + 2; ++number) {
        lane& next = lanes[number % 2];
        next.in.synchronize();
        if (number >= 2) {
            right += next.preview.view()[{171, 93}] == rgba{number - 2 + 50, 0, 0, 255} ? 1 : 0;
        }
        if (number < frames) {
            decode(number, next.frame.view());
            check(cudaGraphLaunch(next.replay, next.in.native_handle()));
        }
    }
    std::printf("%s (%s): %d of %d previews are right\n", dev.name().c_str(), dev.description().c_str(), right, frames);
    return right == frames ? 0 : 1;
}
