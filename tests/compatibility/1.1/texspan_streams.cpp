#define TEXSPAN_PER_THREAD_STREAM

#include <texspan/allocator.hpp>
#include <texspan/atomic.hpp>
#include <texspan/texspan.hpp>

#include "../1.0/check.hpp"

#include <cstdlib>

namespace ts = texspan;

int main() {
    const ts::device dev = ts::device::cpu();
    int blocks = 0;
    const ts::allocator counting{
        .allocate = [&](std::size_t size, CUstream_st*) { return ++blocks, std::malloc(size); },
        .deallocate = [&](void* memory, std::size_t, CUstream_st*) { --blocks, std::free(memory); }};
    ts::set_allocator(dev, counting);
    ts::set_resource_limits({.spare = ts::bytes{1 << 20}});
    {
        const ts::stream in = ts::stream::non_blocking(dev);
        const std::vector<float> values(6, 2);
        ts::buffer<float> frame{in, ts::to_extent(values.size() / 2, 2)};
        ts::any_buffer untyped{in, ts::format{}, frame.extent()};
        ts::texel_sums sums{in, frame.extent(), 1};
        ts::mipmapped<ts::array2d<float>> levels{dev, frame.extent()};
        ts::texture2d<float> texture{levels.level(0)};
        frame.tie_to(in), untyped.tie_to(in), sums.tie_to(in), levels.tie_to(in), texture.tie_to(in);
        CHECK(blocks == 3);

        ts::prefilter_async(values, frame, ts::address::clamp, 0, in);
        ts::prefilter_async(frame, texture, in);
        levels.generate_levels_async(in);
        in.synchronize();
        const ts::vec<float, 2> at = ts::vec<float, 2>{1, 0} * 2 + 0.5F;
        float sum = texture.sampler().sample(at) + texture.sampler().fetch(ts::to_index(ts::vec<int, 2>{1, 1}));
        CHECK(ts::atomic_add(sum, 1) > 3.99F && sum > 4.99F && sum < 5.01F);
    }
    CHECK(blocks == 0);
    ts::set_allocator(dev, {});
}
