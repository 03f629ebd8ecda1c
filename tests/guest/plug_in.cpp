#include <texspan/texspan.hpp>

#include <numeric>

namespace ts = texspan;

/// Copies 16 MB to an array and back. Returns 1 if they came back, and -1 if there is no such device.
extern "C" int round_trip(bool on_gpu) {
    const ts::device dev = on_gpu ? ts::device::best() : ts::device::cpu();
    if (dev.is_cuda() != on_gpu) {
        return -1;
    }
    ts::set_resource_limits({.threads = 4});
    ts::array3d<int> array{dev, {257, 127, 129}};
    std::vector<int> values(array.extent().count());
    std::vector<int> back(values.size());
    std::iota(values.begin(), values.end(), 0);
    ts::copy(values, array);
    ts::copy(array, back);
    return back == values ? 1 : 0;
}
